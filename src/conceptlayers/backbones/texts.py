"""What counts as a text, and the one way in which texts reach a tokenizer."""

import copy
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from typing import Any
from weakref import WeakKeyDictionary

import pandas as pd

from conceptlayers.errors import InputError, check_characters

# One text or, for a classifier such as a cross-encoder, a pair of them.
Text = str | tuple[str, str]

# For each fast tokenizer, the copies of its backend that no thread is using.
_IDLE: WeakKeyDictionary[Any, list[Any]] = WeakKeyDictionary()

# A cut changes the tokens of the word that it splits, so it lies this far past the last one read.
_SPARE_TOKENS = 128
_CHARACTERS_A_TOKEN = 6  # a first guess, which is ample for most texts


@contextmanager
def unshared(tokenizer: Any) -> Iterator[Any]:
    """Yield the tokenizer as one that no other thread has.

    Each call of a fast tokenizer resets its backend's padding and truncation. So a thread takes a
    copy that is idle, or makes one, and none has to wait. The backend itself is left to the user,
    who may call `model.tokenizer` at any time.
    """
    own = copy.copy(tokenizer)
    own.padding_side = "right"  # as all batches here are, whatever the model's own side
    if not tokenizer.is_fast:
        yield own
        return
    idle = _IDLE.setdefault(tokenizer, [])
    try:
        own._tokenizer = idle.pop()
    except IndexError:
        own._tokenizer = copy.deepcopy(tokenizer.backend_tokenizer)
    try:
        yield own
    finally:
        idle.append(own._tokenizer)


def tokenizer_view(tokenizer: Any) -> Any:
    """A copy with settings of its own, such as its length, on the same vocabulary."""
    own = copy.copy(tokenizer)
    _IDLE[own] = _IDLE.setdefault(tokenizer, [])
    return own


def call_tokenizer(tokenizer: Any, texts: Any, **options: Any) -> Any:
    """Call a tokenizer that other threads may be using too."""
    with unshared(tokenizer) as own:
        return own(texts, **options)


def clipped(tokenizer: Any, text: Text, tokens: int) -> Text:
    """A start of `text` that has the same first `tokens` tokens, and a few more if `text` has.

    A tokenizer works through all of a text before it truncates, however little of it is kept.
    """
    if not isinstance(text, str):
        return _start(tokenizer, text[0], tokens), _start(tokenizer, text[1], tokens)
    return _start(tokenizer, text, tokens)


def checked_texts(texts: Iterable[Any], pairs: bool = False) -> Iterator[Text]:
    """Yield the same texts, and refuse anything else. With `pairs`, a text may be two strings."""
    # These would iterate as letters, column names or keys.
    if isinstance(texts, str | pd.DataFrame | Mapping) or not isinstance(texts, Iterable):
        raise InputError(f"Expected a list of texts, not a {type(texts).__name__}.")
    for row, text in enumerate(texts):
        if isinstance(text, str):
            yield _encodable(text, row)
        elif not is_pair(text):
            raise InputError(f"Text {row} is no string but {text!r:.40}.")
        elif pairs:
            yield _encodable(text[0], row), _encodable(text[1], row)
        else:
            raise InputError(f"Text {row} is a pair, and only a classifier reads pairs.")


def is_pair(text: Any) -> bool:
    """Whether `text` is two strings, in a tuple, a list or a row of an array."""
    ordered = isinstance(text, tuple | list) or getattr(text, "ndim", 0) == 1
    return ordered and len(text) == 2 and all(isinstance(part, str) for part in text)


def parts_of(text: Text) -> tuple[str, ...]:
    """A pair's two strings, or a text's one."""
    return (text,) if isinstance(text, str) else text


def joined(text: Text) -> str:
    """A text as one string, in which a pair's parts have a line each."""
    return "\n".join(parts_of(text))


def _encodable(text: str, row: int) -> str:
    check_characters(text, f"Text {row}")
    return text


def _start(tokenizer: Any, text: str, tokens: int) -> str:
    wanted = tokens + _SPARE_TOKENS
    size = _CHARACTERS_A_TOKEN * wanted
    # A tokenizer that truncates on the left keeps a text's end.
    while size < len(text) and tokenizer.truncation_side == "right":
        encoded = call_tokenizer(tokenizer, text[:size], truncation=True, max_length=wanted)
        found = len(encoded["input_ids"])
        if found == wanted:
            return text[:size]
        size *= 2 if 2 * found > wanted else 8
    return text


def check_offsets(tokenizer: Any) -> None:
    """Refuse a tokenizer that can't say where in a text each token lies."""
    if not tokenizer.is_fast:
        raise InputError(
            f"{type(tokenizer).__name__} doesn't say where its tokens lie in a text, so words "
            "can't be scored. This needs a model with a fast tokenizer (a tokenizer.json)."
        )


def index_of(texts: object) -> Any:
    """The index that a table of results takes over from its texts, if they have one."""
    return texts.index if isinstance(texts, pd.Series) else None
