"""A visitor's model or tagger as a zip file."""

import zipfile
from collections.abc import Iterator
from pathlib import Path
from tempfile import TemporaryDirectory, TemporaryFile
from typing import IO

from conceptlayers.formats.saveable import Saveable

FOLDER = "model"
_CHUNK = 2**20


def zipped(model: Saveable) -> Iterator[bytes]:
    """Save and pack the model now, and return the archive's bytes as they are read.

    The archive has no name on the disk, so none stays there, even if a download is broken off.
    """
    archive = TemporaryFile()  # noqa: SIM115 - `_chunks` closes it.
    with TemporaryDirectory() as scratch, zipfile.ZipFile(archive, "w") as packed:
        model.save_pretrained(Path(scratch, FOLDER))
        for path in sorted(Path(scratch, FOLDER).rglob("*")):
            packed.write(path, path.relative_to(scratch))
    return _chunks(archive)


def _chunks(file: IO[bytes]) -> Iterator[bytes]:
    with file:
        file.seek(0)
        while chunk := file.read(_CHUNK):
            yield chunk
