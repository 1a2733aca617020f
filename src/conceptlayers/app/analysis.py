"""What a model finds in one text before any edit: its concepts, and how each sways the answer."""

from dataclasses import dataclass

from conceptlayers.analysis.explanation import Finding, Word
from conceptlayers.analysis.finding import score_texts
from conceptlayers.analysis.statistics import log_odds
from conceptlayers.app.abilities import Abilities
from conceptlayers.app.reach import Reach, reach_of
from conceptlayers.backbones.texts import Text, joined
from conceptlayers.bottleneck.calibrated import CalibratedBottleneck
from conceptlayers.errors import InputError
from conceptlayers.fill_mask.sentences import MASK, MAX_CHARACTERS, checked, has_mask
from conceptlayers.layer.attachment import Attachment
from conceptlayers.model import ConceptModel
from conceptlayers.words import Span

MAX_CONCEPTS = 5


@dataclass(frozen=True)
class Push:
    """What a concept adds to a classifier's answer."""

    label: str  # the one that loses most when the concept is removed
    logits: float  # how much that label's log odds fall


@dataclass(frozen=True)
class Mention:
    """A concept of the text."""

    finding: Finding
    reach: Reach
    push: Push | None


@dataclass(frozen=True)
class Analysis:
    """A text, and all that the page shows of it whatever the sliders say."""

    text: Text  # as the model gets it
    mentions: tuple[Mention, ...]
    unread: tuple[Span, ...]  # the parts of `joined(text)` for which the model had no room
    about_scores: str


def analyse(model: ConceptModel, typed: Text, cut: int | None) -> Analysis:
    """Read a text. One on which the model's answer would mean nothing is refused."""
    can = Abilities.of(model)
    text = _checked(model, typed)
    explanation = model.explain(text, MAX_CONCEPTS, cut=cut)
    if not (explanation.readable or can.generates):
        raise InputError("The model can't read this text: it doesn't know most of its words.")

    findings = list(explanation)
    if can.attached and can.attenuates:
        findings += _passing_mentions(model, text, [finding.name for finding in findings])
    mentions = []
    for finding in findings[:MAX_CONCEPTS]:
        reach = reach_of(model, text, finding.name, cut) if can.attenuates else Reach()
        push = _push(model, text, finding.name, cut) if reach and can.weighs_concepts else None
        mentions.append(Mention(finding, reach, push))
    unread = _unread(model, text) if explanation.truncated else ()
    return Analysis(text, tuple(mentions), unread, _about_scores(model, cut))


def _checked(model: ConceptModel, typed: Text) -> Text:
    """The text, with a masked LM's mask spelt as its tokenizer knows it."""
    whole = joined(typed)
    if len(whole) > MAX_CHARACTERS:
        raise InputError(
            f"The text has {len(whole):,} characters; the limit is {MAX_CHARACTERS:,}."
        )
    if not any(map(str.isalnum, whole)):
        raise InputError("The text has no words. Type some, and press Enter.")
    if model._network.task.kind == "masked_lm" and has_mask(whole):
        return checked(whole).replace(MASK, model.tokenizer.mask_token)
    return typed


def _passing_mentions(model: ConceptModel, text: Text, explained: list[str]) -> list[Finding]:
    """The user's own concepts that are too faint for an explanation, but that an edit finds.

    "The pasta was lovely" may decide a prediction, and yet give "food" a low score. An edit's match
    alone is too often wrong, so a word of its clause must back it.
    """
    ((_, scored),) = score_texts(model._network, [text])
    assert scored.words
    layer = scored.layer
    findings = []
    for name in layer.own:
        column = layer.names.index(name)
        scores = scored.word_scores[:, column].tolist()
        backing = [
            Word(scored.words.text[start:end], start, end, score)
            for (start, end), score in zip(scored.words.spans, scores, strict=True)
            if score >= layer.evidence.backing
        ]
        if backing and name not in explained:
            reach = reach_of(model, text, name, None)
            words = tuple(word for word in backing if reach.covers(word.start))
            if words:
                findings.append(Finding(name, float(scored.scores[column]), words))
    return findings


def _push(model: ConceptModel, text: Text, name: str, cut: int | None) -> Push:
    kept = model.predict([text], logits=True)
    removed = model.predict([text], attenuate={name: 0}, cut=cut, logits=True)
    exclusive = model._network.task.exclusive_labels
    (lost,) = log_odds(kept.to_numpy(), exclusive) - log_odds(removed.to_numpy(), exclusive)
    labels = list(kept.columns) if len(kept.columns) > 1 else ["a lower score", "a higher score"]
    return Push(labels[lost.argmax()], float(lost.max()))


def _unread(model: ConceptModel, text: Text) -> tuple[Span, ...]:
    """What follows the last word that the model read, in the text or in each part of a pair."""
    ends = model.word_scores(text).index.get_level_values("end")
    whole = len(joined(text))
    parts = [(0, whole)] if isinstance(text, str) else [(0, len(text[0])), (len(text[0]), whole)]
    spans = []
    for start, stop in parts:
        last = int(max((end for end in ends if start < end <= stop), default=start))
        if joined(text)[last:stop].strip():
            spans.append((last, stop))
    return tuple(spans)


def _about_scores(model: ConceptModel, cut: int | None) -> str:
    _, layer = model._network.layer_at(cut)
    if isinstance(layer, Attachment):
        return "A score is the whole text's cosine with a concept."
    if isinstance(layer, CalibratedBottleneck):
        return "A score says how many standard deviations the text lies above the fitted texts."
    return "As in the paper, these are the highest cosines, however low they are."
