"""Which of a text's words an edit of one concept acts on."""

from dataclasses import dataclass

import pandas as pd

from conceptlayers.backbones.texts import Text
from conceptlayers.bottleneck.calibrated import CalibratedBottleneck
from conceptlayers.edits import THRESHOLD, check_name
from conceptlayers.layer.attachment import Attachment
from conceptlayers.model import ConceptModel
from conceptlayers.words import Span


@dataclass(frozen=True)
class Reach:
    """Where attenuating a concept acts. It is false if that is nowhere."""

    spans: tuple[Span, ...] = ()  # the runs of words that it acts on
    everywhere: bool = False  # as the paper's edit does, and that of a contrast

    def __bool__(self) -> bool:
        return self.everywhere or bool(self.spans)

    def covers(self, place: int) -> bool:
        """Whether the character at a place lies in one of the runs."""
        return any(start <= place < end for start, end in self.spans)

    def quoted(self, text: str) -> str:
        """The runs of the text, with an ellipsis between them."""
        return " … ".join(text[start:end] for start, end in self.spans)


def reach_of(model: ConceptModel, text: Text, name: str, cut: int | None) -> Reach:
    """Find where `attenuate` acts for one concept, by the rule of the layer's own form."""
    _, layer = model._network.layer_at(cut)
    check_name(name, layer.names)
    if isinstance(layer, CalibratedBottleneck):
        return Reach(_runs(model.word_scores(text, cut=cut)[name] > THRESHOLD))
    if isinstance(layer, Attachment) and not layer.pervasive[layer.names.index(name)]:
        return Reach(_runs(model.word_weights(text, {name: 0}) == 0))
    return Reach(everywhere=True)


def _runs(chosen: "pd.Series[bool]") -> tuple[Span, ...]:
    """Join the chosen words that follow each other. The index is that of `word_scores`."""
    runs: list[Span] = []
    follows = False
    for (_, start, end), is_chosen in zip(chosen.index, chosen, strict=True):
        if is_chosen and follows:
            runs[-1] = (runs[-1][0], end)
        elif is_chosen:
            runs.append((start, end))
        follows = is_chosen
    return tuple(runs)
