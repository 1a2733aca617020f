"""Explanations, the weights of words, and removals. All of them rest on the reader's mentions."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import cached_property

import numpy as np
import pandas as pd
import torch
from numpy.typing import NDArray

from conceptlayers.analysis.explanation import Explanation, Finding, Word
from conceptlayers.analysis.findings import Findings, Removals
from conceptlayers.attachment.editing import AttachedEdit
from conceptlayers.attachment.state import Attachment
from conceptlayers.backbones.texts import Text, joined
from conceptlayers.backbones.words import word_spans
from conceptlayers.edits import Readout
from conceptlayers.reading.reader import Reader, Reading
from conceptlayers.words import STOP_WORDS, content_words

_SHOWN_WORDS = 5
_SHOWN_WITHIN = 2.0  # A word is shown if its log odds come this near to the strongest word's.
_PASSAGES_FOR_WORDS = 10


def explanation(reader: Reader, text: Text, k: int) -> Explanation:
    """Up to `k` concepts that a text mentions, the likeliest first. The user's own are kept."""
    (reading,) = reader.read([text])
    (strongest,) = reading.strongest()
    mentioned = [
        column for column in np.argsort(-strongest, kind="stable") if strongest[column] > 0
    ]
    shown = sorted(mentioned, key=lambda column: reader.concepts[column].origin != "user")[:k]
    findings = tuple(_finding(reader, reading, column) for column in mentioned if column in shown)
    return Explanation(joined(text), findings, False, bool(reading.passages.readable[0]))


def _finding(reader: Reader, reading: Reading, column: int) -> Finding:
    places = np.flatnonzero(reading.logits[:, column] > 0)
    table = reading.table(places, np.full_like(places, column))
    fields = table[["passage", "start", "end", "probability"]].itertuples(index=False)
    passages = tuple(Word(*row) for row in fields)
    likeliest = sorted(passages, key=lambda passage: -passage.score)[:_PASSAGES_FOR_WORDS]
    words = _words_behind(reader, column, likeliest)
    return Finding(reader.names[column], likeliest[0].score, words, passages)


def _words_behind(reader: Reader, column: int, passages: Sequence[Word]) -> tuple[Word, ...]:
    """The passages' content words that, read alone, speak most for a concept."""
    stop_words = STOP_WORDS[reader.settings.language]
    words = [
        Word(passage.text[start:end], passage.start + start, passage.start + end, 0)
        for passage in passages
        for start, end in content_words(passage.text, stop_words)
    ]
    if not words:
        return tuple(passages[:1])
    strings = [word.text for word in words]
    logits = reader.scorer.forward(reader.meanings(strings), reader.scorer.stems_in(strings))[
        :, column
    ]
    best, places = logits.topk(min(_SHOWN_WORDS, len(words)))
    return tuple(
        replace(words[place], score=float(reader.settings.probabilities(logit.numpy())))
        for logit, place in zip(best, places.tolist(), strict=True)
        if logit >= best[0] - _SHOWN_WITHIN
    )


def word_weights(edit: AttachedEdit, text: Text) -> "pd.Series[float]":
    """The factor of the passage that each of a text's words lies in, or else 1."""
    ((passages, factors),) = edit.passage_factors([text])
    whole = joined(text)
    by_character = np.ones(len(whole))
    for start, end, factor in zip(passages.starts, passages.ends, factors, strict=True):
        by_character[start:end] = factor
    spans = word_spans(edit.backbone, text)
    keys = [(whole[start:end], start, end) for start, end in spans]
    index = pd.MultiIndex.from_tuples(keys, names=["word", "start", "end"])
    return pd.Series(by_character[[start for start, _ in spans]], index, name="weight")


class AttachedFindings(Findings):
    """The mentions in some texts, and what the model makes of each text without them."""

    def __init__(self, attachment: Attachment, texts: Sequence[Text]) -> None:
        super().__init__(texts, attachment.names)
        self.attachment = attachment

    @cached_property
    def mentions(self) -> pd.DataFrame:
        table = pd.concat([reading.mentions() for reading in self._readings], ignore_index=True)
        return table.rename(columns={"probability": "score"})

    @property
    def readable(self) -> NDArray[np.bool_]:
        return np.concatenate([reading.passages.readable for reading in self._readings])

    @property
    def pervasive(self) -> NDArray[np.bool_]:
        return np.array([bool(concept.pairs) for concept in self.attachment.reader.concepts])

    def removals(
        self, wanted: NDArray[np.bool_], readout: Readout, batch_size: int | None = None
    ) -> Iterator[Removals]:
        unedited = AttachedEdit(self.attachment)
        for reading in self._readings:
            own = wanted[reading.first_row :][: len(reading.passages.texts)]
            made = list(self._shortened(unedited, reading, own & (reading.strongest() > 0)))
            if made:
                rows, columns, texts = zip(*made, strict=True)
                outputs = unedited.outputs(readout, texts, batch_size)
                yield Removals(reading.first_row + np.array(rows), np.array(columns), outputs)
        for column in np.flatnonzero(self.pervasive & wanted.any(0)):
            places = np.flatnonzero(wanted[:, column])
            edit = AttachedEdit(self.attachment, {self.names[column]: 0})
            outputs = edit.outputs(
                readout, [self.texts[row] for row in places.tolist()], batch_size
            )
            yield Removals(places, np.full_like(places, column), outputs)

    def _shortened(
        self, edit: AttachedEdit, reading: Reading, wanted: NDArray[np.bool_]
    ) -> Iterator[tuple[int, int, Text]]:
        """Yield each text without each of its `wanted` concepts, if the model reads that far."""
        passages = reading.passages
        for column in np.flatnonzero(wanted.any(0)).tolist():
            factors = (reading.logits[:, column] <= 0).astype(float)
            rows = np.flatnonzero(wanted[:, column]).tolist()
            texts = [edit.rewritten(passages, row, factors).text for row in rows]
            before = edit.backbone.token_ids(passages.texts[row] for row in rows)
            after = edit.backbone.token_ids(texts)
            for row, text, old, new in zip(rows, texts, before, after, strict=True):
                if old != new:
                    yield row, column, text

    @cached_property
    def _readings(self) -> list[Reading]:
        """Without their meanings, which would fill the memory."""
        readings = self.attachment.reader.read(self.texts)
        return [replace(reading, meanings=torch.empty(0)) for reading in readings]
