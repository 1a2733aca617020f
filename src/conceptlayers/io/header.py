"""Finding the separator and the header of delimited text, from its first lines.

The header is the first row that names the columns asked for, and what stands above it is a title.
The separator is one that shows such a row, and among those the one that splits most rows alike.
Survey tools add a row or two of questions and codes under the names, which belong to the header.
"""

import csv
import logging
import re
from collections import Counter
from collections.abc import Sequence
from itertools import islice, pairwise, zip_longest
from typing import NamedTuple

from conceptlayers.errors import InputError
from conceptlayers.io.cells import is_missing
from conceptlayers.io.columns import (
    Column,
    MissingColumn,
    fold,
    has_columns,
    listed,
    name_of,
    no_column,
)
from conceptlayers.io.escaping import from_spreadsheet

DELIMITERS = "\t;,|"
PREVIEW_ROWS = 50
PREVIEW_LINES = 300  # A survey's questions may have many line breaks.
_SHORT_NAME = re.compile(r"[\w.()/-]*[\w)]( [\w.()/-]*[\w)]){0,3}")
_WORDS = (
    r"(text|review|comment|feedback|answer|response|message|body|content|description|sentence"
    r"|verbatim|note)s?"
)
# No text reads like this: such a word alone, a program's name for a column, or pandas' default.
_SURE_NAME = re.compile(
    rf"(?i:(your )?{_WORDS}( ?[:*]| \(.*\))?|q\d+)|\w+_\w+|[a-z]+(?=[A-Z])(?i:{_WORDS})|0"
)
_LIKELY_NAME = re.compile(rf".*[ .-]{_WORDS}", re.IGNORECASE)
_IN_QUOTES = re.compile(r'"[^"]*("|$)')
_NUMBER = re.compile(r"[-+$€£]?\d[\d\W]*")  # Dates and times too.
_VALUE = re.compile(r"[-+$€£]?\d")  # The start of a number, a date, or a point such as "5 stars".
# What Qualtrics and SurveyMonkey write in the last row of their headers.
_SURVEY_MARK = re.compile(r"""\{["']ImportId["']:|Open-Ended Response$""")

logger = logging.getLogger(__name__)


class Record(NamedTuple):
    cells: list[str]
    line: int
    last_line: int
    spaced: bool  # A space follows its separator, as in a sentence.
    quoted: bool  # One of its cells is in quotes.

    @property
    def is_cells(self) -> bool:
        return len(self.cells) > 1 and not self.spaced

    @property
    def filled(self) -> int:
        return sum(map(bool, self.cells))


class Preview:
    """The rows of the first lines that aren't empty, as split at one separator."""

    def __init__(self, lines: list[str], delimiter: str) -> None:
        self.delimiter = delimiter
        self.rows: list[Record] = []
        longest = csv.field_size_limit() // PREVIEW_LINES  # So csv can't fail.
        cut = (line[:longest] for line in lines)
        reader, line = csv.reader(cut, delimiter=delimiter, skipinitialspace=True), 1
        for raw in islice(reader, PREVIEW_ROWS):
            cells = [from_spreadsheet(cell.strip()) for cell in raw]
            if any(cells) and not cells[0].startswith("sep="):  # That tells Excel the separator.
                bare = _IN_QUOTES.sub('"', lines[line - 1])
                spaced = delimiter != "\t" and f"{delimiter} " in bare
                quoted = bare.startswith('"') or f'{delimiter}"' in bare
                self.rows.append(Record(cells, line, reader.line_num, spaced, quoted))
            line = reader.line_num + 1
        widths = Counter(len(row.cells) for row in self.rows if len(row.cells) > 1)
        # The commonest number of cells, and how many rows have it.
        self.width, self.regular_rows = widths.most_common(1)[0] if widths else (1, 0)
        self.is_table = self.regular_rows > 1 and 2 * self.regular_rows >= len(self.rows)

    @classmethod
    def best(cls, lines: list[str], columns: Sequence[Column], delimiters: str) -> "Preview":
        def score(preview: Preview) -> tuple[bool, int, bool]:
            naming = [row for row in preview.rows if has_columns(row.cells, columns)]
            clear = (row is preview.rows[0] or row.is_cells for row in naming)
            return any(clear), preview.regular_rows, bool(naming)

        return max((cls(lines, delimiter) for delimiter in delimiters), key=score)

    def header(self, columns: Sequence[Column], origin: str) -> Record:
        """Return the row that names `columns`, or by default the header of the only column."""
        header, doubts = self.find(columns, origin)
        for doubt in doubts:
            logger.warning("%s: the header is taken to %s.", origin, doubt)
        if header:
            return header
        only = self._only_column(columns, origin)
        return _merged(only, _extra_rows(only, self.below(only)), columns)

    def find(self, columns: Sequence[Column], origin: str) -> tuple[Record | None, list[str]]:
        """Return the header that names `columns`, if there is one, and what is doubtful in it."""
        for place, row in enumerate(self.rows):
            upper = _with_second_row(row, self.rows[place + 1 :], columns)
            extra = _extra_rows(upper, self.below(upper))
            header = _merged(upper, extra, columns)
            if not has_columns(header.cells, columns):
                continue
            above, below, doubts = self.rows[:place], self.below(header), []
            if above and _are_alike(above, below, header):
                raise InputError(
                    f"{origin}, line {header.line}: the header is among the rows, as after "
                    "sorting; move it to the top"
                )
            # Several names in one row are a header, but one alone may be a word of the data.
            if above and len(columns) == 1:
                if self._is_data(upper, above):
                    continue
                if not _are_titles(above, below, header):
                    doubts.append(f"be line {header.line}")
            if extra and not _has_survey_mark(extra[-1]):
                doubts.append(f"end on line {header.last_line}")
            return header, doubts
        return None, []

    def names(self) -> list[str]:
        """Return the header of what is clearly a table. Texts with separators in them have none."""
        wide = [row for row in self.rows if row.filled > 1 and self.is_table]
        # The first may be a title, and the commonest width may come of unquoted commas.
        tops = wide[:1] + [row for row in wide if len(row.cells) == self.width][:1]
        return next((row.cells for row in tops if _heads(row, self.below(row))), [])

    def below(self, row: Record) -> list[Record]:
        return [other for other in self.rows if other.line > row.last_line]

    def _is_data(self, row: Record, above: list[Record]) -> bool:
        """Tell whether a row is a sentence, or goes on with a table whose header is above it."""
        if row.spaced and not (self.is_table and len(row.cells) == self.width):
            return True
        if not any(_could_be_header(other, row) for other in above):
            return False
        # It is the header all the same after an empty line, or if numbers start right under it.
        set_apart = row.line > above[-1].last_line + 1
        below = next((other.cells for other in self.below(row)), [])
        under_names = [cell for name, cell in zip(row.cells, below, strict=False) if name]
        return _has_number(row.cells) or not (set_apart or _has_number(under_names))

    def _only_column(self, columns: Sequence[Column], origin: str) -> Record:
        if not self.rows:
            raise InputError(f"{origin} has no header line")
        first, *others = self.rows
        names = [name for name in first.cells if name]
        # pandas saves its row numbers under no name, which leaves one column.
        tables = [row for row in self.rows if all(row.cells[:2]) and len(row.cells) == self.width]
        is_prose = tables and tables[0].spaced and _is_heading(first.cells[0])
        table = tables[0] if tables and self.is_table and first.cells[0] and not is_prose else first
        if table is not first or len(names) > 1 or list(columns) != [None]:
            absent = next((c for c in columns if not has_columns(table.cells, [c])), columns[0])
            advice = f"If line {table.line} is not the header, put the header first"
            raise MissingColumn(f"{no_column(table.cells, absent, origin)}. {advice}", table.cells)
        # A wrong guess would shift every text, so any sign of a title or of a text stops here.
        name = names[0]
        is_indexed = not first.cells[0] and all(row.cells[0] for row in others)
        is_sure = is_indexed or _SURE_NAME.fullmatch(name)
        is_set_apart = others and others[0].line > first.last_line + 1
        is_title = others and _SURE_NAME.fullmatch("".join(others[0].cells)) and not is_indexed
        if is_title or not (is_sure or (_stands_out(name, others) and not is_set_apart)):
            raise InputError(
                f"{origin}, line {first.line}: {listed(names)} may be a text and not a header; "
                "put the line 'text' above the texts, or pass --column"
            )
        if not is_sure:
            logger.warning("%s: %r is taken to be the header, not a text.", origin, name)
        return first


def _heads(row: Record, body: list[Record]) -> bool:
    """Tell whether a row has a name above numbers or dates, or only names above rows like it."""
    if _has_number(row.cells):
        return False
    for place, name in enumerate(row.cells):
        under = [c for other in body for c in other.cells[place : place + 1] if not is_missing(c)]
        if _is_label(name) and 2 * len(under) > len(body) and all(map(_NUMBER.fullmatch, under)):
            return True
    alike = sum(other.is_cells and len(other.cells) == len(row.cells) for other in body)
    are_names = all(_is_label(name) and not _VALUE.match(name) for name in row.cells if name)
    return row.is_cells and are_names and 2 * alike > len(body)


def _is_label(cell: str) -> bool:
    return bool(_SHORT_NAME.fullmatch(cell)) or cell.endswith("?")


def _is_heading(cell: str) -> bool:
    return bool(_SURE_NAME.fullmatch(cell) or _LIKELY_NAME.fullmatch(cell))


def _stands_out(name: str, others: list[Record]) -> bool:
    """Tell a header from a short text: it ends like a name, or is the only single word."""
    is_only_word = " " not in name and all(" " in "".join(row.cells) for row in others)
    return bool(_SHORT_NAME.fullmatch(name)) and (is_only_word or _is_heading(name))


def _are_titles(above: list[Record], below: list[Record], header: Record) -> bool:
    """Tell whether the rows above a header are too narrow for the table that it clearly heads."""
    regular = sum(len(row.cells) == len(header.cells) for row in below)
    return 2 * regular > len(below) and all(row.filled < header.filled for row in above)


def _with_second_row(upper: Record, below: list[Record], columns: Sequence[Column]) -> Record:
    """Join a header of two rows, whose upper one has names for groups of columns."""
    if not below or len(below[0].cells) != len(upper.cells) or _has_number(below[0].cells):
        return upper
    lower = below[0]
    # A group's name is saved with gaps after it, or repeated.
    spread = {i for i, (left, name) in enumerate(pairwise(upper.cells), 1) if name in ("", left)}
    filled = {i for i, name in enumerate(lower.cells) if name}
    grouped = filled & spread and filled <= spread | {i - 1 for i in spread}
    names = [low or up for up, low in zip(upper.cells, lower.cells, strict=True)]
    return lower._replace(cells=names) if grouped and has_columns(names, columns) else upper


def _extra_rows(header: Record, below: list[Record]) -> list[Record]:
    """Return the rows, if any, that go on with a header and so hold no data."""
    for count in (2, 1):
        extra, body = below[:count], below[count:]
        if len(extra) < count or any(len(row.cells) != len(header.cells) for row in extra):
            continue
        if _has_survey_mark(extra[-1]) or all(_describes(row, header, body) for row in extra):
            return extra
    return []


def _has_survey_mark(row: Record) -> bool:
    return any(map(_SURVEY_MARK.match, row.cells))


def _describes(row: Record, header: Record, body: list[Record]) -> bool:
    """Tell whether a row labels the columns. One sign may be an odd answer, so it takes two.

    The signs are words over a column of numbers or dates, a name that is said again, and a
    question. A row that has a number or a date where the body has them is data.
    """
    signs = int(any(cell.endswith("?") for cell in row.cells))
    for place, (name, cell) in enumerate(zip(header.cells, row.cells, strict=True)):
        under = [c for other in body for c in other.cells[place : place + 1] if not is_missing(c)]
        holds_values = len(under) > 1 and all(map(_VALUE.match, under))
        if holds_values and _VALUE.match(cell):
            return False
        if not is_missing(cell) and cell not in under:
            signs += holds_values + (_letters(cell) in (_letters(name), "response"))
    return signs > 1


def _letters(name: str) -> str:
    return re.sub(r"[\s_]", "", fold(name))


def _merged(header: Record, extra: list[Record], columns: Sequence[Column]) -> Record:
    """Join a header's rows. A column goes by its upper name, unless a lower one is asked for."""
    upper, asked = set(map(fold, header.cells)), {fold(name_of(column)) for column in columns}
    rows = [header, *extra]
    names = []
    for first, *lower in zip(*(row.cells for row in rows), strict=True):
        offered = [name for name in lower if name and fold(name) not in upper]
        wanted = [name for name in [first, *offered] if fold(name) in asked]
        names.append(next(filter(None, [*wanted, first, *offered]), ""))
    return header._replace(cells=names, last_line=rows[-1].last_line)


def _are_alike(above: list[Record], below: list[Record], header: Record) -> bool:
    """Tell whether one column of numbers or ids runs through the rows on both sides of a header."""
    if not below or above[-1].last_line + 1 < header.line:
        return False
    if any(len(row.cells) != len(header.cells) for row in above):
        return False
    for column in zip(*(row.cells for row in above + below), strict=False):
        starts = {re.sub(r"\d.*", "0", cell, flags=re.DOTALL) for cell in column}
        if len(starts) == 1 and starts.pop().endswith("0"):
            return True
    return False


def _could_be_header(upper: Record, row: Record) -> bool:
    """Tell whether `upper` has a name of its own for each cell. Titles and groups don't."""
    names = [name for name, cell in zip_longest(upper.cells, row.cells) if cell]
    is_wide = len(row.cells) > 1 and any(upper.cells[1:])
    return is_wide and len(set(names)) == len(names) and all(names[1:])  # pandas omits the first.


def _has_number(cells: list[str]) -> bool:
    return any(map(_NUMBER.fullmatch, cells))
