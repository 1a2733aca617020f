"""A concept as a record: what the user said of it, and what tells the passages about it."""

from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Literal

from conceptlayers.errors import InputError, check_characters
from conceptlayers.ontology.descriptions import describe, name_key
from conceptlayers.tagging.arrays import Floats
from conceptlayers.tagging.nli import NliJudge

WordPairs = Mapping[str, str]
# Names alone, or each name with a definition, example phrases, or the word pairs of a contrast.
OwnConcepts = Iterable[str] | Mapping[str, str | Sequence[str] | WordPairs]
Origin = Literal["user", "texts", "ontology"]


_COSINE_SLOPE = 12.0  # logits for each unit of cosine
# A threshold that is taken from a fitted passage's logit lies this far above it. Otherwise
# rounding, which differs from batch to batch, would decide on which side that passage falls.
CLEARANCE = 1e-3


@dataclass(frozen=True, eq=False)
class LinearClassifier:
    """For a passage's centred embedding `x`, the logit is `x @ weights + bias`."""

    weights: Floats  # (size,)
    bias: float

    def of(self, embeddings: Floats) -> Floats:
        return embeddings @ self.weights + self.bias

    def scaled(self, factor: float, shift: float = 0) -> "LinearClassifier":
        """The classifier whose logit is this one's times `factor`, plus `shift`."""
        return LinearClassifier(float(factor) * self.weights, float(factor * self.bias + shift))

    def __add__(self, other: "LinearClassifier") -> "LinearClassifier":
        return LinearClassifier(self.weights + other.weights, self.bias + other.bias)


@dataclass(frozen=True, eq=False)
class Lesson:
    """All that is kept of a user's answers: a linear correction of the logit."""

    weights: Floats  # (size + 2,): for a passage's centred embedding, its untaught logit, and 1
    answers: int  # that a person gave


@dataclass(frozen=True, eq=False)
class Judging:
    """How a judge takes part in reading a statement: `weight` times its log odds are added."""

    judge: NliJudge
    wordings: tuple[str, ...]  # They stay as they are when the concept is renamed.
    weight: float
    lowest: float  # It is asked about the passages whose logit is over this, and denies the rest.
    ceiling: float  # of the classifiers' logit, so that the judge's "no" prevails over them


@dataclass(frozen=True, eq=False)
class NamedConcept:
    """A passage's logit is the highest of its classifiers' or parts', plus the other terms."""

    name: str
    origin: Origin = "user"
    phrases: tuple[str, ...] = ()  # the user's definition or examples, never quotes from texts
    pairs: tuple[tuple[str, str], ...] = ()  # of a contrast, which belongs to no one passage
    # A passage that has all stems of one of these gets the settings' `keyword_bonus` as well.
    keywords: tuple[tuple[str, ...], ...] = ()
    classifiers: tuple[LinearClassifier, ...] = ()
    parts: tuple["NamedConcept", ...] = ()  # the concepts that were merged into it
    lesson: Lesson | None = None
    judging: Judging | None = None

    @property
    def answers(self) -> int:
        """How many answers a person has taught it."""
        return self.lesson.answers if self.lesson else 0

    @property
    def judges(self) -> list[NliJudge]:
        """Those that reading it needs."""
        own = [self.judging.judge] if self.judging else []
        return own + [judge for part in self.parts for judge in part.judges]


def cosine_classifier(direction: Floats, cosine: float) -> LinearClassifier:
    """The classifier of the passages that have at least this cosine with a (size,) unit vector."""
    return LinearClassifier(_COSINE_SLOPE * direction, -_COSINE_SLOPE * cosine)


def define(given: OwnConcepts) -> list[NamedConcept]:
    """Check a user's concepts, and return them as records that have no classifiers yet."""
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
        NamedConcept(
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
