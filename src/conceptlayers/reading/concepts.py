"""A concept as a record: what the user said of it, and what tells the passages about it."""

from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Literal

from torch import Tensor

from conceptlayers.errors import InputError, check_characters
from conceptlayers.ontology.descriptions import describe, name_key

WordPairs = Mapping[str, str]
# Names alone, or each name with a definition, example phrases, or the word pairs of a contrast.
OwnConcepts = Iterable[str] | Mapping[str, str | Sequence[str] | WordPairs]
Origin = Literal["user", "texts", "ontology"]


@dataclass(frozen=True, eq=False)
class Detector:
    """A linear test. For a passage's meaning `x`, the log odds are `x @ weights + bias`."""

    weights: Tensor  # (size,)
    bias: float


@dataclass(frozen=True, eq=False)
class Lesson:
    """All that is kept of a user's answers: a correction of the log odds, and how sure it is."""

    weights: Tensor  # (size + 2,): for a passage's meaning, its untaught log odds, and 1
    precision: Tensor  # (size + 2, size + 2): of those weights
    answers: int


@dataclass(frozen=True, eq=False)
class Concept:
    """A passage's log odds are the highest of its detectors' or parts', plus its lesson's."""

    name: str
    origin: Origin = "user"
    phrases: tuple[str, ...] = ()  # the user's definition or examples, never quotes from texts
    pairs: tuple[tuple[str, str], ...] = ()  # of a contrast, which belongs to no one passage
    # A passage that has all stems of one of these gets the settings' `keyword_bonus` as well.
    keywords: tuple[tuple[str, ...], ...] = ()
    detectors: tuple[Detector, ...] = ()
    parts: tuple["Concept", ...] = ()  # the concepts that were merged into it
    lesson: Lesson | None = None


def define(given: OwnConcepts) -> list[Concept]:
    """Check a user's concepts, and return them as records that have no detectors yet."""
    given = [given] if isinstance(given, str) else given
    contrasts: dict[str, WordPairs] = {}
    if isinstance(given, Mapping):
        contrasts = {name: each for name, each in given.items() if isinstance(each, Mapping)}
        given = {name: name if name in contrasts else each for name, each in given.items()}
    described = describe(given)
    for name, uses in Counter(map(name_key, described)).items():
        if uses > 1:
            raise InputError(f"The concept {name!r} is named more than once.")
    pairs = {name_key(str(name)): _checked_pairs(name, each) for name, each in contrasts.items()}
    return [
        Concept(
            name,
            phrases=tuple(phrase for phrase in phrases if name_key(phrase) != name_key(name)),
            pairs=pairs.get(name_key(name), ()),
        )
        for name, phrases in described.items()
    ]


def _checked_pairs(name: str, pairs: WordPairs) -> tuple[tuple[str, str], ...]:
    words = [name, *pairs, *pairs.values()]
    if not (pairs and all(isinstance(word, str) and word.strip() for word in words)):
        raise InputError(f'The contrast {name!r} needs pairs of words, as in {{"he": "she"}}.')
    check_characters("".join(words), f"The contrast {name!r}")
    return tuple(pairs.items())
