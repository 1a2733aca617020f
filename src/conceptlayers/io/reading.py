"""The one reader of tables. It picks a source's format, and streams the columns asked for."""

import logging
import re
import sys
from collections.abc import Iterator, Sequence
from pathlib import Path

from conceptlayers.errors import InputError
from conceptlayers.io.cells import too_long
from conceptlayers.io.columns import Column, MissingColumn, Row, has_columns, listed, match_columns
from conceptlayers.io.decoding import COMPRESSIONS, MAX_LINE, look_ahead, origin_of, read_lines
from conceptlayers.io.delimited import delimited_rows
from conceptlayers.io.excel import excel_rows
from conceptlayers.io.header import DELIMITERS, PREVIEW_ROWS, Preview
from conceptlayers.io.parquet import parquet_rows
from conceptlayers.io.records import json_rows

MAX_CHARACTERS = 1_000_000
SUFFIXES = (".txt", ".csv", ".tsv", ".json", ".jsonl", ".ndjson", ".parquet", ".xlsx")
_NO_NAME = "\0"
_JSON = re.compile(r'\s*(\[\s*)?\{\s*["}]')
# How a file starts if a download gave a login page, or an editor saved its own format.
_DOCUMENTS = {
    "a web page": re.compile(
        r"<(!--|\?xml|(!doctype|html|head|body|meta|link|title|script|style|table)[\s>](?![,;]))"
        r"|From: <Saved by|MIME-Version:",
        re.IGNORECASE,
    ),
    "a PDF or RTF document": re.compile(r"%PDF-|\{\\rtf"),
}

logger = logging.getLogger(__name__)


def read_texts(
    source: str | Path, column: str | None = None, encoding: str | None = None
) -> Iterator[str]:
    """Yield one text for each row of `source`, as `read_rows` reads it."""
    for row in read_rows(source, [column], encoding):
        yield row.cells[0]


def read_rows(
    source: str | Path,
    columns: Sequence[Column],
    encoding: str | None = None,
    *,
    limit: int | None = MAX_CHARACTERS,
) -> Iterator[Row]:
    """Yield the cells under `columns`, as text, for each row of a file, a folder or "-".

    The suffix gives the format. Standard input ("-") and `.txt` files hold a text a line, unless
    they are JSON objects, or a table with a column that is asked for. A folder has a row for each
    `.txt` file in it, with the columns `text`, `file` and `folder`.

    Columns match in any letter case. None stands for "text", or else the only column. An empty
    line, an empty cell and a null are all "". Values stay as typed, except that a cell of CSV,
    TSV or Excel loses the spaces around it, and the apostrophe that keeps it from being a formula.
    A cell of over `limit` characters is refused.
    """
    path = None if source == "-" else Path(source)
    for row in _rows(path, columns, encoding, limit):
        if limit and max(map(len, row.cells)) > limit:
            raise too_long(row.where, limit)
        yield row


def column_names(source: str | Path, encoding: str | None = None) -> list[str]:
    """The columns that a source offers to `read_rows`. A list of bare texts has none."""
    if Path(source).is_file() and _format(Path(source)) == ".txt":
        return []
    try:
        next(read_rows(source, [_NO_NAME], encoding), None)  # Each format lists them for a miss.
    except MissingColumn as error:
        return error.names
    except InputError:
        next(read_rows(source, [None], encoding), None)  # This fails too, unless texts are bare.
    return []


def _rows(
    path: Path | None, columns: Sequence[Column], encoding: str | None, limit: int | None
) -> Iterator[Row]:
    origin = origin_of(path)
    suffix = _format(path) if path else ""
    if path and path.is_dir():
        return _folder_rows(path, columns, encoding)
    if path and suffix == ".parquet":
        return parquet_rows(path, columns)
    if path and suffix == ".xlsx":
        return excel_rows(path, columns)
    if suffix in (".csv", ".tsv"):
        return delimited_rows(_lines(path, encoding), origin, columns)
    if suffix in (".jsonl", ".ndjson"):
        return json_rows(_lines(path, encoding), origin, columns)
    if suffix == ".json":  # A whole array is often on one line.
        return json_rows(_lines(path, encoding, split=True), origin, columns)
    if suffix not in ("", ".txt") and list(columns) == [None]:
        raise InputError(f"cannot read {path}: save it as one of {', '.join(SUFFIXES)}")
    return _plain_rows(path, columns, encoding, limit)


def _lines(
    path: Path | None, encoding: str | None, limit: int = MAX_LINE, *, split: bool = False
) -> Iterator[str]:
    """Yield a file's lines, but refuse a document whose markup would be taken for texts."""
    head, lines = look_ahead(
        read_lines(path, encoding, limit, split=split), PREVIEW_ROWS, str.strip
    )
    for kind, start in _DOCUMENTS.items():
        if head and start.match(head[-1].lstrip()):
            raise InputError(f"{origin_of(path)} is {kind}, not a table; export the data again")
    yield from lines


def _plain_rows(
    path: Path | None, columns: Sequence[Column], encoding: str | None, limit: int | None
) -> Iterator[Row]:
    """Read JSON objects as such, and a table that has the column. Otherwise a line is a text."""
    origin, named = origin_of(path), list(columns) != [None]
    lines = _lines(path, encoding, MAX_LINE if named else limit or MAX_LINE)
    if named or path or not sys.stdin.isatty():  # A typed line must be answered at once.
        head, lines = look_ahead(lines, PREVIEW_ROWS)
        if _JSON.match("".join(head)):
            return json_rows(lines, origin, columns)
        if named or _is_table(head, origin):
            return delimited_rows(lines, origin, columns)
    return (Row(f"{origin}, line {n}", [line.rstrip("\n")]) for n, line in enumerate(lines, 1))


def _is_table(lines: list[str], origin: str) -> bool:
    """Tell whether these lines are a table with a column "text". Another header is refused."""
    preview = Preview.best(lines, [None], DELIMITERS)
    rows = [row for row in preview.rows if preview.is_table and row.is_cells]
    names = preview.names()
    if any(has_columns(cells, [None]) for cells in [lines[:1], names, *(r.cells for r in rows)]):
        return True
    if names:
        raise InputError(
            f"{origin} seems to be a table; pass --column with one of {listed(names)}. "
            "If each line is a text, put the line 'text' above them"
        )
    return False


def _format(path: Path) -> str:
    """Return the suffix that names the format, which is ".csv" for "reviews.CSV.gz"."""
    inner = Path(path.stem) if path.suffix.lower() in COMPRESSIONS else path
    return inner.suffix.lower()


def _folder_rows(folder: Path, columns: Sequence[Column], encoding: str | None) -> Iterator[Row]:
    """Yield a row for each `.txt` file in or under `folder`, in the order of their paths."""
    names = match_columns(["text", "file", "folder"], columns, str(folder))
    found = (path.relative_to(folder) for path in folder.rglob("*") if path.is_file())
    visible = (file for file in found if not any(part.startswith(".") for part in file.parts))
    files = sorted((file for file in visible if _format(file) == ".txt"), key=Path.as_posix)
    if not files:
        raise InputError(f"{str(folder)!r} is a folder with no .txt files; name a file of texts")
    logger.warning("%s: each of its %d .txt files is read as one text.", folder, len(files))
    for file in files:
        text = _whole_text(folder / file, encoding)
        cells = {"text": text, "file": file.as_posix(), "folder": file.parent.name}
        yield Row(str(folder / file), [cells[name] for name in names])


def _whole_text(path: Path, encoding: str | None) -> str:
    text = ""
    for line in read_lines(path, encoding, MAX_CHARACTERS):
        text += line
        if len(text) > MAX_CHARACTERS + 1:
            raise too_long(str(path), MAX_CHARACTERS)
    return text.strip()
