"""The two ways to move states towards a concept. Each looks at one token's own state alone."""

from collections.abc import Callable
from dataclasses import dataclass

import torch
from torch import Tensor
from torch.nn.functional import linear, normalize

from conceptlayers.backbones.buffers import Buffers

# From (batch, length, width) states, and how much of each concept's steering is due at each of
# them, to what is added to them.
Change = Callable[[Tensor, Tensor | float], Tensor]


@dataclass(frozen=True)
class DecoderSettings:
    """How a decoder is steered at a strength of 1 or -1. They are saved with the model.

    The defaults are for a model that continues texts. They were chosen on training rows.
    """

    # A token is raised to the first level, or lowered to the second. Both count from the mean
    # state, in units of a typical state's distance from that.
    floor: float = 0.45
    ceiling: float = -0.1
    unlowered_depths: int = 0  # The first so many steering depths only raise.
    spares_prompt: bool = True
    words: int = 1200  # the most spellings that a concept has
    # What the logit of a word of weight 1 gains, or loses.
    word_bonus: float = 6.0
    word_penalty: float = 12.0
    # Such a word stops the push towards its concept, which comes back over so many tokens.
    memory: int = 96
    # A reply's opening gets only this share of the push. It has at least so many tokens, and lasts
    # until one has any of these characters.
    opening_share: float = 1.0
    opening_tokens: int = 8
    sentence_ends: str = ".!?:\n\u3002\uff01\uff1f"
    # What a control vector adds in place of raising: at the first depth, and at each later one.
    first_push: float = 0.15
    later_push: float = 0.05


# A chat model is left to answer in its first sentence. It is surer of its words than a base model,
# so it needs a harder push after that.
CHAT_SETTINGS = DecoderSettings(word_bonus=9.0, opening_share=0.3)


class Pushing(Buffers):
    """An encoder's steering: at one depth, add the same vector to every token."""

    mean: Tensor  # (1, width): the texts' mean state
    spread: Tensor  # (1,): how far a typical text's mean state lies from that
    lift: Tensor  # (size, width): from a meaning to the mean state that goes with it

    @staticmethod
    def change(pushes: Tensor, strengths: Tensor) -> Change:
        """The change at the one steering depth, given its (concepts, width) pushes."""
        push = strengths @ pushes
        return lambda states, due: push


class Raising(Buffers):
    """A decoder's steering: at several depths, raise each token's share of a concept to a level.

    A token that is already there is left alone, so text that is on topic stays as fluent as it was.
    """

    mean: Tensor  # (depths, width): of the tokens of general prose
    spread: Tensor  # (depths,): how far a typical one lies from that
    axes: Tensor  # (depths, axes, width): their main axes of variation
    discounts: Tensor  # (depths, axes): 1, less the variance off the axes over that along each
    any_topic: Tensor  # (depths, width): the mean state of sentences on general topics

    def along(self, difference: Tensor) -> tuple[Tensor, Tensor]:
        """The push and the probe that steer along a (depths, width) difference of states.

        A probe is its push times the inverse covariance, as in linear discriminant analysis. It
        overlooks the ways in which all tokens vary, such as their part of speech, so that steering
        leaves those as they are.
        """
        push = normalize(difference) * self.spread[:, None]
        along_axes = torch.einsum("daw,dw->da", self.axes, push) * self.discounts
        probe = push - torch.einsum("da,daw->dw", along_axes, self.axes)
        return push, probe / (probe * push).sum(-1, keepdim=True).clamp(min=1e-12)

    def change(
        self,
        place: int,
        pushes: Tensor,
        probes: Tensor,
        strengths: Tensor,
        settings: DecoderSettings,
    ) -> Change:
        """The change at the `place`-th steering depth. All that no state affects is done now.

        Adding a row of `pushes` raises a state's product with the same row of `probes` by 1. A
        level grows with the root of its strength, so that 2 is still readable. A strength under 1
        closes only that share of a token's shortfall, so that the edit fades to nothing.
        """
        strengths = strengths.unsqueeze(-2)  # the same for all tokens of a text
        signs = strengths.sign()
        levels = torch.where(strengths > 0, settings.floor, settings.ceiling)
        targets = levels * strengths.abs().sqrt() + probes @ self.mean[place]
        shares = strengths.clamp(0 if place < settings.unlowered_depths else -1, 1)

        def raising(states: Tensor, due: Tensor | float) -> Tensor:
            shortfalls = (signs * (targets - linear(states.float(), probes))).relu()
            return (shortfalls * shares * due) @ pushes

        return raising

    @staticmethod
    def constant(pushes: Tensor, strengths: Tensor, settings: DecoderSettings) -> Tensor:
        """The (depths, width) vectors whose plain addition stands in for raising."""
        shares = pushes.new_full(pushes.shape[:2], settings.later_push)
        shares[:, 0] = settings.first_push
        shares[strengths < 0, : settings.unlowered_depths] = 0
        return torch.einsum("c,cd,cdw->dw", tempered(strengths), shares, pushes)


def tempered(strengths: Tensor) -> Tensor:
    """Strengths up to 1 as they are, and the roots of higher ones."""
    return strengths.sign() * torch.minimum(strengths.abs(), strengths.abs().sqrt())


Steering = Pushing | Raising
