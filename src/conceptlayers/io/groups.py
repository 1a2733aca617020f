"""The column by which texts are compared, as dates, numbers or categories."""

import logging
import re
import unicodedata
from collections import Counter
from collections.abc import Iterable
from contextlib import suppress
from typing import Any

import numpy as np
import pandas as pd

from conceptlayers.errors import InputError
from conceptlayers.io.cells import MISSING, is_missing
from conceptlayers.io.columns import listed
from conceptlayers.io.scales import are_versions, in_scale_order
from conceptlayers.io.spellings import ANY, as_date, as_number

_CODE = re.compile(r"0\d+|\d{16,}")  # As a number, it would lose digits.
_ISO = r"^(\d{4}-\d\d-\d\d(?:[T ]\d\d:\d\d[\d:.]*)?)(?:Z|[-+]\d\d:?\d\d)?$|^$"
_UNIT = re.compile("[$€£¥₹%]")
_ADVICE = {"date": "like 2026-01-31", "number": "like 1234 or 1.2340, with thousands unmarked"}
_TIME_NAME = re.compile("(?<![a-z])(?i:date|time|created)|Date|Time")
_VERSION_NAME = re.compile("(?<![a-z])(?i:version|ver(?![a-z])|release|build|firmware)|Version")
# Excel's days and Unix's seconds and milliseconds, from about 2001 to 2050: range, unit, origin.
_TIMESTAMPS: list[tuple[float, float, Any, str]] = [
    (37e3, 55e3, "D", "1899-12-30"),
    (1e9, 25e8, "s", "unix"),
    (1e12, 25e11, "ms", "unix"),
]

# For each distinct value's place, its meaning under each convention that can read it.
_Parses = dict[int, dict[str, Any]]

logger = logging.getLogger(__name__)


def parse_groups(values: Iterable[Any], name: str) -> "pd.Series[Any]":
    """Return `values` as naive dates, floats or categories of text. Missing values are NA.

    A time is the one on its own zone's clock. A categorical stays one, and the points of a scale
    become an ordered one. Messages call the column `name`, and count its rows from 1.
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
        given = list(column.cat.categories) if getattr(column.dtype, "ordered", False) else []
        return _categories(name, codes, cells, counts, [_key(_normalised(each)) for each in given])

    filled = {i: value for i, value in enumerate(distinct) if not is_missing(cells[i])}
    keys = sorted({_key(cells[i]) for i in filled})
    is_named = bool(_VERSION_NAME.search(name) and not _TIME_NAME.search(name))
    as_versions = are_versions(keys, is_named)
    scale = in_scale_order(keys, as_versions)
    parses = None if as_versions else _commonest_kind(filled, cells, counts)
    # Among numbers, "10 - Very likely" or "65+" shows that they are the points of a scale.
    if parses and not (scale and parses[0] == "number" and not all(parses[1].values())):
        groups = _dates_or_numbers(*parses, name, codes, cells)
    else:
        groups = _categories(name, codes, cells, counts, scale)
    left_out = (cells[i] for i in np.unique(codes[groups.isna() & (codes >= 0)]))
    if unanswered := sorted({cell for cell in left_out if cell.lower() not in MISSING}):
        logger.warning("%s: texts with %s are in no group.", name, listed(unanswered))
    return groups


def _commonest_kind(
    filled: dict[int, Any], cells: list[str], counts: Any
) -> tuple[str, _Parses] | None:
    """Return "date" or "number" if most rows have one, and what each value may mean as such."""
    units = set(_UNIT.findall("".join(cells)))
    unit = units.pop() if len(units) == 1 else ""  # Dollars beside euros are not one scale.
    kinds: dict[str, _Parses] = {
        "date": {i: as_date(value, cells[i]) for i, value in filled.items()},
        "number": {i: as_number(value, cells[i].replace(unit, "")) for i, value in filled.items()},
    }
    rows = {kind: counts[[i for i in filled if kinds[kind][i]]].sum() for kind in kinds}
    kind = max(rows, key=rows.__getitem__)
    return (kind, kinds[kind]) if 2 * rows[kind] > counts[list(filled)].sum() else None


def _dates_or_numbers(
    kind: str, parses: _Parses, name: str, codes: Any, cells: list[str]
) -> "pd.Series[Any]":
    parsed: list[Any] = [None] * (len(cells) + 1)  # The last is for the code -1.
    for i, candidates in _candidates(parses):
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


def _categories(
    name: str, codes: Any, cells: list[str], counts: Any, scale: list[str] | None
) -> "pd.Series[Any]":
    """Give each value the commonest spelling of those that differ only in case or a full stop.

    With a `scale` of keys, they have its order, and any other value is missing.
    """
    spellings: Counter[str] = Counter()
    for cell, count in zip(cells, counts, strict=True):
        spellings[cell] += count
    names = {_key(cell): cell for cell, _ in reversed(spellings.most_common()) if cell}
    kept = {key: names[key] for key in scale or sorted(names) if key in names}
    values = [*(kept.get(_key(cell)) for cell in cells), None]
    return pd.Series(pd.Categorical(values, list(kept.values()), bool(scale))[codes], name=name)


def _candidates(parses: _Parses) -> Iterable[tuple[int, list[Any]]]:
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
