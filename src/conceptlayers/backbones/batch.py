"""A padded batch of texts, on its way through a model."""

from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np
from torch import Tensor

from conceptlayers.backbones.tokens import Rows


@dataclass(frozen=True)
class Batch:
    """Once a batch has its hidden states at some depth, a forward pass resumes from there."""

    rows: Rows  # which texts these are
    inputs: dict[str, Any]  # what the model is called with
    body: Tensor  # (batch, length): the text's own tokens, without special ones or a prompt
    depth: int = 0
    known: Tensor | None = None  # the (batch, length, width) states at `depth`
    sinks: Tensor | None = None  # (batch, length): see `Backbone.carried`
    unpooled: Tensor | None = None  # (batch, length): a prompt that the model's pooling leaves out
    weights: Tensor | None = None  # (batch, length): of the attention that each token gets

    @property
    def ids(self) -> Tensor:
        """The (batch, length) token ids."""
        ids: Tensor = self.inputs["input_ids"]
        return ids

    @property
    def mask(self) -> Tensor:
        """The (batch, length) tokens that are no padding."""
        mask: Tensor = self.inputs["attention_mask"].bool()
        return mask

    @property
    def states(self) -> Tensor:
        """The (batch, length, width) states at `depth`."""
        assert self.known is not None, "this batch hasn't entered a model yet"
        return self.known

    @property
    def ordinary(self) -> Tensor:
        """The (batch, length) tokens that are neither padding nor attention sinks."""
        return self.mask if self.sinks is None else self.mask & ~self.sinks

    @property
    def content(self) -> Tensor:
        """The (batch, length) tokens whose states tell what a text says."""
        return self.body if self.sinks is None else self.body & ~self.sinks

    @property
    def pooled(self) -> Tensor:
        """The (batch, length) tokens that the model pools into an embedding."""
        return self.mask if self.unpooled is None else self.mask & ~self.unpooled

    def at(self, depth: int, states: Tensor, sinks: Tensor | None = None) -> Self:
        """The same texts, with their states at another depth."""
        return replace(self, depth=depth, known=states, sinks=sinks)

    def take(self, places: list[int]) -> Self:
        """Some of the texts, which may repeat, without the padding that only others needed."""
        length = int(self.mask[places].sum(1).max())
        return replace(
            self,
            rows=np.asarray(self.rows)[places],
            inputs={name: value[places, :length] for name, value in self.inputs.items()},
            body=self.body[places, :length],
            sinks=None if self.sinks is None else self.sinks[places, :length],
            unpooled=None if self.unpooled is None else self.unpooled[places, :length],
            weights=None if self.weights is None else self.weights[places, :length],
            known=None if self.known is None else self.known[places, :length],
        )


def masked_mean(states: Tensor, mask: Tensor) -> Tensor:
    """Average (batch, length, width) states to (batch, width). A row with no tokens gives zeros."""
    return (states * mask[..., None]).sum(1) / mask.sum(1, keepdim=True).clamp(min=1)
