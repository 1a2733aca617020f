"""Activation steering: the two ways to move a token's hidden state towards a concept.

Each concept has a *steering vector* at each steering depth, and a linear *probe*. The probe is
scaled so that adding the steering vector to a state raises its product with the probe by 1.
"""

from collections.abc import Callable
from dataclasses import dataclass

import torch
from torch import Tensor
from torch.nn.functional import linear, normalize

from conceptlayers.backbones.buffers import Buffers

# From (batch, length, width) states, and a multiplier of each concept's steering at each of them,
# to what is added to them.
Change = Callable[[Tensor, Tensor | float], Tensor]

_ENCODER_STEP = 0.7  # the length of an encoder's steering vectors, as a share of its `spread`


@dataclass(frozen=True)
class DecoderSettings:
    """How a decoder is steered at a strength of 1 or -1. They are saved with the model.

    The defaults are for a model that continues texts. They were chosen on training rows.
    """

    # A token's probe value, counted from the mean state's, is clamped to at least the first towards
    # a concept, and to at most the second away from it.
    floor: float = 0.45
    ceiling: float = -0.1
    floor_only_depths: int = 0  # The first so many steering depths don't steer away.
    spares_prompt: bool = True
    words: int = 1200  # the most token sequences that a concept has
    # The logit bias of a word of weight 1, towards its concept and away from it.
    word_bonus: float = 6.0
    word_penalty: float = 12.0
    # Writing such a word pauses the steering towards its concept, which recovers over so many
    # tokens.
    recovery_tokens: int = 96
    # A reply's opening gets only this share of the steering. It has at least so many tokens, and
    # ends just after one that has any of these characters.
    opening_share: float = 1.0
    opening_tokens: int = 8
    sentence_ends: str = ".!?:\n\u3002\uff01\uff1f"
    # A control vector can't clamp, so it adds these shares of the steering vector: at the first
    # steering depth, and at each later one.
    first_control_share: float = 0.15
    later_control_share: float = 0.05


# A chat model is left to answer in its first sentence. It is surer of its words than a base model,
# so it needs a larger logit bias after that.
CHAT_SETTINGS = DecoderSettings(word_bonus=9.0, opening_share=0.3)


class AdditiveSteering(Buffers):
    """An encoder's steering: at one depth, add the same vector to every token."""

    mean: Tensor  # (1, width): the texts' mean state
    spread: Tensor  # (1,): the median distance of a text's mean state from that
    to_states: Tensor  # (size, width): a linear map from centred embeddings to centred mean states

    def along(self, direction: Tensor) -> tuple[Tensor, Tensor]:
        """The steering vector and the probe for a (1, width) direction."""
        length = _ENCODER_STEP * self.spread
        return length * normalize(direction), normalize(direction) / length

    @staticmethod
    def change(vectors: Tensor, strengths: Tensor) -> Change:
        """The change at the one steering depth, given its (concepts, width) steering vectors."""
        total = strengths @ vectors
        return lambda states, multipliers: total


class ClampingSteering(Buffers):
    """A decoder's steering: at several depths, clamp each token's probe value from one side.

    A token that is already past the bound is left alone, so text that is on topic stays fluent.
    """

    mean: Tensor  # (depths, width): the mean state of the tokens of general prose
    spread: Tensor  # (depths,): their median distance from that
    components: Tensor  # (depths, components, width): their first principal components
    shrinkage: Tensor  # (depths, components): 1 - the residual variance / the component's variance
    baseline: Tensor  # (depths, width): the mean state of template sentences on general topics

    def along(self, direction: Tensor) -> tuple[Tensor, Tensor]:
        """The steering vectors and the probes for a (depths, width) direction.

        A probe is its vector times the inverse covariance, as in linear discriminant analysis. It
        ignores the ways in which all tokens vary, such as their part of speech, so that steering
        leaves those as they are.
        """
        vectors = normalize(direction) * self.spread[:, None]
        shrunk = torch.einsum("daw,dw->da", self.components, vectors) * self.shrinkage
        probes = vectors - torch.einsum("da,daw->dw", shrunk, self.components)
        return vectors, scaled_probes(probes, vectors)

    def change(
        self,
        place: int,
        vectors: Tensor,
        probes: Tensor,
        strengths: Tensor,
        settings: DecoderSettings,
    ) -> Change:
        """The change at the `place`-th steering depth, given (concepts, width) vectors and probes.

        A bound grows with the square root of its strength, so that 2 is still readable. A strength
        under 1 closes only that share of a token's gap to the bound, so that the edit fades out.
        """
        strengths = strengths.unsqueeze(-2)  # the same for all tokens of a text
        signs = strengths.sign()
        levels = torch.where(strengths > 0, settings.floor, settings.ceiling)
        bounds = levels * strengths.abs().sqrt() + probes @ self.mean[place]
        shares = strengths.clamp(0 if place < settings.floor_only_depths else -1, 1)

        def clamp(states: Tensor, multipliers: Tensor | float) -> Tensor:
            gaps = (signs * (bounds - linear(states.float(), probes))).relu()
            return (gaps * shares * multipliers) @ vectors

        return clamp


def scaled_probes(probes: Tensor, vectors: Tensor) -> Tensor:
    """Scale (..., width) probes so that the product of each with its steering vector is 1."""
    return probes / (probes * vectors).sum(-1, keepdim=True).clamp(min=1e-12)


def damped(strengths: Tensor) -> Tensor:
    """Strengths up to 1 as they are, and the square roots of higher ones."""
    return strengths.sign() * torch.minimum(strengths.abs(), strengths.abs().sqrt())


Steering = AdditiveSteering | ClampingSteering
