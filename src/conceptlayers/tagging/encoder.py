"""The `Encoder` that runs a transformer in torch."""

import copy
import os
from collections.abc import Sequence
from functools import cached_property
from typing import Self

import numpy as np
import torch

from conceptlayers.backbones.backbone import Backbone, alias
from conceptlayers.backbones.loading import check_loadable, load_backbone
from conceptlayers.backbones.sentence_encoder import SentenceEncoder
from conceptlayers.backbones.texts import check_offsets
from conceptlayers.errors import InputError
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

    def embed(self, texts: Sequence[str]) -> Floats:
        return self.embed_names(texts)

    @torch.no_grad()
    def embed_names(self, texts: Sequence[str]) -> Floats:
        """A repeated text is embedded once."""
        backbone = self.backbone
        places = {text: place for place, text in enumerate(dict.fromkeys(texts))}
        if not places:
            return self.embed_names([""])[:0]
        parts, rows = [], []
        for batch in backbone.batches(backbone.tokenize(map(backbone.prompted, places))):
            tokens = backbone.run(backbone.task.token_embeddings, batch).float()
            parts.append(backbone.task.pool(tokens, batch.pooled).cpu().numpy())
            rows.append(batch.rows)
        embeddings = unit(np.concatenate(parts))[np.concatenate(rows).argsort()]
        return embeddings[[places[text] for text in texts]]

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
