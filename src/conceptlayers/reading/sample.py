"""The passages of a user's texts, read once. A reader is fitted on them, with no labels."""

import logging
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Self

import numpy as np
import torch
from torch import Tensor
from torch.nn.functional import normalize

from conceptlayers.backbones.texts import Text, joined
from conceptlayers.errors import InputError
from conceptlayers.reading.background import FEWEST_TEXTS, Background
from conceptlayers.reading.concepts import Concept
from conceptlayers.reading.discovery import Discovered, discover
from conceptlayers.reading.documents import Passages
from conceptlayers.reading.encoder import Encoder
from conceptlayers.reading.languages import LanguageCheck, known_languages
from conceptlayers.reading.matching import match
from conceptlayers.reading.reader import Reader
from conceptlayers.reading.settings import ReadingSettings
from conceptlayers.reading.table import TokenTable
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
_UNREADABLE_SHARE = 0.05  # from which the user is told


@dataclass(frozen=True, eq=False)
class Sample:
    """Some texts' passages and their meanings, with the reader that has no concepts yet."""

    passages: Passages
    meanings: Tensor  # (passages, size)
    blank: Reader

    @classmethod
    def of(
        cls, texts: Sequence[Text], encoder: Encoder, known: Mapping[str, Tensor] | None = None
    ) -> Self:
        """Read the texts. `known` has the embeddings of strings that were read already."""
        texts = affordable(texts)
        settings = ReadingSettings(readable=known_languages(encoder.tokenizer))
        check = LanguageCheck(encoder.tokenizer, settings.readable)
        passages = Passages.of(texts, settings.grammar, check.readable(list(map(joined, texts))))
        _report_unreadable(passages)
        if passages.readable.sum() < FEWEST_TEXTS:  # They still show what is usual for the encoder.
            passages = replace(
                Passages.of(texts, settings.grammar, [True] * len(texts)),
                readable=passages.readable,
            )
        if len(passages) < FEWEST_TEXTS:
            raise InputError("The texts have too few words.")
        passages = _thinned(passages)
        settings = replace(settings, language=language_of(passages.strings[:5000]))

        embedded = dict(known or {})
        new = [string for string in dict.fromkeys(passages.strings) if string not in embedded]
        embedded.update(zip(new, encoder.embed(new), strict=True))
        embeddings = torch.stack([embedded[string] for string in passages.strings])
        centre = embeddings.mean(0)
        meanings = normalize(embeddings - centre)
        background = Background.fit(passages, meanings, centre, encoder, settings.language)
        table = TokenTable.fit(passages, meanings, encoder, background)
        return cls(passages, meanings, Reader(encoder, settings, background, (), table))

    @classmethod
    def for_reader(cls, texts: Sequence[Text], reader: Reader) -> Self:
        """Read more texts for a fitted reader. Their topics are used if they are far more."""
        passages = _thinned(reader.split(affordable(texts)))
        meanings = reader.meanings(passages.strings)
        background = reader.background
        if len(passages) > max(2 * float(background.sizes.sum()), FEWEST_TEXTS):
            language = reader.settings.language
            background = Background.fit(
                passages, meanings, background.centre, reader.encoder, language
            )
        return cls(passages, meanings, replace(reader, background=background, concepts=()))

    @property
    def is_readable(self) -> bool:
        """Whether the encoder can read enough of the texts to find anything in them."""
        return bool(self.passages.readable.sum() >= min(FEWEST_TEXTS, len(self.passages.texts)))

    def reader(self, concepts: Iterable[Concept]) -> Reader:
        return replace(self.blank, concepts=tuple(concepts))

    def counts(self, concepts: Iterable[Concept]) -> list[int]:
        """How many of the texts mention each concept."""
        reading = self.reader(concepts).scored(self.passages, self.meanings)
        counts: list[int] = (reading.strongest()[self.passages.readable] > 0).sum(0).tolist()
        return counts

    def mentioned(self, concepts: Sequence[Concept]) -> list[bool]:
        """Whether the texts mention each concept. The user is told of their own that they don't."""
        needed = 3 if len(self.passages.texts) >= _LARGE_CORPUS else 1
        counts = self.counts(concepts)
        for concept, count in zip(concepts, counts, strict=True):
            if not count and concept.origin == "user" and not concept.pairs and self.is_readable:
                logger.warning("No text expresses %r. Example phrases may find it.", concept.name)
        return [count >= needed for count in counts]

    def matched(self, concepts: Sequence[Concept]) -> list[Concept]:
        """Named concepts with their detectors."""
        blank = self.blank
        return match(concepts, blank.encoder, blank.background, blank.settings.language)

    def discovered(self, count: int, taken: Sequence[str] = ()) -> list[Discovered]:
        """At most `count` concepts of the texts, the commonest first."""
        if not self.is_readable:
            return []
        found = discover(self.passages, self.meanings, self.blank, count, taken)
        counts = self.counts(each.concept for each in found)
        return [found[place] for place in np.argsort(np.negative(counts), kind="stable")]


def affordable(texts: Sequence[Text]) -> Sequence[Text]:
    """The first texts, as many as a fit reads."""
    sizes = np.cumsum([len(joined(text)) for text in texts[:_MOST_TEXTS]])
    return texts[: max(_FEWEST_LONG_TEXTS, int(np.searchsorted(sizes, _MOST_CHARACTERS)))]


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
