"""The column by which texts are compared, as dates, numbers or categories."""

import re
import unicodedata
from collections import Counter
from collections.abc import Iterable
from contextlib import suppress
from typing import Any

import numpy as np
import pandas as pd

from conceptlayers.errors import InputError
from conceptlayers.io.spellings import ANY, as_date, as_number

_MISSING = {"", "na", "n/a", "#n/a", "nan", "nat", "none", "null", "-"}
_CODE = re.compile(r"0\d+|\d{16,}")  # As a number, it would lose digits.
_ISO = r"^(\d{4}-\d\d-\d\d(?:[T ]\d\d:\d\d[\d:.]*)?)(?:Z|[-+]\d\d:?\d\d)?$|^$"
_UNIT = re.compile("[$€£¥₹%]")
_ADVICE = {"date": "like 2026-01-31", "number": "like 1234 or 1.2340, with thousands unmarked"}
_TIME_NAME = re.compile("(?<![a-z])(?i:date|time|created)|Date|Time")
# Excel's days and Unix's seconds and milliseconds, from about 2001 to 2050: range, unit, origin.
_TIMESTAMPS: list[tuple[float, float, Any, str]] = [
    (37e3, 55e3, "D", "1899-12-30"),
    (1e9, 25e8, "s", "unix"),
    (1e12, 25e11, "ms", "unix"),
]


def parse_groups(values: Iterable[Any], name: str) -> "pd.Series[Any]":
    """Return `values` as naive dates, floats or categories of text. Missing values are NA.

    A time is the one on its own zone's clock. A categorical stays one. Messages call the column
    `name`, and count its rows from 1.
    """
    column = _as_series(values, name)
    groups = _parse_vectorised(column)
    if groups is None:
        groups = _parse_each_value(column, name)
    if groups.isna().all():
        raise InputError(f"{name} has no values.")
    if groups.dtype.kind == "f" and _TIME_NAME.search(name):
        groups = _from_timestamps(groups)
    return groups


def _parse_vectorised(column: "pd.Series[Any]") -> "pd.Series[Any] | None":
    """Convert typed dates and numbers, and ISO times, of which there may be a million distinct."""
    if column.dtype.kind in "iuf" and not (column.abs() >= 1e15).any():
        return column.astype("float64")
    if pd.api.types.infer_dtype(column) == "string" and column.dropna().str.fullmatch(_ISO).all():
        with suppress(ValueError):  # As for 30 February, whose row is then named.
            column = pd.to_datetime(column.str.replace(_ISO, r"\1", regex=True), format="ISO8601")
    if column.dtype.kind == "M":
        return pd.to_datetime(column).dt.tz_localize(None).astype("datetime64[us]")
    return None


def _parse_each_value(column: "pd.Series[Any]", name: str) -> "pd.Series[Any]":
    try:
        codes, distinct = pd.factorize(column)  # So each value is read once. Missing is -1.
    except TypeError as error:
        raise InputError(f"{name} must have one value for each text, not a list.") from error
    cells = list(map(_normalised, distinct))
    counts = np.bincount(codes[codes >= 0])
    if isinstance(column.dtype, pd.CategoricalDtype) or any(map(_CODE.fullmatch, cells)):
        return _categories(column, codes, cells, counts)

    filled = {i: value for i, value in enumerate(distinct) if cells[i].lower() not in _MISSING}
    units = set(_UNIT.findall("".join(cells)))
    unit = units.pop() if len(units) == 1 else ""  # Dollars beside euros are not one scale.
    kinds: dict[str, dict[int, dict[str, Any]]] = {
        "date": {i: as_date(value, cells[i]) for i, value in filled.items()},
        "number": {i: as_number(value, cells[i].replace(unit, "")) for i, value in filled.items()},
    }
    rows = {kind: counts[[i for i in filled if kinds[kind][i]]].sum() for kind in kinds}
    kind = max(rows, key=rows.__getitem__)
    if 2 * rows[kind] <= counts[list(filled)].sum():
        return _categories(column, codes, cells, counts)

    parsed: list[Any] = [None] * (len(cells) + 1)  # The last is for the code -1.
    for i, candidates in _candidates(kinds[kind]):
        if len(candidates) != 1:
            where = f"{name}, row {np.argmax(codes == i) + 1}"
            raise InputError(f"{where}: {cells[i][:40]!r} {_problem(candidates, kind)}.")
        parsed[i] = candidates[0]
    each = pd.Series(parsed, dtype="datetime64[us]" if kind == "date" else "float64", name=name)
    return each.take(codes).reset_index(drop=True)


def _as_series(values: Any, name: str) -> "pd.Series[Any]":
    if hasattr(values, "to_pandas"):  # An array of Arrow's.
        values = values.to_pandas()
    is_flat = isinstance(values, Iterable) and getattr(values, "ndim", 1) == 1
    if not is_flat or isinstance(values, str | bytes | dict):
        raise InputError(f"{name} must have a value for each text, as a table's column does.")
    column = pd.Series(values if hasattr(values, "ndim") else list(values), name=name)
    return column.reset_index(drop=True)


def _normalised(value: object) -> str:
    return " ".join(unicodedata.normalize("NFKC", str(value)).split())


def _key(cell: str) -> str:
    return cell.casefold().removesuffix(".") or cell


def _categories(column: Any, codes: Any, cells: list[str], counts: Any) -> "pd.Series[Any]":
    """Give each value the commonest spelling of those that differ only in case or a full stop."""
    spellings: Counter[str] = Counter()
    for cell, count in zip(cells, counts, strict=True):
        spellings[cell] += count
    names = {_key(cell): cell for cell, _ in reversed(spellings.most_common()) if cell}
    ordered = bool(getattr(column.dtype, "ordered", False))
    keys = [_key(_normalised(each)) for each in column.cat.categories] if ordered else sorted(names)
    order = [names[key] for key in dict.fromkeys(keys) if key in names]
    labels = pd.Categorical([*(names.get(_key(cell)) for cell in cells), None], order, ordered)
    return pd.Series(labels[codes], name=column.name)


def _candidates(parses: dict[int, dict[str, Any]]) -> Iterable[tuple[int, list[Any]]]:
    """Yield each cell's possible values under the conventions that fit all cells, or any."""
    conventions = {frozenset(each) for each in parses.values() if each and ANY not in each}
    shared = frozenset.intersection(*conventions) if conventions else frozenset()
    for i, each in parses.items():
        yield i, sorted({each[key] for key in shared if key in each} or set(each.values()))


def _problem(candidates: list[Any], kind: str) -> str:
    if not candidates:
        return f"is no {kind}, though most values are; empty it, or write it {_ADVICE[kind]}"
    shown = (f"{each:%Y-%m-%d}" if kind == "date" else f"{each:g}" for each in candidates)
    return f"may be {' or '.join(shown)}; write the {kind}s {_ADVICE[kind]}"


def _from_timestamps(numbers: "pd.Series[Any]") -> "pd.Series[Any]":
    for low, high, unit, origin in _TIMESTAMPS:
        if numbers.dropna().between(low, high).all():
            dates = pd.to_datetime(numbers, unit=unit, origin=origin)
            return dates.dt.round("ms").astype("datetime64[us]")
    return numbers
