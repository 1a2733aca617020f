"""Concepts as users write them down: names, each with the phrases that stand for it."""

import difflib
import unicodedata
from collections.abc import Iterable, Mapping, Sequence
from typing import Any

from conceptlayers.errors import InputError, check_characters

# Names alone, or each name with a definition or with example texts.
GivenConcepts = Iterable[str] | Mapping[str, str | Sequence[str]]
Described = dict[str, list[str]]


def name_key(name: str) -> str:
    """What is compared of a name: "Price " and "price" are one concept."""
    return " ".join(unicodedata.normalize("NFKC", name).casefold().split())


def describe(concepts: GivenConcepts) -> Described:
    """Check the concepts that a user gave, and return each with the texts that stand for it."""
    if isinstance(concepts, str) or not isinstance(concepts, Iterable):
        raise InputError("Expected a list of concept names, or a mapping of names to texts.")
    described: Described = {}
    for name in concepts:
        given = concepts[name] if isinstance(concepts, Mapping) else name
        texts: list[Any] = list(given) if isinstance(given, list | tuple) else [given]
        if not all(isinstance(text, str) for text in (name, *texts)):
            raise InputError(f"The concept {name!r} must be named and described by texts.")
        if not texts:
            raise InputError(f"The concept {name!r} has no example texts.")
        if any(map(_is_blank, (name, *texts))):
            raise InputError(f"The concept {name!r} has a text with no words in it.")
        check_characters("".join([name, *texts]), f"The concept {name!r}")
        if str(name).strip() in described:
            raise InputError(f"The concept {name!r} is named more than once.")
        described[str(name).strip()] = [str(text) for text in texts]
    return described


def _is_blank(text: str) -> bool:
    """Whether a text has nothing but spaces and invisible characters."""
    return all(unicodedata.category(letter) in ("Cc", "Cf") or letter.isspace() for letter in text)


def find_name(name: str, known: Sequence[str]) -> str:
    """The known concept that a name means. If there is none, the error lists the nearest."""
    if name in known:
        return name
    keys = {name_key(other): other for other in known}
    if name_key(str(name)) in keys:
        return keys[name_key(str(name))]
    nearest = difflib.get_close_matches(name_key(str(name)), keys, cutoff=0)
    listed = ", ".join(repr(keys[key]) for key in nearest) or "-"
    raise InputError(f"{name!r} is not a concept of this model. Nearest: {listed}.")
