"""`ConceptFeatures`: concept scores as the named features of a scikit-learn pipeline."""

import copy
import os
from collections.abc import Mapping
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray
from sklearn.base import BaseEstimator, TransformerMixin
from sklearn.utils.validation import check_is_fitted

from conceptlayers.attachment.attach import attach
from conceptlayers.backbones.loading import has_concepts
from conceptlayers.errors import InputError
from conceptlayers.model import ConceptModel
from conceptlayers.tagging.concepts import OwnConcepts
from conceptlayers.tagging.protocols import DEFAULT_ENCODER


class ConceptFeatures(TransformerMixin, BaseEstimator):  # type: ignore[misc]
    """Turn texts into a column of scores for each concept.

    Args:
        model: A plain model, to which `fit` attaches the concepts of its own texts, so that a
            cross-validation's test folds stay unseen. Or a model that has concepts, which `fit`
            leaves as they are: a `ConceptModel`, its folder or its hub id.
        concepts: As for `attach`, with a plain model.
        include: As for `attach`, with a plain model.
        options: Further arguments for `attach`, such as `{"seed": 1}`, or for `from_pretrained`.

    Attributes:
        model_: The `ConceptModel` that gives the scores, after `fit`.
    """

    def __init__(
        self,
        model: Any = DEFAULT_ENCODER,
        concepts: int | OwnConcepts | None = None,
        *,
        include: OwnConcepts | None = None,
        options: Mapping[str, Any] | None = None,
    ) -> None:
        self.model = model
        self.concepts = concepts
        self.include = include
        self.options = options

    def fit(self, X: Any, y: Any = None) -> Self:
        """Settle the concepts. `X` is a column of texts, or two of pairs. `y` is not used."""
        texts = _texts(X)
        choices: dict[str, Any] = {"concepts": self.concepts, "include": self.include}
        chosen = {name: value for name, value in choices.items() if value is not None}
        options = self.options or {}
        saved = isinstance(self.model, str | os.PathLike) and has_concepts(self.model)
        if not (saved or isinstance(self.model, ConceptModel)):
            self.model_: ConceptModel = attach(self.model, texts, **chosen, **options)
        elif chosen or (options and not saved):
            unused = next(iter(chosen), "options")
            raise InputError(f"This model has its concepts already, so `{unused}` can't be set.")
        elif saved:
            self.model_ = ConceptModel.from_pretrained(self.model, **options)
        else:
            self.model_ = copy.copy(self.model)  # A later `add` or `drop` then moves no column.
        return self

    def transform(self, X: Any) -> NDArray[np.float32]:
        """The (texts, concepts) scores."""
        check_is_fitted(self)
        return self.model_.concept_scores(_texts(X)).to_numpy(copy=True)

    def get_feature_names_out(self, input_features: Any = None) -> NDArray[np.object_]:
        """The concepts' names, in column order."""
        check_is_fitted(self)
        return np.array(self.model_.concepts, object)

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.string = True
        tags.input_tags.one_d_array = True
        tags.transformer_tags.preserves_dtype = []
        return tags


def _texts(given: Any) -> list[Any]:
    """The texts of a list, an array or a data frame."""
    table = np.asarray(given, object)
    if table.ndim == 0:
        raise InputError(f"Expected a column of texts, not a {type(given).__name__}.")
    if table.ndim > 1 and table.shape[1] == 1:
        table = table[:, 0]
    if table.ndim > 1 and table.shape[1] != 2:
        raise InputError(f"Expected a column of texts, or two of pairs, not {table.shape[1]}.")
    return list(table.tolist())
