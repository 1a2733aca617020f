"""The rows of a Parquet file, read a few at a time."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from conceptlayers.errors import InputError
from conceptlayers.io.cells import as_text
from conceptlayers.io.columns import Column, Row, match_columns

_BATCH = 256


def parquet_rows(path: Path, columns: Sequence[Column]) -> Iterator[Row]:
    number = 0
    with opened(path, columns) as (file, names):
        for batch in file.iter_batches(_BATCH, columns=names, use_threads=False):
            for values in zip(*(batch[name].to_pylist() for name in names), strict=True):
                number += 1
                where = f"{path}, row {number}"
                yield Row(where, [as_text(value, where) for value in values])


@contextmanager
def opened(path: Path, columns: Sequence[Column]) -> Iterator[tuple[Any, list[str]]]:
    """Yield the ParquetFile and its own names for `columns`. A failure becomes an InputError."""
    import pyarrow
    import pyarrow.parquet

    try:
        # Without these options, pyarrow loads a whole row group, which may be the whole file.
        with (
            path.open("rb") as binary,
            pyarrow.parquet.ParquetFile(binary, buffer_size=2**20, pre_buffer=False) as file,
        ):
            present = [n for n in file.schema_arrow.names if not n.startswith("__index_level_")]
            yield file, match_columns(present, columns, str(path))
    except MemoryError as error:
        raise InputError(f"{path}: a value is too large for the memory; split it") from error
    except UnicodeDecodeError as error:
        raise InputError(f"{path} holds a value that is not UTF-8 text") from error
    except (OSError, EOFError, pyarrow.ArrowException) as error:
        reason = getattr(error, "strerror", None) or "it is damaged, or not a Parquet file"
        raise InputError(f"cannot read {path}: {reason}") from error
