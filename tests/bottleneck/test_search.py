import itertools
import math

import networkx as nx
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from conceptlayers.bottleneck.search import conceptual_search
from conceptlayers.errors import InputError


def algorithm_1(graph, v, c_init, target_size, scheduler):
    """The paper's pseudocode, line by line, with the documented tie-breaking."""

    def entry(c, thr):
        es = [s for s in graph[c] if v[s] - v[c] > thr and s not in c_f]
        avg = sum(v[s] - v[c] for s in es) / len(es) if es else 0
        return c, sorted(es, key=lambda s: (-v[s], s)), avg

    c_f = list(c_init)
    while len(c_f) < target_size:
        thr = next(scheduler)
        open_, close = [], set()
        for c in c_f:
            open_.append(entry(c, thr))
        while open_:
            c, successors, _ = open_.pop(max(range(len(open_)), key=lambda i: open_[i][2]))
            c_f += [s for s in successors if s not in c_f]
            close.add(c)
            for s in successors:
                if s not in close and s not in [queued for queued, _, _ in open_]:
                    open_.append(entry(s, thr))
    return c_f[:target_size]


def search(graph, v, initial, size, threshold=0.0, step=1.0, batches=None):
    def variance(names):
        if batches is not None:
            batches.append(list(names))
        return [v[name] for name in names]

    return conceptual_search(graph, variance, initial, size, threshold=threshold, step=step)


@settings(derandomize=True, max_examples=400, deadline=None)
@given(
    rng=st.randoms(use_true_random=True),
    nodes=st.integers(3, 30),
    degree=st.integers(1, 5),
    levels=st.sampled_from([2, 6, 100]),
    threshold=st.sampled_from([-200, -1, 0, 0.5, 3, 40]),
    step=st.sampled_from([0.25, 1, 3, 50]),
)
def test_matches_the_pseudocode(rng, nodes, degree, levels, threshold, step):
    # Cycles and shared children abound. Whole variances give ties, and keep arithmetic exact.
    names = [f"c{i}" for i in range(nodes)]
    graph = nx.DiGraph({name: rng.choices(names, k=degree) for name in names})
    v = {name: rng.randrange(levels) for name in names}
    initial = rng.sample(names, rng.randint(1, 3))
    reachable = set(initial).union(*(nx.descendants(graph, name) for name in initial))
    for size in (rng.randint(1, len(reachable)), len(reachable)):
        batches = []
        found = search(graph, v, initial, size, threshold, step, batches)
        assert found == algorithm_1(graph, v, initial, size, itertools.count(threshold, -step))
        asked = list(itertools.chain(*batches))
        assert all(batches) and len(asked) == len(set(asked))


TREE = nx.DiGraph({"root": ["a", "b", "low"], "a": ["a1", "a2"], "b": ["b1"], "low": ["gem"]})
V = {"root": 2, "a": 4, "b": 3, "low": 1, "a1": 5, "a2": 7, "b1": 6, "gem": 99}


def test_expands_by_average_gain_and_takes_a_loss_last():
    assert search(TREE, V, ["root"], 8) == ["root", "a", "b", "b1", "a2", "a1", "low", "gem"]


def test_measures_in_batches_and_only_what_it_needs():
    batches = []
    search(TREE, V, ["root"], 1, batches=batches)
    assert batches == []
    search(TREE, V, ["root"], 4, batches=batches)
    assert batches == [["a", "b", "low", "root"], ["a1", "a2", "b1"]]


@pytest.mark.parametrize(("threshold", "step"), [(10, 1e-12), (10, 5e-324), (1e300, 1e-3)])
def test_skips_empty_passes(threshold, step):
    found = search(TREE, V, ["root"], 8, threshold, step)
    assert found == ["root", "a", "a2", "b", "b1", "a1", "low", "gem"]


def test_a_repeated_initial_name_counts_once():
    assert search(TREE, V, ["b", "b"], 2) == ["b", "b1"]


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"initial": ["a"], "size": 4}, "only 3 are reachable"),
        ({"initial": ["Economy"]}, "'Economy' is not in"),
        ({"initial": []}, "list of initial"),
        ({"initial": "root"}, "list of initial"),
        ({"size": 0}, "at least 1"),
        *(({"step": step}, "step") for step in (0, -1, math.inf, math.nan)),
        *(({"threshold": value}, "threshold") for value in (math.inf, -math.inf, math.nan)),
    ],
)
def test_refuses_before_measuring(arguments, message):
    with pytest.raises(InputError, match=message):
        search(TREE, {}, **{"initial": ["root"], "size": 3, **arguments})


def test_refuses_bad_variances():
    with pytest.raises(InputError, match="'b' is nan"):
        search(TREE, {**V, "b": math.nan}, ["root"], 3)
    with pytest.raises(InputError, match="1 variances for 4"):
        conceptual_search(TREE, lambda names: [1.0], ["root"], 3, threshold=0, step=1)
