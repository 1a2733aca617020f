"""The task of a sentence-transformers model, which keeps its pooling, prompts and `encode`."""

import copy
import re
from collections.abc import Callable, Iterable, Mapping
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
from sentence_transformers import SentenceTransformer
from sentence_transformers.sentence_transformer.modules import Normalize
from torch import Tensor

from conceptlayers.backbones.tasks import Inputs, Task
from conceptlayers.backbones.templates import Frame
from conceptlayers.backbones.texts import checked_texts, clipped, unshared
from conceptlayers.errors import InputError, check_characters, check_positive

# sentence-transformers keeps a tensor for each text of a call, so long inputs go in parts.
_PART = 4096
_ANY_LENGTH = 2**20
_E5 = re.compile(r"\be5-(small|base|large)(-v2|-unsupervised)?$")
_DOCUMENT = ("document", "passage", "corpus")  # the prompts that `encode_document` looks for
# With these options, the parts' results are arrays that can be joined.
_JOINABLE = {
    "output_value": "sentence_embedding",
    "precision": "float32",
    "convert_to_numpy": True,
    "convert_to_tensor": False,
}


class SentenceEncoder(Task):
    kind = "sentence_encoder"
    embeds_sentences = True
    settings = frozenset(
        {
            "default_prompt_name",
            "get_embedding_dimension",
            "get_sentence_embedding_dimension",
            "max_seq_length",
            "model_card_data",
            "prompts",
            "similarity",
            "similarity_fn_name",
            "similarity_pairwise",
            "truncate_dim",
        }
    )
    model: SentenceTransformer

    def __init__(self, model: SentenceTransformer) -> None:
        if not hasattr(model[0], "auto_model"):
            raise InputError(f"Can't cut a model that starts with a {type(model[0]).__name__}.")
        super().__init__(model, model.tokenizer)
        self._frames: dict[str, Frame] = {}

    @property
    def transformer(self) -> Any:
        return self._first.auto_model

    @property
    def dimension(self) -> int:
        return self.model.get_embedding_dimension() or super().dimension

    @property
    def max_length(self) -> int:
        own = self._first.processing_kwargs.get("text", {}).get("max_length")
        stated = own or self.model.max_seq_length
        return stated if stated and stated <= _ANY_LENGTH else super().max_length

    @property
    def prompts(self) -> list[str]:
        """Scores are read as `encode` reads with a default prompt, and else as documents are."""
        named = {name: prompt or "" for name, prompt in self.model.prompts.items()}
        default = named.get(self.model.default_prompt_name or "", "")
        if self.rules.follows_library:
            documents = next((named[name] for name in _DOCUMENT if name in named), "")
            first = default or documents or self.rules.reading_prompt
        else:
            first = default or next(filter(None, named.values()), "")
        return [self.frame(prompt).opening for prompt in dict.fromkeys([first, *named.values()])]

    @property
    def default_prompt(self) -> str:
        default = self.model.prompts.get(self.model.default_prompt_name or "")
        return self.frame(default or "").opening

    @property
    def pools_prompts(self) -> bool:
        return self._templated or all(getattr(part, "include_prompt", True) for part in self.model)

    def frame(self, prompt: str = "") -> Frame:
        if not self._templated:
            return Frame(prompt)
        if prompt not in self._frames:
            in_parts = self._first.input_formatter.message_format != "flat"
            options = self._first.processing_kwargs.get("chat_template", {})
            self._frames[prompt] = Frame.rendered(self.tokenizer, prompt, in_parts, options)
        return self._frames[prompt]

    def add_prompts(self, prompts: dict[str, str]) -> None:
        """Concepts are read with the documents' prompt among them, or else with the first."""
        self.model.prompts = {**self.model.prompts, **prompts}
        chosen = next(prompts[name] for name in (*_DOCUMENT, *prompts) if name in prompts)
        self.rules = replace(self.rules, reading_prompt=chosen)

    def assume_prompt(self) -> None:
        """E5 was trained with a prefix on every text, but doesn't bring it."""
        if not any(self.prompts) and _E5.search(Path(self.transformer.name_or_path).name):
            self.rules = replace(self.rules, reading_prompt="query: ")

    def check_setting(self, name: str, value: Any) -> None:
        if name == "prompts":
            check_prompts(value)
        elif name == "default_prompt_name" and value not in (None, *self.model.prompts):
            raise InputError(f"The model has no prompt {value!r}, only {[*self.model.prompts]}.")
        elif name == "truncate_dim" and value is not None:
            check_positive(truncate_dim=value)
        elif name == "max_seq_length":
            check_positive(max_seq_length=value)
            if self.positions and value > self.positions:
                raise InputError(
                    f"max_seq_length is {value}, and the model has {self.positions} positions."
                )

    def fit_length(self) -> None:
        """Lower `max_seq_length` to the model's positions, which some checkpoints overstate."""
        if self.positions:
            self.model.max_seq_length = min(self.max_length, self.positions)

    def semantic_depth(self, blocks: int) -> int:
        return blocks

    def embed(self, inputs: Inputs) -> Tensor:
        embeddings: Tensor = self.model(self._features(inputs))["sentence_embedding"]
        return embeddings[:, : self.dimension]

    def embed_as_encoded(self, inputs: Inputs) -> Tensor:
        if self.pools_prompts or not self.default_prompt:
            return self.embed(inputs)
        features = self.preprocess([""], prompt=self.default_prompt)
        return self.embed(inputs | {"prompt_length": features["prompt_length"]})

    def preprocess(self, texts: Iterable[str], *arguments: Any, **options: Any) -> Inputs:
        """The encoder's own `preprocess`, for any thread and for texts of any length."""
        # These options may raise the length that is read.
        longest = _ANY_LENGTH if options.get("processing_kwargs") else self.max_length
        starts = [clipped(self.tokenizer, text, longest) for text in checked_texts(texts)]
        first = copy.copy(self._first)
        model = copy.copy(self.model)
        model._modules = {**model._modules, next(iter(model._modules)): first}
        with unshared(self.tokenizer) as tokenizer:
            if first.processor is self.tokenizer:
                first.processor = tokenizer
            else:  # It reads images too.
                first.processor = copy.copy(first.processor)
                first.processor.tokenizer = tokenizer
            return model.preprocess(starts, *arguments, **options)

    def token_embeddings(self, inputs: Inputs) -> Tensor:
        tokens: Tensor = self._first(self._features(inputs))["token_embeddings"]
        return tokens

    def pool(self, tokens: Tensor, mask: Tensor) -> Tensor:
        features = {"token_embeddings": tokens, "attention_mask": mask.long()}
        for module in list(self.model)[1:]:
            if not isinstance(module, Normalize):
                features = module(features)
        return features["sentence_embedding"]

    def own_encode(
        self, method: str, preprocess: Callable[..., Inputs], around: Callable[..., Inputs]
    ) -> Callable[..., Any]:
        """The encoder's `method`, with `preprocess`, and `around(forward, features)` as each pass.

        It runs on a shallow copy of the encoder, so that calls in other threads don't meet it.
        """

        def forward(features: Inputs, **options: Any) -> Inputs:
            # The encoder adds its outputs to the features that it is given, so it gets a copy.
            return around(lambda inputs: self.model(dict(inputs), **options), features)

        view: Any = copy.copy(self.model)
        view.forward = forward
        view.preprocess = preprocess
        return partial(_in_parts, getattr(view, method))

    def check_exportable(self) -> None:
        if any(self.prompts) and not self.pools_prompts:
            raise InputError("Can't export a model whose pooling leaves out its prompts.")
        if self._templated:
            raise InputError("Can't export an encoder that puts its texts into a chat template.")

    def save(self, folder: Path) -> None:
        if self._first.do_lower_case:  # sentence-transformers reads this key, but doesn't write it.
            self._first.config_keys = [*type(self._first).config_keys, "do_lower_case"]
        self.model.save(str(folder), create_model_card=False)

    @property
    def _first(self) -> Any:
        """The module that holds the transformers model."""
        return next(self.model.children())

    @property
    def _templated(self) -> bool:
        return self.rules.follows_library and "message" in self._first.modality_config

    def _features(self, inputs: Inputs) -> Inputs:
        """A copy, as the encoder adds its outputs to it, that says which kind of input it is."""
        return {"modality": "message" if self._templated else "text", **inputs}


def check_prompts(prompts: object) -> None:
    """Refuse anything but a mapping from names to prompts."""
    if not (
        isinstance(prompts, Mapping)
        and all(isinstance(text, str) for text in (*prompts, *prompts.values()))
    ):
        raise InputError('Expected names with their prompts, as in {"query": "query: "}.')
    for name, prompt in prompts.items():
        check_characters(name + prompt, f"The prompt {name!r}")


def _in_parts(encode: Callable[..., Any], texts: Any, *arguments: Any, **options: Any) -> Any:
    if options.get("pool") or isinstance(options.get("device"), list):
        raise InputError("A model with concepts encodes in one process, on one device.")
    joinable = all(options.get(name, value) == value for name, value in _JOINABLE.items())
    if isinstance(texts, str) or len(texts) <= _PART or arguments or not joinable:
        return encode(texts, *arguments, **options)
    first = encode(texts[:_PART], **options)
    embeddings = np.empty((len(texts), first.shape[1]), first.dtype)
    embeddings[:_PART] = first
    for start in range(_PART, len(texts), _PART):
        embeddings[start : start + _PART] = encode(texts[start : start + _PART], **options)
    return embeddings
