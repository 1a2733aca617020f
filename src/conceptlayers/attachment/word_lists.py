"""A concept's words, in the tokens with which a decoder writes them."""

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Self

import torch
from torch import Tensor

Spelling = tuple[int, ...]  # a word's tokens, or as many as tell it from other words

LONGEST = 4  # tokens of a spelling
_UNUSED = -1  # pads a spelling, and a list of them


@dataclass(frozen=True)
class WordList:
    """Spellings, each with a weight from 0 to 1 that says how clearly it belongs to the concept."""

    weights: Mapping[Spelling, float]

    @classmethod
    def of(cls, spellings: Tensor, weights: Tensor) -> Self:
        """From the tensors that `packed` gives."""
        return cls(
            {
                tuple(token for token in spelling if token != _UNUSED): weight
                for spelling, weight in zip(spellings.tolist(), weights.tolist(), strict=True)
                if weight
            }
        )

    @classmethod
    def union(cls, lists: Iterable[Self]) -> Self:
        """All words of several lists, each with its highest weight."""
        pairs = (pair for each in lists for pair in each.weights.items())
        return cls(dict(sorted(pairs, key=lambda pair: pair[1])))

    def packed(self, size: int) -> tuple[Tensor, Tensor]:
        """The `size` heaviest words, as (size, LONGEST) spellings and (size,) weights."""
        kept = sorted(self.weights.items(), key=lambda pair: -pair[1])[:size]
        kept += [((), 0.0)] * (size - len(kept))
        padded = [spelling + (_UNUSED,) * (LONGEST - len(spelling)) for spelling, _ in kept]
        spellings = torch.tensor(padded, dtype=torch.int32).view(size, LONGEST)
        return spellings, torch.tensor([weight for _, weight in kept])

    def ended(self, tokens: Sequence[int], end: int) -> float:
        """The weight of the word whose spelling ends just before `tokens[end]`, or else 0."""
        if tokens[end - 1] not in self._last_tokens:
            return 0.0
        starts = range(max(0, end - LONGEST), end)
        return max(self.weights.get(tuple(tokens[start:end]), 0.0) for start in starts)

    def endings(self, tokens: Sequence[int]) -> list[tuple[Tensor, Tensor]]:
        """The tokens that would end a spelling if they came next, with their weights, in groups."""
        lengths = range(min(LONGEST, len(tokens) + 1))
        starts = (tuple(tokens[len(tokens) - length :]) for length in lengths)
        return [self._as_tensors(start) for start in starts if start in self._by_start]

    @cached_property
    def _last_tokens(self) -> set[int]:
        return {spelling[-1] for spelling in self.weights}

    @cached_property
    def _by_start(self) -> dict[Spelling, dict[int, float]]:
        """For all but the last token of some spellings, each last token with its weight."""
        groups: dict[Spelling, dict[int, float]] = defaultdict(dict)
        for spelling, weight in self.weights.items():
            groups[spelling[:-1]][spelling[-1]] = weight
        return dict(groups)

    def _as_tensors(self, start: Spelling) -> tuple[Tensor, Tensor]:
        group = self._by_start[start]
        return torch.tensor([*group]), torch.tensor([*group.values()])
