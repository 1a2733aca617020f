"""The rows of an Excel workbook."""

import csv
import io
import logging
import warnings
import zlib
from collections.abc import Iterator, Sequence
from datetime import datetime, time
from itertools import islice
from pathlib import Path
from typing import Any
from zipfile import BadZipFile

from conceptlayers.errors import InputError
from conceptlayers.io.cells import as_text
from conceptlayers.io.columns import Column, Row, has_columns
from conceptlayers.io.delimited import delimited_rows
from conceptlayers.io.header import PREVIEW_ROWS

logger = logging.getLogger(__name__)


def excel_rows(path: Path, columns: Sequence[Column]) -> Iterator[Row]:
    """Read the sheet as the CSV that it would be saved as, so that the same rules hold."""
    return delimited_rows(_csv_lines(path, columns), str(path), columns, delimiters=",")


def _csv_lines(path: Path, columns: Sequence[Column]) -> Iterator[str]:
    """Yield one string for each of the sheet's rows, so that a message's line is Excel's row."""
    from openpyxl.utils.escape import unescape

    try:
        with path.open("rb") as binary:
            sheet = _choose_sheet(binary, path, columns)
            width = sheet.max_column or 1
            sheet.reset_dimensions()  # Some programs state too small a size, which would cut rows.
            for row in sheet.iter_rows():
                cells = [unescape(as_text(_shown(cell), str(path))) for cell in row]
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


def _shown(cell: Any) -> object:
    """Return a cell's value. Excel stores 007 as 7 with the format 000, and a day as midnight."""
    value = cell.value
    if type(value) is int and value >= 0 and set(cell.number_format) == {"0"}:
        return str(value).zfill(len(cell.number_format))
    return value.date() if isinstance(value, datetime) and value.time() == time() else value


def _choose_sheet(binary: Any, path: Path, columns: Sequence[Column]) -> Any:
    """Return the first visible sheet that names `columns`, or else the first that isn't empty."""
    import openpyxl

    with warnings.catch_warnings(action="ignore"):  # They are about styles, which don't matter.
        book = openpyxl.load_workbook(binary, read_only=True, data_only=True)
    sheets = [
        sheet
        for sheet in book.worksheets
        if sheet.sheet_state == "visible" and any(map(any, sheet.iter_rows(values_only=True)))
    ]
    if not sheets:
        raise InputError(f"{path} has only empty sheets")
    if len(sheets) == 1:
        return sheets[0]
    chosen = next((sheet for sheet in sheets if _has_columns(sheet, columns)), sheets[0])
    logger.warning("%s: of %d sheets, only %r is read.", path, len(sheets), chosen.title)
    return chosen


def _has_columns(sheet: Any, columns: Sequence[Column]) -> bool:
    head = islice(sheet.iter_rows(values_only=True), PREVIEW_ROWS)
    return any(has_columns(map(str, row), columns) for row in head)
