"""The themes study's measures, against scikit-learn's."""

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.metrics import balanced_accuracy_score, matthews_corrcoef

from conceptlayers.studies.themes import measures


@given(st.integers(0, 10**6))
def test_the_measures_are_the_usual_ones(seed):
    ours, theirs = np.random.default_rng(seed).random((2, 60, 3)) < 0.4
    expected = np.mean([*map(matthews_corrcoef, theirs.T, ours.T)])
    assert measures.matthews(np.stack([ours, theirs], 1)) == pytest.approx(expected)
    signs = 2 * np.column_stack([ours[:, 0], theirs[:, 0]]) - 1
    expected = balanced_accuracy_score(theirs[:, 0], ours[:, 0])
    assert measures.balanced_accuracy(signs * [0.3, 1]) == pytest.approx(expected)


def test_an_aspect_takes_only_the_themes_that_help_on_training_rows():
    train, test = np.random.default_rng(0).random((2, 200, 6)) < 0.2
    truth = train[:, [1]] | train[:, [4]]
    assert (measures.as_aspects(train, truth, test, 3)[:, 0] == test[:, 1] | test[:, 4]).all()


def test_the_trials_of_random_groups_can_raise_an_alarm():
    first_draw = np.random.default_rng(0).integers(2, size=200)
    alarms = measures.false_alarms(pd.DataFrame({"theme": first_draw == 1}), 2, 3, seed=0)
    assert alarms.tolist() == [True, False, False]
