"""From a user's texts, however many, to the sample that a fit trains and is evaluated on."""

import hashlib
from collections.abc import Iterable

from conceptlayers.backbones.texts import Text, checked_texts, joined, parts_of
from conceptlayers.errors import InputError

MIN_TEXTS = 50
MAX_SAMPLED = 50_000
# A weld reads no further into a text. This is 512 tokens even if each has 32 characters.
_CHARACTERS = 16_384
_MAX_HELD_OUT = 500


def sample_texts(
    texts: Iterable[Text], seed: int, fewest: int = MIN_TEXTS, characters: int = _CHARACTERS
) -> list[Text]:
    """At most `MAX_SAMPLED` distinct texts, in an order that depends on the seed, not on theirs."""
    kept: dict[bytes, Text] = {}
    for text in checked_texts(texts, pairs=True):
        first, *second = (part.strip()[:characters] for part in parts_of(text))
        text = (first, second[0]) if second else first
        if first or any(second):
            kept[hashlib.sha256(f"{seed} {joined(text)}".encode()).digest()] = text
        if len(kept) == 2 * MAX_SAMPLED:
            kept = dict(sorted(kept.items())[:MAX_SAMPLED])
    if len(kept) < fewest:
        raise InputError(
            f"Too few texts: a sound fit needs at least {fewest} different ones, and a few "
            f"thousand are better, but there are {len(kept)}."
        )
    return [text for _, text in sorted(kept.items())[:MAX_SAMPLED]]


def hold_out(texts: list[Text], most: int = _MAX_HELD_OUT) -> tuple[list[Text], list[Text]]:
    """The texts to fit on, and the tenth of them that is held out to evaluate the fit."""
    size = min(len(texts) // 10, most)
    return texts[size:], texts[:size]
