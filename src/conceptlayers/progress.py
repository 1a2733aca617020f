"""Progress on long steps."""

import sys
from collections.abc import Iterable
from typing import TypeVar

from tqdm import tqdm

T = TypeVar("T")


def progress(items: Iterable[T], description: str, total: int | None = None) -> Iterable[T]:
    """A bar in a terminal, an occasional line in a log, and nothing for a quick step."""
    live = sys.stderr.isatty()
    return tqdm(
        items,
        description,
        total,
        leave=False,
        unit="batch",
        delay=1 if live else 10,
        mininterval=0.2 if live else 30,
        maxinterval=60,
        miniters=1,
        smoothing=0,
    )
