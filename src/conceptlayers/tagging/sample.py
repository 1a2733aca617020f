"""The passages of a user's texts, read once. A reader is fitted on them, with no labels."""

import logging
import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from typing import Self

import numpy as np
from numpy.typing import NDArray

from conceptlayers.backbones.texts import Text, joined
from conceptlayers.errors import InputError
from conceptlayers.tagging.arrays import Floats, unit
from conceptlayers.tagging.background import FEWEST_TEXTS, Background, Examples
from conceptlayers.tagging.concepts import NamedConcept
from conceptlayers.tagging.languages import LanguageCheck, known_languages
from conceptlayers.tagging.passages import Passages
from conceptlayers.tagging.protocols import Encoder
from conceptlayers.tagging.reader import Reader
from conceptlayers.tagging.settings import ReadingSettings
from conceptlayers.tagging.static import StaticEmbeddings
from conceptlayers.words import language_of

logger = logging.getLogger(__name__)

# A fit takes the first texts, up to so many of them and so many characters, but no fewer than the
# third number. Of more passages than the last, it takes an even spread.
_MOST_TEXTS = 10_000
_MOST_CHARACTERS = 2_400_000
_FEWEST_LONG_TEXTS = 200
_MOST_PASSAGES = 40_000
LONGEST_TEXT = 100_000  # characters that a fit reads of one text
_LARGE_CORPUS = 500  # In so many texts one mention may be chance, so it takes three.
_JUDGED = 40  # of the likeliest passages, to tell whether the texts have a statement
_UNREADABLE_SHARE = 0.05  # from which the user is told
# What people type into a box when they have nothing to say. It may be punctuation alone.
_NO_ANSWER = re.compile(
    r"[\s.,/_*?!\-\u2013\u2014]*(?:(?:n\W?a|none|nil|null|nan|nothing|no comments?)[\s.!]*)?", re.I
)


@dataclass(frozen=True, eq=False)
class PassageSample:
    """Some texts' passages and their centred embeddings, with a reader that has no concepts."""

    passages: Passages
    embeddings: Floats  # (passages, size)
    blank: Reader

    @classmethod
    def of(cls, texts: Sequence[Text], encoder: Encoder) -> Self:
        texts = affordable(texts)
        settings = ReadingSettings(readable=known_languages(encoder.vocabulary))
        check = LanguageCheck(encoder.vocabulary, settings.readable)
        passages = Passages.of(texts, check.readable(list(map(joined, texts))))
        _report_unreadable(passages)
        if passages.readable.sum() < FEWEST_TEXTS:  # They still show what is usual for the encoder.
            passages = replace(
                Passages.of(texts, [True] * len(texts)),
                readable=passages.readable,
            )
        if len(passages) < FEWEST_TEXTS:
            raise InputError("The texts have too few words.")
        passages = _thinned(passages)
        settings = replace(settings, language=language_of(passages.strings[:5000]))

        plain = encoder.embed(passages.strings, settings.precision)
        centre = plain.mean(0)
        embeddings = unit(plain - centre)
        background = Background.fit(passages, embeddings, centre, encoder, settings.language)
        static = StaticEmbeddings.fit(passages, embeddings, encoder, background)
        embedded = dict(zip(passages.strings, plain, strict=True))
        return cls(
            passages, embeddings, Reader(encoder, settings, background, (), static, embedded)
        )

    @classmethod
    def for_reader(cls, texts: Sequence[Text], reader: Reader) -> Self:
        """Read more texts for a fitted reader. Their topics are used if they are far more."""
        passages = _thinned(reader.split(affordable(texts)))
        embeddings = reader.embed(passages.strings)
        background = reader.background
        if len(passages) > max(2 * float(background.sizes.sum()), FEWEST_TEXTS):
            language = reader.settings.language
            background = Background.fit(
                passages, embeddings, background.centre, reader.encoder, language
            )
        return cls(passages, embeddings, replace(reader, background=background, concepts=()))

    @property
    def is_readable(self) -> bool:
        """Whether the encoder can read enough of the texts to find anything in them."""
        return bool(self.passages.readable.sum() >= min(FEWEST_TEXTS, len(self.passages.texts)))

    @property
    def examples(self) -> Examples:
        texts = list(map(joined, self.passages.texts))
        return Examples(texts, self.passages.rows, self.passages.strings, self.embeddings)

    def counts(self, concepts: Iterable[NamedConcept]) -> list[int]:
        """How many of the texts mention each concept, or at least, where a judge has to read."""
        counts = []
        for concept in concepts:
            reader = self.blank.with_concepts([concept])
            places = np.arange(len(self.passages))
            if concept.judges:
                places = np.sort(np.argsort(reader.scorer.score(self.embeddings)[:, 0])[-_JUDGED:])
            reading = reader.score(self.passages.take(places), self.embeddings[places])
            counts.append(int((reading.strongest()[self.passages.readable] > 0).sum()))
        return counts

    def mentioned(self, concepts: Sequence[NamedConcept]) -> list[bool]:
        """Whether the texts mention each concept. The user is told of their own that they don't."""
        needed = 3 if len(self.passages.texts) >= _LARGE_CORPUS else 1
        counts = self.counts(concepts)
        for concept, count in zip(concepts, counts, strict=True):
            if not count and concept.origin == "user" and not concept.pairs and self.is_readable:
                logger.warning("No text expresses %r. Example phrases may find it.", concept.name)
        return [count >= needed for count in counts]


def affordable(texts: Sequence[Text]) -> Sequence[Text]:
    """The first texts, as many as a fit reads."""
    sizes = np.cumsum([len(joined(text)) for text in texts[:_MOST_TEXTS]])
    return texts[: max(_FEWEST_LONG_TEXTS, int(np.searchsorted(sizes, _MOST_CHARACTERS)))]


def exact_sample(texts: Sequence[Text]) -> NDArray[np.intp]:
    """The places of as many texts as a fit would read, in a random order. None is blank."""
    rows = np.random.default_rng(0).permutation(np.flatnonzero(has_answer(texts)))
    return rows[: len(affordable([texts[row] for row in rows]))]


def has_answer(texts: Sequence[Text]) -> NDArray[np.bool_]:
    """(texts,): whether each is more than white space or a filler, such as "n/a" or "-"."""
    return np.array([not _NO_ANSWER.fullmatch(joined(text)) for text in texts], bool)


def _thinned(passages: Passages) -> Passages:
    if len(passages) <= _MOST_PASSAGES:
        return passages
    return passages.take(np.linspace(0, len(passages) - 1, _MOST_PASSAGES).astype(np.intp))


def _report_unreadable(passages: Passages) -> None:
    unread = [
        joined(passages.texts[row])[:1000] for row in np.flatnonzero(~passages.readable).tolist()
    ]
    if len(unread) >= _UNREADABLE_SHARE * len(passages.texts):
        language = language_of(unread).title().replace("Unknown", "to be in another language")
        logger.warning(
            "%d of %d texts seem %s, which the encoder can't read, so they get no concepts. "
            "Name a multilingual `encoder`.",
            len(unread),
            len(passages.texts),
            language,
        )
