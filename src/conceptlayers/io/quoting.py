"""Finding rows that wrong quoting has joined or broken.

A cell of several lines is valid CSV, and so are rows between two stray quotes. But if the quotes
are read as text, swallowed lines split into rows like the table's others, with an id or a date
where those have one, and the lines of a real cell don't.
"""

import re
from collections.abc import Sequence

from conceptlayers.io.cells import is_missing
from conceptlayers.io.header import Record

# A separator is part of a text if a space follows it, or in a number such as 1,200.
_IN_PROSE = re.compile(r"[,;|] |(?<=\d),(?=\d{3}\b)")
_INCHES = re.compile(r' \d+(\.\d+)?"\s*$')


def swallows_rows(
    cells: list[str], lines: list[str], delimiter: str, header: Record, sample: Sequence[Record]
) -> bool:
    """Tell whether a record of several `lines` may be rows. `sample` has the table's first rows."""
    width = len(header.cells)
    quoted = next((place for place, cell in enumerate(cells) if "\n" in cell), width)
    # Only a program that quotes on purpose puts a quote inside a cell, by doubling it.
    if quoted >= width or lines[0].count(delimiter) < width - 1 or '"' in cells[quoted]:
        return False
    if width == 1:  # Any line is a row there, so the only clue is a quote that may mean inches.
        return bool(_INCHES.search(lines[-1])) and sum(row.quoted for row in sample) < 2
    # The text may have separators, so the columns after it are counted from the right.
    known = {i: _shapes(i, width, sample) for i in range(quoted + 1 - width, quoted)}

    def is_row(line: str) -> bool:
        parts = line.split(delimiter)
        return len(parts) >= width and all(_fits(parts[i], known[i]) for i in known)

    # Between stray quotes stand the end of one row, whole rows, and the start of another.
    text = cells[quoted] if header.spaced else _IN_PROSE.sub("", cells[quoted])
    first, *_, last = text.split("\n")
    if first.count(delimiter) < width - 1 - quoted or last.count(delimiter) < quoted:
        return False
    # "Hello," ends a line of prose, unless the row shows that its last cell may be empty.
    only_ends_lines = cells[-1] and delimiter not in text.replace(delimiter + "\n", "")
    if only_ends_lines or not is_row(lines[0]):
        return False
    others = [line for line in lines[1:] if line.strip()]
    rows = list(filter(is_row, others))
    # With no id or date to go by, one line is little evidence in a file that quotes on purpose.
    has_key = any(_is_key(place, width, sample) for place in known)
    is_quoting = any(row.quoted and row.cells != cells for row in sample)
    return 2 * len(rows) > len(others) and (has_key or len(rows) > 1 or not is_quoting)


def is_fragment(cells: list[str], width: int, sample: Sequence[Record]) -> bool:
    """Tell whether a short row has words where full rows have an id, a date or a number."""
    return any(
        _is_key(place, width, sample)
        and not (is_missing(cell) or _fits(cell, _shapes(place, width, sample)))
        for place, cell in enumerate(cells)
    )


def _column(place: int, width: int, sample: Sequence[Record]) -> list[str]:
    return [row.cells[place] for row in sample if len(row.cells) == width and row.cells[place]]


def _is_key(place: int, width: int, sample: Sequence[Record]) -> bool:
    """Tell whether a column holds ids, dates or numbers. A text with a number is none."""
    cells = _column(place, width, sample)
    return bool(cells) and all(
        2 * sum(_shape(word)[0] for word in cell.split()) >= len(cell.split()) for cell in cells
    )


def _shapes(place: int, width: int, sample: Sequence[Record]) -> set[tuple[bool, int]]:
    return set(map(_shape, _column(place, width, sample)))


def _shape(cell: str) -> tuple[bool, int]:
    """Whether a cell has a digit, and its number of words."""
    return any(map(str.isdigit, cell)), len(cell.split())


def _fits(cell: str, shapes: set[tuple[bool, int]]) -> bool:
    has_digit, words = _shape(cell)
    return not (words and shapes) or any(has_digit == d and words <= most for d, most in shapes)
