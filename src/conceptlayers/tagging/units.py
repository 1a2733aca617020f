"""What discovery clusters: passages, or whole texts.

A review speaks of several things, so its passages are clustered, and give its aspects. A message or
a news item is about one thing, so its passages are clustered as one, and give its intent or topic.
"""

import re
from collections import Counter
from dataclasses import dataclass
from typing import Self

import numpy as np
from numpy.typing import NDArray

from conceptlayers.tagging.arrays import Floats, unit
from conceptlayers.tagging.passages import Passages
from conceptlayers.tagging.splitting import GRAMMAR
from conceptlayers.words import STOP_WORDS, WORD, fold, is_content_word

_MOST_UNITS = 10_000
# Texts are about one thing each if their passages have this cosine with each other on average, or
# if they are no reviews and have at most so many passages on average.
_COHERENT = 0.14
_SHORT = 2.5
_JUDGING = 0.24  # Texts are reviews if this share of their passages have an adjective of judgement.
_NAME_OR_NUMBER = re.compile(r"(?<= )[A-Z]\w+|\d+")


@dataclass(frozen=True)
class Units:
    strings: list[str]  # They are all different.
    embeddings: Floats  # (units, size)
    of_passage: NDArray[np.int64]  # (passages,): each passage's unit, or -1 if it has none
    are_passages: bool
    are_reviews: bool

    @classmethod
    def of(cls, passages: Passages, embeddings: Floats, language: str) -> Self:
        """Choose the units, and leave out greetings and signatures."""
        words = [WORD.findall(string) for string in passages.strings]
        judging = [not GRAMMAR.adjectives.isdisjoint(map(fold, own)) for own in words]
        are_reviews = bool(np.mean(judging) >= _JUDGING)
        (telling,) = np.nonzero(_is_telling(passages, words, language) & ~is_boilerplate(passages))
        rows = passages.rows[telling]
        are_short = len(telling) <= _SHORT * len(np.unique(rows))
        by_text = _coherence(embeddings[telling], rows) >= _COHERENT or (
            are_short and not are_reviews
        )

        groups: dict[int, list[int]] = {}
        for place, row in zip(telling.tolist(), rows.tolist(), strict=True):
            groups.setdefault(row if by_text else place, []).append(place)
        units: dict[str, int] = {}
        of_passage = np.full(len(passages), -1)
        for places in groups.values():
            string = "\n".join(passages.strings[place] for place in places)
            if len(units) < _MOST_UNITS:
                units.setdefault(string, len(units))
            of_passage[places] = units.get(string, -1)
        kept = of_passage >= 0
        lengths = np.array(list(map(len, passages.strings)), np.float32)[:, None]
        sums = _sums(of_passage[kept], (lengths * embeddings)[kept])
        return cls([*units], unit(sums), of_passage, not by_text, are_reviews)


def is_boilerplate(passages: Passages) -> NDArray[np.bool_]:
    """Whether each passage stands beside others in a tenth of the texts, as "Sent from my phone".

    Names and numbers may vary. A short verdict such as "Great food" is often as common, and stays.
    """
    forms = [_NAME_OR_NUMBER.sub("", string).lower() for string in passages.strings]
    repeats = Counter(form for form, _ in {*zip(forms, passages.rows.tolist(), strict=True)})
    is_repeated = np.array(
        [repeats[form] >= max(10, len(passages.texts) / 10) for form in forms], bool
    )
    is_verdict = np.array(
        [
            len(form.split()) <= 4 and not GRAMMAR.adjectives.isdisjoint(WORD.findall(form))
            for form in forms
        ],
        bool,
    )
    # Copies of one whole text are no boilerplate, so a text must have more to say.
    has_more = np.bincount(passages.rows, ~is_repeated)[passages.rows] > 0
    boilerplate: NDArray[np.bool_] = is_repeated & has_more & ~is_verdict
    return boilerplate


def _is_telling(passages: Passages, words: list[list[str]], language: str) -> NDArray[np.bool_]:
    """Whether each passage may tell what its text is about. "Hi Sandra" doesn't."""
    lower = Counter(word for own in words for word in own if word.islower())
    upper = Counter(word.lower() for own in words for word in own[1:] if not word.islower())

    def is_plain(word: str) -> bool:
        is_name = not word.islower() and lower[word.lower()] <= upper[word.lower()]
        return is_content_word(word, STOP_WORDS[language]) and (language == "german" or not is_name)

    alone = np.bincount(passages.rows)[passages.rows] == 1
    telling: NDArray[np.bool_] = alone | [len(own) > 5 or any(map(is_plain, own)) for own in words]
    return telling


def _coherence(embeddings: Floats, rows: NDArray[np.int64]) -> float:
    """The mean cosine between two passages of one text, over the texts that have several."""
    counts = np.bincount(rows)
    if not (several := counts > 1).any():
        return 1
    sums, counts = _sums(rows, unit(embeddings - embeddings.mean(0)))[several], counts[several]
    return float(np.mean((np.square(sums).sum(1) - counts) / (counts * (counts - 1))))


def _sums(groups: NDArray[np.int64], vectors: Floats) -> Floats:
    """(groups, size): the sum of each group's (rows, size) vectors."""
    sums = np.zeros((groups.max(initial=-1) + 1, vectors.shape[1]), np.float32)
    np.add.at(sums, groups, vectors)
    return sums
