"""Classification metrics, and intervals from resampling rows."""

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.floating]
Labels = NDArray[np.integer]


def weighted_f1(labels: Labels, predicted: Labels) -> float:
    """Each class's F1, weighted by its number of true rows."""
    size = int(max(labels.max(), predicted.max())) + 1
    true, called = np.bincount(labels, minlength=size), np.bincount(predicted, minlength=size)
    hits = np.bincount(labels[labels == predicted], minlength=size)
    return float(np.average(2 * hits / np.maximum(true + called, 1), weights=true))


def cross_entropies(logits: Floats, labels: Labels) -> Floats:
    """Each row's loss, from (rows, classes) logits."""
    logits = logits.astype(np.float64)
    losses: Floats = np.logaddexp.reduce(logits, axis=1) - logits[np.arange(len(labels)), labels]
    return losses


def cosines(first: Floats, second: Floats) -> Floats:
    """Row by row."""
    lengths = np.linalg.norm(first, axis=1) * np.linalg.norm(second, axis=1)
    result: Floats = (first * second).sum(1) / np.maximum(lengths, 1e-12)
    return result


def bootstrap(values: Floats, resamples: int, seed: int) -> tuple[float, float]:
    """The 95% percentile interval of a mean over rows. On row-wise differences, it is paired."""
    rng = np.random.default_rng(seed)
    means = [values[rng.integers(len(values), size=len(values))].mean() for _ in range(resamples)]
    low, high = np.quantile(means, [0.025, 0.975])
    return float(low), float(high)


def estimate(values: Floats, resamples: int, seed: int) -> dict[str, float]:
    """A mean over rows, as the `value`, `n`, `ci_low` and `ci_high` of `metrics.csv`."""
    low, high = bootstrap(values, resamples, seed)
    return {"value": float(values.mean()), "n": len(values), "ci_low": low, "ci_high": high}
