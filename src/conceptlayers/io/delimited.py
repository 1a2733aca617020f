"""The rows of CSV and TSV, as people really save them."""

import csv
import logging
import re
from collections import deque
from collections.abc import Iterator, Sequence
from itertools import islice

from conceptlayers.errors import InputError
from conceptlayers.io.columns import Column, Row, match_columns
from conceptlayers.io.decoding import MAX_LINE, look_ahead
from conceptlayers.io.escaping import from_spreadsheet
from conceptlayers.io.header import DELIMITERS, PREVIEW_LINES, Preview
from conceptlayers.io.quoting import is_fragment, swallows_rows

# A table of one column has no separator, so its commas are text. csv needs some character.
_UNSPLIT = "\x1f"
_QUOTED = re.compile(r'\s*"([^"]|"")*"\s*')
_QUOTING = 'put a cell with a separator or a quote in quotes, and double its own: "a ""b"", c"'
_MENDING = "add the missing cells, or put a text of several lines in quotes"

# A record's line number, its cells, and its lines in the file.
_Record = tuple[int, list[str], list[str]]

logger = logging.getLogger(__name__)
csv.field_size_limit(max(csv.field_size_limit(), MAX_LINE))


def delimited_rows(
    lines: Iterator[str], origin: str, columns: Sequence[Column], delimiters: str = DELIMITERS
) -> Iterator[Row]:
    """Yield the cells under `columns`, without outer spaces or the apostrophe before a formula.

    A line of bare separators, or an empty one, is padding. But in a table of one column, it is
    an empty cell if a row follows it. A repeated header, as in joined files, is skipped.
    """
    first_lines, lines = look_ahead(lines, PREVIEW_LINES)
    preview = Preview.best(first_lines, columns, delimiters)
    header = preview.header(columns, origin)
    named = [name for name in header.cells if name]
    names = match_columns(named, columns, f"{origin}, line {header.line}")
    indices = [header.cells.index(name) for name in names]
    width = len(header.cells)
    delimiter = preview.delimiter if width > 1 else _UNSPLIT
    # Beside the only column, a cell without a name is the rest of a text that was cut.
    filled = indices[0] + 1 if len(named) == 1 else width
    records = _records(lines, header.last_line, delimiter, origin)
    if len(named) == 1:
        records = _without_last_blanks(records, width)
    else:
        records = (record for record in records if any(record[1]))
    sample = preview.below(header)
    repeats = [row.cells for row in preview.rows if row not in sample and len(row.cells) > 1]
    short_rows, next_line = 0, header.last_line + 1
    fragment, is_footer = "", False  # The first short row whose cells are out of place.
    for number, cells, raw in records:
        where = f"{origin}, line {number}"
        if cells in repeats:
            continue
        if len(raw) > 1 and swallows_rows(cells, raw, delimiter, header, sample):
            raise InputError(
                f"{where}: a quote that opens here takes in the rows to line "
                f"{number + len(raw) - 1}; {_QUOTING}. If they are one cell, use .xlsx or .jsonl"
            )
        # Empty cells too many are harmless, unless part of a text may be in another column.
        if any(cells[filled:]) or (cells[width:] and len(named) > len(indices)):
            raise InputError(f"{where}: {len(cells)} cells under a header of {filled}; {_QUOTING}")
        is_short = any(header.cells[len(cells) :])
        problem = f"{where}: {len(cells)} cells under a header of {width}"
        if is_short and not fragment and is_fragment(cells, width, sample):
            fragment, is_footer = problem, number > next_line
        # A footer stands after an empty line, and no full row follows it.
        if fragment and not (is_footer and is_short):
            raise InputError(f"{fragment}, which don't fit their columns; {_MENDING}")
        if is_short and (short_rows := short_rows + 1) == 1:
            logger.warning("%s, so the last are read as empty.", problem)
        next_line = number + len(raw)
        cells += [""] * (width - len(cells))
        yield Row(where, [from_spreadsheet(cells[index]) for index in indices])
    if short_rows > 1:
        logger.warning("%s: %d rows in all have too few cells.", origin, short_rows)


def _without_last_blanks(records: Iterator[_Record], width: int) -> Iterator[_Record]:
    """Hold back empty lines, and those of bare separators, until a row follows them."""
    held = range(0)
    try:
        for number, cells, raw in records:
            if raw[-1].strip(" \n\t,;"):
                yield from ((blank, [""] * width, []) for blank in held)
                held = range(0)
                yield number, cells, raw
            else:
                held = range(held.start or number, number + 1)
    except InputError:  # A bad row is a row too.
        yield from ((blank, [""] * width, []) for blank in held)
        raise


def _records(lines: Iterator[str], skip: int, delimiter: str, origin: str) -> Iterator[_Record]:
    lines, number = islice(lines, skip, None), skip + 1
    raw: list[str] = []
    again: deque[str] = deque()  # Lines that a stray quote took in.

    def feed() -> Iterator[str]:
        while line := again.popleft() if again else next(lines, ""):
            raw.append(line)
            yield line

    while True:
        # Strict, because otherwise a stray quote silently changes cells or swallows rows.
        reader = csv.reader(feed(), delimiter=delimiter, skipinitialspace=True, strict=True)
        try:
            for cells in reader:
                yield number, [cell.strip() for cell in cells], raw
                number += len(raw)
                raw.clear()
            return
        except csv.Error as error:
            # Many programs write TSV, or a single column, with no quoting: a quote is then text.
            cells = raw[0].rstrip("\n").split(delimiter)
            unquoted = delimiter == "\t" or (delimiter == _UNSPLIT and len(raw) == 1)
            if not unquoted or any(map(_QUOTED.fullmatch, cells)):
                reason = str(error).replace("\t", r"\t").replace(_UNSPLIT, "end of line")
                raise InputError(
                    f"{origin}, line {number}: bad quoting ({reason}); {_QUOTING}"
                ) from error
        yield number, [cell.strip() for cell in cells], raw[:1]
        number += 1
        again.extendleft(reversed(raw[1:]))
        raw.clear()
