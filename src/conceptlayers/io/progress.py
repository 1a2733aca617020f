"""Progress on long steps."""

from __future__ import annotations

import sys
from collections.abc import Iterable, Iterator, Sized
from contextlib import contextmanager
from contextvars import ContextVar
from typing import NoReturn, TypeVar

from tqdm import tqdm

T = TypeVar("T")

_SILENT = ContextVar("silent", default=False)


@contextmanager
def silenced() -> Iterator[None]:
    """No bars inside, for the steps of a job that has its own."""
    token = _SILENT.set(True)
    try:
        yield
    finally:
        _SILENT.reset(token)


def is_silenced() -> bool:
    """Whether this is a step of a larger job, which reports on all of its steps at once."""
    return _SILENT.get()


def progress_bar(description: str, total: int | None, unit: str = "step") -> tqdm[NoReturn]:
    """A bar in a terminal, an occasional line in a log, and nothing for a quick step."""
    live = sys.stderr.isatty()
    return tqdm(
        desc=description,
        total=total,
        leave=False,
        disable=_SILENT.get(),
        unit=unit,
        delay=1 if live else 10,
        mininterval=0.2 if live else 30,
        maxinterval=60,
        miniters=1,
        smoothing=0,
    )


def progress(items: Iterable[T], description: str, total: int | None = None) -> Iterator[T]:
    with progress_bar(description, len(items) if isinstance(items, Sized) else total) as bar:
        for item in items:
            yield item
            bar.update()
