"""Grounding and selection, at ten times the candidates."""

import resource
from collections.abc import Iterator
from functools import partial

import torch
from torch.nn.functional import normalize

from benchmarks.setting import CONCEPTS, Setting
from benchmarks.timing import Row, alternate, medians, ratio
from conceptlayers.bottleneck.moments import Moments
from conceptlayers.bottleneck.network import Network
from conceptlayers.bottleneck.selection import select_greedily
from conceptlayers.bottleneck.settings import RECIPES
from conceptlayers.bottleneck.vectors import ground

_CUT, _FEW, _MANY = 5, 10_000, 100_000


def selecting(setting: Setting) -> Iterator[Row]:
    """The candidates are real embeddings: the final states of the corpus's own tokens."""
    original = Network(setting.original)
    every = setting.original.tokenize(setting.texts[:_FEW])
    corpus = setting.cached(setting.texts[: every.rows_within(_MANY) + 1], _CUT)
    moments = Moments.measure(original, corpus, _CUT)
    batches = original.stream(corpus, setting.original.depth)
    candidates = normalize(torch.cat([batch.states[batch.mask] for batch in batches]), dim=1)

    def choose(count: int) -> None:
        vectors = ground(candidates[:count], moments)
        select_greedily(vectors, moments, CONCEPTS, 0, RECIPES["tuned"].selection.shortlist)

    choose(_FEW)
    times = alternate({"few": partial(choose, _FEW), "many": partial(choose, _MANY)}, rounds=5)
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 2**20
    yield Row(
        f"selecting {CONCEPTS} of {_MANY:,} candidates, times the time for {_FEW:,}",
        ratio(times["many"], times["few"]),
        f"{medians(times['many'], times['few'])}; the whole process peaked at {peak:.2f} GiB",
    )
