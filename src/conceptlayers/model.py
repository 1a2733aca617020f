"""A model with Concept Layers at its cuts."""

import copy
from collections.abc import Iterator, Mapping, Sequence

import numpy as np
import pandas as pd
import torch
from numpy.typing import NDArray
from torch import Tensor, nn

from conceptlayers.backbone import Backbone, masked_mean
from conceptlayers.corpus import Corpus
from conceptlayers.errors import InputError
from conceptlayers.layer import ConceptLayer, check_factors
from conceptlayers.progress import progress
from conceptlayers.tokens import Rows, length_batches

Factors = Mapping[str, float] | None


class ConceptModel(nn.Module):
    """With no layers it is the original model. `with_layer` and `weld` return new models."""

    def __init__(self, backbone: Backbone, layers: Mapping[int, ConceptLayer] | None = None):
        super().__init__()
        self.backbone = backbone
        self.layers = dict(sorted((layers or {}).items()))
        # Registered as well, so that `.to` and `state_dict` reach them.
        self._layers = nn.ModuleList(self.layers.values()).to(backbone.device)

    @property
    def cuts(self) -> list[int]:
        return list(self.layers)

    @property
    def concepts(self) -> list[str]:
        """The deepest layer's concepts, in column order."""
        return list(self._layer(None)[1].names)

    def check_cut(self, cut: int) -> None:
        """A new layer must be the deepest: welding it would leave a deeper one's vectors stale."""
        lowest, highest = max(self.cuts, default=0) + 1, self.backbone.depth - 1
        if not lowest <= cut <= highest:
            raise InputError(
                f"Can't cut at {cut}: a cut lies between two of the model's {highest + 1} blocks "
                f"and deeper than its layers so far ({self.cuts or 'none'})."
            )

    def with_layer(self, cut: int, layer: ConceptLayer) -> "ConceptModel":
        """This model with `layer` after its first `cut` blocks, not yet welded."""
        self.check_cut(cut)
        if (width := layer.vectors.shape[1]) != self.backbone.width:
            raise InputError(f"The layer is {width} wide and the model {self.backbone.width}.")
        return ConceptModel(self.backbone, {**self.layers, cut: copy.deepcopy(layer)})

    def run(
        self, states: Tensor, mask: Tensor, start: int, stop: int, multiply: Factors = None
    ) -> Tensor:
        """Carry (batch, length, width) states from one depth to another.

        A layer at `start` is applied and one at `stop` is not: `run(0, cut)` is the prefix, and
        `run(cut, depth)` the layer with the suffix.
        """
        for depth in range(start, stop):
            if depth in self.layers:
                states = self.layers[depth](states, multiply)
            states = self.backbone.step(depth, states, mask)
        return states

    @torch.no_grad()
    def stream(
        self, texts: Sequence[str] | Corpus, depth: int, multiply: Factors = None
    ) -> Iterator[tuple[Rows, Tensor, Tensor]]:
        """Yield the rows, states at `depth` and mask of batches that cover the texts.

        From a `Corpus`, the blocks before the first cut are skipped: it has their output.
        """
        check_factors(multiply or {}, [n for layer in self.layers.values() for n in layer.names])
        if isinstance(texts, str):
            raise InputError("Expected a list of texts, but got one string.")
        if not 0 < depth <= self.backbone.depth:
            raise InputError(f"No depth {depth}: the model has {self.backbone.depth} blocks.")
        tokens = texts.tokens if isinstance(texts, Corpus) else self.backbone.tokenize(texts)
        for rows in progress(list(length_batches(tokens.lengths)), "reading texts"):
            if isinstance(texts, Corpus):
                start = min([*self.cuts, depth])
                shared, mask = texts.states(rows, [start])
                states = shared[start]
            else:
                ids, mask = self.backbone.pad(tokens, rows)
                start, states = 0, self.backbone.embed(ids)
            yield rows, self.run(states, mask, start, depth, multiply), mask

    @torch.no_grad()
    def encode(
        self, texts: Sequence[str] | Corpus, *, multiply: Factors = None
    ) -> NDArray[np.float32]:
        """(texts, dimension) embeddings. `multiply` scales concepts in each layer that has them."""
        embeddings = np.empty((len(texts), self.backbone.dimension), np.float32)
        for rows, states, mask in self.stream(texts, self.backbone.depth, multiply):
            embeddings[rows] = self.backbone.pool(states, mask).cpu().numpy()
        return embeddings

    def concept_scores(self, texts: Sequence[str], *, cut: int | None = None) -> pd.DataFrame:
        """The cosine of each text (row) and concept (column), by default at the deepest layer."""
        cut, layer = self._layer(cut)
        scores = np.empty((len(texts), len(layer.names)), np.float32)
        for rows, states, mask in self.stream(texts, cut):
            scores[rows] = layer.cosines(masked_mean(states, mask)).cpu().numpy()
        return pd.DataFrame(scores, columns=layer.names)

    def explain(self, text: str, k: int = 5, *, cut: int | None = None) -> "pd.Series[float]":
        """The `k` concepts that score highest for a text."""
        if k < 1:
            raise InputError(f"k must be at least 1, not {k}.")
        return self.concept_scores([text], cut=cut).iloc[0].nlargest(k).rename("score")

    def _layer(self, cut: int | None) -> tuple[int, ConceptLayer]:
        if not self.layers:
            raise InputError("This model has no Concept Layer yet.")
        cut = self.cuts[-1] if cut is None else cut
        if cut not in self.layers:
            raise InputError(f"There is no Concept Layer at cut {cut}, only at {self.cuts}.")
        return cut, self.layers[cut]
