"""The kinds of a category, by the packaged ontology."""

import re
from functools import cache

from conceptlayers.ontology.descriptions import name_key
from conceptlayers.ontology.edges import general_ontology


def kinds_of(name: str) -> list[str]:
    """The kinds of a category of the packaged ontology, such as tennis for sports, if it is one."""
    return _kinds().get(_singular(name), [])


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
