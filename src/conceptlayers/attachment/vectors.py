"""Fitting each concept's vectors: one that scores whole texts, and those that steer the model."""

from collections.abc import Sequence
from dataclasses import dataclass

import torch
from scipy.optimize import linear_sum_assignment
from torch import Tensor
from torch.nn.functional import normalize

from conceptlayers.attachment.adapting import adapt_to_covariance, adapt_to_texts
from conceptlayers.attachment.contrasts import RANK, fit_contrast, template_sentences
from conceptlayers.attachment.decoder_states import token_states
from conceptlayers.attachment.state import Attachment, ConceptRows
from conceptlayers.attachment.steering import AdditiveSteering
from conceptlayers.attachment.synthetic import topic_sentences
from conceptlayers.attachment.vocabulary import WordFinder
from conceptlayers.attachment.word_lists import WordList
from conceptlayers.io.progress import progress
from conceptlayers.ontology.descriptions import Described
from conceptlayers.tagging.arrays import unit
from conceptlayers.tagging.clusters import find_clusters
from conceptlayers.tagging.concepts import NamedConcept
from conceptlayers.tagging.wordings import plain_word

# A name is averaged with its concept's phrases if it has this cosine with them. A mere label, such
# as "c1", doesn't.
_DESCRIPTIVE_NAME = 0.2
# A space is anisotropic, as E5's is, if the mean of unrelated words' unit embeddings is this long.
# That common direction is then most of any name's embedding, and is projected out.
_ANISOTROPIC = 0.75


@dataclass(frozen=True)
class VectorFitter:
    """Makes a `ConceptRows` of one row for each new concept of an attachment.

    Without `texts`, it knows the corpus only by the attachment's statistics.
    """

    attachment: Attachment
    finder: WordFinder
    texts: Sequence[str] = ()
    centred: Tensor | None = None  # (texts, size): their centred embeddings

    def named(
        self, concepts: Sequence[NamedConcept], mentioned: Sequence[bool]
    ) -> list[ConceptRows]:
        """For concepts that are given by name. Those that are `mentioned` adapt to the texts."""
        topics = [place for place, concept in enumerate(concepts) if not concept.pairs]
        rows = iter(self._topics([concepts[p] for p in topics], [mentioned[p] for p in topics]))
        return [self._contrast(concept) if concept.pairs else next(rows) for concept in concepts]

    def row(
        self, concept: NamedConcept, vector: Tensor, target: Tensor | None = None
    ) -> ConceptRows:
        """The row that scores by a (size,) `vector`, and steers towards it or else to `target`."""
        attachment = self.attachment
        direction, words = self._steering_direction(concept, vector if target is None else target)
        steering_vectors, probes = attachment.steering.along(direction)
        decoder = attachment.settings.decoder
        word_tokens, word_weights = words.packed(decoder.words if decoder else 0)
        return ConceptRows(
            vectors=vector[None],
            erasers=torch.zeros(1, RANK, attachment.backbone.width),
            midpoints=torch.zeros(1, RANK),
            steering_vectors=steering_vectors[None],
            probes=probes[None],
            word_tokens=word_tokens[None],
            word_weights=word_weights[None],
        )

    def choose(self, count: int, candidates: Described) -> list[NamedConcept]:
        """At most `count` of an ontology's candidates: one for each cluster of the texts."""
        assert self.centred is not None
        known = [
            NamedConcept(name, "ontology", tuple(phrase for phrase in phrases if phrase != name))
            for name, phrases in candidates.items()
        ]
        affinity = find_clusters(self.centred, count)[:count] @ self._embed(known).T
        _, columns = linear_sum_assignment(affinity.numpy(), maximize=True)
        return [known[column] for column in columns]

    def _topics(
        self, concepts: Sequence[NamedConcept], mentioned: Sequence[bool]
    ) -> list[ConceptRows]:
        if not concepts:
            return []
        initial = self._embed(concepts)
        if self.centred is None:
            vectors = adapt_to_covariance(initial, self.attachment.statistics.covariance)
        else:
            found = torch.tensor(mentioned)
            vectors = initial.clone()
            vectors[found] = adapt_to_texts(initial[found], self.centred)
        # The covariance alone doesn't say which of a decoder's words are meant.
        by_name = self.centred is None and self.attachment.backbone.task.generates
        targets = initial if by_name else vectors
        return list(map(self.row, progress(concepts, "fitting vectors"), vectors, targets))

    def _contrast(self, concept: NamedConcept) -> ConceptRows:
        """A contrast's score is positive for a text on the side of the pairs' second words."""
        pairs = dict(concept.pairs)
        embed = self.attachment.encoder.embed_names
        vector = torch.from_numpy(unit((embed([*pairs.values()]) - embed([*pairs])).mean(0)))
        row = self.row(concept, vector)
        row.erasers[0], row.midpoints[0] = fit_contrast(
            self.attachment.backbone, concept.name, pairs, self.texts
        )
        return row

    def _steering_direction(self, concept: NamedConcept, target: Tensor) -> tuple[Tensor, WordList]:
        """The (depths, width) direction in the states, and the words that get a logit bias.

        A decoder's direction is a difference of mean states, on sentences made from templates.
        """
        steering = self.attachment.steering
        if isinstance(steering, AdditiveSteering):
            return target[None] @ steering.to_states, WordList({})
        if concept.pairs:
            first, second = map(self._mean_state, template_sentences(dict(concept.pairs)))
            return second - first, WordList({})
        words = self.finder.words([concept.name, *concept.phrases], target)
        sentences = topic_sentences(concept.phrases or [concept.name], [*words])
        return self._mean_state(sentences) - steering.baseline, self.finder.tokenised(words)

    def _mean_state(self, texts: Sequence[str]) -> Tensor:
        depths = self.attachment.settings.steering_depths
        return token_states(self.attachment.backbone, depths, texts).mean(0)

    def _embed(self, concepts: Sequence[NamedConcept]) -> Tensor:
        """(concepts, size): the unit mean embedding of each one's name and phrases."""
        encoder = self.attachment.encoder
        wordings = [(concept.name, *concept.phrases) for concept in concepts]
        embedded = encoder.embed_names([phrase for phrases in wordings for phrase in phrases])
        means = []
        for own in torch.from_numpy(embedded).split([len(phrases) for phrases in wordings]):
            phrases = normalize(own[1:].sum(0), dim=0)
            is_label = len(own) > 1 and own[0] @ phrases < _DESCRIPTIVE_NAME
            means.append(own[int(is_label) :].mean(0))
        vectors = torch.stack(means)
        plain = torch.from_numpy(plain_word(encoder))
        if plain.norm() > _ANISOTROPIC:
            common = normalize(plain, dim=0)
            vectors -= (vectors @ common).outer(common)
        return normalize(vectors)
