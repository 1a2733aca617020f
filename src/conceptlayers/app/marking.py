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
    findings: tuple[int, ...]  # the indices of the concepts whose passages or words hold them
    weight: float  # the product of the factors that act on them


def pieces(analysis: Analysis, sliders: Sequence[Slider]) -> list[Piece]:
    """The whole text, in order."""
    text = joined(analysis.text)
    covering: list[tuple[int, ...]] = [()] * len(text)
    for index, finding in enumerate(analysis.findings):
        for part in finding.passages or finding.words:
            covering[part.start : part.end] = [
                (*old, index) for old in covering[part.start : part.end]
            ]
    weights = [1.0] * len(text)
    for slider in sliders:
        for start, end in slider.spans or ():
            weights[start:end] = [weight * slider.value for weight in weights[start:end]]
    styles = list(zip(covering, weights, strict=True))
    edges = [0, *(at for at in range(1, len(text)) if styles[at] != styles[at - 1]), len(text)]
    return [Piece(text[start:end], *styles[start]) for start, end in pairwise(edges)]
