"""Streaming the lines of a text file, whatever its encoding and compression."""

import bz2
import codecs
import gzip
import io
import logging
import lzma
import sys
import zlib
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from itertools import chain, islice
from pathlib import Path
from typing import Any, TypeVar

from conceptlayers.errors import InputError
from conceptlayers.io.cells import too_long

MAX_LINE = 16_000_000
COMPRESSIONS: dict[str, Callable[..., Any]] = {".gz": gzip.open, ".bz2": bz2.open, ".xz": lzma.open}
_ENCODINGS = ("ascii", "utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "cp1252")
_SAMPLE = 2**24  # The encoding is detected from this many bytes at a file's start.
_UNDECODED = "\udcff"  # Stands for bad bytes, so that the error can name their line.
_ADVICE = "save it as UTF-8, or pass --encoding"

T = TypeVar("T")

logger = logging.getLogger(__name__)
codecs.register_error(__name__, lambda error: (_UNDECODED, error.end))


def origin_of(path: Path | None) -> str:
    """Return what messages call the file `path`, or standard input for None."""
    return str(path or "standard input")


def read_lines(
    path: Path | None, encoding: str | None = None, limit: int = MAX_LINE, *, split: bool = False
) -> Iterator[str]:
    """Yield the lines of a file, or of standard input for None. CRLF and CR come as LF.

    Without `encoding`, the file may be UTF-8, UTF-16 or Windows-1252. A line of more than `limit`
    characters is refused, or with `split` comes in pieces.
    """
    origin = origin_of(path)
    with _opened(path) as binary:
        encoding = encoding or _detect(binary.peek(), origin)
        try:
            file = io.TextIOWrapper(binary, encoding, errors=__name__)
        except LookupError as error:
            raise InputError(f"{encoding!r} is no encoding; try utf-8 or cp1252") from error
        try:
            for number, line in enumerate(iter(lambda: file.readline(limit + 1), ""), start=1):
                if len(line) > limit and not (split or line.endswith("\n")):
                    raise too_long(f"{origin}, line {number}", limit)
                if _UNDECODED in line or (number == 1 and "\0" in line):
                    raise InputError(f"{origin}, line {number}: not {encoding} text; {_ADVICE}")
                yield line.removeprefix("\ufeff")  # Files that were joined have several.
        except UnicodeError as error:
            raise InputError(f"{origin} is not {encoding} text; {_ADVICE}") from error
        finally:
            _detach(file)


def look_ahead(
    items: Iterator[T], count: int, until: Callable[[T], object] | None = None
) -> tuple[list[T], Iterator[T]]:
    """Return the first items, and an iterator over all, which raises any error in its place."""
    head: list[T] = []
    try:
        for item in islice(items, count):
            head.append(item)
            if until and until(item):
                break
    except InputError as error:
        if not head:
            raise
        items = _raising(error)
    return head, chain(head, items)


def _raising(error: InputError) -> Iterator[Any]:
    yield from ()
    raise error


@contextmanager
def _opened(path: Path | None) -> Iterator[io.BufferedReader]:
    """Open and decompress a file, and turn a failure to read it into an InputError."""
    try:
        with ExitStack() as stack:
            if path:
                opener = COMPRESSIONS.get(path.suffix.lower(), open)
                source = stack.enter_context(opener(path, "rb"))
            else:
                source = getattr(sys.stdin.buffer, "raw", sys.stdin.buffer)
            binary = io.BufferedReader(source, _SAMPLE)
            stack.callback(_detach, binary)
            yield binary
    except (OSError, EOFError, zlib.error, lzma.LZMAError) as error:
        reason = getattr(error, "strerror", None) or "it is damaged, or not compressed as named"
        raise InputError(f"cannot read {origin_of(path)}: {reason}") from error


def _detach(wrapper: io.TextIOWrapper | io.BufferedReader) -> None:
    """Keep a wrapper from closing standard input. Garbage collection may have closed it."""
    if not wrapper.closed:
        wrapper.detach()


def _detect(sample: bytes, origin: str) -> str:
    import chardet

    found = chardet.detect(
        sample, include_encodings=_ENCODINGS, max_bytes=_SAMPLE, compat_names=False
    )["encoding"]
    if found == "cp1252":  # Other code pages look the same, so this is a guess.
        logger.warning("%s is read as Windows-1252. If it isn't, %s.", origin, _ADVICE)
    return "utf-8" if found in (None, "ascii") else str(found)
