"""Reading a typo as the word that was meant. An encoder takes "servise" for three odd pieces."""

import re
from collections.abc import Sequence
from functools import cache, lru_cache

from spellchecker import SpellChecker

from conceptlayers.words import CACHED_WORDS

# Short words are one letter away from too many others.
_LONG_WORD = re.compile(r"\b[A-Za-z][a-z]{5,19}\b")


class Speller:
    """A typo is a word that no English dictionary has, and that is one edit from a common word."""

    def __init__(self, common: Sequence[str]) -> None:
        """`common` has the texts' common words, the commonest first."""
        self._ranks = {word: rank for rank, word in enumerate(common)}
        self._respelt = lru_cache(CACHED_WORDS)(self._meant)

    def respelt(self, string: str) -> str:
        return _LONG_WORD.sub(lambda word: self._respelt(word[0]), string)

    def _meant(self, word: str) -> str:
        if word.lower() in self._ranks or word in _dictionary():
            return word
        near = self._ranks.keys() & _dictionary().edit_distance_1(word)
        return min(near, key=self._ranks.__getitem__, default=word)


@cache
def _dictionary() -> SpellChecker:
    return SpellChecker(language="en")
