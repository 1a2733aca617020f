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
import torch
from numpy.typing import NDArray
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from conceptlayers.backbones.backbone import Backbone
from conceptlayers.backbones.batch import masked_mean
from conceptlayers.backbones.loading import check_loadable, load_backbone
from conceptlayers.backbones.tasks import Classifier
from conceptlayers.backbones.texts import Text
from conceptlayers.errors import InputError
from conceptlayers.tagging.languages import LanguageCheck, known_languages
from conceptlayers.tagging.protocols import Vocabulary

DEFAULT_MODEL = "MoritzLaurer/deberta-v3-xsmall-zeroshot-v1.1-all-33"
CLEAR = 0.25  # A sentiment that is nearer to 0 is neutral.

Choice = bool | str | os.PathLike[str]  # none, the default model, or a hub id or folder

_TONES = {"complaint": -1, "fact": 0, "praise": 1}
_HYPOTHESIS = "The sentiment is negative."  # what an inference model is asked of each passage
_INVERSE_PENALTY = 0.025
_REACH = 48  # tokens, over which DeBERTa tells distances apart in a passage


def checked_model(choice: Choice) -> str | None:
    """The model that a user's `sentiment` names, if any. Its weights are not fetched yet."""
    if isinstance(choice, bool | np.bool_):
        return DEFAULT_MODEL if choice else None
    if not isinstance(choice, str | os.PathLike):
        raise InputError(
            f"`sentiment` is True, False, a hub id or a folder, not a {type(choice).__name__}."
        )
    check_loadable(choice, "cpu")
    return os.fspath(choice)


@dataclass(frozen=True)
class Sentiment:
    backbone: Backbone
    head: Any  # from states to the probabilities of the tones

    @classmethod
    @lru_cache(1)
    def load(cls, source: str, device: str) -> Self:
        """The last model that was asked for is kept."""
        backbone = load_backbone(source, kind=Classifier.kind, device=device, precision="float32")
        if backbone.base.config.model_type == "deberta-v2":
            _shorten_reach(backbone.base.encoder)
        with files(__package__).joinpath("tones.tsv").open(encoding="utf-8") as file:
            examples = pd.read_csv(file, sep="\t").melt(var_name="tone", value_name="passage")
        head = make_pipeline(StandardScaler(), LogisticRegression(C=_INVERSE_PENALTY, max_iter=500))
        head.fit(_states(backbone, examples["passage"].tolist()), examples["tone"].map(_TONES))
        return cls(backbone, head)

    def of(self, passages: Sequence[str]) -> NDArray[np.float64]:
        """From -1 to 1: the probability of praise, less that of a complaint."""
        places, distinct = pd.factorize(np.array(passages, object))
        if not len(distinct):
            return np.empty(0)
        probabilities = self.head.predict_proba(_states(self.backbone, distinct.tolist()))
        values: NDArray[np.float64] = (probabilities @ self.head.classes_)[places]
        return values

    def readable(self, texts: Sequence[str]) -> list[bool]:
        """Whether each text is in a language that this model knows. An encoder may know more."""
        vocabulary = Vocabulary.of(self.backbone.tokenizer)
        return LanguageCheck(vocabulary, known_languages(vocabulary)).readable(texts)


@torch.no_grad()
def _states(backbone: Backbone, passages: list[str]) -> NDArray[np.float64]:
    """(passages, width): the final states from which the classifier's own head answers."""
    task = backbone.task
    infers = any("entail" in label.lower() for label in task.labels or ())
    texts: list[Text] = [(each, _HYPOTHESIS) if infers else each for each in passages]
    states = np.empty((len(texts), backbone.width))
    for batch in backbone.batches(backbone.tokenize(texts)):
        focus = task.focus(batch.ids)
        tokens = backbone.run(task.token_embeddings, batch).float()
        states[batch.rows] = masked_mean(tokens, batch.pooled if focus is None else focus).cpu()
    return states


def _shorten_reach(encoder: Any) -> None:
    """Halve DeBERTa's time on passages.

    Each of its layers scores every token against 512 relative positions, however short the text is.
    With only the nearest ones, a passage of up to `_REACH` tokens gets the very same states.
    """
    if not encoder.relative_attention:
        return
    positions = encoder.rel_embeddings.weight
    middle = len(positions) // 2
    if middle > _REACH:
        positions.data = positions.data[middle - _REACH : middle + _REACH]
        for attention in encoder.modules():
            if hasattr(attention, "pos_ebd_size"):
                attention.pos_ebd_size = _REACH
