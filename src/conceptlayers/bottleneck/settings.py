"""A recipe's settings: how concepts are chosen, and how they become a layer.

The workflow's config holds these very classes, so nothing here imports torch.
"""

import math
from dataclasses import dataclass
from typing import Literal

from conceptlayers.bottleneck.weld.schedule import Schedule
from conceptlayers.errors import InputError


@dataclass(frozen=True)
class Search:
    """The paper's Algorithm 1, whose threshold on the variance gain falls by `step` each pass."""

    threshold: float
    step: float
    method: Literal["search"] = "search"

    def __post_init__(self) -> None:
        _check_positive("step", self.step)


@dataclass(frozen=True)
class Greedy:
    """Take the concepts that explain most, of `shortlist` times as many that suit the corpus."""

    shortlist: float
    method: Literal["greedy"] = "greedy"

    def __post_init__(self) -> None:
        if not self.shortlist >= 1:
            raise InputError(f"shortlist must be at least 1, not {self.shortlist}.")


@dataclass(frozen=True)
class Random:
    """A control: any of the candidates."""

    method: Literal["random"] = "random"


@dataclass(frozen=True)
class Components:
    """A control: the states' principal components, which have no names."""

    method: Literal["principal_components"] = "principal_components"


@dataclass(frozen=True)
class PseudoInverse:
    """The paper's way back from concepts to a state."""

    method: Literal["pseudo_inverse"] = "pseudo_inverse"


@dataclass(frozen=True)
class LeastSquares:
    """The best linear guess of a state from its concepts."""

    ridge: float
    method: Literal["least_squares"] = "least_squares"

    def __post_init__(self) -> None:
        _check_positive("ridge", self.ridge)


Selection = Search | Greedy | Random | Components
BackProjection = PseudoInverse | LeastSquares


@dataclass(frozen=True)
class Recipe:
    selection: Selection
    grounded: bool  # whether a vector is regressed on the corpus, or is its name's own state
    calibrated: bool  # whether scores are standard deviations, or cosines
    decoder: BackProjection


def _check_positive(name: str, value: float) -> None:
    if not 0 < value < math.inf:
        raise InputError(f"{name} must be greater than 0, not {value}.")


RECIPES = {
    "tuned": Recipe(Greedy(3), grounded=True, calibrated=True, decoder=LeastSquares(1e-5)),
    "paper": Recipe(Search(0.05, 0.01), grounded=False, calibrated=False, decoder=PseudoInverse()),
}


def default_schedule(recipe: str, tokens: int) -> Schedule:
    """The schedule of a recipe's weld, if it may read so many tokens."""
    if recipe == "paper":  # As published, but for its length and so its warm-up.
        return Schedule(tokens, 15, None, 32, learning_rate=3e-5, warmup_steps=5, weight_decay=0.01)
    # A short weld gains more from twice the steps than from larger batches.
    return Schedule(tokens, batch_tokens=512) if tokens < 500_000 else Schedule(tokens)
