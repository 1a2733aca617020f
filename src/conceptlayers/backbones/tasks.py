"""What a model is for. Each kind of model is one class, which knows how to call and evaluate it."""

from pathlib import Path
from typing import Any, ClassVar

import numpy as np
import torch
from scipy.stats import spearmanr
from torch import Tensor, nn

from conceptlayers.backbones.batch import Batch, masked_mean
from conceptlayers.backbones.rules import Rules
from conceptlayers.backbones.templates import Frame
from conceptlayers.backbones.tokens import Tokens
from conceptlayers.errors import InputError

Inputs = dict[str, Any]

_MASKED_SHARE = 0.15


class Task(nn.Module):
    """A transformers model with no head, whose embedding is the mean of its final states.

    The subclasses override only what their kind of model does differently.
    """

    kind: ClassVar[str] = "encoder"  # as a saved model names it
    output_name: ClassVar[str] = "embeddings"  # what `output` returns
    reads_pairs: ClassVar[bool] = False
    answers_each_token: ClassVar[bool] = False  # or else each text
    embeds_sentences: bool = False  # whether its embeddings were trained for semantic similarity
    generates: ClassVar[bool] = False
    rules = Rules()  # A saved model brings its own.
    # The model's own attributes, which its users may read and set on a `ConceptModel`.
    settings: ClassVar[frozenset[str]] = frozenset()

    def __init__(self, model: Any, tokenizer: Any) -> None:
        super().__init__()
        self.model = model
        self.tokenizer = tokenizer

    @property
    def title(self) -> str:
        """The kind, as a message names it."""
        return self.kind.replace("_", " ")

    @property
    def transformer(self) -> Any:
        """The whole transformers model."""
        return self.model

    @property
    def base(self) -> Any:
        """The part of it that reads texts: no head, and none of what reads images or sound."""
        base = self.transformer.base_model
        return getattr(base, "language_model", base).base_model

    @property
    def dimension(self) -> int:
        """The size of an embedding."""
        return int(self.base.config.hidden_size)

    @property
    def max_length(self) -> int:
        """How many tokens of a text the model reads."""
        longest = self.tokenizer.model_max_length
        positions = self.positions or getattr(self.base.config, "max_position_embeddings", longest)
        return int(min(longest, positions, 2**20))

    @property
    def positions(self) -> int | None:
        """How many positions an encoder has learned, if it has a table of them."""
        table = getattr(getattr(self.base, "embeddings", None), "position_embeddings", None)
        if not isinstance(table, nn.Embedding):
            return None
        # RoBERTa's and MPNet's positions start after their padding index.
        unused = 0 if table.padding_idx is None else table.padding_idx + 1
        return min(table.num_embeddings - unused, int(self.base.config.max_position_embeddings))

    @property
    def blank_token(self) -> int:
        """The id that pads a batch. A decoder may have none of its own for that."""
        known = (self.tokenizer.pad_token_id, self.tokenizer.eos_token_id, 0)
        return int(next(token for token in known if token is not None))

    @property
    def prompts(self) -> list[str]:
        """All that may stand before a text. Scores are read with the first."""
        return [self.default_prompt]

    @property
    def default_prompt(self) -> str:
        """What `encode` puts before a text when it is given no prompt."""
        return ""

    def frame(self, prompt: str = "") -> Frame:
        """What stands around a text when the model's own library is given this prompt."""
        return Frame(prompt)

    @property
    def pools_prompts(self) -> bool:
        """Whether a prompt's tokens count in an embedding."""
        return True

    @property
    def labels(self) -> list[str] | None:
        """The columns of its predictions, if it makes any."""
        return None

    @property
    def exclusive_labels(self) -> bool:
        """Whether a text has just one of the labels."""
        return False

    def freeze(self) -> None:
        """Turn off dropout and gradients."""
        self.eval().requires_grad_(False)

    def add_prompts(self, prompts: dict[str, str]) -> None:
        """Give the model named prompts that it doesn't bring itself."""
        raise InputError("Only a sentence encoder takes prompts.")

    def check_setting(self, name: str, value: Any) -> None:
        """Refuse a value that one of `settings` can't take."""
        raise InputError(f"Only a sentence encoder has {name}, and this is a {self.title}.")

    def semantic_depth(self, blocks: int) -> int:
        """Where states best tell what a text is about. Later ones serve a head's own task."""
        return blocks // 2

    def embed(self, inputs: Inputs) -> Tensor:
        """Run the model to (batch, dimension) embeddings."""
        return self.pool(self.token_embeddings(inputs), inputs["attention_mask"])

    def embed_as_encoded(self, inputs: Inputs) -> Tensor:
        """Run the model on texts that start with `default_prompt`, to what `encode` gives."""
        return self.embed(inputs)

    def token_embeddings(self, inputs: Inputs) -> Tensor:
        """Run the model to its (batch, length, width) last states, after any final norm."""
        states: Tensor = self.base(**inputs)[0]
        return states

    def pool(self, tokens: Tensor, mask: Tensor) -> Tensor:
        """Pool `token_embeddings` into a (batch, size) vector for each text, of any length."""
        return masked_mean(tokens, mask)

    def logits(self, inputs: Inputs) -> Tensor:
        """Run the model through its head."""
        logits: Tensor = self.model(**inputs).logits
        return logits

    def output(self, inputs: Inputs) -> Tensor:
        """Run the model to what it is used for, which `output_name` names."""
        return self.embed(inputs)

    def focus(self, ids: Tensor) -> Tensor | None:
        """The (batch, length) tokens that the output is read from, if it isn't from all."""
        return None

    def for_welding(self, tokens: Tokens, rng: np.random.Generator) -> Tokens:
        """The texts as the model meets them in use."""
        return tokens

    def answer_tokens(self, batch: Batch) -> Tensor | None:
        """The (batch, length) tokens that each get an answer, or `None` for one answer a text."""
        return None

    def answers(self, inputs: Inputs) -> Tensor | None:
        """Run the model to what `agreement` compares, a row an answer. An encoder gives none."""
        return None

    def agreement(self, before: Tensor, after: Tensor) -> dict[str, float]:
        """How well the answers of a changed model agree with the original's."""
        return {}

    def check_exportable(self) -> None:
        """Refuse a model whose output needs more than its token ids."""

    def save(self, folder: Path) -> None:
        """Save the model as its own library does."""
        self.model.save_pretrained(folder)
        self.tokenizer.save_pretrained(folder)


class Classifier(Task):
    """One prediction for a text or, as in a cross-encoder, for a pair of texts."""

    kind = "classifier"
    output_name = "probabilities"
    reads_pairs = True

    @property
    def labels(self) -> list[str]:
        return [label for _, label in sorted(self.model.config.id2label.items())]

    @property
    def exclusive_labels(self) -> bool:
        return not (self._regresses or self._independent)

    @property
    def _regresses(self) -> bool:
        return bool(self.model.config.problem_type == "regression")

    @property
    def _independent(self) -> bool:
        """Whether each label is its own yes or no."""
        multiple = self.model.config.problem_type == "multi_label_classification"
        return multiple or len(self.labels) == 1

    def logits(self, inputs: Inputs) -> Tensor:
        """A decoder's head finds a text's last token by its config's padding id, not by the mask.

        That id may differ from the tokenizer's, and without one the head takes no batch.
        """
        ids, real = inputs["input_ids"], inputs["attention_mask"].bool()
        padding = getattr(self.base.config, "pad_token_id", None)
        if padding is not None and 0 <= padding < self.base.config.vocab_size:
            return super().logits({**inputs, "input_ids": ids.masked_fill(~real, padding)})
        if not hasattr(self.model, "score") or self.answers_each_token:
            return super().logits(inputs)
        last = (real * torch.arange(ids.shape[1], device=ids.device)).argmax(1)
        scores: Tensor = self.model.score(self.token_embeddings(inputs))
        return scores.gather(1, last[:, None, None].expand(-1, 1, scores.shape[2]))[:, 0]

    def output(self, inputs: Inputs) -> Tensor:
        """Run the model to probabilities or, for a regression, to its values."""
        logits = self.logits(inputs)
        if self._regresses:
            return logits
        return logits.sigmoid() if self._independent else logits.softmax(-1)

    def focus(self, ids: Tensor) -> Tensor | None:
        pools_mean = getattr(self.model.config, "classifier_pooling", None) == "mean"
        is_decoder = hasattr(self.model, "score")  # Such a head reads a text's last token.
        if pools_mean or is_decoder:
            return None
        return (torch.arange(ids.shape[1], device=ids.device) == 0).expand_as(ids)

    def answers(self, inputs: Inputs) -> Tensor:
        return self.logits(inputs)

    def agreement(self, before: Tensor, after: Tensor) -> dict[str, float]:
        figures = {}
        if not self._regresses:
            if self._independent:
                same = ((before > 0) == (after > 0)).all(1)
            else:
                same = before.argmax(1) == after.argmax(1)
            figures["agreement"] = float(same.double().mean())
        if before.shape[1] == 1:
            # A reranker's users sort by its one score, and nearly all of its scores may be a "no".
            figures["rank_correlation"] = float(spearmanr(before[:, 0], after[:, 0]).statistic)
            if len((before > 0).unique()) == 1:
                figures.pop("agreement", None)
        return figures


class PromptedCrossEncoder(Classifier):
    """A `CrossEncoder` that has prompts. Its default one stands before a pair's first text."""

    def __init__(self, model: Any) -> None:
        super().__init__(model.model, model.tokenizer)
        self.cross_encoder = model

    @property
    def default_prompt(self) -> str:
        return str(self.cross_encoder.prompts.get(self.cross_encoder.default_prompt_name) or "")

    def save(self, folder: Path) -> None:
        self.cross_encoder.save(str(folder), create_model_card=False)


class TokenClassifier(Classifier):
    """One prediction for each token, as in named-entity recognition."""

    kind = "token_classifier"
    reads_pairs = False
    answers_each_token = True

    def focus(self, ids: Tensor) -> None:
        return None

    def answer_tokens(self, batch: Batch) -> Tensor:
        return batch.body

    def answers(self, inputs: Inputs) -> Tensor:
        return self.logits(inputs).argmax(-1).flatten()

    def agreement(self, before: Tensor, after: Tensor) -> dict[str, float]:
        # Most tokens have the tag for "nothing", and a model that gave no other would agree there.
        usual = before.mode().values
        tagged = (before != usual) | (after != usual)
        return {"tags": float((before == after)[tagged].double().mean())} if tagged.any() else {}


class MaskedLanguageModel(Task):
    """A distribution over the vocabulary at each mask."""

    kind = "masked_lm"
    output_name = "logits"

    def output(self, inputs: Inputs) -> Tensor:
        return self.logits(inputs)

    def focus(self, ids: Tensor) -> Tensor:
        masked: Tensor = ids == self.tokenizer.mask_token_id
        return masked

    def for_welding(self, tokens: Tokens, rng: np.random.Generator) -> Tokens:
        """The texts with 15% of the tokens between their special tokens masked."""
        ids = tokens.ids.copy()
        for start, inner in zip(tokens.offsets[:-1], tokens.lengths - 2, strict=True):
            places = rng.permutation(inner)[: max(1, round(_MASKED_SHARE * inner))]
            ids[start + 1 + places] = self.tokenizer.mask_token_id
        return Tokens(ids, tokens.offsets)

    def answer_tokens(self, batch: Batch) -> Tensor:
        return self.focus(batch.ids)

    def answers(self, inputs: Inputs) -> Tensor:
        return self.logits(inputs).topk(10).indices.flatten(0, 1)

    def agreement(self, before: Tensor, after: Tensor) -> dict[str, float]:
        kept = (after[:, :, None] == before[:, None]).any(2)
        return {"completions": float(kept.double().mean())}
