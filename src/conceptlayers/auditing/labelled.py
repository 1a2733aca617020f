"""A model's predictions for whole texts, beside the true labels if those are known."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from conceptlayers.auditing.heads import Predictor
from conceptlayers.auditing.labels import has_sets, label_numbers, label_sets
from conceptlayers.auditing.statistics import Logits, decisions
from conceptlayers.backbones.texts import Text
from conceptlayers.edits import Edit, Readout
from conceptlayers.errors import InputError
from conceptlayers.themes.tally import has_text


@dataclass(frozen=True)
class LabelledPredictions:
    readout: Readout
    logits: Logits  # (texts, outputs)
    labels: list[Any]
    exclusive: bool  # whether a text has just one label
    truth: NDArray[np.bool_] | None  # (texts, labels)

    @classmethod
    def of(
        cls,
        unedited: Edit,
        head: Any,
        texts: Sequence[Text],
        true_labels: Iterable[Any] | None,
        batch_size: int | None = None,
    ) -> Self:
        """Check the `true_labels`, and then predict."""
        predictor = Predictor.of(unedited, head, texts, logits=True)
        outputs = unedited.outputs(predictor.readout, texts[:1]).shape[1]
        labels = predictor.labels or list(range(max(2, outputs)))
        exclusive = predictor.exclusive or outputs == 1
        truth = None
        if true_labels is not None:
            is_table = isinstance(true_labels, pd.DataFrame | np.ndarray)
            given: Any = true_labels if is_table else list(true_labels)
            # Bare logits don't say whether a text may have several labels, but the true labels do.
            exclusive = exclusive and not (
                predictor.may_overlap and outputs > 1 and has_sets(given)
            )
            truth = _truth(given, predictor.labels, labels, exclusive, has_text(texts))
        logits = unedited.outputs(predictor.readout, texts, batch_size)
        return cls(predictor.readout, logits, labels, exclusive, truth)

    @property
    def wrong(self) -> NDArray[np.bool_] | None:
        """(texts,): whether any label is wrong, if that is known."""
        if self.truth is None:
            return None
        wrong: NDArray[np.bool_] = (decisions(self.logits, self.exclusive) != self.truth).any(1)
        return wrong

    def mistake(self, row: int) -> str:
        """In words, what a text gets and what it should."""
        assert self.truth is not None
        (given,) = decisions(self.logits[[row]], self.exclusive)
        return f"Predicted {self._listed(given)}, and labelled {self._listed(self.truth[row])}"

    def _listed(self, marked: NDArray[np.bool_]) -> str:
        return ", ".join(str(self.labels[place]) for place in np.flatnonzero(marked)) or "nothing"


def _truth(
    given: Any,
    known: list[Any] | None,
    labels: list[Any],
    exclusive: bool,
    needed: NDArray[np.bool_],
) -> NDArray[np.bool_]:
    """(texts, labels). The label of an empty text is not `needed`, and may be anything."""
    if not exclusive or has_sets(given):
        return label_sets(given, labels, needed)
    numbers = label_numbers(given, known, needed)
    if numbers.max() >= len(labels):
        raise InputError(
            f"The head has {len(labels)} classes, which are numbered from 0, so no label can be "
            f"{numbers.max()}."
        )
    return np.eye(len(labels), dtype=bool)[numbers]
