"""Batches of texts, with other columns carried along unchanged."""

from collections.abc import Iterator, Sequence
from itertools import islice
from pathlib import Path
from typing import NamedTuple

import pyarrow

from conceptlayers.errors import InputError
from conceptlayers.io import parquet
from conceptlayers.io.columns import Column, Row
from conceptlayers.io.reading import MAX_CHARACTERS, read_rows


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
    characters: int = MAX_CHARACTERS,
) -> Iterator[Batch]:
    """Yield the rows of `read_rows` in batches. Those before a bad one all come.

    A batch ends after `size` rows, or with the row that brings its texts to so many `characters`.
    """
    schema = kept_schema(source, keep)
    typed = bool(keep) and _is_parquet(source)
    rows = read_rows(source, [column] if typed else [column, *keep], encoding)
    groups = _stored(Path(source), keep, size)
    stored = None  # the kept columns of Parquet rows that are still to come
    while True:
        if typed and not stored and not (stored := next(groups, None)):
            return
        part, error = _take(rows, len(stored) if stored else size, characters)
        if part:
            texts, *kept = zip(*(row.cells for row in part), strict=True)
            if stored:
                kept, stored = stored[: len(part)].columns, stored[len(part) :]
            yield Batch(list(texts), pyarrow.record_batch(kept, schema=schema))
        if error:
            raise error
        if not part:
            return


def count_rows(source: str | Path) -> int | None:
    """Return the number of rows, if the format tells it without being read."""
    if not _is_parquet(source):
        return None
    with parquet.opened(Path(source), []) as (file, _):
        return int(file.metadata.num_rows)


def _is_parquet(source: str | Path) -> bool:
    return Path(source).suffix.lower() == ".parquet" and not Path(source).is_dir()


def _stored(path: Path, keep: Sequence[str], size: int) -> Iterator[pyarrow.RecordBatch]:
    with parquet.opened(path, keep) as (file, names):
        for batch in file.iter_batches(size, columns=names, use_threads=False):
            if len(batch):
                yield batch.select(names)


def _take(rows: Iterator[Row], count: int, characters: int) -> tuple[list[Row], InputError | None]:
    part = []
    try:
        for row in islice(rows, count):
            part.append(row)
            characters -= len(row.cells[0])
            if characters <= 0:
                break
    except InputError as error:
        return part, error
    return part, None
