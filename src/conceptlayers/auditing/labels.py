"""The true labels that a user gives an audit, as indices of the predictor's labels."""

import re
from collections.abc import Iterable, Sequence
from numbers import Real
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from conceptlayers.errors import InputError

_SEPARATOR = re.compile("[,;|]")
_BRACKETS = " []{}()'\""


def label_numbers(
    labels: Iterable[Any], known: Sequence[Any] | None, needed: NDArray[np.bool_]
) -> NDArray[np.int64]:
    """The place of each label among the predictor's. It may be a name in any case, or a number.

    Only the (texts,) that are `needed` are looked at, and the others get 0.
    """
    rows = _rows(labels, needed)
    numbers = np.zeros(len(needed), np.int64)
    numbers[needed] = _places([*rows.values()], rows, known)
    return numbers


def has_sets(labels: Sequence[Any] | pd.DataFrame) -> bool:
    """Whether each text comes with several labels, or with a yes or no for each."""
    return isinstance(labels, pd.DataFrame) or any(map(_is_collection, labels))


def label_sets(
    labels: Iterable[Any], known: Sequence[Any], needed: NDArray[np.bool_]
) -> NDArray[np.bool_]:
    """(texts, labels): which labels each text has.

    They come as a table of 0 and 1 with a column for each label, or as each text's own labels: in a
    list, or in a string with commas between them.
    """
    if isinstance(labels, pd.DataFrame):
        by_name = {_folded(name): name for name in labels.columns}
        if by_name.keys() >= set(map(_folded, known)):
            labels = labels[[by_name[_folded(name)] for name in known]]
        labels = labels.to_numpy()
    is_table = getattr(labels, "ndim", 1) == 2
    names = set(map(_folded, known))
    rows = {place: _members(row, names) for place, row in _rows(labels, needed).items()}
    marked = np.zeros((len(needed), len(known)), bool)
    cells = [list(map(_folded, row)) for row in rows.values()]
    if cells and all(len(row) == len(known) and set(row) <= {"0", "1"} for row in cells):
        marked[needed] = np.array(cells) == "1"
        return marked
    if is_table:
        raise InputError(f"A table of labels needs 0 or 1 in each of {len(known)} columns.")
    owners = [place for place, row in rows.items() for _ in row]
    places = _places([label for row in rows.values() for label in row], owners, known)
    marked[owners, places] = True
    return marked


def _rows(labels: Iterable[Any], needed: NDArray[np.bool_]) -> dict[int, Any]:
    given = list(labels)
    if len(given) != len(needed):
        raise InputError(f"There are {len(given):,} labels for {len(needed):,} texts.")
    return {row: given[row] for row in np.flatnonzero(needed).tolist()}


def _is_collection(value: Any) -> bool:
    return isinstance(value, list | tuple | set | frozenset | np.ndarray)


def _members(value: Any, names: set[str]) -> list[Any]:
    """One text's labels. An empty cell has none."""
    if _is_collection(value):
        return list(value)
    if isinstance(value, str) and _folded(value) not in names:
        return [part for each in _SEPARATOR.split(value) if (part := each.strip(_BRACKETS))]
    return [] if pd.isna(value) else [value]


def _places(
    given: Sequence[Any], rows: Iterable[int], known: Sequence[Any] | None
) -> NDArray[np.int64]:
    places = {_folded(name): place for place, name in enumerate(known or [])}
    by_name = all(_folded(label) in places for label in given)
    numbers = []
    for row, label in zip(rows, given, strict=True):
        folded = _folded(label)
        if by_name:
            numbers.append(places[folded])
        elif folded.isdecimal() and (known is None or int(folded) < len(known)):
            numbers.append(int(folded))
        elif folded not in places:
            choices = f"one of {', '.join(map(str, known))}, or its" if known else "an output's"
            raise InputError(f"Label {row} is {label!r}. It must be {choices} number from 0.")
    if len(numbers) != len(given):
        raise InputError("Some labels are names and some are numbers. Use one kind.")
    return np.array(numbers, np.int64)


def _folded(label: Any) -> str:
    """As text, so that 1, 1.0, True and "1" are one label, and so are "Good" and "good "."""
    text = str(float(label) if isinstance(label, Real | np.bool_) else label).strip().casefold()
    return text.removesuffix(".0")
