"""A check whose answers come from a function or a model, and not from a person."""

from functools import partial
from typing import Any

import numpy as np
from scipy.special import expit

from conceptlayers.checking.result import Check
from conceptlayers.checking.sampling import Sampling
from conceptlayers.errors import InputError
from conceptlayers.tagging.arrays import Floats
from conceptlayers.tagging.concepts import NamedConcept
from conceptlayers.tagging.judges import (
    Judge,
    JudgeChoice,
    Wording,
    as_function,
    ask,
    is_address,
    named_model,
)
from conceptlayers.tagging.nli import DEFAULT_JUDGE, NliJudge
from conceptlayers.tagging.reader import Reader


def judged_check(sampling: Sampling, concept: NamedConcept, judge: Judge, count: int) -> Check:
    rows = sampling.drawn(count)
    asked: list[Any] = [sampling.texts[row] for row in rows]
    answers = ask(judge, Wording(concept.name, concept.phrases), asked) > 0.5
    return sampling.check(dict(zip(rows, answers.tolist(), strict=True)))


def independent_judge(reader: Reader, choice: JudgeChoice) -> Judge:
    """The judge that a user chose. One that taught the concepts is refused."""
    if callable(choice) or is_address(choice):
        return as_function(choice)
    teachers = [DEFAULT_JUDGE, *(judge.source for judge in reader.judges)]
    if choice is None or isinstance(choice, bool) or str(choice) in teachers:
        raise InputError(
            "A check needs a judge that didn't teach the concept: a function, a chat server's "
            "address or another NLI model. `conceptlayers check` writes a sheet for a person."
        )
    return partial(_by_passages, reader, named_model(choice, reader.encoder.device))


def _by_passages(reader: Reader, nli: NliJudge, concept: Any, texts: list[str]) -> Floats:
    """An NLI model reads only short texts, so it gives that of each text's likeliest passage."""
    passages = reader.split(texts)
    odds = np.full(len(texts), -np.inf, np.float32)
    np.maximum.at(odds, passages.rows, nli.is_about([concept, *concept.phrases], passages.strings))
    probabilities: Floats = expit(odds)
    return probabilities
