"""From a user's texts, however many, to the sample that a fit trains and is evaluated on."""

import hashlib
from collections import Counter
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
    return list(counted_sample(texts, seed, fewest, characters))


def counted_sample(
    texts: Iterable[Text], seed: int, fewest: int = MIN_TEXTS, characters: int = _CHARACTERS
) -> Counter[Text]:
    """The same texts, each with the number of its copies."""

    def key(text: Text) -> bytes:
        return hashlib.sha256(f"{seed} {joined(text)}".encode()).digest()

    def first_ones() -> Counter[Text]:
        return Counter({text: kept[text] for text in sorted(kept, key=key)[:MAX_SAMPLED]})

    kept: Counter[Text] = Counter()
    for text in checked_texts(texts, pairs=True):
        first, *second = (part.strip()[:characters] for part in parts_of(text))
        if first or any(second):
            kept[(first, second[0]) if second else first] += 1
        if len(kept) == 2 * MAX_SAMPLED:
            kept = first_ones()
    if len(kept) < fewest:
        raise InputError(
            f"Too few texts: a sound fit needs at least {fewest} different ones, and a few "
            f"thousand are better, but there are {len(kept)}."
        )
    return first_ones()


def hold_out(texts: list[Text], most: int = _MAX_HELD_OUT) -> tuple[list[Text], list[Text]]:
    """The texts to fit on, and the tenth of them that is held out to evaluate the fit."""
    size = min(len(texts) // 10, most)
    return texts[size:], texts[:size]
