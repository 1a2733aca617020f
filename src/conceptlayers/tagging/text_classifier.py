"""A small classifier of texts or pairs, as the judge and sentiment both run it."""

import copy
from collections import defaultdict
from collections.abc import Callable, Sequence
from functools import cached_property, lru_cache, partial
from itertools import chain
from typing import Any

import numpy as np
import torch
from torch import Tensor

from conceptlayers.backbones.batch import masked_mean
from conceptlayers.backbones.loading import load_task
from conceptlayers.backbones.tasks import Classifier, Inputs
from conceptlayers.backbones.texts import Text, call_tokenizer
from conceptlayers.hardware import uses_bfloat16
from conceptlayers.tagging.arrays import Floats
from conceptlayers.tagging.languages import LanguageCheck, known_languages
from conceptlayers.tagging.protocols import Vocabulary
from conceptlayers.words import language_of

_LONGEST = 256  # tokens
_PADDED_TO = 8  # a multiple of so many tokens
_BATCH_TOKENS = 1024
_REACH = 64  # tokens, over which DeBERTa tells distances apart


class TextClassifier:
    """Its weights are rounded to half precision, so a saved copy gives the very same answers."""

    def __init__(self, source: str, device: str, **options: Any) -> None:
        """The options are `load_task`'s."""
        self.task = load_task(source, kind=Classifier.kind, device=device, **options)
        self.task.half().float().eval()
        if self.task.base.config.model_type == "deberta-v2":
            _shorten_reach(self.task.base)

    @property
    def entailment(self) -> int | None:
        """The place of the label "entailment", which only an inference model has."""
        labels = [label.lower() for label in self.task.labels or ()]
        return next((at for at, label in enumerate(labels) if label.startswith("entail")), None)

    def readable(self, texts: Sequence[str], usual: str) -> list[bool]:
        """Whether each text is in a language that it knows, given the `usual` one of such texts."""
        known = self._languages.known
        readable = self._languages.readable(texts)
        if usual in (*known, "unknown") or len(known) > 1:
            return readable
        # Its tokenizer has too many foreign words to tell a terse text's language.
        return [
            each and language_of([text]) in known
            for each, text in zip(readable, texts, strict=True)
        ]

    def logits(self, texts: Sequence[Text]) -> Floats:
        """(texts, labels)"""
        return self._run(texts, self.task.logits)

    def final_states(self, texts: Sequence[Text]) -> Floats:
        """(texts, width): the states from which its own head answers."""

        def read(inputs: Inputs) -> Tensor:
            focus = self.task.focus(inputs["input_ids"])
            mask = inputs["attention_mask"].bool() if focus is None else focus
            return masked_mean(self.task.token_embeddings(inputs).float(), mask)

        return self._run(texts, read)

    def middle_states(self, texts: Sequence[Text]) -> Floats:
        """(texts, width): the mean state halfway through the model, where grammar shows best."""

        def read(inputs: Inputs) -> Tensor:
            states = self.task.base(**inputs, output_hidden_states=True).hidden_states
            return masked_mean(states[len(states) // 2].float(), inputs["attention_mask"].bool())

        return self._run(texts, read)

    @cached_property
    def probes(self) -> dict[str, Any]:
        """Regressions on `middle_states`, by name. All judges with this model share them."""
        return {}

    @cached_property
    def _languages(self) -> LanguageCheck:
        """A tokenizer that wasn't made for many scripts is taken to know only English.

        The default judge's has the commonest words of three more languages, which it can't read.
        """
        vocabulary = Vocabulary.of(self.task.tokenizer)
        known = known_languages(vocabulary)
        is_english = "english" in known and "russian" not in known
        return LanguageCheck(vocabulary, ("english",) if is_english else known)

    def __getstate__(self) -> dict[str, Any]:
        return {"task": self.task}

    @torch.no_grad()
    def _run(self, texts: Sequence[Text], read: Callable[[Inputs], Tensor]) -> Floats:
        """A text's padding depends on that text alone, so its batch can't change its rounding."""
        tokenizer, device = self.task.tokenizer, self.task.base.device
        longest = min(_LONGEST, self.task.max_length)
        options: dict[str, Any] = {"truncation": True, "max_length": longest}
        by_length = defaultdict(list)
        for row, ids in enumerate(call_tokenizer(tokenizer, list(texts), **options)["input_ids"]):
            by_length[-(-len(ids) // _PADDED_TO) * _PADDED_TO].append(row)
        batches = [
            rows[start : start + _BATCH_TOKENS // length]
            for length, rows in by_length.items()
            for start in range(0, len(rows), _BATCH_TOKENS // length)
        ]
        options |= {"padding": True, "pad_to_multiple_of": _PADDED_TO, "return_tensors": "pt"}
        outputs = []
        with torch.autocast(device.type, torch.bfloat16, uses_bfloat16(device, "auto")):
            for rows in batches:
                inputs = call_tokenizer(tokenizer, [texts[row] for row in rows], **options)
                outputs.append(read(dict(inputs.to(device))).float().cpu().numpy())
        return np.concatenate(outputs)[np.argsort([*chain(*batches)])]


@lru_cache(2)
def shared_classifier(source: str, device: str) -> TextClassifier:
    """The last ones that were asked for are kept, since a judge often gives the sentiment too."""
    return TextClassifier(source, device)


def _shorten_reach(model: Any) -> None:
    """More than halve DeBERTa's time on passages.

    Each of its layers scores every token against 512 relative positions, however short the text is.
    With only the nearest ones, a text of up to `_REACH` tokens gets the very same states.
    """
    for attention in model.modules():
        if hasattr(attention, "pos_ebd_size"):
            attention.disentangled_attention_bias = partial(_nearest_positions, attention)


def _nearest_positions(
    attention: Any, query: Tensor, key: Tensor, distances: Tensor, positions: Tensor, scale: int
) -> Any:
    """The attention's own bias, from no more of its (distances, width) `positions` than it uses."""
    middle = attention.pos_ebd_size
    reach = min(middle, _REACH, key.shape[-2])
    shortened = copy.copy(attention)  # Other threads may be reading texts of other lengths.
    shortened.pos_ebd_size = reach
    nearest = positions[middle - reach : middle + reach]
    return type(attention).disentangled_attention_bias(
        shortened, query, key, distances, nearest, scale
    )
