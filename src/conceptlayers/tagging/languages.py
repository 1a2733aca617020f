"""Whether an encoder can read a text. One for English gives confident nonsense for German.

Each of a text's first words is evidence for or against, as a log likelihood ratio. A stop word
names its language, and a tokenizer has one token for a word of its own language, but splits others.
"""

import logging
import re
import unicodedata
from collections.abc import Sequence
from functools import lru_cache

from conceptlayers.tagging.protocols import Vocabulary
from conceptlayers.words import CACHED_WORDS, STOP_WORDS

logger = logging.getLogger(__name__)

# An encoder knows a language if that language's stop words have at most so many tokens on average.
_KNOWN_TOKENS = 1.6
_CHINESE = "这家餐厅的服务很好但是价格太贵了"
_MULTILINGUAL = 4  # An encoder that knows so many of these languages is trusted with all others.
_CHARACTERS = 300  # A text is judged by its start.

# To lose a text is worse than to read a foreign one, so the evidence for reading weighs more.
_BENEFIT_OF_DOUBT = 3.0  # for each text, so that a terse remark with a rare word is read
_CERTAIN = 40.0  # With so much, the rest of a text is not looked at.
_NATIVE = 10.0  # a stop word that only the encoder's language has
_WHOLE = 3.5  # a word of one token
_PIECE = -0.75  # each token of a word that has several, up to `_MOST_PIECES`
_MOST_PIECES = 3
_FOREIGN = -7.0  # another language's stop word, or a word in letters that the tokenizer splits up
_NAME_SHARE = 0.5  # of the evidence against a word that has a capital, as it may be a name

# Stop words of other languages.
_ALSO_ENGLISH = """ad ai bare bin com come die dies dig dog door end era ham hat hay inn man med men
met min mon non pour sea sedan sin sit son soy sue till ton van want war ya yo"""
_ENGLISH_ENDINGS = ("ed", "ing", "ly", "ful", "less", "ness", "ous", "ish")
# Codes, addresses and emoji say nothing of a language.
_CODE = re.compile(r"[\d@/\\_<=]|\w\.\w")
_LIST_ITEM = re.compile(r"(?:^|, )([A-Za-z]+)(?=,)")
_LETTERS = re.compile(r"[^\W\d_]+")


def known_languages(vocabulary: Vocabulary) -> tuple[str, ...]:
    """The languages whose commonest words a tokenizer holds whole, as it was made for them."""
    chinese, *others = vocabulary.ids([_CHINESE, *map(" ".join, STOP_WORDS.values())])
    known = [
        language
        for (language, words), ids in zip(STOP_WORDS.items(), others, strict=True)
        if words and len(ids) <= _KNOWN_TOKENS * len(words)
    ]
    if vocabulary.unknown_id not in chinese and len(chinese) <= len(_CHINESE):
        known.append("chinese")
    return tuple(known)


def report_unreadable(unreadable: int, texts: int) -> None:
    """Tell the user of the texts that could not be read, if there were any."""
    if unreadable:
        logger.warning(
            "%d of %d texts could not be read, and got no concepts. They seem to be in a language "
            "that the encoder doesn't know, so name a multilingual `encoder`.",
            unreadable,
            texts,
        )


class LanguageCheck:
    """Tells the texts that an encoder can read, given the languages that it knows."""

    def __init__(self, vocabulary: Vocabulary, known: tuple[str, ...]) -> None:
        self.known = known
        self._vocabulary = vocabulary
        self._reads_chinese = "chinese" in known
        self._is_english = "english" in known and len(known) < _MULTILINGUAL
        self._native = {word for name in known for word in STOP_WORDS.get(name, ())}
        others = (words for name, words in STOP_WORDS.items() if name not in known)
        self._foreign = set().union(*others) - {*_ALSO_ENGLISH.split()}
        self._evidence = lru_cache(CACHED_WORDS)(self._weighed)

    def readable(self, texts: Sequence[str]) -> list[bool]:
        """For each text, whether it can be read. One with no words can."""
        return [self._is_readable(text[:_CHARACTERS]) for text in texts]

    def _is_readable(self, start: str) -> bool:
        evidence = _BENEFIT_OF_DOUBT
        for spaced in start.split():
            evidence += self._evidence(spaced)
            if evidence >= _CERTAIN:
                return True
        if evidence < 0:  # A list, as of dishes, has rare words from many languages.
            listed = map(self._evidence, _LIST_ITEM.findall(start))
            evidence -= sum(each for each in listed if _FOREIGN * _NAME_SHARE < each < 0)
        return evidence >= 0

    def _weighed(self, spaced: str) -> float:
        """The evidence of a string, which has no spaces but may have several words."""
        words = [] if spaced.isascii() and _CODE.search(spaced) else _words(spaced)
        ids = self._vocabulary.ids([word.lower() if word.isupper() else word for word in words])
        evidence = sum(map(self._of_word, words, ids))
        is_initialism = spaced.isascii() and spaced.isupper() and len(spaced.strip(".")) <= 2
        return max(evidence, 0) if is_initialism else evidence  # It belongs to no language.

    def _of_word(self, word: str, ids: list[int]) -> float:
        is_unknown = self._vocabulary.unknown_id in ids
        if unicodedata.east_asian_width(word[-1]) == "W":  # Chinese, Japanese or Korean
            is_known = self._reads_chinese or not (self._is_english or is_unknown)
            return _WHOLE if is_known else _FOREIGN
        if not self._is_english:
            return -_WHOLE if is_unknown else _WHOLE  # So most of its words decide.
        evidence = self._for_english(word.lower(), len(word) if is_unknown else len(ids))
        may_be_name = word[0].isupper() and any(map(str.isascii, word))
        return evidence * _NAME_SHARE if may_be_name and evidence < 0 else evidence

    def _for_english(self, word: str, tokens: int) -> float:
        if len(word) == 1 and word.isascii():
            return 0
        if word in self._native:
            return 0 if word in self._foreign else _NATIVE
        if word in self._foreign:
            return _FOREIGN
        if not word.isascii():
            return _FOREIGN if len(word) < 3 * tokens else 0
        if tokens == 1:
            return _WHOLE if len(word) > 3 else 0
        return 0 if word.endswith(_ENGLISH_ENDINGS) else _PIECE * min(tokens, _MOST_PIECES)


def _words(spaced: str) -> list[str]:
    """Some systems store an accent apart from its letter."""
    return _LETTERS.findall(unicodedata.normalize("NFC", spaced))
