"""Tokenised texts, and batches of them that waste little on padding."""

from array import array
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Self

import numpy as np
from numpy.typing import NDArray

from conceptlayers.errors import InputError
from conceptlayers.io.files import saving_to

Rows = NDArray[np.int64]

# Enough to keep a CPU's matrix multiplies busy, while the activations still fit its cache.
BATCH_TOKENS = 2048


@dataclass(frozen=True)
class Tokens:
    """Token ids of many texts, end to end: text `i` is `ids[offsets[i]:offsets[i + 1]]`."""

    ids: NDArray[np.int32]
    offsets: NDArray[np.int64]
    types: NDArray[np.int8] | None = None  # beside `ids`: the part of a pair that a token is in

    @classmethod
    def pack(cls, texts: Iterable[Sequence[int]], types: Sequence[NDArray[np.int8]] = ()) -> Self:
        """Join texts' ids. Their types are kept only if some text is a pair."""
        arrays = [np.asarray(ids, np.int32) for ids in texts]
        offsets = np.cumsum([0, *map(len, arrays)], dtype=np.int64)
        paired = np.concatenate(types) if any(row.any() for row in types) else None
        return cls(np.concatenate([np.empty(0, np.int32), *arrays]), offsets, paired)

    @classmethod
    def write(cls, texts: Iterable[Sequence[int]], folder: Path) -> None:
        """Store texts' ids as they come, so that they never have to fit into memory."""
        folder.mkdir(parents=True, exist_ok=True)
        offsets = array("q", [0])
        with saving_to(folder), (folder / "ids.i32").open("wb") as file:
            for ids in texts:
                file.write(np.asarray(ids, np.int32).tobytes())
                offsets.append(offsets[-1] + len(ids))
            np.save(folder / "offsets.npy", offsets)

    @classmethod
    def load(cls, folder: Path) -> Self:
        """Map what `write` stored."""
        return cls(np.memmap(folder / "ids.i32", np.int32, "r"), np.load(folder / "offsets.npy"))

    def __len__(self) -> int:
        return len(self.offsets) - 1

    @property
    def lengths(self) -> NDArray[np.int64]:
        return np.diff(self.offsets)

    def rows_within(self, budget: int) -> int:
        """How many of the first texts fit into `budget` tokens."""
        return int(np.searchsorted(self.offsets[1:], budget, side="right"))

    def head(self, rows: int) -> Self:
        """The first texts."""
        offsets = self.offsets[: rows + 1]
        types = None if self.types is None else self.types[: offsets[-1]]
        return type(self)(self.ids[: offsets[-1]], offsets, types)

    def locate(self, rows: Rows) -> tuple[NDArray[np.int64], NDArray[np.bool_]]:
        """Where the rows' tokens lie in `ids`, and the (rows, longest) mask that they fill."""
        positions = self.offsets[rows, None]
        lengths = self.offsets[rows + 1, None] - positions
        steps = np.arange(lengths.max())
        mask = steps < lengths
        return (positions + steps)[mask], mask


def length_batches(
    lengths: NDArray[np.int64],
    *,
    tokens: int | None = BATCH_TOKENS,
    texts: int | None = None,
    rng: np.random.Generator | None = None,
) -> Iterator[Rows]:
    """Every row once, in batches of similar length with at most so many padded tokens and texts.

    A text longer than `tokens` gets a batch of its own. With `rng`, lengths are jittered by 5%, so
    that a text meets other neighbours in each epoch.
    """
    if tokens is None and texts is None:
        raise InputError("A batch needs a limit on its tokens or on its texts.")
    key = lengths if rng is None else lengths * rng.uniform(0.95, 1.05, len(lengths))
    order = np.argsort(key, kind="stable")
    start, longest = 0, 0
    for end, length in enumerate(lengths[order].tolist()):
        size = end - start + 1
        longest = max(longest, length)
        if size > 1 and ((tokens and size * longest > tokens) or (texts and size > texts)):
            yield order[start:end]
            start, longest = end, length
    if len(order):
        yield order[start:]
