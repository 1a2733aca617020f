"""Telling a cell of several lines from rows that were swallowed between two stray quotes.

Both are valid CSV. But if the quotes are read as text, swallowed lines split into rows like the
table's others, with an id or a date where those have one, and the lines of a real cell don't.
"""

import re
from collections.abc import Sequence
from typing import Literal

from conceptlayers.io.header import Record

# A separator is part of a text if a space follows it, or in a number such as 1,200.
_IN_PROSE = re.compile(r"[,;|] |(?<=\d),(?=\d{3}\b)")


def swallowed_rows(
    cells: list[str], lines: list[str], delimiter: str, header: Record, sample: Sequence[Record]
) -> Literal["surely", "perhaps"] | None:
    """Tell whether a record of several `lines` is rows. `sample` has the table's first rows."""
    width = len(header.cells)
    quoted = next((place for place, cell in enumerate(cells) if "\n" in cell), width)
    # Only a program that quotes on purpose puts a quote inside a cell, by doubling it.
    if quoted >= width or lines[0].count(delimiter) < width - 1 or '"' in cells[quoted]:
        return None
    table = [row.cells for row in sample if len(row.cells) == width]
    # The text may have separators, so the columns after it are counted from the right.
    known = {
        i: {_shape(row[i]) for row in table if row[i]} for i in range(quoted + 1 - width, quoted)
    }

    def is_row(line: str) -> bool:
        parts = line.split(delimiter)
        return len(parts) >= width and all(_fits(parts[i], known[i]) for i in known)

    others = [line for line in lines[1:] if line.strip()]
    rows = list(filter(is_row, others))
    is_split = any(
        delimiter in (text if header.spaced else _IN_PROSE.sub("", text)) and is_row(line)
        for line, text in zip(lines, cells[quoted].split("\n"), strict=False)
    )
    if not (is_split and is_row(lines[0]) and 2 * len(rows) > len(others)):
        return None
    has_key = any(shapes and all(digit for digit, _ in shapes) for shapes in known.values())
    return "surely" if has_key or len(rows) > 1 or delimiter == "\t" else "perhaps"


def _shape(cell: str) -> tuple[bool, int]:
    """Whether a cell has a digit, and its number of words."""
    return any(map(str.isdigit, cell)), len(cell.split())


def _fits(cell: str, shapes: set[tuple[bool, int]]) -> bool:
    has_digit, words = _shape(cell)
    return not (words and shapes) or any(has_digit == d and words <= most for d, most in shapes)
