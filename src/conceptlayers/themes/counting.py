"""From texts to their themes: every text is counted, and a sample is judged and quoted."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from conceptlayers.backbones.texts import Text
from conceptlayers.errors import InputError
from conceptlayers.tagging.reader import Reader
from conceptlayers.tagging.sample import affordable
from conceptlayers.themes.grouping import Groups, groups_of
from conceptlayers.themes.result import Themes
from conceptlayers.themes.sentiment import Choice, checked_model
from conceptlayers.themes.summary import summarise
from conceptlayers.themes.tally import Tally, has_text
from conceptlayers.themes.tones import Sampled, judged


@dataclass(frozen=True)
class Request:
    """The checked arguments of `themes`."""

    texts: Sequence[Text]
    groups: Groups | None
    sentiment: str | None  # the model that judges it

    @classmethod
    def of(
        cls, given: Iterable[Text], texts: list[Text], by: Iterable[Any] | None, sentiment: Choice
    ) -> Self:
        """`texts` lists those that were `given`, whose index may have to match that of `by`."""
        if not texts:
            raise InputError("There are no texts.")
        return cls(texts, groups_of(given, texts, by), checked_model(sentiment))

    def answer(self, reader: Reader, fast: bool | None = None) -> Themes:
        return summarise(_count(reader, self.texts, self.groups, self.sentiment, fast), self.groups)


def _count(
    reader: Reader,
    texts: Sequence[Text],
    groups: Groups | None,
    sentiment: str | None,
    fast: bool | None = None,
) -> Tally:
    """`sentiment` names a model. Unless `fast` is given, it is on for more texts than a fit reads.

    Of a fast reading only the tags are kept, and the sampled texts are then read again.
    """
    # A contrast belongs to no passage, so no text mentions it.
    reader = reader.with_concepts(each for each in reader.concepts if not each.pairs)
    if fast is None:
        fast = len(affordable(texts)) < len(texts)
    occurs = np.zeros((len(texts), len(reader.names)), bool)
    readable = np.zeros(len(texts), bool)
    tables = []
    for reading in reader.read(texts, fast):
        rows = slice(reading.first_row, reading.first_row + len(reading.passages.texts))
        occurs[rows] = reading.strongest() > 0
        readable[rows] = reading.passages.readable
        if not fast:
            tables.append(reading.mentions())

    sampled = Sampled.of(occurs, groups)
    if fast:
        tables = list(_read_again(reader, texts, np.flatnonzero(sampled.quoted.any(1))))
    mentions = pd.concat(tables, ignore_index=True).rename(columns={"probability": "score"})
    is_fast = fast and reader.static is not None
    tally = Tally(texts, reader.names, has_text(texts), readable, occurs, mentions, None, is_fast)
    return judged(tally, sampled, sentiment, reader.encoder.device) if sentiment else tally


def _read_again(
    reader: Reader, texts: Sequence[Text], rows: NDArray[np.intp]
) -> Iterator[pd.DataFrame]:
    for reading in reader.read([texts[row] for row in rows], fast=True):
        mentions = reading.mentions()
        yield mentions.assign(row=rows[mentions["row"]])
