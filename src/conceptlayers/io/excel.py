"""The rows of an Excel workbook."""

import csv
import io
import re
import warnings
import zlib
from collections.abc import Iterator, Sequence
from datetime import datetime, time
from itertools import islice
from pathlib import Path
from typing import Any
from zipfile import BadZipFile, ZipFile

from conceptlayers.errors import InputError
from conceptlayers.io.cells import as_text
from conceptlayers.io.columns import Column, Row, listed
from conceptlayers.io.delimited import delimited_rows
from conceptlayers.io.header import PREVIEW_ROWS, Preview

_UNSAVED = "\ufdd0"  # A noncharacter, which marks the place of a formula that has no value.
# pandas stores any text that starts with "=" as a formula, but "=) thanks" starts like none.
_FORMULA = re.compile(r"""=[-+(\s]*(['"$@{\[\d]|[\w.]+[(!\[]|[A-Za-z]{1,3}\$?[\d:])""")


def excel_rows(path: Path, columns: Sequence[Column]) -> Iterator[Row]:
    """Read the sheet as the CSV that it would be saved as, so that the same rules hold."""
    for row in delimited_rows(_csv_lines(path, columns), str(path), columns, delimiters=","):
        for cell in row.cells:
            if cell.startswith(_UNSAVED):
                raise InputError(
                    f"{path}: the formula in {cell[1:]} was saved without its value; "
                    "open the file in a spreadsheet, recalculate it, and save it"
                )
        yield row


def _csv_lines(path: Path, columns: Sequence[Column]) -> Iterator[str]:
    """Yield one string for each of the sheet's rows, so that a message's line is Excel's row."""
    from openpyxl.utils.escape import unescape

    try:
        with path.open("rb") as binary:
            book = _workbook(binary, values=True)
            widths = {sheet: sheet.max_column or 1 for sheet in book.worksheets}
            for sheet in widths:  # Some programs state too small a size, which would cut rows.
                sheet.reset_dimensions()
            sheet = _choose_sheet(book, path, columns)
            formulas = _workbook(binary, values=False)[sheet.title]
            # A program that can't calculate saves no value, or saves 0 and asks for a calculation.
            is_stale = b'fullCalcOnLoad="1"' in ZipFile(binary).read("xl/workbook.xml")
            width = widths[sheet]
            formulas.reset_dimensions()
            for row, typed in zip(sheet.iter_rows(), formulas.iter_rows(), strict=True):
                shown = (_shown(*pair, is_stale) for pair in zip(row, typed, strict=True))
                cells = [unescape(as_text(value, str(path))) for value in shown]
                width = max(width, len(cells))
                yield _csv_line(cells, width)
    except InputError:
        raise
    except (OSError, BadZipFile, zlib.error, KeyError, ValueError, SyntaxError) as error:
        reason = getattr(error, "strerror", None) or "it is damaged, locked, or not an .xlsx file"
        raise InputError(f"cannot read {path}: {reason}") from error


def _csv_line(cells: list[str], width: int) -> str:
    line = io.StringIO()
    if any(cells):
        csv.writer(line).writerow(cells + [""] * (width - len(cells)))
    return line.getvalue().replace("\r\n", "\n") or "\n"


def _shown(cell: Any, typed: Any, is_stale: bool) -> object:
    """Return a cell's value. Excel stores 007 as 7 with the format 000, and a day as midnight."""
    value = cell.value
    is_number = cell.data_type == "n"  # A formula whose value is an empty text has another type.
    if typed.data_type == "f" and is_number and (value is None or (is_stale and value == 0)):
        is_text = isinstance(typed.value, str) and not _FORMULA.match(typed.value)
        return typed.value if is_text else _UNSAVED + typed.coordinate
    if type(value) is int and value >= 0 and set(cell.number_format) == {"0"}:
        return str(value).zfill(len(cell.number_format))
    return value.date() if isinstance(value, datetime) and value.time() == time() else value


def _workbook(binary: Any, values: bool) -> Any:
    """Open it with its formulas' values, or else with the formulas. openpyxl can't give both."""
    import openpyxl

    with warnings.catch_warnings(action="ignore"):  # They are about styles, which don't matter.
        return openpyxl.load_workbook(binary, read_only=True, data_only=values)


def _choose_sheet(book: Any, path: Path, columns: Sequence[Column]) -> Any:
    """Return the one visible sheet that has `columns`. If none has, the fullest lists its own."""
    sheets = [
        sheet
        for sheet in book.worksheets
        if sheet.sheet_state == "visible" and any(map(any, sheet.iter_rows(values_only=True)))
    ]
    if not sheets:
        raise InputError(f"{path} has only empty sheets")
    previews = {sheet: _preview(sheet) for sheet in sheets}
    fullest = max(sheets, key=lambda s: sum(len("".join(row.cells)) for row in previews[s].rows))

    def having(names: Sequence[Column]) -> list[Any]:
        return [sheet for sheet in sheets if _has_rows(previews[sheet], names, str(path))]

    def is_list(sheet: Any) -> bool:
        rows = previews[sheet].rows
        return len(rows) > 1 and all(row.filled == 1 for row in rows)

    found = having(columns)
    if not found and list(columns) == [None] and previews[fullest].rows:
        # The only column may go on in another list, or under its name in a wider table.
        first = previews[fullest].rows[0]
        if first.filled == 1 and not previews[fullest].names():
            named = having([max(first.cells)])
            found = [s for s in sheets if s is fullest or s in named or is_list(s)]
    if len(found) > 1:
        titles = listed(sheet.title for sheet in found)
        raise InputError(
            f"{path}: the texts may be in any of the sheets {titles}; join their rows in one "
            "sheet, hide the others, or pass a --column that only one has"
        )
    return found[0] if found else fullest


def _preview(sheet: Any) -> Preview:
    head = islice(sheet.iter_rows(values_only=True), PREVIEW_ROWS)
    rows = [["" if value is None else str(value) for value in row] for row in head]
    width = max(map(len, rows), default=1)
    return Preview([_csv_line(row, width) for row in rows], ",")


def _has_rows(preview: Preview, columns: Sequence[Column], origin: str) -> bool:
    """Tell whether rows stand under a header with `columns`. A summary may only mention them."""
    header, _ = preview.find(columns, origin)
    below = preview.below(header) if header else []
    if not (header and below):
        return False
    is_title = header.filled == 1 and header.cells[0] and all(row.filled > 1 for row in below)
    return not is_title
