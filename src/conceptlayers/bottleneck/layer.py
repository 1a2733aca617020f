"""The paper's Concept Layer: project onto concepts, and back. Nothing in it is trained."""

import math
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from typing import ClassVar, Self

import torch
from torch import Tensor, nn

from conceptlayers.backbones.batch import Batch, masked_mean
from conceptlayers.edits import Amounts
from conceptlayers.errors import InputError
from conceptlayers.ontology.descriptions import Described


@dataclass(frozen=True)
class Intervention:
    """What to change in one layer. `ConceptModel` explains each kind of change."""

    attenuate: Amounts | None = None
    multiply: Amounts | None = None
    threshold: float | None = None  # in place of a calibrated layer's own


@dataclass(frozen=True)
class Evidence:
    """The scores from which a text counts as expressing a concept.

    Either the text as a whole reaches `text` and some word backs it with `backing`, or one word
    reaches `word` alone, as a single mention in a long review does.
    """

    text: float
    backing: float
    word: float
    # An explanation shows so many words at most, which score this share of the best word's score.
    shown_words: int
    shown_share: float


class Bottleneck(nn.Module):
    """`l -> centre + decoder @ edit(vectors @ (l - centre))`, on each token's state `l`.

    As in the paper, a score is a cosine, and to attenuate a concept is to multiply it.
    """

    recipe: ClassVar[str] = "paper"
    selective: ClassVar[bool] = False  # whether explanations and edits need a score to be high
    # The paper explains a text by its highest cosines, however low they are.
    evidence = Evidence(-math.inf, -math.inf, -math.inf, shown_words=5, shown_share=0.75)

    vectors: Tensor  # (concepts, width): the paper's M, with rows of unit length
    decoder: Tensor  # (width, concepts)
    centre: Tensor  # (width,): zero in the paper

    def __init__(
        self, names: Sequence[str], vectors: Tensor, decoder: Tensor, centre: Tensor
    ) -> None:
        super().__init__()
        if len(names) != len(vectors):
            raise InputError(f"There are {len(names)} concept names for {len(vectors)} vectors.")
        if repeated := [name for name, uses in Counter(names).items() if uses > 1]:
            raise InputError(f"The concept {repeated[0]!r} is named more than once.")
        self.names = list(names)
        self.own: Described = {}  # the concepts that the user gave, with their phrases
        for name, tensor in {"vectors": vectors, "decoder": decoder, "centre": centre}.items():
            self.register_buffer(name, tensor.float().contiguous().clone())

    @classmethod
    def pseudo_inverse(cls, names: Sequence[str], vectors: Tensor) -> Self:
        """The paper's layer: the orthogonal projection onto the span of the concepts."""
        # The vectors are float32, so a smaller singular value is rounding and not a direction.
        decoder = torch.linalg.pinv(vectors.double(), rtol=1e-6)
        return cls(names, vectors, decoder, torch.zeros(vectors.shape[1]))

    @classmethod
    def least_squares(
        cls,
        names: Sequence[str],
        vectors: Tensor,
        mean: Tensor,
        covariance: Tensor,
        ridge: float = 1e-5,
    ) -> Self:
        """The layer that makes the best linear guess of a state: `S M' (M S M')^-1`.

        Concepts are strongly correlated, so `ridge` times their mean variance steadies the inverse.
        """
        cross = vectors.double() @ covariance.double()
        gram = cross @ vectors.double().T
        gram += ridge * gram.diagonal().mean() * torch.eye(len(gram), dtype=gram.dtype)
        return cls(names, vectors, torch.linalg.solve(gram, cross).T, mean)

    def forward(
        self, states: Tensor, content: Tensor | None = None, edit: Intervention | None = None
    ) -> Tensor:
        """Rebuild (..., width) states from their concepts. An edit needs the content mask."""
        activations = self.activations(states)
        if edit and edit.attenuate:
            assert content is not None
            activations = self.attenuated(activations, content, edit.attenuate, edit.threshold)
        if edit and edit.multiply:
            activations = self.multiplied(activations, edit.multiply)
        return self.decode(activations)

    # The decoder amplifies rounding, so both directions stay in float32 under autocast.
    def activations(self, states: Tensor) -> Tensor:
        """Project (..., width) states to (..., concepts)."""
        with torch.autocast(states.device.type, enabled=False):
            return (states.float() - self.centre) @ self.vectors.T

    def decode(self, activations: Tensor) -> Tensor:
        """Project (..., concepts) activations back to (..., width)."""
        with torch.autocast(activations.device.type, enabled=False):
            return self.centre + activations @ self.decoder.T

    def multiplied(self, activations: Tensor, factors: Amounts) -> Tensor:
        """The paper's intervention: scale some concepts on every token."""
        scales = activations.new_ones(*factors.values.shape[:-1], len(self.names))
        scales = scales.index_copy(-1, factors.columns, factors.values)
        return activations * scales.unsqueeze(-2)

    def attenuated(
        self, activations: Tensor, content: Tensor, factors: Amounts, threshold: float | None
    ) -> Tensor:
        """The (batch, length, concepts) activations, with some concepts turned down or up."""
        return self.multiplied(activations, factors)

    def removable(self, batch: Batch) -> Tensor:
        """(batch, concepts): whether removing a concept changes a text."""
        return self.activations(batch.states).any(1)

    def token_scores(self, states: Tensor) -> Tensor:
        """The (..., concepts) cosines of (..., width) states."""
        length: Tensor = (states - self.centre).norm(dim=-1, keepdim=True)
        return self.activations(states) / length.clamp(min=1e-12)

    def text_scores(self, batch: Batch) -> Tensor:
        """The (batch, concepts) cosines of each text's mean state."""
        return self.token_scores(masked_mean(batch.states, batch.ordinary))

    def word_scores(self, batch: Batch, place: int, members: Tensor) -> Tensor:
        """(words, concepts): the highest score among each word's (words, length) `members`."""
        scores = self.token_scores(batch.states[place]) * batch.content[place, :, None]
        highest = [scores[tokens].amax(0) for tokens in members.to(scores.device)]
        return torch.stack(highest).cpu() if highest else scores[:0].cpu()

    def expressed(self, scores: Tensor, word_scores: Tensor) -> Tensor:
        """(concepts,): what a text expresses, by its own and its (words, concepts) scores."""
        if not len(word_scores):
            return torch.zeros_like(scores, dtype=torch.bool)
        best = word_scores.amax(0)
        as_a_whole = (scores >= self.evidence.text) & (best >= self.evidence.backing)
        return as_a_whole | (best >= self.evidence.word)
