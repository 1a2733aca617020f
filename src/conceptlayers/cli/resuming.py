"""Keeping a long job's results on the disk, so that the same command goes on after a kill.

Each batch's result is a file in the folder OUT.partial, named after the batch's number and texts.
A run that goes on reads its input from the start, and computes only the batches that have no file.
"""

import hashlib
import json
import shutil
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import pyarrow
import pyarrow.ipc
from filelock import FileLock, Timeout

from conceptlayers.errors import InputError
from conceptlayers.io.files import atomic_path, saving_to

_JOB, _JOB_DRAFT, _LOCK = "job.json", "job.draft", "job.lock"
_RESULT = ".arrow"


@dataclass(frozen=True)
class Checkpoint:
    """An unfinished job's folder."""

    folder: Path
    job: dict[str, Any]  # what must not change between runs, such as the `input` and the `model`

    @property
    def draft(self) -> Path:
        """Where to write the output. It has no suffix, so nothing takes it for a finished one."""
        return self.folder / "draft"

    def file_for(self, number: int, texts: Sequence[str]) -> Path:
        """The file for a batch's result."""
        digest = hashlib.sha256(json.dumps(texts).encode()).hexdigest()
        return self.folder / f"{number}-{digest[:32]}{_RESULT}"

    def allow_changed_input(self) -> None:
        """Let the input change, as it must after a bad row. Changed batches are done again."""
        _write_job(self.folder, self.job | {"input": None})


@contextmanager
def resumed(out: Path, job: dict[str, Any]) -> Iterator[Checkpoint]:
    """Yield the job's folder. On success its draft becomes `out`, and the folder goes."""
    folder = out.with_name(f"{out.name}.partial")
    if folder.exists() and not _is_ours(folder):
        raise InputError(f"{folder} is in the way: unfinished work would be kept there. Move it.")
    folder.mkdir(0o700, parents=True, exist_ok=True)
    try:
        lock = FileLock(folder / _LOCK).acquire(blocking=False)
    except Timeout:
        raise InputError(f"Another command is writing {out}.") from None
    is_done = False
    try:
        with lock, saving_to(out):
            _check_unchanged(folder, job)
            _write_job(folder, job)
            checkpoint = Checkpoint(folder, job)
            try:
                yield checkpoint
                with atomic_path(out) as finished:
                    checkpoint.draft.replace(finished)
                is_done = True
            finally:
                checkpoint.draft.unlink(missing_ok=True)
    finally:
        if is_done or not _has_results(folder):
            shutil.rmtree(folder, ignore_errors=True)


def save(table: pyarrow.Table, path: Path) -> None:
    with path.open("wb") as file, pyarrow.ipc.new_file(file, table.schema) as writer:
        writer.write_table(table)


def saved(path: Path) -> pyarrow.Table | None:
    """The table that was saved. The format ends in a footer, so a half-written file gives none."""
    try:
        return pyarrow.ipc.open_file(path.read_bytes()).read_all()
    except (OSError, pyarrow.ArrowInvalid):
        return None


def digest_of(source: str | Path) -> str | None:
    """The checksum of a file, or of a folder's .txt files. A pipe can't be read twice for one."""
    path = Path(source)
    if source == "-" or not (path.is_file() or path.is_dir()):
        return None
    digest = hashlib.sha256()
    for file in sorted(path.rglob("*.[tT][xX][tT]*")) if path.is_dir() else [path]:
        if file.is_file():
            with file.open("rb") as binary:
                digest.update(hashlib.file_digest(binary, "sha256").digest())
    return digest.hexdigest()


def _is_ours(folder: Path) -> bool:
    if not folder.is_dir():
        return False
    names = {path.name for path in folder.iterdir() if path.suffix != _RESULT}
    return names <= {_JOB, _JOB_DRAFT, _LOCK, "draft"} and (
        _JOB in names or not _has_results(folder)
    )


def _has_results(folder: Path) -> bool:
    return any(folder.glob(f"*{_RESULT}"))


def _write_job(folder: Path, job: dict[str, Any]) -> None:
    draft = folder / _JOB_DRAFT
    draft.write_text(json.dumps(job), encoding="utf-8")
    draft.replace(folder / _JOB)


def _check_unchanged(folder: Path, job: dict[str, Any]) -> None:
    if not _has_results(folder):
        return
    advice = f"Delete {folder} to start again, or name another --out."
    try:
        before = dict(json.loads((folder / _JOB).read_bytes()))
    except (TypeError, ValueError):
        raise InputError(f"The unfinished work is damaged. {advice}") from None
    for name, value in job.items():
        may_change = name == "input" and before.get(name) is None
        if before.get(name) != value and not may_change:
            raise InputError(f"The {name} has changed since this job was stopped. {advice}")
