"""An audit's statistics: effects with their intervals, and tests of error rates."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from scipy import stats
from scipy.special import logsumexp

from conceptlayers.themes.shares import LEVEL, false_discovery_rates, fisher_one_sided, share

Logits = NDArray[np.float32]  # (texts, outputs)
Floats = NDArray[np.float64]

NOTABLE = 0.5  # log odds, from which a concept counts as raising or lowering a label in a text
# A concept acts both ways if the rarer way has so many texts, and this share of the other way's.
_FEWEST_OPPOSED = 3
_OPPOSED_SHARE = 0.2
_DRIVERS = 8  # that are listed for each label


def log_odds(logits: Logits, exclusive: bool) -> Logits:
    """(texts, labels): the logarithm of each label's odds against all the others."""
    if logits.shape[1] == 1:
        return np.concatenate([-logits, logits], axis=1)
    if not exclusive:
        return logits
    others = [logsumexp(np.delete(logits, label, 1), 1) for label in range(logits.shape[1])]
    odds: Logits = logits - np.stack(others, 1)
    return odds


def decisions(logits: Logits, exclusive: bool) -> NDArray[np.bool_]:
    """(texts, labels): the labels that each text gets. A single output decides between two."""
    if logits.shape[1] == 1:
        return np.concatenate([logits <= 0, logits > 0], axis=1)
    return np.eye(logits.shape[1], dtype=bool)[logits.argmax(1)] if exclusive else logits > 0


def mean_effects(effects: Floats, tests: int) -> dict[str, Floats]:
    """The means of (texts, labels) effects, with Bonferroni intervals for `tests` labels.

    Effects are skewed: most are small, and a few are huge. Student's interval then misses far more
    often than it says. So each end is worked out as if one more text had opposed it, as strongly as
    any that was seen. `p` is the p-value that goes with the interval, for one label.
    """
    count = len(effects)
    largest = np.abs(effects).max(0)
    quantile = stats.t.isf(LEVEL / 2 / tests, count)
    ends = []
    p_values = []
    for sign in (1, -1):
        opposed = np.vstack([sign * effects, -largest])
        mean = opposed.mean(0)
        error = np.maximum(opposed.std(0, ddof=1) / np.sqrt(count + 1), 1e-12)
        ends.append(sign * (mean - quantile * error))
        p_values.append(stats.t.sf(mean / error, count))
    p_value = np.minimum(1, 2 * np.minimum(*p_values))
    return {"effect": effects.mean(0), "effect_low": ends[0], "effect_high": ends[1], "p": p_value}


def effect_table(
    effects: Logits,
    gained: NDArray[np.int64],
    columns: NDArray[np.int64],
    concepts: Sequence[str],
    labels: Sequence[Any],
    mirrored: bool,
) -> pd.DataFrame:
    """A row for each concept that was removed from some text, and each label.

    Each removal has its concept's column, and its (labels,) loss of log odds. `gained` is 1 for a
    label that the text has only with the concept, and -1 for one that it has only without. If there
    are two `mirrored` labels, one's gain is the other's loss, so they are one test.
    """
    tested = np.unique(columns)
    figures: dict[str, list[NDArray[Any]]] = {}
    for column in tested:
        own, changes = effects[columns == column].astype(float), gained[columns == column]
        counted = {
            "raises": own >= NOTABLE,
            "lowers": own <= -NOTABLE,
            "flips_to": changes > 0,
            "flips_from": changes < 0,
        }
        found = mean_effects(own, 1 if mirrored else len(labels))
        for name, values in (found | {key: each.sum(0) for key, each in counted.items()}).items():
            figures.setdefault(name, []).append(values)
    keys = [[concepts[column] for column in tested], pd.Index(labels, dtype=object)]
    index = pd.MultiIndex.from_product(keys, names=["concept", "label"])
    names = [
        "effect",
        "effect_low",
        "effect_high",
        "p",
        "raises",
        "lowers",
        "flips_to",
        "flips_from",
    ]
    table = pd.DataFrame({name: np.ravel(figures.get(name, [])) for name in names}, index)
    # Benjamini and Hochberg's rates are the same whether each test is counted once or twice.
    table.insert(3, "effect_q", false_discovery_rates(table.pop("p").to_numpy()))
    rarer, commoner = np.sort(table[["raises", "lowers"]].to_numpy()).T
    table["both_ways"] = rarer >= np.maximum(_FEWEST_OPPOSED, _OPPOSED_SHARE * commoner)
    return table


def is_significant(effects: pd.DataFrame) -> "pd.Series[bool]":
    """Whether each row of an `effect_table` is significant, after correcting for all tests."""
    excludes_zero = (effects["effect_low"] > 0) | (effects["effect_high"] < 0)
    return excludes_zero & (effects["effect_q"] <= LEVEL)


def leading_rows(effects: pd.DataFrame) -> pd.DataFrame:
    """Of an `effect_table`, each concept's row for the label that says most about it.

    That is the label with the largest significant gain, or else the one that it moves most often.
    """
    favour = effects["effect"].where(is_significant(effects), 0).clip(lower=0)
    ranked = effects.assign(favour=favour, moves=effects["raises"] + effects["lowers"])
    ranked = ranked.sort_values(["favour", "moves", "effect"], ascending=False, kind="stable")
    return ranked[effects.columns].groupby("concept").head(1)


def plotted_rows(effects: pd.DataFrame) -> pd.DataFrame:
    """As `leading_rows`, but of two labels that mirror each other, always the second.

    Up and down then mean the same for every concept.
    """
    labels = effects.index.unique("label")
    if len(labels) == 2 and np.allclose(effects["effect"].groupby("concept").sum(), 0, atol=1e-4):
        return effects.iloc[1::2]
    return leading_rows(effects)


def drivers(effects: pd.DataFrame) -> pd.DataFrame:
    """Of an `effect_table`, the rows of the few concepts that most surely favour each label."""
    favouring = effects[is_significant(effects) & (effects["effect"] > 0)]
    ranked = favouring.sort_values("effect_low", ascending=False, kind="stable")
    return ranked.groupby("label", sort=False).head(_DRIVERS)


def error_columns(occurs: NDArray[np.bool_], wrong: NDArray[np.bool_]) -> pd.DataFrame:
    """Each concept's error rate, and whether it is higher than that of the other texts.

    The test is Fisher's, one-sided. `error_q` adjusts it for the number of concepts that occur, by
    Benjamini and Hochberg's method.
    """
    texts = occurs.sum(0)
    errors = occurs[wrong].sum(0)
    elsewhere = (wrong.sum() - errors, len(wrong) - texts)
    p_values = np.where(texts > 0, fisher_one_sided(errors, texts, *elsewhere), np.nan)
    return pd.DataFrame(
        {
            "error_rate": share(errors, texts),
            "error_rate_elsewhere": share(*elsewhere),
            "error_q": false_discovery_rates(p_values),
        }
    )
