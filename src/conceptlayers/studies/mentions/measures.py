"""Comparing tags with people's. Each measure takes (texts, 2, concepts): ours, then theirs."""

import numpy as np

from conceptlayers.studies.shared.metrics import Floats

_BINS = 10


def macro_f1(rows: Floats) -> float:
    tags, truth = rows[:, 0] > 0.5, rows[:, 1] > 0.5
    return float(np.mean(2 * (tags & truth).sum(0) / np.maximum(tags.sum(0) + truth.sum(0), 1)))


def share_error(rows: Floats) -> float:
    """How far a concept's share of the texts is from the true one, on average."""
    return float(np.abs((rows[:, 0] > 0.5).mean(0) - rows[:, 1].mean(0)).mean())


def calibration_error(rows: Floats) -> float:
    """How far probabilities are from the share of true mentions, in ten bins."""
    probabilities, truth = rows[:, 0].ravel(), rows[:, 1].ravel()
    bins = np.minimum((probabilities * _BINS).astype(int), _BINS - 1)
    return float(np.abs(np.bincount(bins, probabilities - truth)).sum() / len(bins))
