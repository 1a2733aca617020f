"""What a model finds in one text before any edit: its concepts, and how each sways the answer."""

from dataclasses import dataclass, replace
from itertools import groupby
from typing import Any

import numpy as np

from conceptlayers.app.revisions import Served
from conceptlayers.auditing.statistics import log_odds
from conceptlayers.backbones.texts import Text, joined
from conceptlayers.bottleneck.model import BottleneckModel
from conceptlayers.errors import InputError
from conceptlayers.explanation import Finding
from conceptlayers.fill_mask.sentences import MASK, MAX_CHARACTERS, checked, has_mask
from conceptlayers.model import ConceptModel
from conceptlayers.tagger.tagger import Tagger
from conceptlayers.words import Span

MAX_PROMPT = 5000  # characters: a decoder reads its prompt again at each move of a slider


@dataclass(frozen=True)
class Contribution:
    """What a concept adds to the log odds of the label that it favours most."""

    label: str | None  # None if nothing is left of the text without the concept
    log_odds: float  # how far that label's log odds fall when the concept is removed


@dataclass(frozen=True, eq=False)
class Analysis:
    """A text, and all that the page shows of it whatever the sliders say."""

    text: Text  # as the model gets it
    findings: tuple[Finding, ...]
    contributions: dict[str, Contribution]  # of a classifier's findings
    readable: bool
    truncated: bool  # whether the model's answer rests on the start of the text alone


def analyse(model: Served, typed: Text, cut: int | None) -> Analysis:
    """Read a text. One on which the model's answer would mean nothing is refused."""
    if isinstance(model, Tagger):
        _check_length(typed, MAX_CHARACTERS)
        explanation = model.explain(typed, len(model.concepts))
        return Analysis(typed, explanation.concepts, {}, explanation.readable, truncated=False)
    _check_length(typed, MAX_PROMPT if model.kind == "decoder" else MAX_CHARACTERS)
    text = typed
    if model.kind == "masked_lm" and has_mask(joined(typed)):
        text = checked(joined(typed)).replace(MASK, model.tokenizer.mask_token)
    (truncated,) = model.truncated([text])
    if truncated and model.kind == "decoder":
        raise InputError("The prompt is longer than the model has room for.")
    if model.form == "attachment":
        explanation = model.explain(text, len(model.concepts))
        findings = list(explanation)
    else:
        # A few words may express a concept for which the whole text has a negative score.
        explanation = model.explain(text, cut=cut)
        findings = [replace(each, score=each.words[0].score) for each in explanation]
        findings = sorted((each for each in findings if each.score > 0), key=lambda f: -f.score)
    if not (explanation.readable or model.kind == "decoder"):
        raise InputError(
            "The model can't read this text: it doesn't know its language or its words."
        )
    names = [finding.name for finding in findings]
    contributions = (
        _contributions(model, text, names, cut) if names and model.kind == "classifier" else {}
    )
    return Analysis(text, tuple(findings), contributions, explanation.readable, truncated)


def attenuated_spans(
    model: BottleneckModel, text: Text, name: str, cut: int | None
) -> tuple[Span, ...] | None:
    """The runs of words on which attenuating a concept acts, or None for the whole text."""
    if model.recipe == "paper":
        return None
    weights = model.word_weights(text, {name: 0}, cut=cut)
    words: Any = weights.reset_index().itertuples()
    runs = (list(run) for weight, run in groupby(words, lambda word: word.weight) if not weight)
    return tuple((run[0].start, run[-1].end) for run in runs)


def _check_length(text: Text, limit: int) -> None:
    whole = joined(text)
    if len(whole) > limit:
        raise InputError(f"The text has {len(whole):,} characters; the limit is {limit:,}.")
    if not any(map(str.isalnum, whole)):
        raise InputError("The text has no words. Type some, and press Enter.")


def _contributions(
    model: ConceptModel, text: Text, names: list[str], cut: int | None
) -> dict[str, Contribution]:
    kept = model.predict([text], logits=True)
    effects = model.contributions([text], cut=cut, logits=True).loc[0].loc[names].to_numpy()
    exclusive = model.exclusive_labels
    lost = log_odds(kept.to_numpy(), exclusive) - log_odds(kept.to_numpy() - effects, exclusive)
    labels = list(kept.columns) if len(kept.columns) > 1 else ["a lower score", "a higher score"]
    # Labels that don't compete can all gain by a removal, so there the largest change counts.
    competing = exclusive or len(kept.columns) == 1
    columns = (lost if competing else np.abs(lost)).argmax(1)
    return {
        name: Contribution(None, 0)
        if np.isnan(row[column])
        else Contribution(labels[column], float(row[column]))
        for name, row, column in zip(names, lost, columns, strict=True)
    }
