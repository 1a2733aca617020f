"""Reading all texts for a count: a random sample exactly, and any others fast.

Fast reading is first refitted to the sample, and its thresholds are set so that it counts as many
texts as exact reading does. Where the two still agree poorly, all texts are read exactly.
"""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from conceptlayers.backbones.texts import Text
from conceptlayers.tagging.arrays import Floats
from conceptlayers.tagging.reader import Reader
from conceptlayers.tagging.sample import has_answer
from conceptlayers.tagging.static import StaticEmbeddings
from conceptlayers.themes.tally import Tally

Rows = NDArray[np.intp]

_LEAST_AGREEMENT = 0.7  # the F1 of fast tags against exact ones, over all concepts


def count(reader: Reader, texts: Sequence[Text], sample: Rows, fast: bool) -> Tally:
    """Tag all texts. Only the `sample`'s mentions are kept, and without `fast` no tag is fast."""
    is_answer = has_answer(texts)
    occurs = np.zeros((len(texts), len(reader.names)), bool)
    readable = np.ones(len(texts), bool)
    tables = []
    for reading in reader.read([texts[row] for row in sample]):
        rows = sample[reading.first_row :][: len(reading.passages.texts)]
        occurs[rows], readable[rows] = reading.strongest() > 0, reading.passages.readable
        mentions = reading.mentions().rename(columns={"probability": "score"})
        tables.append(mentions.assign(row=sample[mentions["row"]]))

    others = np.setdiff1d(np.flatnonzero(is_answer), sample)
    thresholds = None
    if fast and len(others) and reader.static:
        reader, thresholds = _calibrated(reader, [texts[row] for row in sample], occurs[sample])
    is_fast = thresholds is not None
    for reading in reader.read([texts[row] for row in others], is_fast) if len(others) else ():
        rows = others[reading.first_row :][: len(reading.passages.texts)]
        occurs[rows] = reading.strongest() > (0 if thresholds is None else thresholds)
        readable[rows] = reading.passages.readable
    mentions = pd.concat(tables).sort_values("row", kind="stable", ignore_index=True)
    return Tally(texts, reader.names, is_answer, readable, occurs, mentions, is_fast=is_fast)


def _calibrated(
    reader: Reader, texts: list[Text], exact: NDArray[np.bool_]
) -> tuple[Reader, Floats | None]:
    """A reader refitted to half of the texts, and its (concepts,) thresholds from the other half.

    `exact` has the texts' tags. There are no thresholds if fast reading can't be trusted.
    """
    half = len(texts) // 2
    passages = reader.split(texts[:half])
    if not len(passages):
        return reader, None
    embeddings = reader.embed(passages.strings)
    static = StaticEmbeddings.fit(passages, embeddings, reader.encoder, reader.background)
    reader = replace(reader, static=static)
    logits = np.concatenate([each.strongest() for each in reader.read(texts[half:], fast=True)])
    exact = exact[half:]
    thresholds = np.array([*map(_threshold, logits.T, exact.sum(0))], np.float32)
    tags = logits > thresholds
    agrees = 2 * (tags & exact).sum() >= _LEAST_AGREEMENT * (tags.sum() + exact.sum())
    return reader, thresholds if agrees else None


def _threshold(logits: Floats, count: int) -> float:
    """Of the thresholds that leave `count` logits above them, the nearest to 0."""
    ranked = np.concatenate([[np.inf], np.sort(logits)[::-1], [-np.inf]])
    return float(np.clip(0, ranked[count + 1], ranked[count] - 1e-4))
