"""Concept-aware fill-mask on the page: the ranked concepts, and their dendrogram."""

import base64
import io
from functools import cached_property, lru_cache

from matplotlib.figure import Figure

from conceptlayers.app.revisions import Served
from conceptlayers.errors import InputError
from conceptlayers.fill_mask.dendrogram import draw_dendrogram
from conceptlayers.fill_mask.pipeline import ConceptFillMask
from conceptlayers.fill_mask.sentences import checked
from conceptlayers.fill_mask.tree import Ranking
from conceptlayers.model import ConceptModel

DEFAULT_MASKED_LM = "google-bert/bert-base-uncased"
_CACHE_SIZE = 32  # sentences


class MaskFiller:
    """Fills masks with the model itself if it is a masked LM, and else with `masked_lm`.

    One that is named is loaded at once, so that a wrong name is refused before the page starts.
    The default waits until it is needed, since most visitors never need its download.
    """

    def __init__(self, model: Served, masked_lm: str | None, device: str) -> None:
        self._device = device
        self._source: ConceptModel | str = masked_lm or DEFAULT_MASKED_LM
        self._ranking = lru_cache(_CACHE_SIZE)(lambda sentence: self._fill_mask(sentence))
        if isinstance(model, ConceptModel) and model.kind == "masked_lm":
            self._source = model
        elif masked_lm:
            _ = self._fill_mask

    def ranking(self, sentence: str, distance: float) -> Ranking:
        """The concepts that fill the sentence's mask, coarser for a larger distance."""
        return self._ranking(checked(sentence)).cut(distance)

    @cached_property
    def _fill_mask(self) -> ConceptFillMask:
        try:
            return ConceptFillMask(self._source, paraphrases=None, device=self._device)
        except InputError as error:
            raise InputError(f"There is no masked LM; --masked-lm names one. {error}") from None


def dendrogram(ranking: Ranking) -> Figure:
    """The ranking's tree, narrow enough that its labels can be read on a phone."""
    figure = Figure((3.8, 4.4), layout="constrained")
    draw_dendrogram(figure.subplots(), ranking)
    return figure


def as_image(figure: Figure) -> str:
    """A figure as an HTML image that holds its own data, and stays sharp at any width."""
    drawn = io.BytesIO()
    figure.savefig(drawn, format="svg")
    data = base64.b64encode(drawn.getvalue()).decode()
    return f'<img alt="The tree of the completions" src="data:image/svg+xml;base64,{data}">'
