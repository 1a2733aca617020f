"""The passages that a visitor is asked about, and what the answers have changed."""

import math
from dataclasses import dataclass, replace
from functools import lru_cache

import pandas as pd

from conceptlayers.app.revisions import Models, Revisions, Served
from conceptlayers.backbones.texts import Text, joined
from conceptlayers.fill_mask.sentences import MAX_CHARACTERS

QUESTIONS = 5  # from the text in the box, and as many from the others
# Each round reads about this many characters of the texts, so that it takes seconds.
_PART = 30_000
_CACHE_SIZE = 16


@dataclass(frozen=True)
class Progress:
    """A concept before any answer, and now."""

    # Each labelled passage, its label, and whether it was tagged before and is now.
    judged: list[tuple[str, bool, bool, bool]]
    texts: int  # in which the rest is counted
    before: int  # texts that mention the concept
    now: int
    gained: list[str]  # passages that were not judged
    lost: list[str]


class Questioner:
    """Picks passages to label from a new part of the texts each round. The first shows progress."""

    def __init__(self, models: Models, texts: list[str]) -> None:
        self._models = models
        count = min(len(texts), math.ceil(sum(map(len, texts)) / _PART))
        self._parts = [tuple(texts[start::count]) for start in range(count)] or [()]
        self._mentions = lru_cache(_CACHE_SIZE)(_mentions)
        self._doubtful = lru_cache(_CACHE_SIZE)(_doubtful)

    def questions(
        self, revisions: Revisions, concept: str, text: Text
    ) -> tuple[list[str], list[str]]:
        """The passages most worth judging in the visitor's `text`, and in the server's texts."""
        model = self._models.revised(revisions)
        judged = tuple(revisions.answers(concept))
        typed = (text,) if len(joined(text)) <= MAX_CHARACTERS else ()
        own = self._doubtful(model, concept, typed, judged)
        part = self._parts[len(revisions.lessons) % len(self._parts)]
        return own, self._doubtful(model, concept, part, (*judged, *own))

    def progress(self, revisions: Revisions, concept: str) -> Progress | None:
        """What the answers about a concept have changed, if there are any."""
        if not (answers := revisions.answers(concept)):
            return None
        untaught = replace(revisions, lessons=())
        models = [self._models.revised(each) for each in (untaught, revisions)]
        found = [model.tag(list(answers))[concept] for model in models]
        before, now = (self._mentions(model, concept, self._parts[0]) for model in models)
        old, new = (dict.fromkeys(table["passage"]) for table in (before, now))
        return Progress(
            list(zip(answers, answers.values(), *found, strict=True)),
            len(self._parts[0]),
            before["row"].nunique(),
            now["row"].nunique(),
            [passage for passage in new if passage not in old and passage not in answers],
            [passage for passage in old if passage not in new and passage not in answers],
        )


def _mentions(model: Served, concept: str, texts: tuple[str, ...]) -> pd.DataFrame:
    table: pd.DataFrame = model.mentions(list(texts))
    return table[table["concept"] == concept]


def _doubtful(
    model: Served, concept: str, texts: tuple[Text, ...], asked: tuple[str, ...]
) -> list[str]:
    """A model keeps no passage that it was taught, so it may ask again. Those are left out."""
    passages = model.doubtful(concept, list(texts), QUESTIONS + len(asked))["passage"]
    return [passage for passage in passages if passage not in asked][:QUESTIONS]
