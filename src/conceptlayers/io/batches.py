"""Batches of texts, with other columns carried along unchanged."""

from collections.abc import Iterator, Sequence
from itertools import islice, repeat
from pathlib import Path
from typing import NamedTuple

import pyarrow

from conceptlayers.errors import InputError
from conceptlayers.io import parquet
from conceptlayers.io.columns import Column, Row
from conceptlayers.io.reading import read_rows


class Batch(NamedTuple):
    texts: list[str]
    kept: pyarrow.RecordBatch  # Of `kept_schema`, with a row for each text.


def kept_schema(source: str | Path, keep: Sequence[str]) -> pyarrow.Schema:
    """Return the columns `keep`, so spelt: with their types in Parquet, and otherwise as text."""
    if not _is_parquet(source):
        return pyarrow.schema((name, pyarrow.string()) for name in keep)
    with parquet.opened(Path(source), keep) as (file, names):
        fields = map(file.schema_arrow.field, names)
        return pyarrow.schema(map(pyarrow.Field.with_name, fields, keep))


def read_batches(
    source: str | Path,
    column: Column = None,
    keep: Sequence[str] = (),
    encoding: str | None = None,
    *,
    size: int = 1024,
) -> Iterator[Batch]:
    """Yield the rows of `read_rows`, at most `size` at a time. Those before a bad one all come."""
    schema = kept_schema(source, keep)
    typed = bool(keep) and _is_parquet(source)
    rows = read_rows(source, [column] if typed else [column, *keep], encoding)
    for stored in _stored(Path(source), keep, size) if typed else repeat(None):
        part, error = _take(rows, size if stored is None else len(stored))
        if part:
            texts, *cells = zip(*(row.cells for row in part), strict=True)
            kept = cells if stored is None else stored.slice(0, len(part)).columns
            yield Batch(list(texts), pyarrow.record_batch(kept, schema=schema))
        if error:
            raise error
        if not part:
            return


def _is_parquet(source: str | Path) -> bool:
    return Path(source).suffix.lower() == ".parquet" and not Path(source).is_dir()


def _stored(path: Path, keep: Sequence[str], size: int) -> Iterator[pyarrow.RecordBatch]:
    with parquet.opened(path, keep) as (file, names):
        for batch in file.iter_batches(size, columns=names, use_threads=False):
            if len(batch):
                yield batch.select(names)


def _take(rows: Iterator[Row], count: int) -> tuple[list[Row], InputError | None]:
    part = []
    try:
        for row in islice(rows, count):
            part.append(row)
    except InputError as error:
        return part, error
    return part, None
