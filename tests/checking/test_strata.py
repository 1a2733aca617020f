"""The estimator of `check`, against SciPy's exact distribution, the usual formula and the truth."""

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import special, stats

from conceptlayers.checking.strata import Strata


def population(seed, size=1500, shift=-4.0, noise=1.0):
    """A tagger's log odds, and labels that follow them with some noise."""
    rng = np.random.default_rng(seed)
    log_odds = rng.normal(shift, 2.5, size)
    return log_odds, rng.random(size) < special.expit(log_odds + rng.normal(0, noise, size))


@pytest.mark.parametrize("yes", [0, 3, 25])
def test_one_stratum_has_the_beta_binomial_interval(yes):
    strata = Strata.of(np.full(1000, 1e-9))  # Its prior is Jeffreys'.
    found = strata.estimates(np.arange(50), np.arange(50) < yes)
    expected = (yes + stats.betabinom(950, yes + 0.5, 50.5 - yes).ppf([0.025, 0.975])) / 1000
    assert [found["share_low"], found["share_high"]] == pytest.approx(expected, abs=0.006)


@settings(max_examples=15)
@given(st.integers(0, 10**6))
def test_the_share_is_horvitz_and_thompsons_estimate(seed):
    log_odds, labels = population(seed)
    strata = Strata.of(log_odds)
    places = strata.order(seed)[:100]
    of_text = pd.Series(strata.of_text)
    chances = of_text.map(of_text[places].value_counts() / of_text.value_counts())
    expected = (labels[places] / chances[places]).sum() / len(labels)
    assert strata.estimates(places, labels[places])["share"] == pytest.approx(expected)


@settings(max_examples=15)
@given(st.integers(0, 10**6))
def test_answers_for_all_texts_give_the_truth(seed):
    log_odds, labels = population(seed, 80, shift=0)
    found = Strata.of(log_odds).estimates(np.arange(80), labels)
    tags = log_odds > 0
    truths = {"share": labels, "precision": labels[tags], "recall": tags[labels]}
    for name, truth in truths.items():
        ends = [found[name + end] for end in ("", "_low", "_high")]
        assert ends == pytest.approx([truth.mean()] * 3)


@pytest.mark.parametrize(("shift", "noise"), [(-7, 1), (-4, 1), (0, 1), (-4, 8)])
def test_the_interval_holds_even_for_a_rare_concept_or_a_poor_tagger(shift, noise, monkeypatch):
    monkeypatch.setattr("conceptlayers.checking.strata._IMPUTATIONS", 1000)
    held = []
    for seed in range(300):
        log_odds, labels = population(seed, shift=shift, noise=noise)
        strata = Strata.of(log_odds)
        places = strata.order(seed)[:100]
        found = strata.estimates(places, labels[places])
        held.append(found["share_low"] <= labels.mean() <= found["share_high"])
    assert np.mean(held) >= 0.9


def test_texts_that_were_not_scored_widen_the_interval():
    log_odds, labels = population(0, 200, shift=0)
    found = Strata.of(log_odds).estimates(np.arange(200), labels, unscored=10**6)
    expected = stats.binomtest(labels.sum(), 200).proportion_ci(method="wilson")
    assert [found["share_low"], found["share_high"]] == pytest.approx([*expected], abs=0.01)
