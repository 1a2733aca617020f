"""The names that a cluster might have: its own phrases, and the packaged ontology's topics.

A judge then says which of them holds. None has an opinion in it, or is a person's name.
"""

import math
import tomllib
from collections import Counter
from collections.abc import Sequence
from functools import cache, cached_property
from importlib.resources import files

import networkx as nx
import numpy as np
from numpy.typing import NDArray

from conceptlayers.ontology.edges import general_ontology
from conceptlayers.tagging.arrays import Floats, unit
from conceptlayers.tagging.phrases import index_phrases, likely_nouns
from conceptlayers.tagging.protocols import Encoder
from conceptlayers.tagging.splitting import GRAMMAR, is_past_tense
from conceptlayers.tagging.units import Units
from conceptlayers.tagging.wordings import plain_word
from conceptlayers.words import PARTICLES, STOP_WORDS, content_stems

_SHORTLIST = 25  # So many phrases of each cluster are embedded.
_OWN_PHRASES = 3  # of those are offered,
_TOPICS = 2  # and so many of the ontology's topics,
# if they have this share of the best phrase's cosine. The judge takes "transport" for "transfer".
_NEAR = 0.7
# A phrase's merit is its cosine with the cluster, plus this times the root of the share that has
# it. In reviews, where a name should be that of the thing judged, each further word costs some.
_SHARE_WEIGHT = 0.3
_WORD_COST = 0.08
_TWINS = 0.75  # Two names with this cosine say the same.
_PERSON = 0.05  # how much more a word must be like people's names than like other names
# These branches of the ontology hold no subjects, or places, which a text must name itself.
_NO_THEMES = ("Emotions", "Opinions", "Time")
_REGIONS = ("Africa", "Americas", "Asia", "Europe", "Middle East", "Oceania")


class Namer:
    def __init__(self, units: Units, encoder: Encoder, language: str) -> None:
        self.units = units
        self.encoder = encoder
        self.language = language
        self.index = index_phrases(units.strings, STOP_WORDS[language])
        self._nouns = likely_nouns(units.strings) if language in ("english", "german") else None
        self._embeddings: dict[str, Floats] = {}

    def candidates(self, members: NDArray[np.intp], centroid: Floats) -> list[str]:
        """Names for some of the units, the likeliest first, given their (size,) direction."""
        index = self.index
        counts = Counter(phrase for member in members for phrase in index.of_text[member])
        rarity = {
            each: math.log(1 + len(index.of_text) / index.text_counts[each]) for each in counts
        }
        telling = sorted(counts, key=lambda phrase: -(counts[phrase] - 0.9) * rarity[phrase])
        shares = {
            index.spelling[each]: counts[each] / len(members) for each in telling[:_SHORTLIST]
        }
        best = (self._embed([*shares]) @ centroid).max() if shares else 0
        shares = {name: share for name, share in shares.items() if self._is_allowed(name, share)}

        def merit(name: str) -> float:
            cost = _WORD_COST * name.count(" ") * self.units.are_reviews
            bonus = _SHARE_WEIGHT * math.sqrt(shares.get(name, 0))
            return float(self._embeddings[name] @ centroid) + bonus - cost

        own = [
            name
            for name in sorted(shares, key=merit, reverse=True)
            if not self._names_a_person(name)
        ]
        nearest = self._near_topics(centroid, best) if self.language == "english" else []
        ranked = sorted(dict.fromkeys([*own[:_OWN_PHRASES], *nearest]), key=merit, reverse=True)
        # The nearest topic's categories are the last resort, as "sports" is for a mix of games.
        broader = [each for topic in nearest[:1] for each in _general_topics()[topic]]
        return [*ranked, *(each for each in broader if each not in ranked)]

    def twin(self, name: str, others: Sequence[str]) -> str | None:
        """The one of `others` that says the same as `name`, if there is one."""
        stems = {*content_stems(name, self.language)}
        for other in others:
            theirs = {*content_stems(other, self.language)}
            # In reviews, "hotel staff" adds nothing to "staff". In messages, "virtual card" does.
            if stems == theirs or (self.units.are_reviews and stems > theirs):
                return other
        if not others:
            return None
        # Embeddings are taken relative to a plain word, since some encoders find all words alike.
        vectors = unit(self._embed([name, *others]) - plain_word(self.encoder))
        cosines = vectors[1:] @ vectors[0]
        return others[int(cosines.argmax())] if cosines.max() > _TWINS else None

    def _near_topics(self, centroid: Floats, best: float) -> list[str]:
        """The ontology's topics for a cluster, if they fit nearly as well as its `best` phrase."""
        topics, cosines = list(_general_topics()), self._topics @ centroid
        return [topics[at] for at in np.argsort(-cosines)[:_TOPICS] if cosines[at] >= _NEAR * best]

    def _is_allowed(self, name: str, share: float) -> bool:
        words = name.split()
        # Outside German, capitals mark a place or a product, which a text must be all about.
        if self.language != "german" and any(word.istitle() for word in words):
            return not self.units.are_passages and share >= 0.4
        head = words[-2] if words[-1] in PARTICLES else words[-1]  # as in "failed top up"
        is_noun = (self._nouns is None or head.lower() in self._nouns) and not is_past_tense(head)
        return is_noun and not _is_vague(name) and GRAMMAR.adjectives.isdisjoint(words)

    def _names_a_person(self, name: str) -> bool:
        nearness = self._embed(name.lower().split()) @ self._kinds_of_name.T
        return bool((nearness[:, 0] - nearness[:, 1:].max(1) > _PERSON).any())

    @cached_property
    def _kinds_of_name(self) -> Floats:
        """The directions of people's names, and then those of other names and of plain words."""
        means = [self._embed(_lexicon()[kind]).mean(0) for kind in ("people", "places", "brands")]
        return unit(np.stack([*means, plain_word(self.encoder)]))

    @cached_property
    def _topics(self) -> Floats:
        """(topics, size)"""
        return self._embed(list(_general_topics()))

    def _embed(self, names: Sequence[str]) -> Floats:
        if new := [name for name in dict.fromkeys(names) if name not in self._embeddings]:
            self._embeddings.update(zip(new, self.encoder.embed(new), strict=True))
        return np.array([self._embeddings[name] for name in names])


@cache
def _lexicon() -> dict[str, list[str]]:
    lists = tomllib.loads(files(__package__).joinpath("lexicon.toml").read_text("utf-8"))
    return {name: words.split() for name, words in lists.items()}


@cache
def _general_topics() -> dict[str, list[str]]:
    """The packaged ontology's English topics, each with its categories, the narrowest first."""
    graph = general_ontology()
    (root,) = (topic for topic in graph if not graph.pred[topic])
    unfit = {root, *filter(_is_vague, graph)}
    for branch in (*_NO_THEMES, *_REGIONS):
        unfit |= {branch, *nx.descendants(graph, branch)}
    return {
        topic.lower(): [above.lower() for above in path[-2::-1] if above not in unfit]
        for topic, path in nx.shortest_path(graph, root).items()
        if topic not in unfit
    }


def _is_vague(name: str) -> bool:
    return {*content_stems(name, "english")} <= _vague_stems()


@cache
def _vague_stems() -> set[str]:
    return {*content_stems(" ".join(_lexicon()["vague"]), "english")}
