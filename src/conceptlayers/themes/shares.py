"""Shares of texts: their intervals, and exact tests of whether two of them differ."""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray
from scipy import stats

LEVEL = 0.05  # the chance of a false claim, and what an interval may miss

Floats = NDArray[np.float64]


def share(hits: ArrayLike, totals: ArrayLike) -> Floats:
    """Hits over totals, which is NaN where there are no texts."""
    with np.errstate(invalid="ignore"):
        shares: Floats = np.true_divide(hits, totals)
    return shares


def share_columns(name: str, hits: NDArray[Any], totals: ArrayLike) -> dict[str, Floats]:
    """A share with the ends of its 95% interval. This is Wilson's, which stays within 0 and 1."""
    z = stats.norm.isf(LEVEL / 2)
    shares = share(hits, totals)
    widened = np.add(totals, z**2)
    centre = (hits + z**2 / 2) / widened
    margin = z * np.sqrt(hits * (1 - shares) + z**2 / 4) / widened
    low, high = (centre - margin).clip(0, shares), (centre + margin).clip(shares, 1)
    return {name: shares, f"{name}_low": low, f"{name}_high": high}


def fisher_one_sided(hits: Any, totals: Any, other_hits: Any, other_totals: Any) -> Floats:
    """Fisher's one-sided test: the chance of so many hits or more, if the groups are alike."""
    chance: Floats = stats.hypergeom.sf(hits - 1, totals + other_totals, hits + other_hits, totals)
    return chance.clip(0, 1)


def fisher_two_sided(hits: Any, totals: Any, other_hits: Any, other_totals: Any) -> Floats:
    """Fisher's test, two-sided by doubling. It is NaN where no outcome could show a difference."""
    more = fisher_one_sided(hits, totals, other_hits, other_totals)
    fewer = fisher_one_sided(other_hits, other_totals, hits, totals)
    all_hits = hits + other_hits
    varies = (totals > 0) & (other_totals > 0) & (all_hits > 0) & (all_hits < totals + other_totals)
    return np.where(varies, np.minimum(1, 2 * np.minimum(more, fewer)), np.nan)


def holm(chances: Floats) -> Floats:
    """Adjust tests so that, at any level, even one false claim is no likelier. NaN is no test."""
    order = np.argsort(chances, axis=None)[: np.isfinite(chances).sum()]
    adjusted = np.full(chances.size, np.nan)
    adjusted[order] = np.maximum.accumulate(chances.flat[order] * np.arange(len(order), 0, -1))
    return adjusted.clip(max=1).reshape(chances.shape)


def false_discovery_rates(chances: Floats) -> Floats:
    """Adjust tests by Benjamini and Hochberg's method. NaN is no test."""
    tested = np.isfinite(chances)
    adjusted = np.full(chances.shape, np.nan)
    if tested.any():
        adjusted[tested] = stats.false_discovery_control(chances[tested])
    return adjusted
