"""The paper's conceptual search (Algorithm 1): grow a concept set along an ontology's edges."""

from __future__ import annotations

import heapq
import itertools
import math
from collections.abc import Callable, Iterable, Sequence
from fractions import Fraction
from statistics import fmean

import networkx as nx

from conceptlayers.errors import InputError

Variance = Callable[[Sequence[str]], Sequence[float]]


def conceptual_search(
    graph: nx.DiGraph[str],
    variance: Variance,
    initial: Sequence[str],
    size: int,
    *,
    threshold: float,
    step: float,
) -> list[str]:
    """Return `size` concepts, starting with `initial`, in the order in which they were added.

    `variance` gives V_T for a batch of names, and is asked about each name at most once. Pass k,
    from 0, admits successors whose variance gain exceeds `threshold - k * step`.

    Where the paper is silent:

    - Of concepts with equal average variance gain, the one that was queued first is expanded first.
    - A concept's eligible successors are added by falling gain, then by name.
    - A concept without eligible successors has no average. It is not queued, since expanding it
      would add nothing wherever it ranked.

    The search stops on reaching `size`, which gives the set that the paper gets by finishing the
    pass and removing the last additions. That also cuts an `initial` that is longer than `size`.
    """
    _check(graph, initial, size, threshold, step)
    search = _Search(graph, variance, initial)
    # Exact arithmetic, because a step below a float's precision would never lower the threshold.
    thr, decrement = Fraction(threshold), Fraction(step)
    while len(search.concepts) < size:
        gains = search.gains(search.concepts).values()
        best = Fraction(max(gain for successors in gains for gain in successors.values()))
        if best <= thr:
            # Passes add nothing until the threshold is below the best gain on offer.
            thr -= ((thr - best) // decrement + 1) * decrement
        search.run_pass(thr, size)
        thr -= decrement
    return list(search.concepts)[:size]


class _Search:
    """What lasts from pass to pass: the concept set C_f and the variances measured so far."""

    def __init__(self, graph: nx.DiGraph[str], variance: Variance, initial: Sequence[str]) -> None:
        self.graph = graph
        self.variance = variance
        self.measured: dict[str, float] = {}
        self.concepts = dict.fromkeys(initial)

    def run_pass(self, thr: Fraction, size: int) -> None:
        """Lines 4-21. Each concept is queued once, as it joins C_f, so `close` is not needed."""
        open_: list[tuple[float, int, list[str]]] = []
        arrival = itertools.count()
        added = list(self.concepts)
        while len(self.concepts) < size:
            for gain in self.gains(added).values():
                eligible = sorted((s for s in gain if gain[s] > thr), key=lambda s: (-gain[s], s))
                if eligible:
                    average = fmean(gain[s] for s in eligible)
                    heapq.heappush(open_, (-average, next(arrival), eligible))
            if not open_:
                return
            # As in the paper, a queued score stands even if another parent has since added some
            # of the successors.
            *_, successors = heapq.heappop(open_)
            added = [s for s in successors if s not in self.concepts]
            self.concepts.update(dict.fromkeys(added))

    def gains(self, parents: Iterable[str]) -> dict[str, dict[str, float]]:
        """VG(c, s) as `[c][s]`, for the parents c that have successors s outside C_f."""
        edges = [(c, s) for c in parents for s in self.graph[c] if s not in self.concepts]
        self._measure(
            sorted({name for edge in edges for name in edge if name not in self.measured})
        )
        gains: dict[str, dict[str, float]] = {}
        for c, s in edges:
            gains.setdefault(c, {})[s] = self.measured[s] - self.measured[c]
        return gains

    def _measure(self, names: list[str]) -> None:
        if not names:
            return
        values = self.variance(names)
        if len(values) != len(names):
            raise InputError(f"got {len(values)} variances for {len(names)} concepts")
        for name, value in zip(names, map(float, values), strict=True):
            if not math.isfinite(value):
                raise InputError(f"the variance of concept {name!r} is {value}; it must be finite")
            self.measured[name] = value


def _check(
    graph: nx.DiGraph[str], initial: Sequence[str], size: int, threshold: float, step: float
) -> None:
    if not (math.isfinite(size) and size >= 1):
        raise InputError(f"the number of concepts must be at least 1, not {size}")
    if not math.isfinite(threshold):
        raise InputError(f"the search's threshold must be finite, not {threshold}")
    if not (math.isfinite(step) and step > 0):
        raise InputError(f"the search's step must be positive and finite, not {step}")
    if isinstance(initial, str) or len(initial) == 0:
        raise InputError(f"the search needs a list of initial concepts, not {initial!r}")
    for name in initial:
        if name not in graph:
            raise InputError(f"the initial concept {name!r} is not in the ontology")
    # The paper's loop would lower the threshold for ever.
    reachable = sum(map(len, nx.bfs_layers(graph, list(dict.fromkeys(initial)))))
    if reachable < size:
        raise InputError(
            f"asked for {size} concepts, but only {reachable} are reachable from the initial ones"
        )
