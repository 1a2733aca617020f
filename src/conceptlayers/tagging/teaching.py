"""Correcting a concept from a user's answers, and choosing the passages to ask about.

A lesson is a Bayesian logistic regression that is added to the concept's logit. It keeps only its
weights and their precision (Laplace's approximation), which are the prior of the next answers. So
teaching goes on after loading, although no text is kept.
"""

from collections.abc import Iterable, Sequence
from dataclasses import replace

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from scipy.linalg import block_diag
from scipy.special import expit

from conceptlayers.backbones.texts import Text, joined
from conceptlayers.errors import InputError
from conceptlayers.ontology.descriptions import name_key
from conceptlayers.tagging.arrays import Floats, unit
from conceptlayers.tagging.background import Background
from conceptlayers.tagging.concepts import Lesson, NamedConcept
from conceptlayers.tagging.passages import Passages
from conceptlayers.tagging.reader import Reader

Doubles = NDArray[np.float64]

_STEPS = 30
_SHORTLIST = 300  # the passages that `doubtful` reads exactly

# The prior's standard deviations, in logits:
_USUAL_SPREAD = 1.5  # for a typical passage, along the ways in which the fitted texts vary
_NOVEL_SPREAD = 4.0  # for any passage, also one that is unlike all of them
_SCALE_SPREAD = 0.2  # of the factor on the untaught logit
_SHIFT_SPREAD = 0.5  # of the intercept
# The weight of an answer that the lesson still gets wrong grows up to this.
_LARGEST_WEIGHT = 5.0
# A few examples must not spread to the texts' other topics. So a topic whose untaught logit is
# under this limit gets a squared hinge penalty for rising above it, with this weight.
_TOPIC_LIMIT = -2.0
_TOPIC_PENALTY = 0.03


def taught(
    reader: Reader, concept: NamedConcept, yes: Sequence[Text], no: Sequence[Text]
) -> NamedConcept:
    """The concept after more answers. A `yes` text has a passage about it, and a `no` has none."""
    passages = _checked_passages(reader, yes, no)
    embeddings = reader.embed(passages.strings)
    features = _features(reader, concept, embeddings, passages.strings)
    is_yes = passages.rows < len(yes)

    before = concept.lesson or _blank(reader.background)
    prior = before.precision.astype(np.float64)
    weights = start = before.weights.astype(np.float64)
    boosts = np.ones(len(features))
    topics = _other_topics(reader, concept, embeddings[is_yes])
    for step in range(_STEPS):
        logits = features[:, -2] + features @ weights
        probabilities = expit(logits)
        # A `yes` is shared among its text's passages, of which the likeliest get most.
        odds = (probabilities**2).clip(1e-300)
        counts = np.where(is_yes, odds / np.bincount(passages.rows, odds)[passages.rows], 1)
        if step >= _STEPS // 3:
            is_wrong = np.where(is_yes, logits < 0.5, logits > -0.5)
            boosts = (boosts * (1 + is_wrong / 4)).clip(max=_LARGEST_WEIGHT)
        counts *= boosts
        gradient = features.T @ (counts * (is_yes - probabilities)) - prior @ (weights - start)
        # This curvature bounds the loss from above (Jaakkola and Jordan), so no step overshoots.
        sizes = np.abs(logits).clip(1e-9)
        curvature = counts * np.tanh(sizes / 2) / (2 * sizes)
        hessian = prior + features.T @ (curvature[:, None] * features)
        excess = topics @ weights + topics[:, -2] - _TOPIC_LIMIT
        raised = topics[excess > 0]
        gradient -= _TOPIC_PENALTY * raised.T @ excess[excess > 0]
        weights = weights + np.linalg.solve(hessian + _TOPIC_PENALTY * raised.T @ raised, gradient)
    curvature = counts * probabilities * (1 - probabilities)
    precision = prior + features.T @ (curvature[:, None] * features)
    answers = before.answers + len(yes) + len(no)
    lesson = Lesson(weights.astype(np.float32), precision.astype(np.float32), answers)
    return replace(concept, lesson=lesson)


def doubtful(
    reader: Reader, concept: NamedConcept, texts: Iterable[Text], count: int
) -> pd.DataFrame:
    """The passages whose answers would teach most: near the threshold, and unlike each other."""
    reader = reader.with_concepts([concept])
    table, passages = _shortlist(reader, texts, max(_SHORTLIST, 4 * count))
    embeddings = reader.embed(passages)
    logits = reader.scorer.score(embeddings, passages)[:, 0]
    table["probability"] = reader.settings.probabilities(logits)
    features = _features(reader, concept, embeddings, passages)
    projected = features @ np.linalg.inv((concept.lesson or _blank(reader.background)).precision)
    chosen: list[int] = []
    for _ in range(min(count, len(table))):
        variances = (projected * features).sum(1)
        doubt = -np.abs(logits) / np.sqrt(variances) + np.log(variances) / 2
        doubt[chosen] = -np.inf
        chosen.append(best := int(doubt.argmax()))
        # Whatever its answer will be, passages like it will then be less in doubt.
        projected -= np.outer(features @ projected[best], projected[best]) / (variances[best] + 2)
    return table.iloc[chosen].reset_index(drop=True)


def _shortlist(reader: Reader, texts: Iterable[Text], count: int) -> tuple[pd.DataFrame, list[str]]:
    """The different passages that fast reading puts nearest to the threshold, and their strings."""
    tables: list[pd.DataFrame] = []
    for reading in reader.read(texts, fast=True):
        # A passage that refers to the one before can't be judged alone.
        (alone,) = np.nonzero(~reading.passages.refers_back)
        distances = np.abs(reading.logits[alone, 0])
        table = pd.DataFrame(
            {"string": reading.passages.take(alone).strings, "distance": distances}
        )
        nearest = table.drop_duplicates("string").nsmallest(count, "distance")
        places = alone[nearest.index]
        found = reading.table(places, np.zeros_like(places)).join(nearest.reset_index(drop=True))
        found = pd.concat([*tables, found], ignore_index=True)
        tables = [found[~found["passage"].map(name_key).duplicated()].nsmallest(count, "distance")]
    return tables[0].drop(columns=["string", "distance"]), tables[0]["string"].tolist()


def _features(
    reader: Reader, concept: NamedConcept, embeddings: Floats, strings: Sequence[str] = ()
) -> Doubles:
    """(passages, size + 2): what a lesson's weights apply to."""
    scorer = reader.with_concepts([replace(concept, lesson=None)]).scorer
    untaught = scorer.score(embeddings, strings)
    return np.column_stack([embeddings, untaught, np.ones(len(embeddings))])


def _other_topics(reader: Reader, concept: NamedConcept, examples: Floats) -> Doubles:
    """(topics, size + 2): the features of the topics that the untaught concept is far from.

    The topics of the `examples`, which are the `yes` passages' embeddings, are left out.
    """
    topics = unit(reader.background.topics)
    features = _features(reader, concept, topics)
    is_other = features[:, -2] < _TOPIC_LIMIT
    if len(topics):  # A model of format 2 may have none.
        is_other[(examples @ topics.T).argmax(1)] = False
    return features[is_other]


def _blank(background: Background) -> Lesson:
    """The lesson of no answers, which is the prior."""
    usual = background.covariance.astype(np.float64)
    spread = _USUAL_SPREAD**2 * usual / np.square(usual).sum()
    spread += _NOVEL_SPREAD**2 * np.eye(len(usual))
    precision = block_diag(np.linalg.inv(spread), _SCALE_SPREAD**-2, _SHIFT_SPREAD**-2)
    return Lesson(np.zeros(len(precision), np.float32), precision.astype(np.float32), answers=0)


def _checked_passages(reader: Reader, yes: Sequence[Text], no: Sequence[Text]) -> Passages:
    """The passages of the `yes` texts and then of the `no` texts, each of which must have one."""
    if not (yes or no):
        raise InputError("There is nothing to teach: give some texts as `yes` or as `no`.")
    refused = {name_key(joined(text)) for text in no}
    for text in map(joined, yes):
        if name_key(text) in refused:
            raise InputError(f"{text!r:.60} is both a yes and a no.")
    passages = reader.split([*yes, *no])
    for row in sorted({*range(len(passages.texts))} - {*passages.rows.tolist()}):
        reason = "has no words" if passages.readable[row] else "is in a language that it can't read"
        raise InputError(
            f"The model can't learn from {joined(passages.texts[row])!r:.60}, which {reason}."
        )
    return passages
