"""An explanation of a text: its concepts, their passages, and the words that speak for them."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import replace

import numpy as np

from conceptlayers.backbones.texts import Text, joined
from conceptlayers.explanation import Explanation, Finding, Word
from conceptlayers.tagging.arrays import Floats
from conceptlayers.tagging.reader import Reader, Reading
from conceptlayers.words import STOP_WORDS, content_words

_SHOWN_WORDS = 5
_SHOWN_WITHIN = 2.0  # A word is shown if its logit comes this near to the strongest word's.
_PASSAGES_FOR_WORDS = 10


def explanations(reader: Reader, texts: Iterable[Text], k: int) -> Iterator[Explanation]:
    """Up to `k` concepts that each text mentions, the likeliest first. The user's own are kept."""
    for reading in reader.read(texts):
        mentions = _mentions(reading)
        drafts = [
            [_draft(reader, name, mentions[row, name]) for name in _shown(reader, strongest, k)]
            for row, strongest in enumerate(reading.strongest(), reading.first_row)
        ]
        # The words of all the batch's findings are read together, each as a passage of its own.
        words = sorted({word.text for own in drafts for draft in own for word in draft.words})
        scores = reader.scorer.score(reader.embed(words), words) if words else ()
        logits = dict(zip(words, scores, strict=True))
        passages = reading.passages
        for text, own, is_readable in zip(passages.texts, drafts, passages.readable, strict=True):
            findings = tuple(_with_best_words(reader, draft, logits) for draft in own)
            yield Explanation(joined(text), findings, False, bool(is_readable))


def _mentions(reading: Reading) -> dict[tuple[int, str], list[Word]]:
    """The passages of each text's row and each concept that it mentions."""
    table = reading.mentions()[["row", "concept", "passage", "start", "end", "probability"]]
    passages = defaultdict(list)
    for row, name, *fields in table.itertuples(index=False):
        passages[row, name].append(Word(*fields))
    return passages


def _shown(reader: Reader, strongest: Floats, k: int) -> list[str]:
    """The names of the concepts to show, given a text's (concepts,) highest logits."""
    mentioned = [
        column for column in np.argsort(-strongest, kind="stable") if strongest[column] > 0
    ]
    shown = sorted(mentioned, key=lambda column: reader.concepts[column].origin != "user")[:k]
    return [reader.names[column] for column in mentioned if column in shown]


def _draft(reader: Reader, name: str, passages: Sequence[Word]) -> Finding:
    """A concept's finding in a text, with all the content words of its likeliest passages."""
    likeliest = sorted(passages, key=lambda passage: -passage.score)[:_PASSAGES_FOR_WORDS]
    words = tuple(
        Word(passage.text[start:end], passage.start + start, passage.start + end, 0)
        for passage in likeliest
        for start, end in content_words(passage.text, STOP_WORDS[reader.settings.language])
    )
    return Finding(name, likeliest[0].score, words, tuple(passages))


def _with_best_words(reader: Reader, draft: Finding, of_word: Mapping[str, Floats]) -> Finding:
    """Keep the words that speak most for the concept, given each one's (concepts,) logits."""
    if not draft.words:
        return replace(draft, words=(max(draft.passages, key=lambda passage: passage.score),))
    column = reader.names.index(draft.name)
    logits = np.array([of_word[word.text][column] for word in draft.words])
    probabilities = reader.settings.probabilities(logits)
    words = tuple(
        replace(draft.words[place], score=float(probabilities[place]))
        for place in np.argsort(-logits, kind="stable")[:_SHOWN_WORDS]
        if logits[place] >= logits.max() - _SHOWN_WITHIN
    )
    return replace(draft, words=words)
