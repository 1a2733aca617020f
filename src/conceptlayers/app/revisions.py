"""What a visitor has added and taught. Each gets a copy of the model, on the same weights."""

import copy
import json
from dataclasses import astuple, dataclass, replace
from functools import lru_cache
from typing import Any, NamedTuple, Self

from conceptlayers.errors import InputError
from conceptlayers.model import ConceptModel
from conceptlayers.ontology.descriptions import name_key
from conceptlayers.tagger.tagger import Tagger

Served = ConceptModel | Tagger  # what the page calls the model

MAX_ADDED = 20
MAX_LESSONS = 200
MAX_NAME = 60
MAX_EXAMPLES = 1000  # characters
_CACHE_SIZE = 64


class Addition(NamedTuple):
    concept: str
    examples: tuple[str, ...]


class Lesson(NamedTuple):
    """The passages that were labelled for a concept in one round: one call of `teach`."""

    concept: str
    yes: tuple[str, ...]
    no: tuple[str, ...]


@dataclass(frozen=True)
class Revisions:
    """The steps from the server's model to a visitor's."""

    added: tuple[Addition, ...] = ()
    lessons: tuple[Lesson, ...] = ()

    def __post_init__(self) -> None:
        if len(self.added) > MAX_ADDED or len(self.lessons) > MAX_LESSONS:
            raise InputError(
                f"The page holds {MAX_ADDED} new concepts and {MAX_LESSONS} rounds of answers. "
                "Download your model, and start the page on that to go on."
            )

    def to_json(self) -> str:
        """The revisions as the browser keeps them."""
        return json.dumps(astuple(self))

    @classmethod
    def from_json(cls, kept: str) -> Self:
        """What `to_json` wrote."""
        try:
            added, lessons = _as_tuples(json.loads(kept))
            return cls(tuple(map(Addition._make, added)), tuple(map(Lesson._make, lessons)))
        except (json.JSONDecodeError, TypeError):
            raise InputError("Your changes can't be read. Open the page in a new tab.") from None

    def with_concept(self, name: str, examples: str) -> Self:
        """These and a new concept, which redefines one that was added under its name.

        `examples` are phrases with commas between them.
        """
        name = " ".join(name.split())
        if not name:
            raise InputError("Type a name for the new concept.")
        if len(name) > MAX_NAME or len(examples) > MAX_EXAMPLES:
            raise InputError(
                f"A name may have {MAX_NAME} characters, and its examples {MAX_EXAMPLES:,}."
            )
        phrases = tuple(phrase.strip() for phrase in examples.split(",") if phrase.strip())
        return replace(self, added=(*self.without(name).added, Addition(name, phrases)))

    def with_lesson(self, lesson: Lesson) -> Self:
        return replace(self, lessons=(*self.lessons, lesson))

    def without(self, name: str) -> Self:
        """These, less all that was done to one concept."""
        key = name_key(name)
        added = tuple(each for each in self.added if name_key(each.concept) != key)
        lessons = tuple(each for each in self.lessons if name_key(each.concept) != key)
        return replace(self, added=added, lessons=lessons)

    def answers(self, name: str) -> dict[str, bool]:
        """Each passage that was judged for a concept, and whether it is about it."""
        own = (each for each in self.lessons if name_key(each.concept) == name_key(name))
        return {passage: passage in each.yes for each in own for passage in each.yes + each.no}


class Models:
    """Makes each visitor's model from the server's, which never changes."""

    def __init__(self, original: Served) -> None:
        self.original = original
        self.revised = lru_cache(_CACHE_SIZE)(self._revised)

    def topics(self, revisions: Revisions) -> list[str]:
        """The concepts that can be taught and checked, the visitor's newest first."""
        model = self.revised(revisions)
        names = [*(each.concept for each in reversed(revisions.added)), *own_first(model)]
        contrasts = getattr(model, "contrasts", ())
        return [name for name in dict.fromkeys(names) if name not in contrasts]

    def topic(self, revisions: Revisions, picked: str | None) -> str | None:
        """The picked one of the `topics`. If it is gone, the first takes its place."""
        topics = self.topics(revisions)
        return picked if picked in topics else next(iter(topics), None)

    def clashing_concept(self, name: str) -> str | None:
        """The server's concept that a new one of this name would clash with."""
        return next(
            (each for each in self.original.concepts if name_key(each) == name_key(name)), None
        )

    def _revised(self, revisions: Revisions) -> Served:
        """Take the last step. The model before it is usually in the cache."""
        model: Served
        if revisions.lessons:
            model = copy.copy(self.revised(replace(revisions, lessons=revisions.lessons[:-1])))
            concept, yes, no = revisions.lessons[-1]
            model.teach(concept, list(yes), list(no))
        elif revisions.added:
            model = copy.copy(self.revised(Revisions(revisions.added[:-1])))
            concept, examples = revisions.added[-1]
            try:
                model.add({concept: list(examples or [concept])})
            except InputError:
                if not (taken := self.clashing_concept(concept)):
                    raise
                raise InputError(
                    f"The model has “{taken}” already. Choose another name, or correct that "
                    "concept in the tab “Teach”."
                ) from None
        else:
            model = self.original
        return model


def own_first(model: Served, cut: int | None = None) -> list[str]:
    """A layer's concepts: the user's own in their order, and then the others by the alphabet."""
    if isinstance(model, Tagger):
        return model.concepts
    names = model.concepts if model.form == "attachment" else model.concepts_at(cut)
    return list(dict.fromkeys([*model.phrases(cut), *sorted(names, key=str.casefold)]))


def _as_tuples(value: Any) -> Any:
    return tuple(map(_as_tuples, value)) if isinstance(value, list) else value
