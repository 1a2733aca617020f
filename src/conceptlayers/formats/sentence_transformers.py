"""An edited encoder, in the form that other libraries take.

This module's name matters. BERTopic recognises an encoder by "sentence_transformers" in the path
of its class, and puts its own default model in the place of any other object, without a word.
"""

import asyncio
import copy
from collections.abc import Callable
from dataclasses import replace
from importlib.util import find_spec
from typing import Any, NoReturn, Self

from sentence_transformers import SentenceTransformer, SentenceTransformerModelCardData
from torch import Tensor

from conceptlayers.backbones.batch import Batch
from conceptlayers.backbones.tasks import Inputs
from conceptlayers.backbones.texts import checked_texts
from conceptlayers.edits import Edit
from conceptlayers.errors import InputError

_WEIGHTS = "token_weights"  # the feature in which they go from `preprocess` to `forward`


class EditedEncoder(SentenceTransformer):
    """A sentence encoder whose every pass makes one edit. `ConceptModel.edited` returns it."""

    _model: Any

    def __init__(self, model: Any, edit: dict[str, Any], name: str) -> None:
        """`model` is a `ConceptModel` that no one else has, and `edit` holds its keywords."""
        encoder = model._edit(**edit).backbone.model
        super().__init__(
            modules=list(encoder),
            device=str(encoder.device),
            prompts=encoder.prompts,
            default_prompt_name=encoder.default_prompt_name,
            similarity_fn_name=encoder.similarity_fn_name,
            truncate_dim=encoder.truncate_dim,
            model_card_data=SentenceTransformerModelCardData(model_name=name),
        )
        self._model = model
        self._edit = copy.deepcopy(edit)
        self.eval()
        if find_spec("langchain_core"):  # Its vector stores check the type of their embeddings.
            from langchain_core.embeddings import Embeddings

            Embeddings.register(EditedEncoder)

    def preprocess(self, inputs: Any, *arguments: Any, **options: Any) -> Inputs:
        return edited_features(self._model._edit(**self._edit), inputs, *arguments, **options)

    def forward(self, input: Inputs, **options: Any) -> Inputs:
        edit = self._model._edit(**self._edit)
        forward = super().forward
        output: Inputs = edit.run(lambda own: forward(own, **options), batch_of(edit, input))
        return output

    def embed_documents(self, texts: list[str]) -> list[list[float]]:
        """`encode_document`, as LangChain calls it."""
        rows: list[list[float]] = self.encode_document(texts).tolist()
        return rows

    def embed_query(self, text: str) -> list[float]:
        """`encode_query`, as LangChain calls it."""
        row: list[float] = self.encode_query(text).tolist()
        return row

    async def aembed_documents(self, texts: list[str]) -> list[list[float]]:
        return await asyncio.to_thread(self.embed_documents, texts)

    async def aembed_query(self, text: str) -> list[float]:
        return await asyncio.to_thread(self.embed_query, text)

    def save(self, *arguments: Any, **options: Any) -> NoReturn:
        """Refuse, as the folder would load without the edit."""
        raise InputError("This would be saved without its edit. Save the ConceptModel instead.")

    def push_to_hub(self, *arguments: Any, **options: Any) -> NoReturn:
        """Refuse as `save` does, and before a repository is made."""
        self.save()

    def _apply(self, change: Callable[[Tensor], Tensor], recurse: bool = True) -> Self:
        """Move the concepts along with the encoder's modules."""
        if "_model" in vars(self):  # The base class moves its modules while it is made.
            self._model._edit().module._apply(change, recurse)
        return super()._apply(change, recurse)


def edited_features(edit: Edit, texts: Any, prompt: str | None = None, **options: Any) -> Inputs:
    """The encoder's own `preprocess`, of the texts as an edit rewrites them."""
    task: Any = edit.backbone.task
    rewritten = edit.rewrite(list(checked_texts(texts)))
    features: Inputs = task.preprocess([each.text for each in rewritten], prompt, **options)
    if any(each.weights for each in rewritten):
        opening = task.frame(prompt or "").opening
        batch = edit.weighted(edit.backbone.batch_of(features), rewritten, opening)
        features[_WEIGHTS] = batch.weights
    return features


def batch_of(edit: Edit, features: Inputs) -> Batch:
    """The batch of what `edited_features` gave."""
    inputs = {name: value for name, value in features.items() if name != _WEIGHTS}
    return replace(edit.backbone.batch_of(inputs), weights=features.get(_WEIGHTS))
