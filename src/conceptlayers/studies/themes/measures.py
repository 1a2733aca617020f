"""Comparing themes and their sentiment with people's labels."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from conceptlayers.analysis.comparisons import Comparison
from conceptlayers.analysis.grouping import groups_of
from conceptlayers.studies.shared.files import read_table
from conceptlayers.studies.shared.metrics import Floats

Tags = NDArray[np.bool_]  # (texts, themes or aspects)


def read_splits(
    files: Sequence[Path], aspects: Sequence[str], rows: int, seed: int
) -> tuple[pd.DataFrame, pd.DataFrame]:
    """At most `rows` training rows, and the held-out ones. One file with aspects is halved."""
    tables = [read_table(file, ["text", *aspects]) for file in files]
    train = tables[0].sample(frac=1, random_state=seed)
    if len(tables) > 1:
        test = tables[1]
    elif aspects:
        train, test = train[::2], train[1::2]
    else:
        test = train[:0]
    return train.head(rows).reset_index(drop=True), test.reset_index(drop=True)


def matthews(rows: Floats) -> float:
    """The mean correlation over the aspects, of (texts, 2, aspects) tags: ours, then people's."""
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


def false_alarms(tags: pd.DataFrame, groups: int, trials: int, seed: int) -> Tags:
    """For each trial with groups drawn at random, whether the page would show some difference."""
    rng = np.random.default_rng(seed)
    texts = ["text"] * len(tags)
    alarms = []
    for _ in range(trials):
        drawn = groups_of(
            texts, texts, [f"group {n}" for n in rng.integers(groups, size=len(tags))]
        )
        assert drawn
        hits, sizes = drawn.count(tags.to_numpy()), drawn.count(np.ones(tags.shape, bool))
        comparison = Comparison.of(list(tags.columns), drawn, {"share": (hits, sizes)})
        alarms.append(not comparison.differences.empty)
    return np.array(alarms)


def balanced_accuracy(rows: Floats) -> float:
    """Of (pairs, 2) rows: our sentiment, and then people's, which is -1 or 1."""
    is_right = np.sign(rows[:, 0]) == rows[:, 1]
    return float(np.mean([is_right[rows[:, 1] == sign].mean() for sign in (-1, 1)]))
