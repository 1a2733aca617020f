"""Atomic output: a reader sees all of a file or folder, or none of it.

A writer locks a hidden file beside its target, and works in a hidden folder there. Both go when it
is done. If they are there while no one holds the lock, their writer was killed.
"""

import errno
import logging
import os
import re
import shutil
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import TypeVar

from filelock import FileLock, Timeout

from conceptlayers.errors import InputError

Result = TypeVar("Result")

_DISK_ERRORS = (errno.ENOSPC, errno.EDQUOT, errno.EFBIG, errno.EIO)

logger = logging.getLogger(__name__)


def output_path(given: object) -> Path:
    """The place where a user asks for an output."""
    if not isinstance(given, str | os.PathLike):
        raise InputError(f"Expected a path to write to, not a {type(given).__name__}.")
    return Path(given).expanduser()


@contextmanager
def atomic_path(target: Path) -> Iterator[Path]:
    """Yield a path at which to make a file or folder, which replaces `target` on success."""
    # Not `tempfile`'s folder: on Windows, what is made in it stays private after the move.
    scratch = _beside(target, "draft")
    draft = scratch / "new" / target.name
    with saving_to(target), locked(target):
        try:
            draft.parent.mkdir(parents=True)
            scratch.chmod(0o700)
            yield draft
            if target.exists() and target.is_dir() == draft.is_dir():
                shutil.copymode(target, draft)  # A private file stays private.
                if target.is_dir():
                    target.rename(_old(target))  # A rename can't replace a folder.
            draft.replace(target)
        finally:
            _remove_draft(target)


@contextmanager
def saving_to(target: Path | str) -> Iterator[None]:
    """Name `target` in the error of a failed write. The system names no file for a full disk."""
    try:
        yield
    except InputError:
        raise
    except Exception as error:
        # safetensors and tokenizers write in Rust, and have the error's number only in its text.
        in_text = re.search(r"\(os error (\d+)\)", str(error))
        number = int(in_text[1]) if in_text else getattr(error, "errno", 0)
        if not (in_text or number in _DISK_ERRORS):
            raise
        raise OSError(number, f"Can't save to {target}: {os.strerror(number)}.") from None


def write_text(target: Path, text: str) -> None:
    with atomic_path(target) as draft:
        draft.write_text(text, encoding="utf-8", newline="\n")


def link_or_copy(source: str, target: str) -> None:
    """Share a large file that never changes between two folders, if the disk allows."""
    try:
        os.link(source, target)
    except OSError:  # Not every file system has hard links.
        shutil.copyfile(source, target)


@contextmanager
def locked(target: Path, wait: bool = True) -> Iterator[None]:
    """Be the only writer of `target`, and clean up after a killed one. It is reentrant.

    Without `wait`, another writer is a `Timeout`.
    """
    target.parent.mkdir(parents=True, exist_ok=True)
    file = _beside(target, "lock")
    lock = FileLock(file, is_singleton=True)
    if lock.is_locked:
        yield
        return
    try:
        lock.acquire(blocking=False)
    except Timeout:
        if not wait:
            raise
        logger.warning("Waiting for another writer of %s.", target)
        lock.acquire()
    try:
        _remove_draft(target)
        yield
    finally:
        if os.name == "posix":  # filelock removes it on Windows. Those who wait make a new one.
            file.unlink(missing_ok=True)
        lock.release()


def read_whole(folder: Path, read: Callable[[], Result]) -> Result:
    """Call `read` on a folder that no writer has left half replaced, and again if one replaces it.

    Readers take no lock, so they need no right to write, and don't wait for each other.
    """
    folder = folder.resolve()
    while True:
        before = _recovered_identity(folder)
        try:
            result = read()
        except Exception:
            if _recovered_identity(folder) == before:
                raise
        else:
            if _recovered_identity(folder) == before:
                return result


def _recovered_identity(folder: Path) -> tuple[int, int] | None:
    """Clean up after a killed writer. Return the folder's inode and ctime, which a save changes."""
    if os.path.lexists(_beside(folder, "lock")) or os.path.lexists(_beside(folder, "draft")):
        # A live writer is waited for only between its two renames. `Timeout` is an `OSError`, as
        # is a disk that can't be written to.
        with suppress(OSError), locked(folder, wait=os.path.lexists(_old(folder))):
            pass
    try:
        status = folder.stat()
    except OSError:
        return None
    return status.st_ino, status.st_ctime_ns


def _remove_draft(target: Path) -> None:
    """Put back a folder that was moved aside and never replaced, and remove all else."""
    if _old(target).exists() and not target.exists():
        _old(target).rename(target)
    shutil.rmtree(_beside(target, "draft"), ignore_errors=True)


def _old(target: Path) -> Path:
    return _beside(target, "draft") / "old"


def _beside(target: Path, what: str) -> Path:
    return target.parent.resolve() / f".{target.name}.conceptlayers-{what}"
