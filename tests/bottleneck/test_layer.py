import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose
from sklearn.decomposition import PCA
from sklearn.linear_model import LinearRegression

from conceptlayers.bottleneck.layer import Bottleneck
from conceptlayers.bottleneck.selection import greedy_selection, principal_components
from conceptlayers.errors import InputError

seeds = st.integers(0, 10**6)


def problem(seed, candidates):
    """Correlated, off-centre states, their covariance, and unit vectors."""
    rng = np.random.default_rng(seed)
    states = rng.normal(size=(200, 8)) @ (np.eye(8) + 0.3 * rng.normal(size=(8, 8))) + 2
    vectors = torch.nn.functional.normalize(torch.tensor(rng.normal(size=(candidates, 8))))
    return states, torch.tensor(np.cov(states.T)), vectors


def regressed(states, vectors):
    activations = states @ vectors.numpy().T
    return LinearRegression().fit(activations, states).predict(activations)


def error(states, vectors):
    return ((regressed(states, vectors) - states) ** 2).sum()


@given(seeds, st.integers(1, 5))
def test_the_least_squares_decoder_is_a_linear_regression(seed, count):
    states, covariance, vectors = problem(seed, count)
    mean = torch.tensor(states.mean(0))
    layer = Bottleneck.least_squares("abcde"[:count], vectors, mean, covariance, ridge=1e-10)
    assert_allclose(layer(torch.tensor(states)), regressed(states, vectors), atol=1e-3)
    published = Bottleneck.pseudo_inverse("abcde"[:count], vectors)(torch.tensor(states))
    assert ((published.numpy() - states) ** 2).sum() > error(states, vectors)


@given(seeds, st.lists(st.integers(0, 9), max_size=2, unique=True))
def test_greedy_selection_matches_trying_every_candidate(seed, initial):
    states, covariance, vectors = problem(seed, 10)
    chosen = list(initial)
    while len(chosen) < 4:
        rest = [i for i in range(10) if i not in chosen]
        chosen.append(min(rest, key=lambda i: error(states, vectors[[*chosen, i]])))
    assert greedy_selection(vectors, covariance, 4, initial) == chosen


def test_greedy_selection_leaves_repeats_to_the_last():
    _, covariance, vectors = problem(0, 4)
    chosen = greedy_selection(torch.cat([vectors, vectors]), covariance, 8)
    assert sorted(i % 4 for i in chosen[:4]) == [0, 1, 2, 3]
    assert sorted(chosen) == list(range(8))
    with pytest.raises(InputError, match="5 concepts from 4 candidates"):
        greedy_selection(vectors, covariance, 5)


@given(seeds)
def test_principal_components_are_scikit_learns(seed):
    states, covariance, _ = problem(seed, 1)
    overlap = principal_components(covariance, 3).numpy() @ PCA(3).fit(states).components_.T
    assert_allclose(np.abs(overlap), np.eye(3), atol=1e-6)


def test_a_layer_has_no_parameters_ignores_autocast_and_survives_saving():
    states, _, vectors = problem(0, 3)
    layer = Bottleneck.pseudo_inverse(["a", 'b "é"', "c"], vectors)
    expected = layer(torch.tensor(states))
    assert not list(layer.parameters())
    with torch.autocast("cpu", torch.bfloat16):
        assert torch.equal(layer(torch.tensor(states)), expected)
    loaded = Bottleneck(layer.names, **layer.state_dict())
    assert loaded.names == layer.names
    assert torch.equal(loaded(torch.tensor(states)), expected)


def test_a_repeated_name_is_refused():
    with pytest.raises(InputError, match="'a' is named more than once"):
        Bottleneck.pseudo_inverse(["a", "a"], torch.eye(2))
