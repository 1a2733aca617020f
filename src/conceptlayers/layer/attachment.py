"""Concepts that are attached to a model: reading them changes nothing, and an edit only its own."""

import copy
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Self

import torch
from torch import Tensor
from torch.nn.functional import normalize, pad

from conceptlayers.attachment.meanings import MappedReader, OwnReader, Reader, States
from conceptlayers.attachment.steering import Change, Pushing, Raising, Steering
from conceptlayers.backbones.backbone import Backbone
from conceptlayers.backbones.batch import Batch
from conceptlayers.backbones.buffers import Buffers
from conceptlayers.layer.base import ConceptLayer, Evidence, Reading
from conceptlayers.layer.clauses import ClauseSplitter
from conceptlayers.layer.intervention import Amounts

# A text's least related clause, or its only one, must also pass this cosine.
_WHOLE_TEXT_MATCH = 0.3
# The share of its lead that a clause passes to one that follows on from it.
_CARRY = 0.3
_OWN_EVIDENCE = Evidence(text=0.3, backing=0.2, word=0.5)
# A map keeps only the directions that its corpus has, which makes every cosine a quarter larger.
_MAPPED_EVIDENCE = Evidence(text=0.375, backing=0.25, word=0.625)


class ConceptRows(Buffers):
    """All that is known of each concept, in a row that is used without any other concept's."""

    vectors: Tensor  # (concepts, size): a score is the cosine of a meaning with one of these
    gates: Tensor  # (concepts, size): a clause is about it if its cosine with this
    thresholds: Tensor  # (concepts,): is over this
    erasers: Tensor  # (concepts, rank, width): a contrast's orthonormal directions, or zeros
    midpoints: Tensor  # (concepts, rank): halfway between a contrast's sides, along those
    pushes: Tensor  # (concepts, steering depths, width): what steering adds to a state
    probes: Tensor  # the same shape: a state's product with this is how many pushes it holds

    def take(self, rows: Sequence[int]) -> Self:
        return type(self)(**{name: value[list(rows)] for name, value in self.named_buffers()})

    @classmethod
    def joined(cls, parts: Sequence[Self]) -> Self:
        columns = {
            name: [part.get_buffer(name).cpu() for part in parts] for name in cls.tensor_names()
        }
        return cls(**{name: torch.cat(tensors) for name, tensors in columns.items()})


class ClauseReader(Buffers):
    """A linear map from a clause's mean state at the cut to its meaning."""

    weight: Tensor  # (width, size)
    bias: Tensor  # (size,)


class Background(Buffers):
    """What is kept of the corpus, so that a concept can be added without it. None is one text's."""

    centre: Tensor  # (size,): the texts' mean embedding
    covariance: Tensor  # (size, size): of their unit meanings
    topics: Tensor  # (topics, size): the unit centroids of clusters of their clauses
    bare_word: Tensor  # (size,): the direction that all words without a sentence share


@dataclass(frozen=True)
class Setup:
    """The facts about an attachment that are no tensors."""

    language: str  # of the texts, for their stop words
    encoder: str | None  # the sentence encoder that was borrowed, if the model is none itself
    steering_depths: list[int]
    generates: bool  # whether the model is a decoder


class Attachment(ConceptLayer):
    """The concepts, and the fitted maps through which they read and edit a model's states."""

    def __init__(
        self,
        names: Sequence[str],
        own: Sequence[str],
        rows: ConceptRows,
        setup: Setup,
        reader: Reader,
        splitter: ClauseSplitter,
        clause_reader: ClauseReader,
        background: Background,
        steering: Steering,
    ) -> None:
        super().__init__(names, len(rows.vectors))
        self.own = list(own)
        self.rows = rows
        self.setup = setup
        self.reader = reader
        self.splitter = splitter
        self.clause_reader = clause_reader
        self.background = background
        self.steering = steering
        self.evidence = _MAPPED_EVIDENCE if setup.encoder else _OWN_EVIDENCE
        self.language = setup.language
        self.has_contrasts = bool(rows.erasers.any())

    @classmethod
    def restored(
        cls, names: Sequence[str], own: Sequence[str], setup: Setup, tensors: Mapping[str, Tensor]
    ) -> Self:
        """The attachment whose `state_dict` is `tensors`."""
        return cls(
            names,
            own,
            ConceptRows.restored(tensors, "rows."),
            setup,
            (MappedReader if setup.encoder else OwnReader).restored(tensors, "reader."),
            ClauseSplitter.restored(tensors, "splitter."),
            ClauseReader.restored(tensors, "clause_reader."),
            Background.restored(tensors, "background."),
            (Raising if setup.generates else Pushing).restored(tensors, "steering."),
        )

    def with_concepts(self, names: Sequence[str], own: Sequence[str], rows: ConceptRows) -> Self:
        """An attachment with other concepts, and all else the same."""
        fitted = (self.reader, self.splitter, self.clause_reader, self.background, self.steering)
        return type(self)(names, own, rows, self.setup, *copy.deepcopy(fitted))

    @property
    def pervasive(self) -> Tensor:
        return self.rows.erasers.flatten(1).any(1)

    def read(
        self, backbone: Backbone, batch: Batch, states: States, weights: Tensor | None = None
    ) -> Reading:
        """Score texts and their words by the cosines of their meanings with the concepts."""
        meanings = self.reader.forward(backbone, batch, states, weights)
        vectors = self.rows.vectors

        def word_scores(place: int, members: Tensor) -> Tensor:
            return normalize(meanings.words(place, members), dim=1) @ vectors.T

        return Reading(normalize(meanings.texts, dim=1) @ vectors.T, word_scores)

    def matches(self, batch: Batch, columns: Tensor) -> Tensor:
        """(batch, length, columns): the tokens that lie in a clause about each concept."""
        clauses = self.splitter.forward(batch)
        meanings = clauses.means(batch.states) @ self.clause_reader.weight + self.clause_reader.bias
        scores = normalize(meanings, dim=-1) @ self.rows.gates[columns].T

        # In "the waiter was slow and rude", the second clause takes its topic from the first.
        previous = pad(scores, (0, 0, 1, 0))[:, :-1]
        scores = scores + _CARRY * clauses.follows_on[..., None] * (previous - scores).clamp(min=0)

        # Removing a whole text is drastic, so its least related clause needs a better match.
        weakest = torch.where(clauses.size[..., None] > 0, scores, 1.0).amin(1, keepdim=True)
        spared = (scores <= weakest) & (scores <= _WHOLE_TEXT_MATCH)
        matched = (scores > self.rows.thresholds[columns]) & ~spared
        by_token = matched.gather(1, clauses.index[..., None].expand_as(matched))
        return by_token & clauses.inside[..., None]

    def token_weights(self, batch: Batch, factors: Amounts) -> Tensor:
        """(batch, length): for each token, the product of the factors of its clause's concepts.

        Markers keep the weight 1, so a text that is wholly removed reads as an empty one.
        """
        matched = self.matches(batch, factors.columns)
        return torch.where(matched, factors.values.unsqueeze(-2), 1.0).prod(-1)

    def removable(self, batch: Batch) -> Tensor:
        columns = torch.arange(len(self.names), device=batch.ids.device)
        return self.matches(batch, columns).any(1) | self.pervasive

    def contrast_change(self, states: Tensor, factors: Amounts) -> Tensor:
        """What to add to the final (batch, length, width) states to scale the contrasts in them."""
        erasers = self.rows.erasers[factors.columns]
        directions = erasers.flatten(0, 1)
        offsets = states.float() @ directions.T - self.rows.midpoints[factors.columns].flatten()
        scales = (factors.values - 1).repeat_interleave(erasers.shape[1], dim=-1)
        return (offsets * scales.unsqueeze(-2)) @ directions

    def multiplication_change(self, states: Tensor, factors: Amounts) -> Tensor:
        """What to add to states to scale each token's part along some concepts' directions."""
        directions = normalize(self.rows.pushes[factors.columns, 0], dim=1)
        activations = (states.float() - self.steering.mean[0]) @ directions.T
        return (activations * (factors.values - 1).unsqueeze(-2)) @ directions

    def steering_changes(self, strengths: Amounts) -> dict[int, Change]:
        """What steering does at each of its depths."""
        pushes = self.rows.pushes[strengths.columns]
        probes = self.rows.probes[strengths.columns]
        return {
            depth: self.steering.change(place, pushes[:, place], probes[:, place], strengths.values)
            for place, depth in enumerate(self.setup.steering_depths)
        }
