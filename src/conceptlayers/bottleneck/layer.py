"""The paper's Concept Layer: project onto concepts, and back. Nothing in it is trained."""

import math
from collections.abc import Sequence
from typing import ClassVar, Self

import torch
from torch import Tensor

from conceptlayers.backbones.batch import Batch, masked_mean
from conceptlayers.layer.base import ConceptLayer, Evidence, Reading
from conceptlayers.layer.intervention import Amounts, Edit


class Bottleneck(ConceptLayer):
    """`l -> centre + decoder @ edit(vectors @ (l - centre))`, on each token's state `l`.

    As in the paper, a score is a cosine, and to attenuate a concept is to multiply it.
    """

    recipe: ClassVar[str] = "paper"
    gated: ClassVar[bool] = False  # whether `attenuated` acts only above its threshold
    # The paper explains a text by its highest cosines, however low they are.
    evidence = Evidence(text=-math.inf, backing=-math.inf, word=-math.inf, selective=False)

    vectors: Tensor  # (concepts, width): the paper's M, with rows of unit length
    decoder: Tensor  # (width, concepts)
    centre: Tensor  # (width,): zero in the paper

    def __init__(
        self, names: Sequence[str], vectors: Tensor, decoder: Tensor, centre: Tensor
    ) -> None:
        super().__init__(names, len(vectors))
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
        self, states: Tensor, content: Tensor | None = None, edit: Edit | None = None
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
        self, activations: Tensor, content: Tensor, factors: Amounts, threshold: float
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

    def read(self, batch: Batch) -> Reading:
        """Score a batch that has its states at the cut. A word scores as its highest token."""

        def word_scores(place: int, members: Tensor) -> Tensor:
            scores = self.token_scores(batch.states[place]) * batch.content[place, :, None]
            return torch.stack([scores[tokens].amax(0) for tokens in members])

        return Reading(self.text_scores(batch), word_scores)
