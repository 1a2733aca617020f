"""Cutting a text into pieces that each look alike: coloured, struck through, or plain."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise

from conceptlayers.app.analysis import Analysis
from conceptlayers.app.view import Slider
from conceptlayers.backbones.texts import joined


@dataclass(frozen=True)
class Piece:
    """Some characters of a text."""

    text: str
    findings: tuple[int, ...]  # the places of the concepts that they are behind
    weight: float  # the product of the factors that act on them


def pieces(analysis: Analysis, sliders: Sequence[Slider]) -> list[Piece]:
    """The whole text, in order."""
    text = joined(analysis.text)
    behind: list[tuple[int, ...]] = [()] * len(text)
    for place, finding in enumerate(analysis.findings):
        for part in finding.passages or finding.words:
            behind[part.start : part.end] = [(*old, place) for old in behind[part.start : part.end]]
    weights = [1.0] * len(text)
    for slider in sliders:
        for start, end in slider.reach or ():
            weights[start:end] = [weight * slider.value for weight in weights[start:end]]
    looks = list(zip(behind, weights, strict=True))
    edges = [0, *(at for at in range(1, len(text)) if looks[at] != looks[at - 1]), len(text)]
    return [Piece(text[start:end], *looks[start]) for start, end in pairwise(edges)]
