"""Chat templates: the tokens of a decoder's chat, and what an encoder's puts around a text."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Self

from jinja2 import TemplateError

from conceptlayers.backbones.texts import unshared
from conceptlayers.errors import InputError, first_line

Chat = Sequence[Mapping[str, Any]]  # messages, each with a `role` and its `content`

# The options of `generate` that are the chat template's, beside all in `chat_template_kwargs`.
_OPTIONS = ("enable_thinking", "continue_final_message", "tools", "documents")
_STAND_IN = "TEXT_STANDS_HERE"


@dataclass(frozen=True)
class Frame:
    """What stands before and after a text, as a model reads it."""

    opening: str
    # None for no template. The tokenizer then adds its own special tokens.
    closing: str | None = None
    trims: bool = False  # whether the text loses the spaces at its ends

    @classmethod
    def rendered(cls, tokenizer: Any, prompt: str, in_parts: bool, options: Any) -> Self:
        """As sentence-transformers makes it: the prompt is a system message, the text a user's."""
        texts = {"system": prompt, "user": f" {_STAND_IN} "}
        chat = [
            {"role": role, "content": [{"type": "text", "text": text}] if in_parts else text}
            for role, text in texts.items()
            if text
        ]
        options = {name: value for name, value in options.items() if name != "restore_suffix"}
        whole = _rendered(tokenizer, chat, options | {"tokenize": False})
        trims = texts["user"] not in whole
        opening, _, closing = whole.partition(_STAND_IN if trims else texts["user"])
        return cls(opening, closing, trims)


def pop_template_options(options: dict[str, Any]) -> dict[str, Any]:
    """Take the chat template's options out of those for `generate`."""
    named = {name: options.pop(name) for name in _OPTIONS if name in options}
    return {**(options.pop("chat_template_kwargs", None) or {}), **named}


def chat_ids(tokenizer: Any, chat: Chat, options: Mapping[str, Any]) -> list[int]:
    """A chat's ids, up to where the model answers, or goes on with an answer that was begun."""
    if not tokenizer.chat_template:
        raise InputError("This model has no chat template, so its prompts must be texts.")
    continues = options.get("continue_final_message", chat[-1]["role"] == "assistant")
    ending = {"continue_final_message": continues, "add_generation_prompt": not continues}
    return list(_rendered(tokenizer, chat, {**ending, **options, "return_dict": True})["input_ids"])


def _rendered(tokenizer: Any, chat: Chat, options: Mapping[str, Any]) -> Any:
    try:
        with unshared(tokenizer) as own:
            return own.apply_chat_template(chat, **options)
    except TemplateError as error:
        raise InputError(f"The model's chat template refuses this: {first_line(error)}") from None
