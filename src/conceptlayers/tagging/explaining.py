"""An explanation of one text: its concepts, their passages, and the words that speak for them."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from conceptlayers.backbones.texts import Text, joined
from conceptlayers.explanation import Explanation, Finding, Word
from conceptlayers.tagging.reader import Reader, Reading
from conceptlayers.words import STOP_WORDS, content_words

_SHOWN_WORDS = 5
_SHOWN_WITHIN = 2.0  # A word is shown if its logit comes this near to the strongest word's.
_PASSAGES_FOR_WORDS = 10


def explanation(reader: Reader, text: Text, k: int) -> Explanation:
    """Up to `k` concepts that a text mentions, the likeliest first. The user's own are kept."""
    (reading,) = reader.read([text])
    (strongest,) = reading.strongest()
    mentioned = [
        column for column in np.argsort(-strongest, kind="stable") if strongest[column] > 0
    ]
    shown = sorted(mentioned, key=lambda column: reader.concepts[column].origin != "user")[:k]
    findings = tuple(_finding(reader, reading, column) for column in mentioned if column in shown)
    return Explanation(joined(text), findings, False, bool(reading.passages.readable[0]))


def _finding(reader: Reader, reading: Reading, column: int) -> Finding:
    places = np.flatnonzero(reading.logits[:, column] > 0)
    table = reading.table(places, np.full_like(places, column))
    fields = table[["passage", "start", "end", "probability"]].itertuples(index=False)
    passages = tuple(Word(*row) for row in fields)
    likeliest = sorted(passages, key=lambda passage: -passage.score)[:_PASSAGES_FOR_WORDS]
    words = _words_behind(reader, column, likeliest)
    return Finding(reader.names[column], likeliest[0].score, words, passages)


def _words_behind(reader: Reader, column: int, passages: Sequence[Word]) -> tuple[Word, ...]:
    """The passages' content words that, read alone, speak most for a concept."""
    stop_words = STOP_WORDS[reader.settings.language]
    words = [
        Word(passage.text[start:end], passage.start + start, passage.start + end, 0)
        for passage in passages
        for start, end in content_words(passage.text, stop_words)
    ]
    if not words:
        return tuple(passages[:1])
    strings = [word.text for word in words]
    logits = reader.scorer.score(reader.embed(strings), strings)[:, column]
    probabilities = reader.settings.probabilities(logits)
    return tuple(
        replace(words[place], score=float(probabilities[place]))
        for place in np.argsort(-logits, kind="stable")[:_SHOWN_WORDS]
        if logits[place] >= logits.max() - _SHOWN_WITHIN
    )
