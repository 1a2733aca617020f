"""Where a fit finds its candidate concepts."""

from __future__ import annotations

import os
from dataclasses import dataclass
from numbers import Integral
from pathlib import Path
from typing import TypeAlias

import networkx as nx

from conceptlayers.errors import InputError
from conceptlayers.ontology.cleaning import clean, general_concepts
from conceptlayers.ontology.descriptions import Described, GivenConcepts, describe
from conceptlayers.ontology.edges import general_ontology, read_edges
from conceptlayers.ontology.wikipedia import API_URL, crawl_categories
from conceptlayers.ontology.wordnet import wordnet_concepts

Ontology: TypeAlias = "str | os.PathLike[str] | nx.DiGraph[str] | GivenConcepts | None"

# A larger graph is taken for a category dump, of which only the broad subjects are candidates.
_CURATED = 5000
MAX_CANDIDATES = 100_000
TEXTS = "texts"


@dataclass(frozen=True)
class Vocabulary:
    """The candidate concepts that an ontology offers."""

    candidates: Described
    graph: nx.DiGraph[str] | None = None  # cleaned, if the candidates came with a hierarchy

    def __post_init__(self) -> None:
        if (count := len(self.candidates)) > MAX_CANDIDATES:
            raise InputError(f"There are {count:,} candidates; the limit is {MAX_CANDIDATES:,}.")

    @classmethod
    def of(cls, ontology: Ontology) -> Vocabulary:
        """Read any of the forms that the argument `ontology` takes."""
        match ontology:
            case None | "general":
                return cls._graph(general_ontology())
            case nx.DiGraph():
                return cls._graph(ontology)
            case "wordnet":
                return cls(describe(wordnet_concepts()))
            case str() if ontology == "wikipedia" or ontology.startswith(("http://", "https://")):
                home = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache")
                crawl = crawl_categories(
                    ["Main topic classifications"],
                    home / "conceptlayers" / "wikipedia",
                    api_url=API_URL if ontology == "wikipedia" else ontology,
                    max_depth=4,
                    max_requests=1500,
                )
                return cls._graph(crawl)
            case str() | os.PathLike():
                return cls._graph(read_edges(Path(ontology).expanduser()))
        return cls(describe(ontology))

    @classmethod
    def _graph(cls, edges: nx.DiGraph[str]) -> Vocabulary:
        graph = clean(edges)
        names = [name for name in graph if name != graph.graph["root"]]
        return cls(describe(general_concepts(graph) if len(graph) > _CURATED else names), graph)


def concept_count(concepts: object, own: int, ontology: Ontology) -> int:
    """How many concepts there are to be, given the argument `concepts` and the user's `own`."""
    if isinstance(concepts, int | Integral):
        count = int(concepts)
    elif ontology is None or is_texts(ontology):
        count = own
    else:
        raise InputError("With an ontology, `concepts` is a number. Name your own in `include`.")
    if count < max(1, own):
        raise InputError(f"There must be at least {max(1, own)} concepts, not {count}.")
    return count


def is_texts(ontology: Ontology) -> bool:
    """Whether concepts are to be found in the user's texts."""
    return isinstance(ontology, str) and ontology == TEXTS
