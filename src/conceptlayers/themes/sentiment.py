"""Whether a passage praises, complains, or only states a fact.

A classifier reads the passage once, and a logistic regression reads its final state. That is fitted
when the classifier is loaded, on the model-written passages in `tones.tsv`. So any classifier that
knows of sentiment will do, whatever its labels, and even one with no neutral label gets one.
"""

import os
import re
import unicodedata
from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache
from importlib.resources import files
from typing import Any, Self

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from scipy.special import softmax
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from conceptlayers.backbones.loading import check_loadable
from conceptlayers.errors import InputError
from conceptlayers.tagging.arrays import Floats
from conceptlayers.tagging.nli import DEFAULT_JUDGE
from conceptlayers.tagging.splitting import EMOJI, GRAMMAR
from conceptlayers.tagging.text_classifier import TextClassifier, shared_classifier

CLEAR = 0.25  # A sentiment that is nearer to 0 is neutral.

Choice = bool | str | os.PathLike[str]  # none, the default model, or a hub id or folder

TONES = {"complaint": -1, "praise": 1}
_LABELS = TONES | {"fact": 0}
_HYPOTHESIS = "The sentiment is negative."  # what an inference model is asked of each passage
_SIGNS = np.array(sorted(_LABELS.values()), float)
_INVERSE_PENALTY = 0.008
_CONTEXT = 300  # characters at the start of a text
_LEANING = 0.5  # the most logits that this start adds to a tone
_SURE = 0.8  # A passage whose tone has this probability needs no context.
_WISH = -0.7  # the sentiment of one
_TERSE = 20  # words of a text
_EMOJI = re.compile(EMOJI)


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
        head.fit(_states(model, examples["passage"].tolist()), examples["tone"].map(_LABELS))
        return cls(model, head)

    def of(self, passages: Sequence[str], texts: Sequence[str] = ()) -> NDArray[np.float64]:
        """From -1 to 1: the probability of praise, less that of a complaint.

        With each passage's whole text, a doubtful passage leans the way that its text's start does.
        """
        logits = self._logits(passages)
        if texts:
            starts = [text[:_CONTEXT] for text in texts]
            has_more = [
                len(text.split()) > len(each.split()) + 2
                for each, text in zip(passages, starts, strict=True)
            ]
            (doubtful,) = np.nonzero((softmax(logits, axis=1).max(1) < _SURE) & has_more)
            leanings = softmax(self._logits([starts[at] for at in doubtful]), axis=1) @ _SIGNS
            logits[doubtful] += _LEANING * np.outer(leanings, _SIGNS)
        values: NDArray[np.float64] = softmax(logits, axis=1) @ _SIGNS
        values[list(map(_is_wish, passages, texts or passages))] = _WISH
        return values

    def _logits(self, strings: Sequence[str]) -> NDArray[np.float64]:
        """(strings, tones). A repeated string is read once."""
        places, distinct = pd.factorize(np.array(strings, object))
        if not len(distinct):
            return np.empty((0, len(_SIGNS)))
        logits: NDArray[np.float64] = self.head.decision_function(_states(self.model, [*distinct]))
        return logits[places]


def _is_wish(passage: str, text: str) -> bool:
    """Whether a passage is such as "Friendlier staff", which answers "What could be better?"."""
    first, *others = passage.lower().split() or [""]
    stems = {first[:-1], first[:-2], first[:-3], first[:-3] + "y"}
    is_comparative = first.endswith("er") and not GRAMMAR.adjectives.isdisjoint(stems)
    compares = is_comparative or first in ("more", "less", "fewer", "better")
    is_bare = 0 < len(others) <= 3 and "than" not in others and GRAMMAR.finite.isdisjoint(others)
    return compares and is_bare and len(text.split()) <= _TERSE


def _states(model: TextClassifier, passages: list[str]) -> Floats:
    """The model has no tokens for emoji, so it gets their names."""
    passages = [
        _EMOJI.sub(lambda sign: f" {unicodedata.name(sign[0], '').lower()} ", each)
        for each in passages
    ]
    infers = model.entailment is not None
    return model.final_states([(each, _HYPOTHESIS) if infers else each for each in passages])
