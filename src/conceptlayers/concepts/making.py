"""From names, definitions, word pairs or a corpus alone, to the rows of an attachment."""

import logging
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass

import torch
from scipy.optimize import linear_sum_assignment
from torch import Tensor
from torch.nn.functional import normalize

from conceptlayers.attachment.adapting import adapt_to_covariance, adapt_to_texts
from conceptlayers.attachment.contrasts import RANK, WordPairs, check_pairs, fit_contrast
from conceptlayers.attachment.directions import Aimer, Aims
from conceptlayers.backbones.backbone import Backbone
from conceptlayers.backbones.texts import Text, joined
from conceptlayers.bottleneck.vectors import Described, describe, without_twins
from conceptlayers.concepts.gates import narrow_gate, widened_gate
from conceptlayers.layer.attachment import Background, ConceptRows
from conceptlayers.ontology.phrases import index_phrases
from conceptlayers.reading.discovery import discover
from conceptlayers.reading.naming import discover_and_name
from conceptlayers.reading.space import MeaningSpace, encoder_to_borrow
from conceptlayers.words import STOP_WORDS, language_of

logger = logging.getLogger(__name__)

# As for `conceptualize`, and a concept may also be a contrast.
OwnConcepts = Iterable[str] | Mapping[str, str | Sequence[str] | WordPairs]
Definitions = dict[str, list[str] | WordPairs]

# A name joins its concept's phrases if it is this near to them. A label such as "c1" is not.
_TELLING_NAME = 0.3
_NAMED_TEXTS = 3000  # in which a bottleneck's candidates are found
_TOPIC_CHARACTERS = 300
_NEVER = 2.0  # a threshold that no cosine passes


def define(concepts: OwnConcepts) -> Definitions:
    """Check a user's concepts, and return each with its phrases or its word pairs."""
    concepts = [concepts] if isinstance(concepts, str) else concepts
    if not isinstance(concepts, Mapping):
        return dict(describe(concepts))
    definitions: Definitions = {}
    for name, given in concepts.items():
        if isinstance(given, Mapping):
            check_pairs(name, given)
            definitions[name] = given
        else:
            definitions.update(describe({name: given}))
    return definitions


def topic_of(phrases: Sequence[str]) -> str:
    """A concept, as a decoder is asked to write about it."""
    return ", ".join(phrases)[:_TOPIC_CHARACTERS]


@dataclass(frozen=True)
class ConceptMaker:
    """Makes concepts for one model and corpus. Without `texts` it has only the background."""

    model: Backbone
    space: MeaningSpace
    background: Background
    aimer: Aimer
    language: str
    texts: Sequence[str] = ()
    meanings: Tensor | None = None  # (texts, size)

    def own(self, definitions: Definitions) -> ConceptRows:
        """The rows of a user's concepts, in their order."""
        topics = {name: given for name, given in definitions.items() if isinstance(given, list)}
        pairs = {name: given for name, given in definitions.items() if isinstance(given, Mapping)}
        without_twins(self.space.encoder, topics, {})  # This refuses two that tokenise alike.
        parts = [self._named(topics, is_own=True)] if topics else []
        parts += [self._contrast(name, words) for name, words in pairs.items()]
        made = [*topics, *pairs]
        return ConceptRows.joined(parts).take([made.index(name) for name in definitions])

    def discovered(self, count: int, taken: Sequence[str]) -> tuple[list[str], ConceptRows]:
        """At most `count` concepts of the texts, with names unlike those that are `taken`."""
        assert self.meanings is not None
        stop_words = STOP_WORDS[self.language]
        embed = self.space.embed_phrases
        names, vectors = discover_and_name(
            self.texts, self.meanings, count, embed, stop_words, taken
        )
        gates = [narrow_gate(vector, self.background) for vector in vectors]
        return names, self._rows(vectors, gates, self.aimer.at_vectors(vectors))

    def chosen(self, count: int, candidates: Described) -> tuple[list[str], ConceptRows]:
        """At most `count` of an ontology's candidates: one for each cluster of the texts."""
        assert self.meanings is not None
        clusters = discover(self.meanings, count)[:count]
        affinity = clusters @ self.space.seeds(self._mean_embeddings(candidates)).T
        _, columns = linear_sum_assignment(affinity.numpy(), maximize=True)
        known = list(candidates)
        names = [known[column] for column in columns]
        return names, self._named({name: candidates[name] for name in names}, is_own=False)

    def _named(self, topics: Described, is_own: bool) -> ConceptRows:
        embeddings = self._mean_embeddings(topics)
        centre = self.background.centre
        seeds = self.space.seeds(embeddings)
        if self.meanings is None:
            vectors = adapt_to_covariance(seeds, self.background.covariance)
        else:
            stop_words = STOP_WORDS[self.language]
            found = self.space.borne_out(seeds, self.texts, self.meanings, centre, stop_words)
            vectors = seeds.clone()
            vectors[found] = adapt_to_texts(seeds[found], self.meanings)
            for name, expressed in zip(topics, found, strict=True):
                if is_own and not expressed:
                    logger.warning("No text expresses %r. Example phrases may find it.", name)
        gates = [widened_gate(embedding - centre, self.background) for embedding in embeddings]
        if not is_own:
            return self._rows(vectors, gates, self.aimer.at_vectors(vectors))
        aims = self.aimer.at_topics(list(map(topic_of, topics.values())), seeds, vectors)
        return self._rows(vectors, gates, aims)

    def _contrast(self, name: str, pairs: WordPairs) -> ConceptRows:
        """A contrast's score is positive for a text on the side of the pairs' second words."""
        embed = self.space.embed_phrases
        vector = normalize((embed([*pairs.values()]) - embed([*pairs])).mean(0), dim=0)
        erasers, midpoints = fit_contrast(self.model, name, pairs, self.texts)
        rows = self._rows(vector[None], [(vector, _NEVER)], self.aimer.at_contrast(pairs, vector))
        rows.erasers[0] = erasers
        rows.midpoints[0] = midpoints
        return rows

    def _mean_embeddings(self, topics: Described) -> Tensor:
        """(topics, size): the mean embedding of each one's phrases."""
        embed = self.space.embed_phrases
        embed([phrase for name, phrases in topics.items() for phrase in (name, *phrases)])
        means = []
        for name, phrases in topics.items():
            telling = embed([name])[0] @ normalize(embed(phrases).mean(0), dim=0) >= _TELLING_NAME
            means.append(embed([*dict.fromkeys([name, *phrases])] if telling else phrases).mean(0))
        return torch.stack(means)

    def _rows(
        self, vectors: Tensor, gates: Sequence[tuple[Tensor, float]], aims: Aims
    ) -> ConceptRows:
        pushes, probes = aims
        return ConceptRows(
            vectors=vectors,
            gates=torch.stack([direction for direction, _ in gates]) if gates else vectors,
            thresholds=torch.tensor([threshold for _, threshold in gates]),
            erasers=torch.zeros(len(vectors), RANK, self.model.width),
            midpoints=torch.zeros(len(vectors), RANK),
            pushes=pushes,
            probes=probes,
        )


def phrases_of(model: Backbone, texts: Sequence[Text], count: int) -> list[str]:
    """Candidates for a bottleneck of `count` concepts, in the texts' own words.

    They are the names of discovered concepts. If the texts are too few to give enough of those,
    their commonest phrases make up the rest.
    """
    space = MeaningSpace.of(model, encoder_to_borrow(model))
    strings = [joined(model.clipped(text)) for text in texts[:_NAMED_TEXTS]]
    embeddings = space.embed(strings)
    stop_words = STOP_WORDS[language_of(strings)]
    meanings = embeddings - embeddings.mean(0)
    names, _ = discover_and_name(strings, meanings, 2 * count, space.embed_phrases, stop_words)
    if len(names) < 2 * count:
        index = index_phrases(strings, stop_words)
        names += [index.spelling[phrase] for phrase, _ in index.text_counts.most_common(2 * count)]
    return list(dict.fromkeys(names))[: 2 * count]
