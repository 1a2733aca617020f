"""From a model's states to meanings.

The meaning space is a sentence encoder's. A text's *meaning* is its unit embedding there, less the
mean embedding of the texts that the concepts were fitted on. A word's lies in the same space.
"""

from collections.abc import Callable, Mapping
from dataclasses import dataclass

import torch
from torch import Tensor
from torch.nn.functional import layer_norm

from conceptlayers.backbones.backbone import Backbone
from conceptlayers.backbones.batch import Batch, masked_mean
from conceptlayers.backbones.blocks import following
from conceptlayers.backbones.buffers import Buffers

States = Mapping[int, Tensor]  # (batch, length, width) states, by depth


@dataclass(frozen=True)
class Meanings:
    """The meanings of a batch's texts and, on request, of their words."""

    texts: Tensor  # (batch, size)
    # A text's place in the batch and a (words, length) mask of tokens, to (words, size).
    words: Callable[[int, Tensor], Tensor]


class OwnReader(Buffers):
    """Reads a sentence encoder, whose own embeddings are the meaning space."""

    centre: Tensor  # (size,)

    @staticmethod
    def depths(blocks: int) -> list[int]:
        """The depths whose states it reads."""
        return [blocks]

    def forward(
        self, backbone: Backbone, batch: Batch, states: States, weights: Tensor | None = None
    ) -> Meanings:
        """Pool the final states as the encoder does. They already reflect any token `weights`."""
        task = backbone.task
        with following(backbone.route(batch.at(backbone.depth, states[backbone.depth]))):
            tokens = task.token_embeddings(batch.inputs).float()
        embeddings = task.pool(tokens, batch.pooled)
        lengths = embeddings.norm(dim=1, keepdim=True).clamp(min=1e-12)

        def words(place: int, members: Tensor) -> Tensor:
            alone = pool_words(tokens[place], members)[:, None]
            pooled = task.pool(alone, members.new_ones(len(members), 1))
            meanings: Tensor = pooled / lengths[place] - self.centre
            return meanings

        return Meanings(embeddings / lengths - self.centre, words)


class MappedReader(Buffers):
    """Reads any other model, through a linear map into the space of a borrowed encoder."""

    mean: Tensor  # (features,)
    weight: Tensor  # (features, size)

    @staticmethod
    def depths(blocks: int) -> list[int]:
        """The embeddings say which words there are, and the middle what they mean together."""
        return [0, blocks // 2]

    @classmethod
    def features(cls, backbone: Backbone, states: States) -> Tensor:
        """The tokens' (batch, length, features), normalised so that no huge state swamps a mean."""
        read = [states[depth].float() for depth in cls.depths(backbone.depth)]
        return torch.cat([layer_norm(part, part.shape[-1:]) for part in read], -1)

    def forward(
        self, backbone: Backbone, batch: Batch, states: States, weights: Tensor | None = None
    ) -> Meanings:
        """Map the mean features of each text, in which tokens count by their `weights`."""
        features = self.features(backbone, states)
        counted = batch.body if weights is None else batch.body * weights

        def words(place: int, members: Tensor) -> Tensor:
            return (pool_words(features[place], members) - self.mean) @ self.weight

        meanings = (masked_mean(features, counted) - self.mean) @ self.weight
        return Meanings(meanings * (counted.sum(1, keepdim=True) > 0), words)


Reader = OwnReader | MappedReader


def pool_words(states: Tensor, members: Tensor) -> Tensor:
    """Average a text's (length, width) states over each row of a (words, length) mask."""
    return members.to(states.dtype) @ states / members.sum(1, keepdim=True).clamp(min=1)
