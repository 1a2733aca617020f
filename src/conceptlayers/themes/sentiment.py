"""Whether a passage praises, complains, or only states a fact.

A classifier reads the passage once, and a logistic regression reads its final state. That is fitted
when the classifier is loaded, on the model-written passages in `tones.tsv`. So any classifier that
knows of sentiment will do, whatever its labels, and even one with no neutral label gets one.
"""

import os
from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache
from importlib.resources import files
from typing import Any, Self

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from conceptlayers.backbones.loading import check_loadable
from conceptlayers.errors import InputError
from conceptlayers.tagging.arrays import Floats
from conceptlayers.tagging.nli import DEFAULT_JUDGE
from conceptlayers.tagging.text_classifier import TextClassifier, shared_classifier

CLEAR = 0.25  # A sentiment that is nearer to 0 is neutral.

Choice = bool | str | os.PathLike[str]  # none, the default model, or a hub id or folder

_TONES = {"complaint": -1, "fact": 0, "praise": 1}
_HYPOTHESIS = "The sentiment is negative."  # what an inference model is asked of each passage
_INVERSE_PENALTY = 0.025


def checked_model(choice: Choice) -> str | None:
    """The model that a user's `sentiment` names, if any. Its weights are not fetched yet."""
    if isinstance(choice, bool | np.bool_):
        return DEFAULT_JUDGE if choice else None
    if not isinstance(choice, str | os.PathLike):
        raise InputError(
            f"`sentiment` is True, False, a hub id or a folder, not a {type(choice).__name__}."
        )
    check_loadable(choice, "cpu")
    return os.fspath(choice)


@dataclass(frozen=True)
class Sentiment:
    model: TextClassifier
    head: Any  # from states to the probabilities of the tones

    @classmethod
    @lru_cache(1)
    def load(cls, source: str, device: str) -> Self:
        """The last model that was asked for is kept."""
        model = shared_classifier(source, device)
        with files(__package__).joinpath("tones.tsv").open(encoding="utf-8") as file:
            examples = pd.read_csv(file, sep="\t").melt(var_name="tone", value_name="passage")
        head = make_pipeline(StandardScaler(), LogisticRegression(C=_INVERSE_PENALTY, max_iter=500))
        head.fit(_states(model, examples["passage"].tolist()), examples["tone"].map(_TONES))
        return cls(model, head)

    def of(self, passages: Sequence[str]) -> NDArray[np.float64]:
        """From -1 to 1: the probability of praise, less that of a complaint."""
        places, distinct = pd.factorize(np.array(passages, object))
        if not len(distinct):
            return np.empty(0)
        probabilities = self.head.predict_proba(_states(self.model, distinct.tolist()))
        values: NDArray[np.float64] = (probabilities @ self.head.classes_)[places]
        return values


def _states(model: TextClassifier, passages: list[str]) -> Floats:
    infers = model.entailment is not None
    return model.final_states([(each, _HYPOTHESIS) if infers else each for each in passages])
