"""The task of a generative language model: reading texts, and continuing prompts."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from functools import partial
from typing import Any

import torch
from torch import Tensor, nn
from torch.nn.functional import cross_entropy

from conceptlayers.backbones.rules import Rules
from conceptlayers.backbones.tasks import Inputs, Task
from conceptlayers.backbones.templates import Chat, chat_ids, pop_template_options
from conceptlayers.backbones.texts import call_tokenizer, checked_texts, clipped
from conceptlayers.errors import InputError, check_positive

Prompts = str | Chat | Iterable[str | Chat]
Generate = Callable[..., Any]  # takes a transformers model, and then all that its `generate` does

_NEW_TOKENS = 64
_BATCH_PROMPTS = 32


class Decoder(Task):
    kind = "decoder"
    output_name = "logits"
    generates = True
    # Pythia's sinks shrink to under 4 times the rest in its last blocks.
    rules = Rules(sink_length=3)

    @property
    def prompts(self) -> list[str]:
        """A text is read after a start token, or its first word would be an attention sink."""
        start: str | None = self.tokenizer.bos_token or self.tokenizer.eos_token
        return ["" if self.tokenizer.num_special_tokens_to_add() else start or ""]

    def freeze(self) -> None:
        super().freeze()
        self.model.get_output_embeddings().register_forward_pre_hook(_contiguous)

    def output(self, inputs: Inputs) -> Tensor:
        return self.logits(inputs)

    def answers(self, inputs: Inputs) -> Tensor:
        """For each token after a text's first: its loss, and the token that was likeliest."""
        real = inputs["attention_mask"][:, 1:].bool()
        logits = self.logits(inputs)[:, :-1][real].float()
        losses = cross_entropy(logits, inputs["input_ids"][:, 1:][real], reduction="none")
        return torch.stack([losses, logits.argmax(1)], 1)

    def agreement(self, before: Tensor, after: Tensor) -> dict[str, float]:
        return {
            "next_tokens": float((before[:, 1] == after[:, 1]).double().mean()),
            "perplexity": float(after[:, 0].mean().exp()),
            "original_perplexity": float(before[:, 0].mean().exp()),
        }

    def check_exportable(self) -> None:
        raise InputError("A decoder isn't exported to ONNX. Export its steering as GGUF.")

    def generate(
        self,
        prompts: Prompts,
        batch_size: int | None = None,
        through: Generate | None = None,
        **options: Any,
    ) -> list[str]:
        """Continue each prompt. The options are those of transformers' `generate`.

        `enable_thinking` and all in `chat_template_kwargs` go to the chat template.
        """
        batch_size = _BATCH_PROMPTS if batch_size is None else batch_size
        check_positive(batch_size=batch_size)
        if not options.keys() & {"max_new_tokens", "max_length", "generation_config"}:
            options["max_new_tokens"] = _NEW_TOKENS
        if "stop_strings" in options:
            options.setdefault("tokenizer", self.tokenizer)
        if options.get("streamer") is not None:
            batch_size = 1  # A streamer follows one text at a time.
        if "generation_config" not in options:  # The model's own config may ask for several.
            options.setdefault("num_return_sequences", 1)
        for_template = pop_template_options(options)
        encoded = [self._prompt_ids(prompt, for_template) for prompt in _listed(prompts)]
        needed = max(map(len, encoded), default=0) + (options.get("max_new_tokens") or 0)
        if needed > self.max_length:
            raise InputError(
                f"A prompt and its new tokens make {needed:,} tokens, and the model has room for "
                f"{self.max_length:,}."
            )
        generate = partial(through, self.model) if through else self.model.generate
        continuations = []
        for start in range(0, len(encoded), batch_size):
            continuations += self._continue(generate, encoded[start : start + batch_size], options)
        return continuations

    def with_texts(self, prompts: Prompts, change: Callable[[str], str]) -> list[Any]:
        """The prompts with each text, and each of a user's messages, changed."""

        def content(given: Any) -> Any:
            if isinstance(given, str):
                return change(given)
            return [{**p, "text": change(p["text"])} if "text" in p else p for p in given]

        def changed(prompt: Any) -> Any:
            if not _is_chat(prompt):
                return change(prompt) if isinstance(prompt, str) else prompt
            return [
                {**turn, "content": content(turn["content"])} if turn["role"] == "user" else turn
                for turn in prompt
            ]

        return [changed(prompt) for prompt in _listed(prompts)]

    def _prompt_ids(self, prompt: str | Chat, for_template: Mapping[str, Any]) -> list[int]:
        if isinstance(prompt, str):
            (text,) = map(str, checked_texts([prompt]))
            if clipped(self.tokenizer, text, self.max_length) != text:
                room = f"{self.max_length:,} tokens"
                raise InputError(f"A prompt is too long: the model has room for {room}.")
            # A chat that the user has put into its template has its special tokens already.
            has_start = bool(self.tokenizer.bos_token) and text.startswith(self.tokenizer.bos_token)
            options = {"add_special_tokens": not has_start, "verbose": False}
            ids: list[int] = call_tokenizer(self.tokenizer, text, **options)["input_ids"]
            return ids or [self.blank_token]
        if not _is_chat(prompt):
            raise InputError(f"A prompt is a text or a list of chat messages, not {prompt!r:.40}.")
        return chat_ids(self.tokenizer, prompt, for_template)

    def _continue(
        self, generate: Callable[..., Any], prompts: list[list[int]], options: dict[str, Any]
    ) -> list[str]:
        """Generate for one batch, padded on the left so that all its prompts end together."""
        length = max(map(len, prompts))
        ids = torch.full((len(prompts), length), self.blank_token)
        mask = torch.zeros_like(ids)
        for row, prompt in enumerate(prompts):
            ids[row, -len(prompt) :] = torch.tensor(prompt)
            mask[row, -len(prompt) :] = 1
        device = self.model.device
        options = {"pad_token_id": self.blank_token} | options
        output = generate(ids.to(device), attention_mask=mask.to(device), **options)
        sequences = getattr(output, "sequences", output)
        # Decoded alone, a continuation would lose its first space with some tokenizers.
        plain = {"skip_special_tokens": True, "clean_up_tokenization_spaces": False}
        wholes = self.tokenizer.batch_decode(sequences, **plain)
        starts = self.tokenizer.batch_decode(sequences[:, :length], **plain)
        return [whole[len(start) :] for whole, start in zip(wholes, starts, strict=True)]


def _contiguous(_head: nn.Module, inputs: tuple[Tensor, ...]) -> tuple[Tensor, ...]:
    """Let a frozen head take a whole batch in one matrix product.

    `generate` gives it a slice, the prompts' last tokens. torch multiplies a slice by frozen
    weights one prompt at a time, and in bf16 on a CPU it first copies the weights for each prompt.
    """
    return tuple(states.contiguous() for states in inputs)


def _listed(prompts: Any) -> list[Any]:
    """One text, or one chat, is a list of one prompt."""
    if isinstance(prompts, str) or _is_chat(prompts):
        return [prompts]
    if (
        isinstance(prompts, Mapping)
        or hasattr(prompts, "columns")
        or not isinstance(prompts, Iterable)
    ):
        raise InputError(f"Expected a list of prompts, not a {type(prompts).__name__}.")
    return list(prompts)


def _is_chat(prompt: Any) -> bool:
    if not (isinstance(prompt, Sequence) and prompt):
        return False
    return all(isinstance(turn, Mapping) and {"role", "content"} <= turn.keys() for turn in prompt)
