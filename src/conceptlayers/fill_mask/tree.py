"""The dendrogram of a sentence's completions, which can be cut coarser or finer."""

import math
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field

import numpy as np
from numpy.typing import NDArray
from scipy.cluster.hierarchy import linkage

from conceptlayers.errors import InputError

Floats = NDArray[np.floating]


@dataclass(frozen=True)
class Candidate:
    word: str
    probability: float
    repetition: float = 1.0  # the share of the sentence and its paraphrases that suggest it


@dataclass(frozen=True)
class Concept:
    """A node of the dendrogram."""

    label: str  # the centroid word
    words: tuple[str, ...]  # the most probable first
    weight: float
    height: float = field(default=0.0, repr=False)  # the distance at which its parts merge
    parts: tuple["Concept", ...] = field(default=(), repr=False)


class Ranking(list[Concept]):
    """The concepts at one cut of `tree`, heaviest first. With no candidates, both are empty."""

    def __init__(self, tree: Concept | None, distance: float) -> None:
        if math.isnan(distance) or distance < 0:
            raise InputError(f"The distance of a cut must be 0 or more, not {distance}.")
        self.tree, self.distance = tree, distance
        super().__init__(sorted(_below(tree, distance), key=lambda c: (-c.weight, c.words)))

    def cut(self, distance: float) -> "Ranking":
        """The same words in coarser (a larger distance) or finer concepts. 0 gives single words."""
        return Ranking(self.tree, distance)


def _below(tree: Concept | None, distance: float) -> Iterator[Concept]:
    pending = [tree] if tree else []
    while pending:
        node = pending.pop()
        if node.parts and node.height >= distance:
            pending.extend(node.parts)
        else:
            yield node


def cosine_distances(vectors: Floats) -> Floats:
    unit = vectors / np.maximum(np.linalg.norm(vectors, axis=1, keepdims=True), 1e-12)
    distances: Floats = np.clip(1 - unit @ unit.T, 0, 2).astype(np.float64)
    return distances * (1 - np.eye(len(vectors)))


def grow(
    candidates: Sequence[Candidate],
    distances: Floats,
    method: str,
    weigh: Callable[[Sequence[Candidate]], float],
    pull: Floats | None = None,
) -> Concept | None:
    """Cluster the candidates agglomeratively, by their (candidates, candidates) distances.

    A centroid is the word nearest to its concept's words, each of which counts by its `pull`.
    """
    pull = np.ones(len(candidates)) if pull is None else pull

    def node(members: list[int], height: float = 0.0, *parts: Concept) -> Concept:
        members = sorted(members, key=lambda i: (-candidates[i].probability, i))
        spread = (distances[np.ix_(members, members)] @ pull[members]).round(9)
        chosen = [candidates[i] for i in members]
        words = tuple(candidate.word for candidate in chosen)
        return Concept(words[spread.argmin()], words, weigh(chosen), height, parts)

    groups = [[i] for i in range(len(candidates))]
    nodes = [node(group) for group in groups]
    if len(nodes) > 1:
        for left, right, height, _ in linkage(distances[np.triu_indices(len(nodes), 1)], method):
            groups.append(groups[int(left)] + groups[int(right)])
            nodes.append(node(groups[-1], float(height), nodes[int(left)], nodes[int(right)]))
    return nodes[-1] if nodes else None
