"""A concept's words, in the tokens with which a decoder writes them."""

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Self

import torch
from torch import Tensor

TokenIds = tuple[int, ...]  # a word's tokens, or a prefix of them that tells it from other words

LONGEST = 4  # tokens of a word
_UNUSED = -1  # pads a word's tokens, and a list of words


@dataclass(frozen=True)
class WordList:
    """Tokenised words, each with a weight from 0 to 1 for how clearly it is about the concept."""

    weights: Mapping[TokenIds, float]

    @classmethod
    def of(cls, word_tokens: Tensor, weights: Tensor) -> Self:
        """From the tensors that `packed` gives."""
        return cls(
            {
                tuple(token for token in ids if token != _UNUSED): weight
                for ids, weight in zip(word_tokens.tolist(), weights.tolist(), strict=True)
                if weight
            }
        )

    @classmethod
    def union(cls, lists: Iterable[Self]) -> Self:
        """All words of several lists, each with its highest weight."""
        pairs = (pair for each in lists for pair in each.weights.items())
        return cls(dict(sorted(pairs, key=lambda pair: pair[1])))

    def packed(self, size: int) -> tuple[Tensor, Tensor]:
        """The `size` heaviest words, as (size, LONGEST) token ids and (size,) weights."""
        kept = sorted(self.weights.items(), key=lambda pair: -pair[1])[:size]
        kept += [((), 0.0)] * (size - len(kept))
        padded = [ids + (_UNUSED,) * (LONGEST - len(ids)) for ids, _ in kept]
        word_tokens = torch.tensor(padded, dtype=torch.int32).view(size, LONGEST)
        return word_tokens, torch.tensor([weight for _, weight in kept])

    def weight_before(self, tokens: Sequence[int], end: int) -> float:
        """The weight of the word that ends just before `tokens[end]`, or else 0."""
        if tokens[end - 1] not in self._last_tokens:
            return 0.0
        starts = range(max(0, end - LONGEST), end)
        return max(self.weights.get(tuple(tokens[start:end]), 0.0) for start in starts)

    def completions(self, tokens: Sequence[int]) -> list[tuple[Tensor, Tensor]]:
        """The next tokens that would complete a word, with their weights, in groups."""
        lengths = range(min(LONGEST, len(tokens) + 1))
        starts = (tuple(tokens[len(tokens) - length :]) for length in lengths)
        return [self._as_tensors(start) for start in starts if start in self._by_prefix]

    @cached_property
    def _last_tokens(self) -> set[int]:
        return {ids[-1] for ids in self.weights}

    @cached_property
    def _by_prefix(self) -> dict[TokenIds, dict[int, float]]:
        """For all but the last token of some words, each last token with its weight."""
        groups: dict[TokenIds, dict[int, float]] = defaultdict(dict)
        for ids, weight in self.weights.items():
            groups[ids[:-1]][ids[-1]] = weight
        return dict(groups)

    def _as_tensors(self, start: TokenIds) -> tuple[Tensor, Tensor]:
        group = self._by_prefix[start]
        return torch.tensor([*group]), torch.tensor([*group.values()])
