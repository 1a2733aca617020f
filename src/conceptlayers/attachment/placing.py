"""Finding where concepts lie in a model: their vectors for scores, and directions for steering."""

from collections.abc import Sequence
from dataclasses import dataclass

import torch
from scipy.optimize import linear_sum_assignment
from torch import Tensor
from torch.nn.functional import normalize

from conceptlayers.attachment.adapting import adapt_to_covariance, adapt_to_texts
from conceptlayers.attachment.contrasts import RANK, fit_contrast
from conceptlayers.attachment.directions import Aim, Aimer
from conceptlayers.attachment.state import ConceptRows, TextSpread
from conceptlayers.backbones.backbone import Backbone
from conceptlayers.ontology.descriptions import Described
from conceptlayers.tagging.arrays import unit
from conceptlayers.tagging.clusters import find_clusters
from conceptlayers.tagging.concepts import NamedConcept
from conceptlayers.tagging.encoder import TransformerEncoder
from conceptlayers.tagging.wordings import plain_word

# A name joins its concept's phrases if it is this near to them. A label such as "c1" is not.
_TELLING_NAME = 0.2
# If a plain word's embedding is so long, as E5's is, it is most of any name's.
_CROWDED = 0.75


@dataclass(frozen=True)
class Placer:
    """Makes the rows of concepts. Without `texts` it knows only how the fitted ones were spread."""

    model: Backbone
    encoder: TransformerEncoder
    spread: TextSpread
    aimer: Aimer
    texts: Sequence[str] = ()
    meanings: Tensor | None = None  # (texts, size)

    def named(self, concepts: Sequence[NamedConcept], mentioned: Sequence[bool]) -> ConceptRows:
        """The rows of named concepts. Those that the texts have `mentioned` move towards them."""
        topics = [place for place, concept in enumerate(concepts) if not concept.pairs]
        contrasts = [place for place, concept in enumerate(concepts) if concept.pairs]
        parts = [self._contrast(concepts[place]) for place in contrasts]
        if topics:
            parts.append(
                self._topics([concepts[p] for p in topics], [mentioned[p] for p in topics])
            )
        made = [*contrasts, *topics]
        return ConceptRows.joined(parts).take([made.index(place) for place in range(len(made))])

    def at(self, concepts: Sequence[NamedConcept], vectors: Tensor) -> ConceptRows:
        """The rows of concepts whose (concepts, size) vectors were found in the texts."""
        return self._rows(vectors, self.aimer.at_topics(concepts, vectors))

    def chosen(self, count: int, candidates: Described) -> list[NamedConcept]:
        """At most `count` of an ontology's candidates: one for each cluster of the texts."""
        assert self.meanings is not None
        known = [
            NamedConcept(name, "ontology", tuple(phrase for phrase in phrases if phrase != name))
            for name, phrases in candidates.items()
        ]
        affinity = find_clusters(self.meanings, count)[:count] @ self._seeds(known).T
        _, columns = linear_sum_assignment(affinity.numpy(), maximize=True)
        return [known[column] for column in columns]

    def _topics(self, concepts: Sequence[NamedConcept], mentioned: Sequence[bool]) -> ConceptRows:
        seeds = self._seeds(concepts)
        if self.meanings is None:
            vectors = adapt_to_covariance(seeds, self.spread.covariance)
        else:
            found = torch.tensor(mentioned)
            vectors = seeds.clone()
            vectors[found] = adapt_to_texts(seeds[found], self.meanings)
        # Only texts that mention a concept say which of a decoder's words are meant.
        is_blind = self.meanings is None and self.model.task.generates
        return self._rows(vectors, self.aimer.at_topics(concepts, seeds if is_blind else vectors))

    def _contrast(self, concept: NamedConcept) -> ConceptRows:
        """A contrast's score is positive for a text on the side of the pairs' second words."""
        pairs = dict(concept.pairs)
        embed = self.encoder.embed_names
        vector = torch.from_numpy(unit((embed([*pairs.values()]) - embed([*pairs])).mean(0)))
        erasers, midpoints = fit_contrast(self.model, concept.name, pairs, self.texts)
        rows = self._rows(vector[None], [self.aimer.at_contrast(pairs, vector)])
        rows.erasers[0] = erasers
        rows.midpoints[0] = midpoints
        return rows

    def _seeds(self, concepts: Sequence[NamedConcept]) -> Tensor:
        """(concepts, size): the unit mean embedding of each one's name and phrases."""
        wordings = [(concept.name, *concept.phrases) for concept in concepts]
        embedded = self.encoder.embed_names([phrase for phrases in wordings for phrase in phrases])
        means = []
        for own in torch.from_numpy(embedded).split([len(phrases) for phrases in wordings]):
            is_label = len(own) > 1 and own[0] @ normalize(own[1:].mean(0), dim=0) < _TELLING_NAME
            means.append(own[int(is_label) :].mean(0))
        seeds = torch.stack(means)
        plain = torch.from_numpy(plain_word(self.encoder))
        if plain.norm() > _CROWDED:
            shared = normalize(plain, dim=0)
            seeds -= (seeds @ shared).outer(shared)
        return normalize(seeds)

    def _rows(self, vectors: Tensor, aims: Sequence[Aim]) -> ConceptRows:
        spellings, weights = zip(*(aim.words for aim in aims), strict=True)
        return ConceptRows(
            vectors=vectors,
            erasers=torch.zeros(len(vectors), RANK, self.model.width),
            midpoints=torch.zeros(len(vectors), RANK),
            pushes=torch.stack([aim.push for aim in aims]),
            probes=torch.stack([aim.probe for aim in aims]),
            spellings=torch.stack(spellings),
            word_weights=torch.stack(weights),
        )
