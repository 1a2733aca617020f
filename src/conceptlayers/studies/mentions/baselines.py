"""Other ways to tell which texts mention a concept. Each gives (texts, concepts) booleans."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np
from numpy.typing import NDArray
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import f1_score
from transformers import pipeline

from conceptlayers.studies.shared.metrics import Floats
from conceptlayers.words import content_stems

Tags = NDArray[np.bool_]


def keyword_search(texts: Sequence[str], names: Sequence[str]) -> Tags:
    """Whether a text has any word of a name, in any form."""
    stems = [set(content_stems(text, "english")) for text in texts]
    return np.array(
        [[not own.isdisjoint(content_stems(name, "english")) for name in names] for own in stems]
    )


def plain_cosine(train: Floats, truth: Tags, test: Floats, names: Floats) -> Tags:
    """Compare texts' embeddings with the names', at the training rows' best threshold."""
    limits = np.linspace(0, 0.6, 31)
    scores = [
        f1_score(truth, train @ names.T > limit, average="macro", zero_division=0)
        for limit in limits
    ]
    tags: Tags = test @ names.T > limits[np.argmax(scores)]
    return tags


def labelled_head(train: Floats, truth: Tags, test: Floats) -> Tags:
    """A logistic regression for each concept, on the texts' embeddings and all training labels."""
    head = LogisticRegression(C=10, class_weight="balanced", max_iter=1000)
    return np.column_stack([head.fit(train, column).predict(test) for column in truth.T])


def zero_shot(model: Path, texts: Sequence[str], names: Sequence[str], device: str) -> Tags:
    """Ask an NLI model whether each text entails "This text is about" each name."""
    classifier = pipeline("zero-shot-classification", str(model), device=device)
    options = {"multi_label": True, "hypothesis_template": "This text is about {}."}
    answers = classifier(
        list(texts), candidate_labels=list(names), batch_size=len(names), **options
    )
    scores = (dict(zip(each["labels"], each["scores"], strict=True)) for each in answers)
    return np.array([[own[name] > 0.5 for name in names] for own in scores])
