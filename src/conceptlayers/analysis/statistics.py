"""An audit's arithmetic: effects with their intervals, and tests of error rates."""

from collections.abc import Iterable, Sequence
from numbers import Real
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from scipy import stats
from scipy.special import logsumexp

from conceptlayers.errors import InputError

Logits = NDArray[np.float32]  # (texts, outputs)
Numbers = NDArray[np.int64]


def decisions(logits: Logits) -> Numbers:
    """Each text's highest label. A single output decides between 0 and 1."""
    numbers: Numbers = logits.argmax(1) if logits.shape[1] > 1 else 1 * (logits[:, 0] > 0)
    return numbers


def log_odds(logits: Logits, exclusive: bool) -> Logits:
    """(texts, labels): the logarithm of each label's odds against all the others."""
    if logits.shape[1] == 1:
        return np.concatenate([-logits, logits], axis=1)
    if not exclusive:
        return logits
    others = [logsumexp(np.delete(logits, label, 1), 1) for label in range(logits.shape[1])]
    odds: Logits = logits - np.stack(others, 1)
    return odds


def effect_columns(
    effects: Logits,
    flipped: NDArray[np.bool_],
    columns: Numbers,
    concepts: Sequence[str],
    labels: Sequence[Any],
) -> pd.DataFrame:
    """Sum up removals, each with its concept's column and its (labels,) loss of log odds."""
    rows = []
    for column in range(len(concepts)):
        own = effects[columns == column].astype(float)
        row: dict[str, Any] = {"tested": len(own), "flips": flipped[columns == column].sum()}
        if len(own):
            label = own.mean(0).argmax()
            row |= {"towards": labels[label], "effect": own[:, label].mean()}
        if len(own) > 1:
            margin = stats.t.ppf(0.975, len(own) - 1) * stats.sem(own[:, label])
            row |= {"effect_low": row["effect"] - margin, "effect_high": row["effect"] + margin}
        rows.append(row)
    names = ["towards", "effect", "effect_low", "effect_high", "tested", "flips"]
    table = pd.DataFrame(rows, list(concepts), names, object)
    return table.astype(dict.fromkeys(names[1:4], float) | dict.fromkeys(names[4:], int))


def error_columns(occurs: NDArray[np.bool_], wrong: NDArray[np.bool_]) -> pd.DataFrame:
    """Each concept's error rate, and whether it is higher than that of the other texts.

    The test is Fisher's, one-sided. `error_q` adjusts it for the number of concepts that occur, by
    Benjamini and Hochberg's method.
    """
    texts = occurs.sum(0)
    errors = occurs[wrong].sum(0)
    tested = texts > 0
    adjusted = np.full(len(texts), np.nan)
    if tested.any():
        chance = stats.hypergeom.sf(errors - 1, len(wrong), wrong.sum(), texts)
        adjusted[tested] = stats.false_discovery_control(chance[tested].clip(0, 1))
    with np.errstate(invalid="ignore"):
        elsewhere = (wrong.sum() - errors) / (len(wrong) - texts)
        rates = {"error_rate": errors / texts, "error_rate_elsewhere": elsewhere}
    return pd.DataFrame(rates | {"error_q": adjusted})


def label_numbers(labels: Iterable[Any], known: Sequence[Any] | None, count: int) -> Numbers:
    """The place of each label among the predictor's. It may be a name in any case, or a number."""
    given = list(labels)
    if len(given) != count:
        raise InputError(f"There are {len(given):,} labels for {count:,} texts.")
    known = known if known and len(known) > 1 else None
    places = {_folded(name): place for place, name in enumerate(known or [])}
    by_name = all(_folded(label) in places for label in given)
    numbers = []
    for row, label in enumerate(given):
        folded = _folded(label)
        if by_name:
            numbers.append(places[folded])
        elif folded.isdecimal() and (known is None or int(folded) < len(known)):
            numbers.append(int(folded))
        elif folded not in places:
            choices = f"one of {', '.join(map(str, known))}, or its" if known else "an output's"
            raise InputError(f"Label {row} is {label!r}. It must be {choices} number from 0.")
    if len(numbers) != count:
        raise InputError("Some labels are names and some are numbers. Use one kind.")
    return np.array(numbers)


def _folded(label: Any) -> str:
    """As text, so that 1, 1.0, True and "1" are one label, and so are "Good" and "good "."""
    text = str(float(label) if isinstance(label, Real | np.bool_) else label).strip().casefold()
    return text.removesuffix(".0")
