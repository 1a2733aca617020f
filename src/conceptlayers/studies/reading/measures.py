"""Comparing tags, themes and sentiment with people's labels.

Most measures take a (texts, 2, concepts) array: our probabilities, and then people's labels, which
are NaN where they gave none. A bootstrap resamples its rows.
"""

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from conceptlayers.studies.shared.metrics import Floats
from conceptlayers.themes.grouping import Groups
from conceptlayers.themes.quotes import one_a_text
from conceptlayers.themes.summary import compare, marks_of
from conceptlayers.themes.tally import Tally

Tags = NDArray[np.bool_]  # (texts, concepts)

_BINS = 10


def paired(found: list[pd.DataFrame], truth: list[pd.DataFrame]) -> Floats:
    """Join each task's probabilities and labels into such an array."""
    sides = (pd.concat(side, ignore_index=True).to_numpy(float) for side in (found, truth))
    return np.stack(list(sides), 1)


def f1_scores(rows: Floats) -> Floats:
    """(concepts,): each one's F1, on the texts that people labelled for it."""
    tags, truth = (rows[:, 0] > 0.5) & ~np.isnan(rows[:, 1]), rows[:, 1] > 0.5
    scores: Floats = 2 * (tags & truth).sum(0) / np.maximum(tags.sum(0) + truth.sum(0), 1)
    return scores


def macro_f1(rows: Floats) -> float:
    return float(f1_scores(rows).mean())


def share_error(rows: Floats) -> float:
    """How far a concept's share of the texts is from the true one, on average."""
    return float(np.abs(np.nanmean((rows[:, 0] > 0.5) - rows[:, 1], axis=0)).mean())


def calibration_error(rows: Floats) -> float:
    """How far probabilities are from the share of true mentions, in ten bins."""
    is_known = ~np.isnan(rows[:, 1])
    probabilities, truth = rows[:, 0][is_known], rows[:, 1][is_known]
    bins = np.minimum((probabilities * _BINS).astype(int), _BINS - 1)
    return float(np.abs(np.bincount(bins, probabilities - truth)).sum() / len(bins))


def matthews(rows: Floats) -> float:
    """The mean correlation of our tags with people's."""
    ours, theirs = (rows[:, side] - rows[:, side].mean(0) for side in (0, 1))
    spread = np.sqrt((ours**2).sum(0) * (theirs**2).sum(0))
    return float(np.mean((ours * theirs).sum(0) / np.maximum(spread, 1e-12)))


def as_aspects(train: Tags, truth: Tags, test: Tags, most: int) -> Tags:
    """Tag test texts with each aspect's best few themes, chosen one by one on the training rows."""
    columns = []
    for wanted in truth.T:
        chosen: list[int] = []
        best = -1.0
        for _ in range(most):
            unions = train | train[:, chosen].any(1, keepdims=True)
            scores = [matthews(np.stack([union, wanted], 1)[..., None]) for union in unions.T]
            if max(scores) > best:
                best = max(scores)
                chosen.append(int(np.argmax(scores)))
        columns.append(test[:, chosen].any(1))
    return np.column_stack(columns)


def false_alarms(tally: Tally, groups: int, trials: int, seed: int) -> Tags:
    """For each trial with groups drawn at random, whether the page would show some difference."""
    rng = np.random.default_rng(seed)
    marks = marks_of(tally, one_a_text(tally.mentions))
    labels = [f"group {number}" for number in range(groups)]
    alarms = []
    for _ in range(trials):
        drawn = Groups("group", "categories", labels, rng.integers(groups, size=len(tally.texts)))
        _, comparison = compare(tally, drawn, marks)
        alarms.append(not comparison.differences.empty)
    return np.array(alarms)


def balanced_accuracy(rows: Floats) -> float:
    """Of (pairs, 2) rows: our sentiment, and then people's, which is -1 or 1."""
    is_right = np.sign(rows[:, 0]) == rows[:, 1]
    return float(np.mean([is_right[rows[:, 1] == sign].mean() for sign in (-1, 1)]))
