"""Correcting a concept by a person's answers. No text is kept, and teaching can go on later."""

import logging
from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import scipy

from conceptlayers.backbones.texts import Text, joined
from conceptlayers.errors import InputError
from conceptlayers.io.progress import is_silenced
from conceptlayers.ontology.descriptions import name_key
from conceptlayers.tagging.arrays import Floats
from conceptlayers.tagging.concepts import NamedConcept
from conceptlayers.tagging.lessons import Answers, Correction, Prior
from conceptlayers.tagging.passages import Passages
from conceptlayers.tagging.reader import Reader

logger = logging.getLogger(__name__)

PERSON = Prior(passage=90, intercept=4)
OWN_JUDGE = replace(PERSON, judge=0.1)  # It gives enough answers to overrule the NLI judge.
_INFORMATION = 0.11  # of an earlier answer
_FEW = 5  # Fewer answers weigh as much as so many, since each was given to be followed.
# People choose their examples, so these say nothing of how common a concept is. Simulated passages
# therefore keep their present answers, with a total weight of so much for each answer, plus so much
# for each answer if all are yes or all are no.
_ANCHOR = 0.7
_ONE_SIDED_ANCHOR = 4.0


def taught(
    reader: Reader, concept: NamedConcept, yes: Sequence[Text], no: Sequence[Text]
) -> NamedConcept:
    """The concept after more answers. A `yes` text has a passage about it, and a `no` has none."""
    reader = reader.with_concepts([concept])
    answers = _answers(reader, _checked_passages(reader, yes, no), len(yes))
    correction = _correction(reader, answers)
    after = answers.log_odds + correction.of(answers.embeddings)
    simulated = reader.background.simulated.embeddings
    usual = reader.scorer.score(simulated)[:, 0] / reader.settings.temperature
    logger.log(
        logging.INFO if is_silenced() else logging.WARNING,  # which is shown by default
        "%r was wrong on %d of these %d answers, and is now wrong on %d. About %.1f%% of the "
        "passages in texts like the fitted ones become mentions, and %.1f%% stop being mentions.",
        concept.name,
        _mistakes(answers, answers.log_odds),
        len(answers.targets),
        _mistakes(answers, after),
        100 * np.mean((usual <= 0) & (usual + correction.of(simulated) > 0)),
        100 * np.mean((usual > 0) & (usual + correction.of(simulated) <= 0)),
    )
    return correction.added_to(concept, reader.settings.temperature, len(answers.targets))


def with_examples(reader: Reader, concept: NamedConcept) -> NamedConcept:
    """The concept after its own phrases were taught as yes."""
    reader = reader.with_concepts([concept])
    passages = reader.split(concept.phrases)
    if not len(passages):
        return concept
    correction = _correction(reader, _answers(reader, passages, len(concept.phrases)))
    return correction.added_to(concept, reader.settings.temperature)


def answers_about(
    reader: Reader, embeddings: Floats, strings: Sequence[str], texts: Sequence[str] = ()
) -> Answers:
    """What a reader of one concept makes of passages, as answers whose targets are still 0."""
    (concept,) = reader.concepts
    texts = texts or strings
    # Its own judge is asked below. The judges of a merged concept's parts are asked here.
    logits = reader.scorer.score(embeddings, strings, () if concept.judging else texts)[:, 0]
    odds = np.zeros_like(logits)
    if concept.judging:
        # Each passage is judged, so that a lesson can make a candidate of one that was none.
        judging = replace(concept.judging, lowest=-np.inf)
        odds = reader.scorer.judged(strings, texts, judging, logits)
        logits = logits + concept.judging.weight * odds
    answers = Answers.of_passages(embeddings, logits / reader.settings.temperature, 0 * logits)
    return replace(answers, judged=odds)


def _answers(reader: Reader, passages: Passages, yes: int) -> Answers:
    """The answers about some texts, of which the first `yes` are yes."""
    strings = passages.strings
    known = answers_about(reader, reader.embed(strings), strings, passages.wholes())
    texts, rows = np.unique(passages.rows, return_inverse=True)
    weights = np.full(len(texts), max(1, _FEW / len(texts)), np.float32)
    return replace(known, rows=rows, targets=(texts < yes).astype(np.float32), weights=weights)


def _correction(reader: Reader, answers: Answers) -> Correction:
    (concept,) = reader.concepts
    simulated = reader.background.simulated.embeddings
    usual = reader.scorer.score(simulated)[:, 0] / reader.settings.temperature
    one_sided = (2 * answers.targets.mean() - 1) ** 2
    total = len(answers.targets) * (_ANCHOR + _ONE_SIDED_ANCHOR * one_sided)
    anchors = Answers.of_passages(simulated, usual, scipy.special.expit(usual), total / len(usual))
    prior = replace(PERSON, information=_INFORMATION * concept.answers)
    return Correction.fit(answers + anchors, prior, reader.background)


def _mistakes(answers: Answers, log_odds: Floats) -> int:
    is_tagged = np.bincount(answers.rows, log_odds > 0) > 0
    return int((is_tagged != answers.targets).sum())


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
