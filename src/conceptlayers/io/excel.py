"""The rows of an Excel workbook."""

import csv
import io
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
from conceptlayers.io.columns import Column, Row, has_columns, listed
from conceptlayers.io.delimited import delimited_rows
from conceptlayers.io.header import PREVIEW_ROWS

_UNSAVED = "\ufdd0"  # A noncharacter, which marks the place of a formula that has no value.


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
            sheet = _choose_sheet(_workbook(binary, values=True), path, columns)
            formulas = _workbook(binary, values=False)[sheet.title]
            # A program that can't calculate saves no value, or saves 0 and asks for a calculation.
            is_stale = b'fullCalcOnLoad="1"' in ZipFile(binary).read("xl/workbook.xml")
            width = sheet.max_column or 1
            sheet.reset_dimensions()  # Some programs state too small a size, which would cut rows.
            formulas.reset_dimensions()
            for row, typed in zip(sheet.iter_rows(), formulas.iter_rows(), strict=True):
                shown = (_shown(*pair, is_stale) for pair in zip(row, typed, strict=True))
                cells = [unescape(as_text(value, str(path))) for value in shown]
                width = max(width, len(cells))
                line = io.StringIO()
                if any(cells):
                    csv.writer(line).writerow(cells + [""] * (width - len(cells)))
                yield line.getvalue().replace("\r\n", "\n") or "\n"
    except InputError:
        raise
    except (OSError, BadZipFile, zlib.error, KeyError, ValueError, SyntaxError) as error:
        reason = getattr(error, "strerror", None) or "it is damaged, locked, or not an .xlsx file"
        raise InputError(f"cannot read {path}: {reason}") from error


def _shown(cell: Any, typed: Any, is_stale: bool) -> object:
    """Return a cell's value. Excel stores 007 as 7 with the format 000, and a day as midnight."""
    value = cell.value
    is_number = cell.data_type == "n"  # A formula whose value is an empty text has another type.
    if typed.data_type == "f" and is_number and (value is None or (is_stale and value == 0)):
        return _UNSAVED + typed.coordinate
    if type(value) is int and value >= 0 and set(cell.number_format) == {"0"}:
        return str(value).zfill(len(cell.number_format))
    return value.date() if isinstance(value, datetime) and value.time() == time() else value


def _workbook(binary: Any, values: bool) -> Any:
    """Open it with its formulas' values, or else with the formulas. openpyxl can't give both."""
    import openpyxl

    with warnings.catch_warnings(action="ignore"):  # They are about styles, which don't matter.
        return openpyxl.load_workbook(binary, read_only=True, data_only=values)


def _choose_sheet(book: Any, path: Path, columns: Sequence[Column]) -> Any:
    """Return the one visible sheet that has `columns`. If none has, the first lists its own."""
    sheets = [
        sheet
        for sheet in book.worksheets
        if sheet.sheet_state == "visible" and any(map(any, sheet.iter_rows(values_only=True)))
    ]
    if not sheets:
        raise InputError(f"{path} has only empty sheets")
    fits = [_fit(sheet, columns) for sheet in sheets]
    best = [sheet for sheet, fit in zip(sheets, fits, strict=True) if fit == max(fits)]
    if len(best) > 1 and (max(fits) or list(columns) == [None]):
        titles = listed(sheet.title for sheet in best)
        raise InputError(
            f"{path}: the texts may be in any of the sheets {titles}; join their rows in one "
            "sheet, hide the others, or pass a --column that only one has"
        )
    return best[0]


def _fit(sheet: Any, columns: Sequence[Column]) -> int:
    """2 if the sheet's header names `columns`, 1 if a row of a table does, as in a codebook."""
    widest = 0
    for row in islice(sheet.iter_rows(values_only=True), PREVIEW_ROWS):
        cells = [str(value) for value in row if value is not None]
        if has_columns(cells, columns):
            return 2 if len(cells) > widest else 1
        widest = max(widest, len(cells))
    return 0
