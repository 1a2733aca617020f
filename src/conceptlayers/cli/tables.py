"""Writing a table's rows as they come, so that memory doesn't grow with their number."""

import csv
import io
import json
import math
import sys
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow
import pyarrow.csv
import pyarrow.parquet

from conceptlayers.cli.output import print_json
from conceptlayers.errors import InputError
from conceptlayers.io.escaping import spreadsheet
from conceptlayers.io.files import saving_to

SUFFIXES = (".parquet", ".csv", ".jsonl")
_GROUP_BYTES = 2**23  # Parquet is slow to read if its row groups are small.
_RECORDS_AT_ONCE = 1024


def suffix_for(out: Path | None, as_json: bool) -> str:
    """The format of an output, which is standard output if there is no file."""
    return out.suffix.lower() if out else ".json" if as_json else ".csv"


def check_kept(kept: pyarrow.Schema, suffix: str) -> None:
    """Refuse columns that a format can't hold as they are."""
    if kept.names and suffix == ".npy":
        raise InputError("A .npy file holds only numbers. For --keep, write another format.")
    for field in kept if suffix != ".parquet" else ():
        is_nested = pyarrow.types.is_nested(field.type)
        is_bytes = "binary" in str(field.type) or isinstance(field.type, pyarrow.BaseExtensionType)
        if is_bytes or (is_nested and suffix == ".csv"):
            raise InputError(f"The column {field.name!r} holds {field.type}, so write .parquet.")


def check_names(kept: Sequence[str], own: Sequence[str]) -> None:
    """Refuse to write two columns of one name."""
    for name in kept:
        if name in own or kept.count(name) > 1:
            raise InputError(
                f"With --keep {name}, two columns would be named {name!r}. Rename one of them."
            )


def as_table(rows: Any) -> pyarrow.Table:
    """A data frame or a matrix as a table. A matrix's columns are named by their numbers."""
    if isinstance(rows, np.ndarray):
        return pyarrow.table(list(rows.T), list(map(str, range(rows.shape[1]))))
    columns = [
        pyarrow.array(column, None if column.dtype.kind in "biuf" else pyarrow.string())
        for _, column in rows.items()
    ]
    return pyarrow.table(columns, list(map(str, rows.columns)))


def beside(kept: pyarrow.RecordBatch, own: pyarrow.Table) -> pyarrow.Table:
    """The kept columns, and then a command's own."""
    check_names(kept.column_names, own.column_names)
    return pyarrow.table([*kept.columns, *own.columns], [*kept.column_names, *own.column_names])


def write(tables: Iterator[pyarrow.Table], path: Path | None, suffix: str) -> None:
    """Write one or more tables as one, to a file or else to standard output."""
    with saving_to(path or "standard output"):
        if path is None and suffix == ".json":
            print_json(_records(tables))
        elif path is None:
            sys.stdout.writelines(_csv(tables))
        elif suffix == ".parquet":
            _parquet(tables, path)
        elif suffix == ".npy":
            _npy(tables, path)
        else:
            with path.open("w", encoding="utf-8", newline="") as file:
                file.writelines(_csv(tables) if suffix == ".csv" else _json_lines(tables))


def _csv(tables: Iterator[pyarrow.Table]) -> Iterator[str]:
    """Yield CSV in which a spreadsheet takes no cell for a formula."""
    for place, table in enumerate(tables):
        if not place:
            header = io.StringIO()
            csv.writer(header, lineterminator="\n").writerow(map(spreadsheet, table.column_names))
            yield header.getvalue()
        body = io.BytesIO()
        escaped = pyarrow.table(list(map(_escaped, table.columns)), table.column_names)
        pyarrow.csv.write_csv(escaped, body, pyarrow.csv.WriteOptions(include_header=False))
        yield body.getvalue().decode()


def _escaped(column: pyarrow.ChunkedArray) -> Any:
    if "string" not in str(column.type):  # It may be a large one, or in a dictionary.
        return column
    cells = (cell and spreadsheet(cell) for cell in column.to_pylist())
    return pyarrow.array(cells, pyarrow.large_string())


def _json_lines(tables: Iterator[pyarrow.Table]) -> Iterator[str]:
    return (json.dumps(record, default=str) + "\n" for record in _records(tables))


def _records(tables: Iterable[pyarrow.Table]) -> Iterator[dict[str, Any]]:
    for table in tables:
        for batch in table.to_batches(_RECORDS_AT_ONCE):
            yield from map(_finite, batch.to_pylist())


def _finite(value: Any) -> Any:
    """JSON has no NaN or infinity, so each becomes a null, at any depth."""
    if isinstance(value, float):
        return value if math.isfinite(value) else None
    if isinstance(value, dict):
        return {key: _finite(each) for key, each in value.items()}
    return list(map(_finite, value)) if isinstance(value, list | tuple) else value


def _parquet(tables: Iterator[pyarrow.Table], path: Path) -> None:
    first = next(tables)
    group: list[pyarrow.Table] = []
    size = 0
    with path.open("wb") as file, pyarrow.parquet.ParquetWriter(file, first.schema) as writer:
        for table in chain([first], tables):
            if size >= _GROUP_BYTES:
                writer.write_table(pyarrow.concat_tables(group))
                group, size = [], 0
            group.append(table)
            size += table.nbytes
        writer.write_table(pyarrow.concat_tables(group))


def _npy(tables: Iterator[pyarrow.Table], path: Path) -> None:
    # NumPy pads a header so that the number of rows can be rewritten in place.
    header: dict[str, Any] = {"descr": "<f4", "fortran_order": False}
    rows = 0
    with path.open("wb") as file:
        for table in tables:
            rows += len(table)
            shape = (rows, table.num_columns)
            file.seek(0)
            np.lib.format.write_array_header_1_0(file, header | {"shape": shape})
            file.seek(0, 2)
            file.write(np.column_stack(table.columns).astype("<f4").tobytes())
