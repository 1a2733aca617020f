"""From a corpus and candidates to a Concept Layer, in two steps: choose, then build.

`conceptualize` calls one after the other, and the workflow runs each as a job.
"""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, field

import networkx as nx
import numpy as np
import torch
from torch import Tensor

from conceptlayers.backbones.corpus import Corpus
from conceptlayers.bottleneck.calibrated import CalibratedBottleneck
from conceptlayers.bottleneck.calibration import Calibration
from conceptlayers.bottleneck.layer import Bottleneck
from conceptlayers.bottleneck.moments import Moments
from conceptlayers.bottleneck.network import Network
from conceptlayers.bottleneck.selection import (
    principal_components,
    search_distinct,
    select_greedily,
)
from conceptlayers.bottleneck.settings import (
    BackProjection,
    Components,
    Greedy,
    LeastSquares,
    Random,
    Search,
    Selection,
)
from conceptlayers.bottleneck.vectors import directions, ground, plain_vectors
from conceptlayers.errors import InputError
from conceptlayers.ontology.descriptions import Described


@dataclass(frozen=True)
class Site:
    """Where a layer is to go, and how a corpus's states are spread there."""

    network: Network
    cut: int
    corpus: Corpus
    moments: Moments

    @classmethod
    def measure(cls, network: Network, cut: int, corpus: Corpus) -> Site:
        return cls(network, cut, corpus, Moments.measure(network, corpus, cut))


@dataclass(frozen=True)
class Pool:
    """The concepts to choose from."""

    own: Described  # These are always chosen, and come first.
    others: Described = field(default_factory=dict)
    graph: nx.DiGraph[str] | None = None  # The paper's search walks this,
    initial: Sequence[str] = ()  # starting from these.
    # Each concept's direction, once it is known. A direction serves every cut and corpus.
    directions: dict[str, Tensor] = field(default_factory=dict)

    def vectors(self, names: Sequence[str], site: Site, grounded: bool) -> Tensor:
        """The (names, width) unit vectors of some concepts."""
        texts = {name: self.own.get(name) or self.others.get(name, [name]) for name in names}
        if not grounded:
            return plain_vectors(site.network, texts, site.cut)
        if new := {name: texts[name] for name in names if name not in self.directions}:
            self.directions.update(zip(new, directions(site.network.original, new), strict=True))
        known = torch.stack([self.directions[name] for name in names])
        return ground(known, site.moments, site.network.original)


def choose_concepts(
    site: Site, pool: Pool, count: int, selection: Selection, grounded: bool, seed: int = 0
) -> tuple[list[str], Tensor]:
    """The names of `count` concepts, and their (count, width) vectors."""

    def embed(names: Sequence[str]) -> Tensor:
        return pool.vectors(names, site, grounded)

    names = list(pool.own)
    match selection:
        case Components():
            names = [f"Component {rank + 1}" for rank in range(count)]
            return names, principal_components(site.moments.token_covariance, count).float()
        case _ if count == len(names):
            pass
        case Greedy(shortlist):
            candidates = [*names, *pool.others]
            vectors = embed(candidates)
            chosen = select_greedily(vectors, site.moments, count, len(names), shortlist)
            return [candidates[place] for place in chosen], vectors[chosen]
        case Search():
            if pool.graph is None:
                raise InputError("The paper's search needs an ontology with a hierarchy.")
            names = search_distinct(
                site.network.backbone,
                pool.graph,
                lambda names: site.moments.variance(embed(names)).tolist(),
                pool.initial,
                pool.own,
                count,
                selection,
            )
        case Random():
            shuffled = np.random.default_rng(seed).permutation(list(pool.others))
            names += shuffled[: count - len(names)].tolist()
    return names, embed(names)


def build_layer(
    site: Site, names: Sequence[str], vectors: Tensor, decoder: BackProjection, calibrated: bool
) -> Bottleneck:
    """The layer that projects onto `vectors`, and back by `decoder`."""
    moments = site.moments
    if isinstance(decoder, LeastSquares):
        covariance = moments.token_covariance
        layer = Bottleneck.least_squares(names, vectors, moments.mean, covariance, decoder.ridge)
    else:
        layer = Bottleneck.pseudo_inverse(names, vectors)
    if not calibrated:
        return layer
    vectors = layer.vectors.double()
    batches = site.network.stream(site.corpus, site.cut)
    calibration = Calibration.fit(
        mean=vectors @ (moments.content_mean - layer.centre),
        covariance=vectors @ moments.content_covariance @ vectors.T,
        batches=((layer.activations(batch.states.cpu()), batch.content) for batch in batches),
    )
    return CalibratedBottleneck(layer, calibration)
