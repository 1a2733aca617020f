"""Remembering what was worked out for each word. Most words of a text were met in earlier ones."""

from collections.abc import Callable, Iterable, Sequence
from typing import Any, Generic, TypeVar

import numpy as np
from numpy.typing import NDArray

from conceptlayers.backbones.texts import call_tokenizer

# The cache starts afresh when its words have so many characters, which bounds its memory.
_MOST_CHARACTERS = 2_000_000
# With more, a tokenizer's objects live long enough to set off Python's full garbage collection.
_WORDS_AT_ONCE = 200

Value = TypeVar("Value")
Joined = TypeVar("Joined")


class WordCache(Generic[Value]):
    """A word is whatever stands between spaces. Threads may share a cache."""

    def __init__(self, work_out: Callable[[list[str]], Iterable[Value]]) -> None:
        """`work_out` gets many new words at once, which is how a tokenizer is quick."""
        self._work_out = work_out
        self._known: dict[str, Value] = {}
        self._characters = 0

    def look_up(
        self, strings: Sequence[str], join: Callable[[Iterable[Value]], Joined]
    ) -> list[Joined]:
        """For each string, what `join` makes of its words' values."""
        if self._characters > _MOST_CHARACTERS:
            self._known, self._characters = {}, 0  # Another thread may still read the old one.
        known = self._known
        found: list[Any] = [None] * len(strings)
        waiting = {}
        for place, string in enumerate(strings):
            try:
                found[place] = join(map(known.__getitem__, string.split()))
            except KeyError:
                waiting[place] = string
        if waiting:
            new = list(set(" ".join(waiting.values()).split()).difference(known))
            for start in range(0, len(new), _WORDS_AT_ONCE):
                part = new[start : start + _WORDS_AT_ONCE]
                known.update(zip(part, self._work_out(part), strict=True))
            self._characters += sum(map(len, new))
            for place, string in waiting.items():
                found[place] = join(map(known.__getitem__, string.split()))
        return found


class WordNumbers:
    """A cache in which each word has some numbers, such as those of its tokens."""

    def __init__(self, work_out: Callable[[list[str]], Iterable[Sequence[int]]]) -> None:
        # Bytes are joined several times as fast as lists.
        self._cache = WordCache(
            lambda words: (np.array(own, np.int32).tobytes() for own in work_out(words))
        )

    def look_up(self, strings: Sequence[str]) -> tuple[NDArray[np.int32], NDArray[np.int32]]:
        """The numbers of all the strings' words, end to end, and how many each string has."""
        each = self._cache.look_up(strings, b"".join)
        counts = np.fromiter(map(len, each), np.int32, len(each)) // np.int32().itemsize
        return np.frombuffer(bytearray().join(each), np.int32), counts


def token_ids(tokenizer: Any, strings: Sequence[str]) -> list[list[int]]:
    """Each string's ids, as it has them in the middle of a text."""
    if not strings:
        return []
    spaced = [f" {string}" for string in strings]
    nothing_else = {"return_attention_mask": False, "return_token_type_ids": False}
    encoded = call_tokenizer(
        tokenizer, spaced, add_special_tokens=False, verbose=False, **nothing_else
    )
    ids: list[list[int]] = encoded["input_ids"]
    return ids
