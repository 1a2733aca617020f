"""The `Encoder` that runs a transformer in torch."""

import copy
import os
from collections.abc import Iterator, Sequence
from functools import cached_property
from typing import Self

import numpy as np
import torch

from conceptlayers.backbones.backbone import Backbone, alias
from conceptlayers.backbones.blocks import Route
from conceptlayers.backbones.loading import check_loadable, load_backbone
from conceptlayers.backbones.sentence_encoder import SentenceEncoder
from conceptlayers.backbones.texts import check_offsets
from conceptlayers.backbones.tokens import Rows, length_batches
from conceptlayers.errors import InputError
from conceptlayers.hardware import Precision, uses_bfloat16
from conceptlayers.io.progress import progress
from conceptlayers.tagging.arrays import Floats, unit
from conceptlayers.tagging.protocols import Vocabulary


class TransformerEncoder:
    def __init__(
        self, source: Backbone | str, revision: str | None = None, device: str = "auto"
    ) -> None:
        """`source` is a loaded model, or the hub id or folder of one that is loaded when needed."""
        self.source = source
        self.revision = revision
        self.device = str(source.device) if isinstance(source, Backbone) else device

    @classmethod
    def named(cls, source: object, device: str) -> Self:
        """The encoder that a user names. A bad name or device is refused before any loading."""
        if not isinstance(source, str | os.PathLike):
            raise InputError(f"`encoder` is a hub id or a folder, not a {type(source).__name__}.")
        check_loadable(source, device)
        return cls(os.fspath(source), device=device)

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

    @cached_property
    def vocabulary(self) -> Vocabulary:
        check_offsets(self.backbone.tokenizer)
        return Vocabulary.of(self.backbone.tokenizer)

    def embed(self, texts: Sequence[str], precision: Precision = "float32") -> Floats:
        return self._embeddings(texts, precision)

    def embed_names(self, texts: Sequence[str]) -> Floats:
        return self._embeddings(texts, "float32")

    def input_embeddings(self) -> Floats:
        weights = self.backbone.base.get_input_embeddings().weight
        embeddings: Floats = weights.detach().float().cpu().numpy()
        return embeddings

    def moved(self, old: Backbone, new: Backbone) -> Self:
        """The encoder for `new`, which is the attached model `old` on another device."""
        moved = copy.copy(self)
        moved.device = str(new.device)
        if self.source is old:
            moved.backbone = new
        elif isinstance(self.source, Backbone) or "backbone" in vars(self):
            moved.backbone = alias(self.backbone).to(new.device)
        if isinstance(self.source, Backbone):
            moved.source = moved.backbone
        return moved

    @torch.no_grad()
    def _embeddings(self, texts: Sequence[str], precision: Precision) -> Floats:
        """A repeated text is embedded once."""
        backbone = self.backbone
        places = {text: place for place, text in enumerate(dict.fromkeys(texts))}
        if not places:
            return self.embed_names([""])[:0]
        tokens = backbone.tokenize(map(backbone.prompted, places))
        bfloat16 = uses_bfloat16(backbone.device, precision)
        groups = list(
            _unpadded_batches(tokens.lengths) if bfloat16 else length_batches(tokens.lengths)
        )
        parts = []
        for rows in progress(groups, "reading texts"):
            batch = backbone.batch(tokens, rows)
            route = Route(bfloat16=bfloat16)
            states = backbone.run(backbone.task.token_embeddings, batch, route).float()
            parts.append(backbone.task.pool(states, batch.pooled).cpu().numpy())
        embeddings = unit(np.concatenate(parts))[np.concatenate(groups).argsort()]
        return embeddings[[places[text] for text in texts]]


def _unpadded_batches(lengths: Rows) -> Iterator[Rows]:
    """Batches of texts of one length. In bf16, padding would change a text's rounding."""
    for length in np.unique(lengths):
        (rows,) = np.nonzero(lengths == length)
        yield from (rows[part] for part in length_batches(lengths[rows]))
