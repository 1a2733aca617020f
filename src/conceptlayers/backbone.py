"""A model as a row of blocks that can be cut. All that depends on its family is here.

Depth `d` means the states after `d` blocks: depth 0 is the embeddings, and the cut 5|6 is depth 5.
"""

import copy
from collections.abc import Iterable
from itertools import islice
from typing import Any

import numpy as np
import torch
from sentence_transformers import SentenceTransformer
from torch import Tensor, nn

from conceptlayers.errors import InputError
from conceptlayers.hardware import Precision, pick_device, uses_bfloat16
from conceptlayers.tokens import Rows, Tokens

# Where each `model_type` keeps its blocks.
_BLOCKS = {"bert": "encoder.layer"}


class Backbone(nn.Module):
    """A sentence encoder, opened up into embeddings, blocks and pooling."""

    def __init__(self, encoder: SentenceTransformer, precision: Precision = "auto") -> None:
        super().__init__()
        self.encoder = encoder
        self.precision = precision
        family = self._transformer.config.model_type
        if family not in _BLOCKS:
            raise InputError(f"Can't cut a {family!r} model. Supported: {', '.join(_BLOCKS)}.")

    @classmethod
    def load(cls, name: str, *, device: str = "auto", precision: Precision = "auto") -> "Backbone":
        """Load a sentence-transformers model from the hub or a folder."""
        encoder = SentenceTransformer(name, device=str(pick_device(device)))
        return cls(encoder.float().eval().requires_grad_(False), precision)

    @property
    def _transformer(self) -> Any:
        return self.encoder[0].auto_model

    @property
    def blocks(self) -> nn.ModuleList:
        blocks: nn.ModuleList = self._transformer.get_submodule(
            _BLOCKS[self._transformer.config.model_type]
        )
        return blocks

    @property
    def depth(self) -> int:
        return len(self.blocks)

    @property
    def width(self) -> int:
        return int(self._transformer.config.hidden_size)

    @property
    def dimension(self) -> int:
        """The size of an embedding."""
        return self.encoder.get_embedding_dimension() or self.width

    @property
    def device(self) -> torch.device:
        return torch.device(self._transformer.device)

    def fork(self, cut: int) -> "Backbone":
        """A copy whose suffix can be changed. Its prefix shares this model's memory."""
        own = {id(parameter) for parameter in self.blocks[cut:].parameters()}
        shared = [self.encoder.tokenizer, *(p for p in self.parameters() if id(p) not in own)]
        return copy.deepcopy(self, {id(part): part for part in shared})

    def tokenize(self, texts: Iterable[str]) -> Tokens:
        """Tokenise as the encoder does, truncation included."""
        tokenizer, limit = self.encoder.tokenizer, self.encoder.max_seq_length
        remaining = iter(texts)
        chunks = iter(lambda: list(islice(remaining, 1024)), [])
        return Tokens.pack(
            ids
            for chunk in chunks
            for ids in tokenizer(chunk, truncation=True, max_length=limit)["input_ids"]
        )

    def pad(self, tokens: Tokens, rows: Rows) -> tuple[Tensor, Tensor]:
        """Token ids and their boolean mask, both (batch, length)."""
        positions, mask = tokens.locate(rows)
        ids = np.full(mask.shape, self.encoder.tokenizer.pad_token_id, np.int64)
        ids[mask] = tokens.ids[positions]
        return torch.from_numpy(ids).to(self.device), torch.from_numpy(mask).to(self.device)

    def content_mask(self, ids: Tensor, mask: Tensor) -> Tensor:
        """`mask` without the markers that the tokeniser puts around every text."""
        markers = self.encoder.tokenizer("")["input_ids"]
        return mask & ~torch.isin(ids, torch.tensor(markers, device=ids.device))

    def embed(self, ids: Tensor) -> Tensor:
        """(batch, length) ids to (batch, length, width) states at depth 0."""
        states: Tensor = self._transformer.embeddings(input_ids=ids)
        return states

    def step(self, depth: int, states: Tensor, mask: Tensor) -> Tensor:
        """States at `depth` to float32 states at `depth + 1`."""
        bfloat16 = uses_bfloat16(states.device, self.precision)
        # Half of the lowest float32 is still finite in bf16.
        bias = (~mask)[:, None, None, :] * (torch.finfo(torch.float32).min / 2)
        with torch.autocast(states.device.type, torch.bfloat16, enabled=bfloat16):
            output: Tensor = self.blocks[depth](states, bias)
        return output.float()

    def pool(self, states: Tensor, mask: Tensor) -> Tensor:
        """Final states to (batch, dimension) embeddings, by the encoder's own later modules."""
        features = {"token_embeddings": states, "attention_mask": mask.long()}
        for module in list(self.encoder)[1:]:
            features = module(features)
        return features["sentence_embedding"]


def masked_mean(states: Tensor, mask: Tensor) -> Tensor:
    """(batch, length, width) to (batch, width). A row with no tokens gives zeros."""
    return (states * mask[..., None]).sum(1) / mask.sum(1, keepdim=True).clamp(min=1)
