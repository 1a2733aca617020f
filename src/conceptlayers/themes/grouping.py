"""From the column by which texts are compared, to a few groups that fit on a page."""

import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any, Literal, Self

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from conceptlayers.backbones.texts import Text
from conceptlayers.errors import InputError
from conceptlayers.io.groups import parse_groups
from conceptlayers.tagging.sample import has_answer

Kind = Literal["dates", "ordered", "categories"]
Cut = tuple[NDArray[np.int64], list[str]]  # each value's group, and the groups' labels

_MOST_CATEGORIES = 20
_FEWEST_TEXTS = 5  # of a category that is kept when there are too many
_MOST_NUMBERS = 12  # that are each a group
_RANGES = 5  # into which more numbers are cut
# Dates are cut into the shortest periods that have about so many texts each, within these bounds.
_TEXTS_A_PERIOD = 40
_FEWEST_PERIODS = 8
_MOST_PERIODS = 24
_PERIODS = {
    "h": "%Y-%m-%d %H:00",
    "D": "%Y-%m-%d",
    "W": "week to %Y-%m-%d",
    "M": "%b %Y",
    "Q": "%Y Q%q",
    "Y": "%Y",
}
# Numbers under such a name, as in "store_id", have no order.
_CODE_NAME = re.compile(r"(?i:(?<![a-z])(id|code|zip))$|[a-z](Id|ID|Code)$")


@dataclass(frozen=True)
class Groups:
    """Some texts, sorted into groups. Unless these are categories, their order has a meaning."""

    name: str  # the column's
    kind: Kind
    labels: list[str]
    of_text: NDArray[np.int64]  # (texts,): the place of its group, or -1 if it has none

    @classmethod
    def of(cls, by: Iterable[Any], is_filled: NDArray[np.bool_]) -> Self:
        """`by` has a value for each text. Those of blank texts are ignored, whatever they are."""
        named = getattr(by, "name", None)
        name = named if isinstance(named, str) and named.strip() else "group"
        values = parse_groups(_blanked(by, is_filled), name)
        present = values.dropna()
        if values.dtype.kind == "f" and _CODE_NAME.search(name):
            present = present.astype("category").cat.rename_categories(_number)

        kind: Kind = "ordered"
        if isinstance(present.dtype, pd.CategoricalDtype):
            places, labels = _points(present) if present.cat.ordered else _categories(present, name)
            kind = "ordered" if present.cat.ordered else "categories"
        elif values.dtype.kind == "M":
            places, labels = _periods(present)
            kind = "dates"
        else:
            places, labels = _ranges(present.to_numpy())
        of_text = np.full(len(values), -1)
        of_text[present.index] = places
        return cls(name, kind, labels, of_text)

    def members(self) -> Iterator[NDArray[np.bool_]]:
        """Yield, for each group, which of the (texts,) are in it."""
        return (self.of_text == group for group in range(len(self.labels)))

    def count(self, marked: NDArray[np.bool_]) -> NDArray[np.int64]:
        """(columns, groups): how many of each group's texts are marked in (texts, columns)."""
        return np.stack([marked[own].sum(0) for own in self.members()], 1)


def groups_of(given: object, texts: Sequence[Text], by: Iterable[Any] | None) -> Groups | None:
    """The groups of some texts, if there is a `by`. `given` is the texts as the user gave them."""
    if by is None:
        return None
    if isinstance(given, pd.Series) and isinstance(by, pd.Series):
        _check_aligned(given, by)
    return Groups.of(by, has_answer(texts))


def _check_aligned(texts: "pd.Series[Any]", by: "pd.Series[Any]") -> None:
    """Refuse two columns that would be paired one way by position, and another by their index."""
    same_rows = len(texts) == len(by) and texts.index.isin(by.index).all()
    if same_rows and not texts.index.equals(by.index):
        raise InputError(
            "The texts and `by` have the same index in different orders. Pass `by[texts.index]` to "
            "pair them by index, or `by.to_numpy()` to pair them by position."
        )


def _blanked(by: Any, is_filled: NDArray[np.bool_]) -> "pd.Series[Any]":
    """A spreadsheet's last row may have a total in this column, and no text."""
    is_flat = isinstance(by, Iterable) and getattr(by, "ndim", 1) == 1
    if not is_flat or isinstance(by, str | bytes | dict):
        raise InputError("`by` must have a value for each text, as in by=reviews['stars'].")
    by = by.to_pandas() if hasattr(by, "to_pandas") else by
    column = pd.Series(by if hasattr(by, "ndim") else list(by)).reset_index(drop=True)
    if len(column) != len(is_filled):
        raise InputError(f"`by` has {len(column):,} values for {len(is_filled):,} texts.")
    # As floats, long whole numbers would lose digits.
    return column.astype("Int64" if column.dtype.kind == "i" else column.dtype).where(is_filled)


def _points(values: "pd.Series[Any]") -> Cut:
    """The points of a scale in their order, or ranges of them if there are too many."""
    places, points = pd.factorize(values, sort=True)
    tops = np.arange(len(points))
    if len(points) > _MOST_CATEGORIES:
        tops = _even_tops(np.sort(places).astype(float)).astype(int)
    ranges = zip([0, *tops[:-1] + 1], tops.tolist(), strict=True)
    labels = [" to ".join(dict.fromkeys([points[low], points[high]])) for low, high in ranges]
    return np.searchsorted(tops, places), labels


def _categories(values: "pd.Series[Any]", name: str) -> Cut:
    """Each category, the largest first. The smallest may be pooled."""
    sizes = values.value_counts(sort=False)
    sizes = sizes[sizes > 0]
    by_size = sizes.sort_values(ascending=False, kind="stable")
    if len(sizes) <= _MOST_CATEGORIES:
        labels = list(by_size.index)
        return _places(values, labels), labels
    labels = list(by_size[by_size >= _FEWEST_TEXTS].index[: _MOST_CATEGORIES - 1])
    if len(labels) < 2:
        raise InputError(
            f"{name} has {len(sizes):,} different values in {len(values):,} texts, which leaves "
            "too few texts in each to compare. Choose a column with fewer values."
        )
    places = _places(values, labels)
    pooled = f"({len(sizes) - len(labels):,} other values)"
    return np.where(places < 0, len(labels), places), [*labels, pooled]


def _places(values: "pd.Series[Any]", labels: list[str]) -> NDArray[np.int64]:
    """Each value's place among the labels, or -1."""
    return np.asarray(values.cat.set_categories(labels).cat.codes, np.int64)


def _periods(dates: "pd.Series[Any]") -> Cut:
    """Periods with no text are left out, so that one stray date doesn't coarsen the others."""
    most = np.clip(len(dates) // _TEXTS_A_PERIOD, _FEWEST_PERIODS, _MOST_PERIODS)
    days = dates.dt.normalize()
    units = [*_PERIODS][0 if days.nunique() == 1 and dates.nunique() > 1 else 1 :]
    cuts = {unit: pd.factorize(dates.dt.to_period(unit), sort=True) for unit in units}
    counts = {unit: len(periods) for unit, (_, periods) in cuts.items()}
    dividing = [unit for unit in units if counts[unit] > 1] or units[:1]
    unit = next((unit for unit in dividing if counts[unit] <= most), dividing[-1])
    # The first days of some months stand for those months.
    if unit == "D" and days.dt.is_month_start.all():
        unit = "Y" if days.dt.is_year_start.all() else "M"
    if counts[unit] > _MOST_PERIODS:
        return _ranges(dates.dt.year.to_numpy(float))
    places, periods = cuts[unit]
    return places, list(pd.PeriodIndex(periods).strftime(_PERIODS[unit]))


def _ranges(numbers: NDArray[np.float64]) -> Cut:
    """Each number if there are few, and else ranges with about as many texts each."""
    distinct = np.unique(numbers)
    tops = distinct
    if len(distinct) > _MOST_NUMBERS:
        tops = _even_tops(np.sort(numbers))
    bottoms = distinct[[0, *np.searchsorted(distinct, tops[:-1], side="right")]]
    digits = _digits([*bottoms, *tops])
    labels = [
        " to ".join(dict.fromkeys([_number(bottom, digits), _number(top, digits)]))
        for bottom, top in zip(bottoms, tops, strict=True)
    ]
    return np.searchsorted(tops, numbers), labels


def _even_tops(rising: NDArray[np.float64]) -> NDArray[np.float64]:
    """The highest number of each range. One that many texts share gets a range to itself."""
    tops = []
    for left in range(_RANGES, 0, -1):
        if not len(rising):
            break
        top = rising[(len(rising) - 1) // left]
        if left > 1 and top == rising[-1] and top > rising[0]:
            top = rising[np.searchsorted(rising, top) - 1]
        tops.append(top)
        rising = rising[rising > top]
    return np.array(tops)


def _digits(numbers: Sequence[float]) -> int:
    """The fewest significant digits, from four, that tell some numbers apart."""
    distinct = set(numbers)
    enough = (n for n in range(4, 17) if len({_number(x, n) for x in distinct}) == len(distinct))
    return next(enough, 17)


def _number(number: float, digits: int = 17) -> str:
    """With no exponent, and with all digits before the point."""
    if abs(number) >= 10 ** (digits - 1):
        return f"{number:.0f}"
    return np.format_float_positional(number + 0.0, digits, fractional=False, trim="-")
