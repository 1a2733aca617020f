"""Where the two papers meet: a masked LM with concepts of its own fills the mask."""

from dataclasses import replace
from typing import Any, Self

import torch
from torch import Tensor

from conceptlayers.backbones.batch import Batch
from conceptlayers.backbones.tasks import Inputs, MaskedLanguageModel
from conceptlayers.edits import Edit
from conceptlayers.errors import InputError
from conceptlayers.fill_mask.masked_lm import MaskedLM
from conceptlayers.fill_mask.sentences import MASK
from conceptlayers.model import ConceptModel


class ConceptualizedLM(MaskedLM):
    """A masked LM that runs with its concepts in place, under an edit."""

    def __init__(self, edit: Edit) -> None:
        if edit.backbone.task.kind != MaskedLanguageModel.kind:
            raise InputError("This conceptualized model is no masked LM, so it can't fill a mask.")
        self.edit = edit
        self.task = edit.backbone.task
        self._weights: dict[tuple[int, ...], Tensor] = {}  # of a sentence's tokens, by their ids

    @classmethod
    def of(cls, model: ConceptModel, **edit: Any) -> Self:
        """A model under the edit of `predict`'s keywords, such as `attenuate` and `steer`."""
        return cls(model._edit(**edit))

    def _encode(self, sentence: str) -> tuple[list[int], int]:
        mask = self.tokenizer.mask_token
        (rewritten,) = self.edit.rewrite([sentence.replace(MASK, mask)])
        ids, place = super()._encode(
            str(rewritten.text).replace(mask, MASK) if rewritten.kept else sentence
        )
        if rewritten.weights:
            (whole,) = self.edit.batches([rewritten])
            assert whole.weights is not None
            # The sentence may have been cut around its mask, so the two are lined up there.
            shift = int((whole.ids[0] == self.tokenizer.mask_token_id).int().argmax()) - place
            places = (torch.arange(len(ids)) + shift).clamp(0, whole.ids.shape[1] - 1)
            weights = whole.weights[0, places]
            weights[[0, place, -1]] = 1
            self._weights[tuple(ids)] = weights
        return ids, place

    def _states(self, inputs: Inputs, places: Tensor) -> Tensor:
        return self.edit.run(lambda _: MaskedLM._states(self, inputs, places), self._batch(inputs))

    def _logits(self, inputs: Inputs, places: Tensor) -> Tensor:
        return self.edit.run(self.task.logits, self._batch(inputs), only=places)[0]

    def _batch(self, inputs: Inputs) -> Batch:
        batch = self.edit.backbone.batch_of(inputs)
        if not self._weights:
            return batch
        weights = torch.ones_like(batch.ids, dtype=torch.float32)
        for row, mask in enumerate(batch.mask):
            weights[row, mask] = self._weights.get(tuple(batch.ids[row, mask].tolist()), 1.0)
        return replace(batch, weights=weights)
