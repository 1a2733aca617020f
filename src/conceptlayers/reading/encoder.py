"""The sentence encoder in whose space passages are compared with concepts."""

import copy
from collections.abc import Sequence
from functools import cached_property
from typing import Any, Self

import torch
from torch import Tensor
from torch.nn.functional import normalize

from conceptlayers.backbones.backbone import Backbone, alias
from conceptlayers.backbones.loading import load_backbone
from conceptlayers.backbones.sentence_encoder import SentenceEncoder

DEFAULT_ENCODER = "sentence-transformers/all-MiniLM-L6-v2"

# Unrelated nouns. Their mean embedding is what all words have in common.
_PLAIN_WORDS = (
    "thing time people work way world life part place case point group number fact idea water "
    "city money game music health law animal plant machine science history family school weather"
)
# A name is also read as people use it, with praise and complaint cancelling out.
_FRAMES = ("{}", "the {} was great", "the {} was terrible")
_LONGEST_FRAMED = 3  # words


class Encoder:
    """Embeds texts, words and names. Nothing here is centred on a corpus."""

    def __init__(
        self, source: Backbone | str, revision: str | None = None, device: str = "auto"
    ) -> None:
        """`source` is a loaded model, or the hub id or folder of one that is loaded when needed."""
        self.source = source
        self.revision = revision
        self.device = device
        self._means: dict[tuple[str, ...], Tensor] = {}

    @cached_property
    def backbone(self) -> Backbone:
        if isinstance(self.source, Backbone):
            return self.source
        return load_backbone(
            self.source,
            kind=SentenceEncoder.kind,
            revision=self.revision,
            device=self.device,
            precision="float32",
            safetensors_only=True,
        )

    @property
    def tokenizer(self) -> Any:
        return self.backbone.tokenizer

    def on(self, device: torch.device) -> Self:
        """The same encoder on another device. This one stays where it is."""
        moved = copy.copy(self)
        moved.device = str(device)
        if isinstance(self.source, Backbone) or "backbone" in vars(self):
            moved.backbone = alias(self.backbone).to(device)
        if isinstance(self.source, Backbone):
            moved.source = moved.backbone
        return moved

    def embed(self, texts: Sequence[str]) -> Tensor:
        """The texts' (texts, size) unit embeddings, on the CPU. A repeated text is read once."""
        return self.embed_names(texts)

    @torch.no_grad()
    def embed_names(self, texts: Sequence[str]) -> Tensor:
        """As `embed`, for what defines a concept. A subclass may read passages in another way."""
        backbone = self.backbone
        places = {text: place for place, text in enumerate(dict.fromkeys(texts))}
        if not places:
            return self._plain[:0]
        parts = []
        rows = []
        for batch in backbone.batches(backbone.tokenize(map(backbone.prompted, places))):
            tokens = backbone.run(backbone.task.token_embeddings, batch).float()
            parts.append(normalize(backbone.task.pool(tokens, batch.pooled)).cpu())
            rows.append(torch.from_numpy(batch.rows))
        return torch.cat(parts)[torch.cat(rows).argsort()[[places[text] for text in texts]]]

    def directions(self, phrases: Sequence[str]) -> Tensor:
        """(phrases, size): the unit vectors in which names or examples differ from any word.

        They aren't centred on a corpus. One would then say "unlike the corpus", and match any
        passage that is.
        """
        if not phrases:
            return self._plain[:0]
        framed = [len(phrase.split()) <= _LONGEST_FRAMED for phrase in phrases]
        texts = [
            frame.format(phrase) if is_framed else phrase
            for phrase, is_framed in zip(phrases, framed, strict=True)
            for frame in _FRAMES
        ]
        embeddings = self.embed_names(texts).unflatten(0, (len(phrases), len(_FRAMES))).mean(1)
        plain = torch.where(torch.tensor(framed)[:, None], self._plain.mean(0), self.plain_word)
        return normalize(embeddings - plain)

    def mean_direction(self, words: tuple[str, ...]) -> Tensor:
        """The (size,) mean of some words' `directions`, which is worked out once."""
        if words not in self._means:
            self._means[words] = self.directions(words).mean(0)
        return self._means[words]

    @property
    def plain_word(self) -> Tensor:
        """The (size,) embedding of a word that means nothing in particular."""
        return self._plain[0]

    @cached_property
    def _plain(self) -> Tensor:
        """(frames, size): the mean embedding of the plain words in each frame."""
        texts = [frame.format(word) for frame in _FRAMES for word in _PLAIN_WORDS.split()]
        return self.embed_names(texts).reshape(len(_FRAMES), len(texts) // len(_FRAMES), -1).mean(1)
