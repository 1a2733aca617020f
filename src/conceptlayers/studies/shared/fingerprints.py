"""What stands for a user's table in a job's key. The reader's code is in no job's own hash."""

import hashlib
import json
from collections.abc import Iterable, Sequence
from pathlib import Path

from conceptlayers.io.files import write_text
from conceptlayers.io.reading import read_rows
from conceptlayers.studies.engine.code import READER, code_digests
from conceptlayers.studies.engine.store import content_digest


def table_digest(files: Iterable[Path]) -> str:
    """Hash some tables' bytes, and the code that reads them."""
    return _digest([content_digest(files), code_digests(READER)])


def rows_digest(files: Iterable[Path], columns: Sequence[str], store: Path) -> str:
    """Hash the cells that the reader finds under `columns`. This is for the inputs of long jobs.

    Neither a change to the reader nor saving a file in another format then reruns them, unless the
    rows differ. A file is read again only if `table_digest` changes.
    """
    digests = []
    for file in files:
        record = store / "rows" / _digest([table_digest([file]), file.name, list(columns)])
        if not record.exists():
            rows = (row.cells for row in read_rows(file, columns, limit=None))
            write_text(record, _digest(rows))
        digests.append(record.read_text(encoding="utf-8"))
    return _digest(digests)


def _digest(values: Iterable[object]) -> str:
    total = hashlib.sha256()
    for value in values:
        total.update(json.dumps(value).encode())
    return total.hexdigest()[:16]
