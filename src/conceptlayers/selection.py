"""Greedy selection: the concepts from which a least-squares decoder recovers the most."""

from collections.abc import Sequence

import torch
from torch import Tensor

from conceptlayers.errors import InputError


def greedy_selection(
    vectors: Tensor, covariance: Tensor, count: int, initial: Sequence[int] = ()
) -> list[int]:
    """Indices of `count` of the (candidates, width) vectors, starting with `initial`.

    With `R` the covariance that the chosen concepts leave unexplained, a candidate `c` explains
    `|R c|^2 / (c' R c)` more. Each step takes the best and updates `R c` for all by rank one.
    """
    if not len(initial) <= count <= len(vectors):
        raise InputError(
            f"Can't select {count} concepts from {len(vectors)} candidates "
            f"with {len(initial)} given at the start."
        )
    vectors = vectors.double()
    residual = vectors @ covariance.double()
    # Below this, a candidate repeats the chosen ones and its gain is rounding over rounding.
    floor = 1e-8 * torch.linalg.vecdot(residual, vectors)
    chosen: list[int] = []
    for step in range(count):
        variance = torch.linalg.vecdot(residual, vectors)
        novel = variance > floor
        gain = torch.where(novel, residual.norm(dim=1).square() / variance, 0.0)
        gain[chosen] = -1.0
        best = initial[step] if step < len(initial) else int(gain.argmax())
        chosen.append(best)
        if novel[best]:
            direction = residual[best].clone()
            residual.addr_(vectors @ direction, direction, alpha=-1 / float(variance[best]))
    return chosen


def principal_components(covariance: Tensor, count: int) -> Tensor:
    """The (count, width) directions that explain the most variance: a bound for any concept set."""
    components: Tensor = torch.linalg.eigh(covariance).eigenvectors.flip(1).T
    return components[:count].contiguous()
