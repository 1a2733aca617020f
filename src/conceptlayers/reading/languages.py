"""Whether an encoder can read a text. One for English gives confident nonsense for German."""

import re
import unicodedata
from dataclasses import dataclass
from functools import cached_property
from typing import Any

from conceptlayers.backbones.texts import call_tokenizer
from conceptlayers.words import STOP_WORDS

# An encoder knows a language if that language's stop words have at most so many tokens on average.
_KNOWN_TOKENS = 1.6
_CHINESE = "这家餐厅的服务很好但是价格太贵了"
# A text is judged by its start.
_CHARACTERS = 300
# A text is surely in a language if so many of its words are that language's stop words.
_STOP_SHARE = 0.25
# A tokenizer shreds a language that it doesn't know, or gibberish, into pieces of so few letters.
_SHRED_LETTERS = 2.4
# With one foreign stop word as a further sign, so many tokens for each word are enough.
_SHREDDED_IF_FOREIGN = 1.7
_WORD = re.compile(r"(?<![^\s(\"'])[^\W\d_]+(?![\w@/]|[.:]\S)")


def known_languages(tokenizer: Any) -> tuple[str, ...]:
    """The languages whose commonest words a tokenizer holds whole, as it was made for them."""
    known = []
    for language, words in STOP_WORDS.items():
        if words and len(_token_ids(tokenizer, " ".join(words))) <= _KNOWN_TOKENS * len(words):
            known.append(language)
    ids = _token_ids(tokenizer, _CHINESE)
    if tokenizer.unk_token_id not in ids and len(ids) <= len(_CHINESE):
        known.append("chinese")
    return tuple(known)


@dataclass(frozen=True)
class LanguageCheck:
    """Tells the texts that an encoder can read, given the languages that it knows."""

    tokenizer: Any
    known: tuple[str, ...]

    def can_read(self, text: str) -> bool:
        """A text with no words counts as readable."""
        start = text[:_CHARACTERS]
        spaced = start.lower().split()
        if sum(map(self._native.__contains__, spaced)) > _STOP_SHARE * len(spaced) + 1:
            return True  # Most texts end here, which keeps fast reading fast.
        words = _WORD.findall(start)
        letters = "".join(words)
        if not letters:
            return True
        if 2 * sum(unicodedata.east_asian_width(each) == "W" for each in letters) > len(letters):
            return "chinese" in self.known
        lowered = [word.lower() for word in words]
        native = sum(map(self._native.__contains__, lowered))
        foreign = max(
            (len(stop_words.intersection(lowered)) for stop_words in self._foreign), default=0
        )
        ids = _token_ids(self.tokenizer, " ".join(lowered))
        if 2 * ids.count(self.tokenizer.unk_token_id) > len(words):
            return False
        if len(self.known) > 3 or native > foreign:  # The first is a multilingual encoder.
            return True
        tokens = len(ids) / len(words)
        if foreign > max(1, native):
            return tokens < 1.2
        if foreign and len(words) > 1:
            return tokens < _SHREDDED_IF_FOREIGN
        return len(letters) > _SHRED_LETTERS * len(ids) or (len(words) < 4 and letters.isascii())

    @cached_property
    def _native(self) -> frozenset[str]:
        return frozenset().union(*(STOP_WORDS.get(language, ()) for language in self.known))

    @cached_property
    def _foreign(self) -> list[frozenset[str]]:
        others = (words for name, words in STOP_WORDS.items() if name not in self.known)
        return [
            frozenset(word for word in words if len(word) > 1) - self._native for words in others
        ]


def _token_ids(tokenizer: Any, text: str) -> list[int]:
    ids: list[int] = call_tokenizer(tokenizer, text, add_special_tokens=False, verbose=False)[
        "input_ids"
    ]
    return ids
