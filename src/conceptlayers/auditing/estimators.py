"""A scikit-learn classifier as a head: a named column for each label, whatever it outputs."""

from collections.abc import Callable
from dataclasses import dataclass
from itertools import combinations
from typing import Any, Literal, Self

import numpy as np
from numpy.typing import NDArray
from sklearn.base import BaseEstimator, is_classifier

Scale = Literal["probability", "logarithm", "logit"]
Array = NDArray[Any]

# The methods that can be a head. Of a classifier, the first that it has is taken.
_SCALES: dict[str, Scale] = {
    "predict_proba": "probability",
    "decision_function": "logit",
    "predict": "probability",
    "predict_log_proba": "logarithm",
}


@dataclass(frozen=True)
class Estimator:
    outputs: Callable[[Array], Array]  # from (texts, size) embeddings to (texts, columns)
    scale: Scale
    columns: list[Any]
    labels: list[Any] | None  # the same, but that a single margin decides between two classes
    exclusive: bool

    @classmethod
    def of(cls, head: Any, trial: Array) -> Self | None:
        """`None` unless `head` is a classifier, or one of its methods. `trial` has embeddings."""
        classifier = getattr(head, "__self__", head)
        if not (isinstance(classifier, BaseEstimator) and is_classifier(classifier)):
            return None
        usual = next((name for name in _SCALES if hasattr(classifier, name)), "")
        name = usual if classifier is head else head.__name__
        if name not in _SCALES:
            return None
        method, scale = getattr(classifier, name), _SCALES[name]
        answer = method(trial)
        if isinstance(answer, list) or (name == "predict" and _has_tasks(classifier)):
            return cls._of_tasks(classifier, name)

        predicted = classifier.predict(trial)
        if predicted.ndim == 2 and predicted.shape[1] > 1:
            labels = list(range(predicted.shape[1]))
            return cls(lambda rows: _dense(method(rows)), scale, labels, labels, exclusive=False)
        classes = np.asarray(classifier.classes_)
        labels = classes.tolist()
        if name == "predict":
            return cls(lambda rows: _one_hot(method(rows), classes), scale, labels, labels, True)
        if answer.ndim == 1 or answer.shape[1] == 1:
            return cls(method, scale, labels[-1:], labels if len(labels) == 2 else None, True)
        if name == "decision_function" and _compares_pairs(classifier):
            pairs = [f"{first} over {second}" for first, second in combinations(labels, 2)]
            return cls(method, scale, pairs, pairs, exclusive=False)
        return cls(method, scale, labels, labels, exclusive=True)

    @classmethod
    def _of_tasks(cls, classifier: Any, name: str) -> Self:
        """For a classifier with several outputs, each of which has classes of its own.

        An output whose classes are 0 and 1 is one label, even if it met only one of them. Any other
        has a column for each class.
        """
        tasks = [np.asarray(classes) for classes in classifier.classes_]
        is_label = [set(classes.tolist()) <= {0, 1} for classes in tasks]
        wanted = [[1] if yes else own.tolist() for own, yes in zip(tasks, is_label, strict=True)]
        columns = [
            place if is_label[place] else f"{place}: {each}"
            for place, own in enumerate(wanted)
            for each in own
        ]
        picks = [_one_hot(own, np.array(kept)) for own, kept in zip(tasks, wanted, strict=True)]

        def outputs(rows: Array) -> Array:
            if name == "predict":
                tables = list(map(_one_hot, _dense(classifier.predict(rows)).T, tasks))
            else:
                tables = classifier.predict_proba(rows)
            values = np.hstack([table @ pick for table, pick in zip(tables, picks, strict=True)])
            return np.log(values) if name == "predict_log_proba" else values

        return cls(outputs, _SCALES[name], columns, columns, exclusive=False)


def _has_tasks(classifier: Any) -> bool:
    return isinstance(classifier.classes_, list) and np.ndim(classifier.classes_[0]) == 1


def _compares_pairs(classifier: Any) -> bool:
    """Whether it is a support vector machine with a margin for each pair of classes."""
    if hasattr(classifier, "best_estimator_"):
        return _compares_pairs(classifier.best_estimator_)
    if hasattr(classifier, "steps"):
        return _compares_pairs(classifier.steps[-1][1])
    return getattr(classifier, "decision_function_shape", None) == "ovo"


def _one_hot(answers: Array, classes: Array) -> Array:
    return np.asarray(np.equal.outer(np.ravel(answers), classes), float)


def _dense(table: Any) -> Array:
    dense: Array = table.toarray() if hasattr(table, "toarray") else table
    return dense
