"""Correcting a concept from a user's answers, and choosing the passages to ask about.

A lesson is a Bayesian logistic regression that is added to the concept's log odds. It keeps only
its weights and their precision (Laplace's approximation), which are the prior of the next answers.
So teaching goes on after loading, although no text is kept.
"""

from collections.abc import Iterable, Sequence
from dataclasses import replace

import numpy as np
import pandas as pd
import torch
from torch import Tensor
from torch.nn.functional import logsigmoid, normalize

from conceptlayers.backbones.texts import Text, joined
from conceptlayers.errors import InputError
from conceptlayers.ontology.descriptions import name_key
from conceptlayers.reading.background import Background
from conceptlayers.reading.concepts import Concept, Lesson
from conceptlayers.reading.documents import Passages
from conceptlayers.reading.reader import Reader
from conceptlayers.reading.scoring import lesson_features

_STEPS = 30
_SHORTLIST = 300  # the passages that `doubtful` reads exactly

# How far answers may move a concept, as standard deviations in log odds:
_USUAL_SPREAD = 1.5  # for a typical passage, along the ways in which the fitted texts vary
_NOVEL_SPREAD = 4.0  # for any passage, also one that is unlike all of them
_SCALE_SPREAD = 0.2  # of the factor on the untaught log odds
_SHIFT_SPREAD = 0.5  # for all passages at once
# An answer that the lesson still gets wrong comes to count up to so many times.
_INSISTENCE = 5.0
# A few examples must not spread to the texts' other topics. So a topic that the untaught concept
# puts under these log odds is held there, by a spring of this stiffness.
_ANCHORED = -2.0
_ANCHORING = 0.03


def taught(
    reader: Reader,
    concept: Concept,
    yes: Sequence[Text],
    no: Sequence[Text],
) -> Concept:
    """The concept after more answers. A `yes` text has a passage about it, and a `no` has none."""
    passages = _checked_passages(reader, yes, no)
    meanings = reader.meanings(passages.strings)
    untaught = _untaught(reader, concept, passages.strings, meanings).double()
    features = lesson_features(meanings.double(), untaught)
    rows = torch.from_numpy(passages.rows)
    is_yes = rows < len(yes)

    before = concept.lesson or _blank(reader.background)
    prior = before.precision.double()
    weights = start = before.weights.double()
    insistence = torch.ones_like(untaught)
    anchors = _anchors(reader, concept, meanings[is_yes])
    for step in range(_STEPS):
        logits = untaught + features @ weights
        # A `yes` is shared among its text's passages, of which the likeliest get most.
        counts = torch.where(is_yes, _shares(logits, rows), 1)
        if step >= _STEPS // 3:
            is_wrong = torch.where(is_yes, logits < 0.5, logits > -0.5)
            insistence = (insistence * (1 + is_wrong / 4)).clamp(max=_INSISTENCE)
        counts *= insistence
        probabilities = logits.sigmoid()
        gradient = features.T @ (counts * (is_yes.double() - probabilities)) - prior @ (
            weights - start
        )
        # This curvature bounds the loss from above (Jaakkola and Jordan), so no step overshoots.
        curvature = counts * torch.tanh(logits / 2).div(2 * logits).nan_to_num(0.25)
        precision = prior + features.T @ (curvature[:, None] * features)
        # Any anchor that the lesson has raised too far pulls it back.
        excess = anchors @ weights + anchors[:, -2] - _ANCHORED
        raised = anchors[excess > 0]
        gradient -= _ANCHORING * raised.T @ excess[excess > 0]
        precision = precision + _ANCHORING * raised.T @ raised
        weights = weights + torch.linalg.solve(precision, gradient)
    precision = prior + features.T @ (
        (counts * probabilities * (1 - probabilities))[:, None] * features
    )
    answers = before.answers + len(yes) + len(no)
    return replace(concept, lesson=Lesson(weights.float(), precision.float(), answers))


def doubtful(
    reader: Reader,
    concept: Concept,
    texts: Iterable[Text],
    count: int,
) -> pd.DataFrame:
    """The passages whose answers would teach most: near the threshold, and unlike each other."""
    reader = replace(reader, concepts=(concept,))
    table, passages = _shortlist(reader, texts, max(_SHORTLIST, 4 * count))
    meanings = reader.meanings(passages)
    logits = reader.scorer.forward(meanings, reader.scorer.stems_in(passages))[:, 0]
    table["probability"] = reader.settings.probabilities(logits.numpy())
    features = lesson_features(meanings, _untaught(reader, concept, passages, meanings))
    covariance = torch.linalg.inv((concept.lesson or _blank(reader.background)).precision)
    chosen: list[int] = []
    projected = features @ covariance
    for _ in range(min(count, len(table))):
        variances = (projected * features).sum(1)
        doubt = -logits.abs() / variances.sqrt() + variances.log() / 2
        doubt[chosen] = -torch.inf
        chosen.append(best := int(doubt.argmax()))
        # Whatever its answer will be, passages like it will then be less in doubt.
        projected -= torch.outer(features @ projected[best], projected[best]) / (
            variances[best] + 2
        )
    return table.iloc[chosen].reset_index(drop=True)


def _shortlist(reader: Reader, texts: Iterable[Text], count: int) -> tuple[pd.DataFrame, list[str]]:
    """The different passages that fast reading puts nearest to the threshold, and their strings."""
    tables: list[pd.DataFrame] = []
    for reading in reader.read(texts, fast=True):
        # A passage that leans on the one before can't be judged alone.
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


def _untaught(reader: Reader, concept: Concept, strings: list[str], meanings: Tensor) -> Tensor:
    """The (passages,) log odds that a concept's lesson corrects."""
    scorer = replace(reader, concepts=(replace(concept, lesson=None),)).scorer
    return scorer.forward(meanings, scorer.stems_in(strings))[:, 0]


def _anchors(reader: Reader, concept: Concept, examples: Tensor) -> Tensor:
    """(topics, size + 2): the features of the topics that the untaught concept is far from.

    The topics of the `examples`, which are the meanings of the `yes` passages, are left free.
    """
    topics = normalize(reader.background.topics)
    untaught = _untaught(reader, concept, [""] * len(topics), topics)
    is_anchored = untaught < _ANCHORED
    if len(topics):  # A model of format 2 may have none.
        is_anchored[(examples @ topics.T).argmax(1)] = False
    return lesson_features(topics, untaught)[is_anchored].double()


def _blank(background: Background) -> Lesson:
    """The lesson of no answers."""
    usual = background.covariance.double()
    spread = _USUAL_SPREAD**2 * usual / usual.square().sum()
    spread += _NOVEL_SPREAD**2 * torch.eye(len(usual))
    others = torch.tensor([_SCALE_SPREAD, _SHIFT_SPREAD], dtype=torch.float64) ** -2
    precision = torch.block_diag(torch.linalg.inv(spread), others.diag())
    return Lesson(torch.zeros(len(precision)), precision.float(), answers=0)


def _shares(logits: Tensor, rows: Tensor) -> Tensor:
    """(passages,): a softmax among the passages of each text."""
    odds = logsigmoid(logits).mul(2).exp().clamp(min=1e-300)
    return odds / torch.zeros_like(odds).index_add(0, rows, odds)[rows]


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
