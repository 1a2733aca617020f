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
        fields = (_without_views(file.schema_arrow.field(name)) for name in names)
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
    if not (keep and _is_parquet(source)):
        rows = read_rows(source, [column, *keep], encoding)
        for texts, *kept in _batched(rows, size, characters):
            yield Batch(texts, pyarrow.record_batch(kept, schema=schema))
        return
    rows = read_rows(source, [column], encoding)
    with parquet.opened(Path(source), keep) as (file, names):
        for stored in file.iter_batches(size, columns=names, use_threads=False):
            for (texts,) in _batched(islice(rows, len(stored)), size, characters):
                typed, stored = stored[: len(texts)].select(names), stored[len(texts) :]
                yield Batch(texts, typed.rename_columns(keep).cast(schema))


def count_rows(source: str | Path) -> int | None:
    """Return the number of rows, if the format tells it without being read."""
    if not _is_parquet(source):
        return None
    with parquet.opened(Path(source), []) as (file, _):
        return int(file.metadata.num_rows)


def _without_views(field: pyarrow.Field) -> pyarrow.Field:
    """Parquet stores a string_view as any string, and pyarrow can do little with a view."""
    kind = field.type
    if pyarrow.types.is_struct(kind):
        return field.with_type(pyarrow.struct(map(_without_views, kind)))
    if pyarrow.types.is_list(kind) or pyarrow.types.is_large_list(kind):
        listed = pyarrow.list_ if pyarrow.types.is_list(kind) else pyarrow.large_list
        return field.with_type(listed(_without_views(kind.value_field)))
    plain = {"string_view": pyarrow.large_string(), "binary_view": pyarrow.large_binary()}
    return field.with_type(plain.get(str(kind), kind))


def _is_parquet(source: str | Path) -> bool:
    return Path(source).suffix.lower() == ".parquet" and not Path(source).is_dir()


def _batched(rows: Iterator[Row], size: int, characters: int) -> Iterator[list[list[str]]]:
    """Yield each batch as a list of columns."""
    batch, length, error = [], 0, None
    try:
        for row in rows:
            batch.append(row.cells)
            length += len(row.cells[0])
            if len(batch) == size or length >= characters:
                yield [*map(list, zip(*batch, strict=True))]
                batch, length = [], 0
    except InputError as bad_row:
        error = bad_row
    if batch:
        yield [*map(list, zip(*batch, strict=True))]
    if error:
        raise error
