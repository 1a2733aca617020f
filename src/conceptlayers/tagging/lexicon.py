"""The packaged lists of words with which concepts are made and named."""

import re
import tomllib
from dataclasses import dataclass
from functools import cache
from importlib.resources import files

from conceptlayers.ontology.descriptions import name_key
from conceptlayers.ontology.edges import general_ontology


@dataclass(frozen=True)
class Lexicon:
    """`lexicon.toml` explains each list."""

    broad: list[str]
    specific: list[str]
    opinions: list[str]
    vague: list[str]
    people: list[str]
    places: list[str]
    brands: list[str]
    proper: list[str]
    glosses: dict[str, list[str]]


@cache
def lexicon() -> Lexicon:
    lists = tomllib.loads(
        files("conceptlayers.tagging").joinpath("lexicon.toml").read_text("utf-8")
    )
    glosses = lists.pop("glosses")
    return Lexicon(**{name: words.split() for name, words in lists.items()}, glosses=glosses)


def is_topic(name: str) -> bool:
    """Whether the packaged ontology has a topic of this name."""
    return _singular(name) in _kinds()


def kinds_of(name: str) -> list[str]:
    """The kinds of a category of the packaged ontology, such as tennis for sports, if it is one."""
    return _kinds().get(_singular(name), [])


def categories_of(name: str) -> list[str]:
    """The packaged ontology's categories right above a topic, such as baseball for an inning."""
    return _categories().get(_singular(name), [])


@cache
def _categories() -> dict[str, list[str]]:
    graph = general_ontology()
    return {
        _singular(topic): [_in_sentence(above) for above in graph.pred[topic] if graph.pred[above]]
        for topic in graph
    }


def _in_sentence(topic: str) -> str:
    return topic if topic.split()[0] in lexicon().proper else topic.lower()


@cache
def _kinds() -> dict[str, list[str]]:
    graph = general_ontology()
    kinds = {}
    for category in graph:
        below = [*graph[category], *(kind for child in graph[category] for kind in graph[child])]
        # A kind with kinds of its own is often only related, as "restaurants" is to "food".
        kinds[_singular(category)] = [kind.lower() for kind in below if not graph[kind]]
    return kinds


def _singular(name: str) -> str:
    """A key that a name shares with its plural."""
    return re.sub(r"(ies|y|e?s|e)$", "", name_key(name))
