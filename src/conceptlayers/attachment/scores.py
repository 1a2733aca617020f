"""The scores of whole texts and of their words, from a model's own states.

They are cosines between a concept's vector and a *centred embedding*: the unit embedding of a text
in a sentence encoder's space, less the fitted texts' mean embedding. Words lie in the same space.
"""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass

import pandas as pd
import torch
from torch import Tensor
from torch.nn.functional import layer_norm, normalize

from conceptlayers.backbones.backbone import Backbone
from conceptlayers.backbones.batch import Batch, masked_mean
from conceptlayers.backbones.buffers import Buffers
from conceptlayers.backbones.texts import Text, joined
from conceptlayers.backbones.words import Alignment, Words

States = Mapping[int, Tensor]  # (batch, length, width) states, by depth


@dataclass(frozen=True)
class CentredEmbeddings:
    """The centred embeddings of a batch's texts and, on request, of their words."""

    texts: Tensor  # (batch, size)
    # A text's place in the batch and a (words, length) mask of tokens, to (words, size).
    words: Callable[[int, Tensor], Tensor]


class PoolingEmbedder(Buffers):
    """For a sentence encoder, which has embeddings of its own."""

    centre: Tensor  # (size,)

    @staticmethod
    def depths(blocks: int) -> list[int]:
        """The depths whose states it reads."""
        return [blocks]

    def forward(
        self, backbone: Backbone, batch: Batch, states: States, weights: Tensor | None = None
    ) -> CentredEmbeddings:
        """Pool the final states as the encoder does. They already reflect any token `weights`."""
        task = backbone.task
        finished = batch.at(backbone.depth, states[backbone.depth])
        tokens = backbone.run(task.token_embeddings, finished).float()
        embeddings = task.pool(tokens, batch.pooled)
        lengths = embeddings.norm(dim=1, keepdim=True).clamp(min=1e-12)

        def words(place: int, members: Tensor) -> Tensor:
            alone = pool_words(tokens[place], members.to(tokens.device))[:, None]
            pooled = task.pool(alone, alone.new_ones(len(members), 1))
            centred: Tensor = (pooled / lengths[place]).cpu() - self.centre
            return centred

        return CentredEmbeddings((embeddings / lengths).cpu() - self.centre, words)


class LinearEmbedder(Buffers):
    """For any other model: a linear map from its states to a borrowed encoder's embeddings."""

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
    ) -> CentredEmbeddings:
        """Map the mean features of each text, in which tokens count by their `weights`."""
        features = self.features(backbone, states)
        counted = batch.body if weights is None else batch.body * weights

        def words(place: int, members: Tensor) -> Tensor:
            return (pool_words(features[place].cpu(), members) - self.mean) @ self.weight

        centred = (masked_mean(features, counted).cpu() - self.mean) @ self.weight
        return CentredEmbeddings(centred * (counted.sum(1, keepdim=True) > 0).cpu(), words)


Embedder = PoolingEmbedder | LinearEmbedder


def embed_texts(
    backbone: Backbone, embedder: Embedder, texts: Sequence[Text], batch_size: int | None = None
) -> Tensor:
    """The (texts, size) centred embeddings. A long text's is a weighted mean of its windows'."""
    parts = [(row, part) for row, text in enumerate(texts) for _, part in backbone.windows(text)]
    rows = torch.tensor([row for row, _ in parts], dtype=torch.long)
    size = len(embedder.centre if isinstance(embedder, PoolingEmbedder) else embedder.weight.T)
    sums = torch.zeros(len(texts), size)
    totals = torch.zeros(len(texts), 1)
    for batch, found in _read(backbone, embedder, [part for _, part in parts], batch_size):
        tokens = batch.mask.sum(1, keepdim=True).float().cpu()
        sums.index_add_(0, rows[batch.rows], tokens * found.texts)
        totals.index_add_(0, rows[batch.rows], tokens)
    return sums / totals


def word_table(
    backbone: Backbone, embedder: Embedder, text: Text, vectors: Tensor, names: list[str]
) -> pd.DataFrame:
    """The scores of all of a text's words, stop words and punctuation included."""
    windows = backbone.windows(text)
    tables = {}
    for batch, found in _read(backbone, embedder, [part for _, part in windows]):
        for place, row in enumerate(batch.rows.tolist()):
            start, part = windows[row]
            words = Alignment.of(backbone, part, batch.body[place]).all_words()
            scores = (
                normalize(found.words(place, words.members)) @ vectors.T
                if words.spans
                else vectors[:0]
            )
            spans = [(start + first, start + last) for first, last in words.spans]
            tables[row] = Words(joined(text), spans, words.members).table(scores, names)
    return pd.concat([tables[row] for row in sorted(tables)])


@torch.no_grad()
def _read(
    backbone: Backbone, embedder: Embedder, texts: Sequence[Text], batch_size: int | None = None
) -> Iterator[tuple[Batch, CentredEmbeddings]]:
    for batch in backbone.batches(backbone.tokenize(map(backbone.prompted, texts)), batch_size):
        states = backbone.states(batch, embedder.depths(backbone.depth))
        yield batch, embedder.forward(backbone, batch, states)


def pool_words(states: Tensor, members: Tensor) -> Tensor:
    """Average a text's (length, width) states over each row of a (words, length) mask."""
    return members.to(states.dtype) @ states / members.sum(1, keepdim=True).clamp(min=1)
