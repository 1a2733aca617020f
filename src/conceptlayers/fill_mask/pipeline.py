"""`ConceptFillMask`: from a masked sentence to ranked concepts."""

import copy
import os
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Literal

from conceptlayers.backbones.loading import has_concepts
from conceptlayers.edits import Factors
from conceptlayers.errors import InputError
from conceptlayers.fill_mask.augmentation import checked_paraphrases, paraphrase, read_paraphrases
from conceptlayers.fill_mask.conceptualized import ConceptualizedLM
from conceptlayers.fill_mask.masked_lm import MaskedLM
from conceptlayers.fill_mask.paper import PaperRecipe
from conceptlayers.fill_mask.paraphraser import Paraphraser
from conceptlayers.fill_mask.sentences import checked
from conceptlayers.fill_mask.tree import Ranking
from conceptlayers.fill_mask.tuned import TunedRecipe
from conceptlayers.model import ConceptModel

RECIPES: dict[str, type[PaperRecipe | TunedRecipe]] = {"paper": PaperRecipe, "tuned": TunedRecipe}


class ConceptFillMask:
    """Fill a mask with ranked concepts, each with a `label`, its `words` and a `weight`.

    `model` is a masked LM's hub id or folder, with or without concepts, or a `ConceptModel`.
    `paraphrases` is "auto" for a local instruction model, `None` for none, or a JSON file or
    mapping from masked sentences to masked paraphrases. By default `paper` takes "auto", and
    `tuned`, which gains nothing by them, takes none.
    """

    def __init__(
        self,
        model: str | os.PathLike[str] | ConceptModel = "google-bert/bert-base-uncased",
        *,
        recipe: Literal["paper", "tuned"] = "tuned",
        paraphrases: str | os.PathLike[str] | Mapping[str, Sequence[str]] | None = "default",
        device: str = "auto",
    ) -> None:
        if recipe not in RECIPES:
            raise InputError(f"Unknown recipe {recipe!r}. Choose from: {', '.join(RECIPES)}.")
        if not isinstance(model, str | os.PathLike | ConceptModel):
            raise InputError(
                f"Expected a hub id, a folder or a ConceptModel, not a {type(model).__name__}."
            )
        if paraphrases == "default":
            paraphrases = "auto" if recipe == "paper" else None
        self._source: Paraphraser | dict[str, list[str]] | None = None
        if paraphrases == "auto":
            self._source = Paraphraser(device=device)
        elif isinstance(paraphrases, str | os.PathLike):
            self._source = read_paraphrases(Path(paraphrases).expanduser())
        elif paraphrases is not None:
            self._source = checked_paraphrases(paraphrases, "paraphrases")
        if not isinstance(model, ConceptModel) and has_concepts(model):
            model = ConceptModel.from_pretrained(model, device=device)
        if isinstance(model, ConceptModel):
            self._concepts: ConceptModel | None = copy.copy(model)
            self._model: MaskedLM = ConceptualizedLM(model._edit())
        else:
            self._concepts = None
            self._model = MaskedLM(os.fspath(model), device=device)
        self._recipe = RECIPES[recipe](self._model)

    def __call__(self, sentence: str, *, attenuate: Factors | None = None) -> Ranking:
        """A list of concepts, heaviest first. Its `cut(distance)` gives coarser or finer ones.

        `attenuate` acts on the concepts inside a conceptualized model, as in `ConceptModel.encode`.
        """
        sentence, asking = checked(sentence), copy.copy(self._recipe)
        if attenuate:
            if self._concepts is None:
                raise InputError("Only a conceptualized masked LM has concepts to attenuate.")
            asking.model = ConceptualizedLM(self._concepts._edit(attenuate))
        return self._recipe.rank(sentence, asking.candidates(sentence, self._paraphrases(sentence)))

    def _paraphrases(self, sentence: str) -> list[str]:
        if self._source is None:
            return []
        if isinstance(self._source, Paraphraser):
            return paraphrase(self._model, sentence, self._source)
        if sentence not in self._source:
            raise InputError(f"The given paraphrases have no entry for {sentence!r}.")
        return self._source[sentence]
