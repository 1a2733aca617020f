"""A table's cells, arranged so that a narrow screen can keep each row's label in view."""

import re
from dataclasses import dataclass
from functools import cached_property
from itertools import groupby

from conceptlayers.studies.shared.render import EMPTY

_LONG = 60  # From so many characters on, a text needs a wide column.
_ROWS_IN_VIEW = 10


@dataclass(frozen=True)
class GridCell:
    kind: str  # number, text or long
    text: str
    spread: str = ""  # a number's interval or standard deviation, which goes under it


@dataclass(frozen=True)
class GridRow:
    label: str
    cells: list[GridCell]


@dataclass(frozen=True)
class Grid:
    """A table as text. The columns before its first number are its rows' labels.

    If those don't tell the rows apart, the next is a label too, as a count of epochs may be.
    Labels that many rows share head a group of rows, and the others are joined into one column.
    """

    header: list[str]
    rows: list[list[str]]
    numeric: list[bool]

    @property
    def records(self) -> list[dict[str, str]]:
        """Each row's cells by their headings, without the empty ones."""
        pairs = (zip(self.header, row, strict=True) for row in self.rows)
        return [{heading: cell for heading, cell in row if cell != EMPTY} for row in pairs]

    @property
    def label_heading(self) -> str:
        return _joined([self.header[place] for place in self._own_labels])

    @property
    def headings(self) -> list[tuple[str, bool]]:
        """Each other column's heading, less the part that `spans` has, and if it is numeric."""
        headings = self.header[self._label_count :]
        if self.spans:
            headings = [heading.rpartition(": ")[2] for heading in headings]
        return list(zip(headings, self.numeric[self._label_count :], strict=True))

    @property
    def spans(self) -> list[tuple[str, int]]:
        """The first parts of headings such as "AG News: published", and their columns' counts."""
        parts = [heading.rpartition(": ")[0] for heading in self.header[self._label_count :]]
        return [(part, len(list(run))) for part, run in groupby(parts)] if all(parts) else []

    @property
    def groups(self) -> list[tuple[str, list[GridRow]]]:
        """Each group's heading, which may be empty, and its rows."""
        return [
            (heading, [self._row(row) for row in rows])
            for heading, rows in groupby(self.rows, self._group_heading)
        ]

    @cached_property
    def is_long(self) -> bool:
        """Whether a group's heading may scroll out of view, so that each row must repeat it."""
        return len(self.rows) > _ROWS_IN_VIEW and len(self.groups) > 1

    @cached_property
    def _label_count(self) -> int:
        count = max(1, self.numeric.index(True)) if any(self.numeric) else 1
        has_twins = len({tuple(row[:count]) for row in self.rows}) < len(self.rows)
        is_told_by_next = len({tuple(row[: count + 1]) for row in self.rows}) == len(self.rows)
        return count + 1 if has_twins and is_told_by_next else count

    @cached_property
    def _shared_labels(self) -> list[int]:
        """The label columns that never vary, and the first other one if it repeats in runs."""
        labels = list(range(self._label_count))
        varying = [place for place in labels if len(set(self._column(place))) > 1] or labels[-1:]
        if len(varying) > 1:
            first = self._column(varying[0])
            runs = len(list(groupby(first)))
            if runs == len(set(first)) < len(first):
                varying = varying[1:]
        return [place for place in labels if place not in varying]

    @property
    def _own_labels(self) -> list[int]:
        return [place for place in range(self._label_count) if place not in self._shared_labels]

    def _column(self, place: int) -> list[str]:
        return [row[place] for row in self.rows]

    def _group_heading(self, row: list[str]) -> str:
        places = [place for place in self._shared_labels if row[place] != EMPTY]
        return _joined([f"{self.header[place]}: {row[place]}" for place in places])

    def _row(self, row: list[str]) -> GridRow:
        label = _joined([row[place] for place in self._own_labels])
        places = range(self._label_count, len(row))
        return GridRow(label, [_cell(row[place], self.numeric[place]) for place in places])


def _cell(text: str, numeric: bool) -> GridCell:
    if numeric:
        return GridCell("number", *re.split(r" (?=[±\[])", text, maxsplit=1))
    return GridCell("long" if len(text) >= _LONG else "text", text)


def _joined(parts: list[str]) -> str:
    return " · ".join(part for part in parts if part != EMPTY)
