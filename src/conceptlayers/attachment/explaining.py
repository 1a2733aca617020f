"""The weights of words under an edit, and removals for audits, both by the reader's mentions."""

from collections.abc import Iterator, Sequence
from functools import cached_property

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from conceptlayers.attachment.editing import AttachedEdit
from conceptlayers.attachment.state import Attachment
from conceptlayers.auditing.findings import Findings, Removals
from conceptlayers.backbones.texts import Text, joined
from conceptlayers.backbones.words import word_spans
from conceptlayers.edits import Readout, Rewritten
from conceptlayers.tagging.reader import Reading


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
    def is_contrast(self) -> NDArray[np.bool_]:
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
                outputs = unedited.predicted(readout, texts, batch_size)
                yield Removals(reading.first_row + np.array(rows), np.array(columns), outputs)
        for column in np.flatnonzero(self.is_contrast & wanted.any(0)):
            places = np.flatnonzero(wanted[:, column])
            edit = AttachedEdit(self.attachment, {self.names[column]: 0})
            outputs = edit.outputs(
                readout, [self.texts[row] for row in places.tolist()], batch_size
            )
            yield Removals(places, np.full_like(places, column), outputs)

    def _shortened(
        self, edit: AttachedEdit, reading: Reading, wanted: NDArray[np.bool_]
    ) -> Iterator[tuple[int, int, Rewritten]]:
        """Yield each text without each of its `wanted` concepts, if the model reads that far."""
        passages = reading.passages
        for column in np.flatnonzero(wanted.any(0)).tolist():
            factors = (reading.logits[:, column] <= 0).astype(float)
            rows = np.flatnonzero(wanted[:, column]).tolist()
            texts = [edit.rewritten(passages, row, factors) for row in rows]
            before = edit.backbone.token_ids(passages.texts[row] for row in rows)
            after = edit.backbone.token_ids(each.text for each in texts)
            for row, text, old, new in zip(rows, texts, before, after, strict=True):
                if old != new:
                    yield row, column, text

    @cached_property
    def _readings(self) -> list[Reading]:
        return list(self.attachment.reader.read(self.texts))
