"""From texts to their themes: every text is counted, and a sample is judged and quoted."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from conceptlayers.analysis.grouping import Groups
from conceptlayers.analysis.tally import Tally, has_text
from conceptlayers.analysis.tones import Sampled, judged
from conceptlayers.backbones.texts import Text
from conceptlayers.reading.reader import Reader
from conceptlayers.reading.sample import affordable


def count(
    reader: Reader,
    texts: Sequence[Text],
    groups: Groups | None,
    sentiment: str | None,
    device: str,
    fast: bool | None = None,
) -> Tally:
    """`sentiment` names a model. Unless `fast` is given, it is on for more texts than a fit reads.

    Of a fast reading only the tags are kept, and the sampled texts are then read again.
    """
    # A contrast belongs to no passage, so no text mentions it.
    reader = replace(reader, concepts=tuple(each for each in reader.concepts if not each.pairs))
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
    is_fast = fast and reader.table is not None
    tally = Tally(texts, reader.names, has_text(texts), readable, occurs, mentions, None, is_fast)
    return judged(tally, sampled, sentiment, device) if sentiment else tally


def _read_again(
    reader: Reader, texts: Sequence[Text], rows: NDArray[np.intp]
) -> Iterator[pd.DataFrame]:
    for reading in reader.read([texts[row] for row in rows], fast=True):
        mentions = reading.mentions()
        yield mentions.assign(row=rows[mentions["row"]])
