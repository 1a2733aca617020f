"""Many texts as one flat list of passages, which is what an encoder reads in batches."""

import html
import re
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np
from numpy.typing import NDArray

from conceptlayers.backbones.texts import Text, joined, parts_of
from conceptlayers.tagging.splitting import split

_MARKUP = re.compile(r"</?[a-zA-Z][^<>]*>|(?:https?://|www\.)\S+|(?<!\S)[^\s@]+@\S+\.\S+")
_STOPS = (".", "?", "!")


@dataclass(frozen=True)
class Passages:
    """The passages of some texts, in order. The arrays have an entry for each passage."""

    texts: Sequence[Text]
    readable: NDArray[np.bool_]  # (texts,): a text that the encoder can't read has no passages
    rows: NDArray[np.int64]  # the place of its text
    starts: NDArray[np.int64]  # in its text, where a pair's parts have a line each
    ends: NDArray[np.int64]
    refers_back: NDArray[np.bool_]
    strings: list[str]  # as the encoder gets it: with its full stop, and without links or tags

    @classmethod
    def of(cls, texts: Sequence[Text], readable: Sequence[bool]) -> Self:
        """Split those of the texts that are `readable`."""
        numbers: list[int] = []  # the four of each passage, end to end
        strings: list[str] = []
        for row, text in enumerate(texts):
            shift = 0
            for part in parts_of(text) if readable[row] else ():
                has_markup = _may_have_markup(part)
                first = len(strings)
                for start, end, refers_back in split(part):
                    string = part[start : end + (part[end : end + 1] in _STOPS)]
                    if has_markup:
                        string = html.unescape(_MARKUP.sub("", string)).strip()
                        if not any(map(str.isalnum, string)):
                            continue
                        # If only links came before it, there is nothing to refer to.
                        refers_back = refers_back and len(strings) > first
                    numbers += (row, shift + start, shift + end, refers_back)
                    strings.append(string)
                shift += len(part) + 1
        rows, starts, ends, back = np.array(numbers, np.int64).reshape(-1, 4).T
        return cls(texts, np.array(readable, bool), rows, starts, ends, back > 0, strings)

    def __len__(self) -> int:
        return len(self.strings)

    def of_text(self, row: int) -> slice:
        """The places of one text's passages."""
        return slice(*np.searchsorted(self.rows, [row, row + 1]))

    def take(self, places: NDArray[np.intp]) -> Self:
        """Some of the passages, each on its own."""
        arrays = (self.rows[places], self.starts[places], self.ends[places])
        strings = [self.strings[place] for place in places]
        return type(self)(self.texts, self.readable, *arrays, np.zeros(len(places), bool), strings)

    def wholes(self) -> list[str]:
        """Each passage's whole text."""
        texts = list(map(joined, self.texts))
        return [texts[row] for row in self.rows.tolist()]

    def quote(self, place: int) -> str:
        """A passage as it stands in its text."""
        return joined(self.texts[self.rows[place]])[self.starts[place] : self.ends[place]]

    def quotes(self, places: NDArray[np.intp]) -> list[str]:
        """Several passages as they stand in their texts."""
        wholes = list(map(joined, self.texts))
        spans = np.column_stack([self.rows, self.starts, self.ends])[places].tolist()
        return [wholes[row][start:end] for row, start, end in spans]


def _may_have_markup(text: str) -> bool:
    return "<" in text or "@" in text or "&" in text or "/" in text or "www" in text
