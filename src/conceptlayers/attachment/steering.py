"""The two ways to move states towards a concept. Each looks at one token's own state alone."""

from collections.abc import Callable

import torch
from torch import Tensor
from torch.nn.functional import linear

from conceptlayers.backbones.buffers import Buffers

Change = Callable[[Tensor], Tensor]  # from (..., width) states to what is added to them

# A strength of 1 raises a decoder's token to the first level, and -1 lowers it to the second. Both
# count from the mean state, in units of a typical state's distance from that.
_FLOOR = 0.4
_CEILING = -0.04
# About what raising adds on average, in the same units: at the first depth, and at each later one.
_FIRST_PUSH = 0.27
_LATER_PUSH = 0.05


class Pushing(Buffers):
    """An encoder's steering: at one depth, add the same vector to every token."""

    mean: Tensor  # (1, width): the texts' mean state
    spread: Tensor  # (1,): how far a typical text's mean state lies from that
    lift: Tensor  # (size, width): from a meaning to the mean state that goes with it

    def change(self, place: int, pushes: Tensor, probes: Tensor, strengths: Tensor) -> Change:
        """The change at the one steering depth, given its (concepts, width) pushes and probes."""
        push = strengths @ pushes
        return lambda states: push


class Raising(Buffers):
    """A decoder's steering: at several depths, raise each token's share of a concept to a level.

    A token that is already there is left alone, so text that is on topic stays as fluent as it was.
    """

    mean: Tensor  # (depths, width): of the tokens of passages on general topics
    spread: Tensor  # (depths,): how far a typical one lies from that
    axes: Tensor  # (depths, axes, width): their main axes of variation
    discounts: Tensor  # (depths, axes): 1, less the variance off the axes over that along each

    def change(self, place: int, pushes: Tensor, probes: Tensor, strengths: Tensor) -> Change:
        """The change at the `place`-th steering depth. All that no state affects is done now.

        Adding a row of `pushes` raises a state's product with the same row of `probes` by 1. A
        level grows with the root of its strength, so that 2 is still readable. A strength under 1
        closes only that share of a token's shortfall, so that the edit fades to nothing.
        """
        signs = strengths.sign()
        levels = torch.where(strengths > 0, _FLOOR, _CEILING) * strengths.abs().sqrt()
        targets = levels + probes @ self.mean[place]
        # Avoiding a concept costs less fluency if only the deeper half of the depths do it.
        shares = strengths.clamp(0 if place < len(self.mean) // 2 else -1, 1)

        def raising(states: Tensor) -> Tensor:
            shortfalls = (signs * (targets - linear(states.float(), probes))).relu()
            return (shortfalls * shares) @ pushes

        return raising

    @staticmethod
    def constant(pushes: Tensor, strengths: Tensor) -> Tensor:
        """The (depths, width) vectors whose plain addition comes closest to raising."""
        shares = pushes.new_full(pushes.shape[:2], _LATER_PUSH)
        shares[:, 0] = _FIRST_PUSH
        shares[strengths < 0, : shares.shape[1] // 2] = 0
        sizes = strengths.sign() * torch.minimum(strengths.abs(), strengths.abs().sqrt())
        return torch.einsum("c,cd,cdw->dw", sizes, shares, pushes)


Steering = Pushing | Raising
