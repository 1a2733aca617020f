"""The sentence encoder in whose space concepts are found, while fitting and adding."""

from collections.abc import Collection, Iterator, Sequence
from typing import Self

import torch
from torch import Tensor
from torch.nn.functional import normalize

from conceptlayers.attachment.meanings import Meanings, OwnReader
from conceptlayers.backbones.backbone import Backbone
from conceptlayers.backbones.batch import Batch
from conceptlayers.backbones.loading import load_backbone
from conceptlayers.backbones.sentence_encoder import SentenceEncoder
from conceptlayers.backbones.words import Alignment

DEFAULT_ENCODER = "sentence-transformers/all-MiniLM-L6-v2"

# A text bears out a name if it scores this much for it, or if one of its words scores the second.
_TEXT_WITNESS = 0.5
_WORD_WITNESS = 0.4
# In so many texts one witness may be chance, so it takes three.
_LARGE_CORPUS = 500
_NEAREST_TEXTS = 32
# Unrelated nouns. Their mean embedding is what all words without a sentence have in common.
_PLAIN_WORDS = (
    "thing time people work way world life part place case point group number fact idea water "
    "city money game music health law animal plant machine science history family school weather"
)
# If that mean is so long, as E5's is, it is most of any name's embedding.
_CROWDED = 0.75


def encoder_to_borrow(model: Backbone) -> str | None:
    """The sentence encoder that a model borrows by default, or `None` if it is one itself."""
    return None if model.task.embeds_sentences else DEFAULT_ENCODER


class MeaningSpace:
    """Embeds texts, words and names. Nothing here is centred on a corpus yet."""

    def __init__(self, encoder: Backbone) -> None:
        self.encoder = encoder
        self._phrases: dict[str, Tensor] = {}

    @classmethod
    def of(cls, model: Backbone, borrowed: str | None) -> Self:
        """The space of the encoder that is named, or else the model's own."""
        if borrowed is None:
            return cls(model)
        encoder = load_backbone(
            borrowed,
            kind=SentenceEncoder.kind,
            device=str(model.device),
            precision="float32",
            safetensors_only=True,
        )
        return cls(encoder)

    @torch.no_grad()
    def read(self, texts: Sequence[str]) -> Iterator[tuple[Batch, Meanings]]:
        """Batches that cover the texts, each with the unit embeddings of its texts and words."""
        encoder = self.encoder
        reader = OwnReader(centre=torch.zeros(())).to(encoder.device)
        for batch in encoder.batches(encoder.tokenize(map(encoder.prompted, texts))):
            yield batch, reader.forward(encoder, batch, encoder.states(batch, [encoder.depth]))

    def embed(self, texts: Sequence[str]) -> Tensor:
        """The texts' (texts, size) unit embeddings, on the CPU."""
        rows: dict[int, Tensor] = {}
        for batch, meanings in self.read(texts):
            rows.update(zip(batch.rows.tolist(), meanings.texts.cpu(), strict=True))
        return torch.stack([rows[place] for place in range(len(texts))])

    def embed_phrases(self, phrases: Sequence[str]) -> Tensor:
        """As `embed`, for short texts that may be asked for again."""
        if new := [phrase for phrase in dict.fromkeys(phrases) if phrase not in self._phrases]:
            self._phrases.update(zip(new, self.embed(new), strict=True))
        return torch.stack([self._phrases[phrase] for phrase in phrases])

    def plain_word(self) -> Tensor:
        """The (size,) embedding of a word that means nothing in particular."""
        return self.embed_phrases(_PLAIN_WORDS.split()).mean(0)

    def seeds(self, embeddings: Tensor) -> Tensor:
        """The unit vectors from which concepts start, given their phrases' (concepts, size) means.

        A seed isn't centred on the corpus. It would then say "unlike the corpus", and match any
        text that is.
        """
        plain = self.plain_word()
        if plain.norm() > _CROWDED:
            shared = normalize(plain, dim=0)
            embeddings = embeddings - (embeddings @ shared).outer(shared)
        return normalize(embeddings)

    @torch.no_grad()
    def content_words(
        self, texts: Sequence[str], stop_words: Collection[str]
    ) -> Iterator[tuple[int, list[tuple[int, int]], Tensor]]:
        """Each text's place, and the spans and (words, size) embeddings of its content words."""
        for batch, meanings in self.read(texts):
            for place, row in enumerate(batch.rows.tolist()):
                alignment = Alignment.of(self.encoder, texts[row], batch.body[place])
                words = alignment.content_words(stop_words)
                if words and words.spans:
                    members = words.members.to(self.encoder.device)
                    yield row, words.spans, meanings.words(place, members).cpu()

    def borne_out(
        self,
        seeds: Tensor,
        texts: Sequence[str],
        meanings: Tensor,
        centre: Tensor,
        stop_words: Collection[str],
    ) -> Tensor:
        """(seeds,): whether the texts express each concept as the user gave it.

        Words are read only for the concepts that whole texts don't settle, in their nearest texts.
        """
        needed = 3 if len(texts) >= _LARGE_CORPUS else 1
        scores = normalize(meanings) @ seeds.T
        witnesses = scores >= _TEXT_WITNESS
        unsettled = witnesses.sum(0) < needed
        nearest = scores[:, unsettled].topk(min(_NEAREST_TEXTS, len(texts)), dim=0).indices
        rows = nearest.unique().tolist()
        for place, _, words in self.content_words([texts[row] for row in rows], stop_words):
            best = (normalize(words - centre) @ seeds.T).amax(0)
            asked = torch.zeros_like(unsettled)
            asked[unsettled] = (nearest == rows[place]).any(0)
            witnesses[rows[place]] |= asked & (best >= _WORD_WITNESS)
        return witnesses.sum(0) >= needed
