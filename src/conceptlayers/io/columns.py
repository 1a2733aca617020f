"""What every format shares: a row, and how a column's name is matched."""

from collections.abc import Iterable, Sequence
from typing import NamedTuple

from conceptlayers.errors import InputError

# A column is a name, or None for the default: the column "text", or else the only one.
Column = str | None


class Row(NamedTuple):
    """One row's cells, in the order of the columns that were asked for."""

    where: str  # For messages, such as "reviews.csv, line 7".
    cells: list[str]


class MissingColumn(InputError):
    """A source lacks a column. `names` are those that it has."""

    def __init__(self, message: str, names: Iterable[str] = ()) -> None:
        super().__init__(message)
        self.names = [name for name in names if name]


def name_of(column: Column) -> str:
    return "text" if column is None else column


def fold(name: str) -> str:
    """Return what is compared of a name: letter case and the spaces around it don't count."""
    return name.strip().casefold()


def has_columns(names: Iterable[str], columns: Sequence[Column]) -> bool:
    return {fold(name_of(column)) for column in columns} <= set(map(fold, names))


def find_column(names: Sequence[str], column: Column, where: str) -> str | None:
    """Return the one of `names` that `column` means, or None if there is none."""
    wanted = fold(name_of(column))
    alike = [name for name in names if fold(name) == wanted]
    if len(alike) > 1:
        raise InputError(f"{where}: two columns are named {name_of(column)!r}")
    return alike[0] if alike else None


def match_columns(names: Sequence[str], columns: Sequence[Column], where: str) -> list[str]:
    """Return the source's own name for each of `columns`, and refuse one that it lacks."""
    if list(columns) == [None] and len(names) == 1:
        return list(names)
    matched = []
    for column in columns:
        name = find_column(names, column, where)
        if name is None:
            raise MissingColumn(no_column(names, column, where), names)
        matched.append(name)
    return matched


def no_column(names: Iterable[str], column: Column, where: str) -> str:
    """Return the message for a source that has the columns `names`, but not `column`."""
    advice = "pass --column with one of" if column is None else "its columns are"
    return f"{where} has no column {name_of(column)!r}; {advice} {listed(names)}"


def listed(names: Iterable[str]) -> str:
    """Shorten names for a message. They may be whole texts, if the file has no header."""
    shown = [repr(name if len(name) <= 40 else name[:40] + "...") for name in names if name]
    return ", ".join(shown[:30]) + (", ..." if shown[30:] else "")
