"""Choosing concepts for a corpus: greedily, by the paper's search, or as principal components."""

from __future__ import annotations

from collections.abc import Sequence

import networkx as nx
import torch
from torch import Tensor
from torch.nn.functional import normalize

from conceptlayers.backbones.backbone import Backbone
from conceptlayers.bottleneck.moments import Moments
from conceptlayers.bottleneck.search import Variance, conceptual_search
from conceptlayers.bottleneck.settings import Search
from conceptlayers.errors import InputError
from conceptlayers.ontology.descriptions import Described, describe
from conceptlayers.ontology.twins import without_twins

# Near-synonyms explain nothing apart, and the decoder would magnify their difference.
MAX_CORRELATION = 0.85


def select_greedily(
    vectors: Tensor, moments: Moments, count: int, own: int, shortlist: float
) -> list[int]:
    """Indices of `count` of the (candidates, width) vectors, starting with the first `own`.

    Only the `shortlist * count` most present candidates compete: any names would do for fidelity.
    Variance between texts weighs as much as variance between tokens, of which it is a small part.
    """
    best = presence(vectors[own:], moments).argsort(descending=True, stable=True) + own
    pool = [*range(own), *best[: round(shortlist * count)].tolist()]
    tokens, texts = moments.token_covariance, moments.text_covariance
    covariance = tokens + texts * tokens.trace() / texts.trace().clamp(min=1e-12)
    chosen = greedy_selection(vectors[pool], covariance, count, range(own), MAX_CORRELATION)
    return [pool[i] for i in chosen]


def presence(vectors: Tensor, moments: Moments) -> Tensor:
    """Each concept's mean cosine with the 2% of the corpus's texts that are nearest to it."""
    texts = normalize(moments.sample - moments.sample.mean(0), dim=1).float()
    nearest = max(1, len(texts) // 50)
    parts = vectors.split(4096)
    return torch.cat([(part @ texts.T).topk(nearest).values.mean(1) for part in parts])


def greedy_selection(
    vectors: Tensor,
    covariance: Tensor,
    count: int,
    initial: Sequence[int] = (),
    max_correlation: float | None = None,
) -> list[int]:
    """Indices of `count` of the (candidates, width) vectors, starting with `initial`.

    With `R` the covariance that the chosen concepts leave unexplained, a candidate `c` explains
    `|R c|^2 / (c' R c)` more. Each step takes the best and updates `R c` for all by rank one. A
    candidate that is more correlated with a chosen one than allowed is taken only if all are.
    """
    if not len(initial) <= count <= len(vectors):
        raise InputError(
            f"Can't select {count} concepts from {len(vectors)} candidates "
            f"with {len(initial)} given at the start."
        )
    vectors, covariance = vectors.double(), covariance.double()
    residual = vectors @ covariance
    total = torch.linalg.vecdot(residual, vectors)
    allowed = torch.ones(len(vectors), dtype=torch.bool)
    chosen: list[int] = []
    for step in range(count):
        variance = torch.linalg.vecdot(residual, vectors)
        # Below this, a candidate repeats the chosen ones and its gain is rounding over rounding.
        novel = variance > 1e-8 * total
        gain = torch.where(novel, residual.norm(dim=1).square() / variance, 0.0)
        gain[chosen], allowed[chosen] = -1.0, False
        gain = torch.where(allowed, gain, -1.0) if allowed.any() else gain
        best = initial[step] if step < len(initial) else int(gain.argmax())
        chosen.append(best)
        if max_correlation is not None:
            shared = vectors @ (covariance @ vectors[best])
            allowed &= shared <= max_correlation * (total * total[best]).sqrt()
        if novel[best]:
            direction = residual[best].clone()
            residual.addr_(vectors @ direction, direction, alpha=-1 / float(variance[best]))
    return chosen


def search_distinct(
    backbone: Backbone,
    graph: nx.DiGraph[str],
    variance: Variance,
    initial: Sequence[str],
    own: Described,
    count: int,
    settings: Search,
) -> list[str]:
    """Algorithm 1's first `count` concepts that the model can tell apart.

    To an uncased model, a category "Food" would be a second copy of the user's `own` "food". The
    search is repeated with room for one more concept for each such twin.
    """
    size = count
    while True:
        found = conceptual_search(
            graph, variance, initial, size, threshold=settings.threshold, step=settings.step
        )
        others = without_twins(backbone, own, describe(found))
        kept = [name for name in found if name in own or name in others]
        if len(kept) == count:
            return kept
        size += count - len(kept)


def principal_components(covariance: Tensor, count: int) -> Tensor:
    """The (count, width) directions that explain the most variance: a bound for any concept set."""
    components: Tensor = torch.linalg.eigh(covariance).eigenvectors.flip(1).T
    return components[:count].contiguous()
