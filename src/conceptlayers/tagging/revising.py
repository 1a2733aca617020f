"""Adding, dropping, renaming, merging and teaching concepts. No other concept changes."""

import logging
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace

from conceptlayers.backbones.sampling import sample_texts
from conceptlayers.backbones.texts import Text
from conceptlayers.errors import InputError, check_characters
from conceptlayers.ontology.descriptions import find_name, name_key
from conceptlayers.tagging import teaching
from conceptlayers.tagging.concepts import NamedConcept
from conceptlayers.tagging.judges import Judges
from conceptlayers.tagging.learning import learn
from conceptlayers.tagging.reader import Reader
from conceptlayers.tagging.sample import LONGEST_TEXT, PassageSample

logger = logging.getLogger(__name__)


@dataclass(frozen=True)
class Revision:
    """A reader's concepts after a change, with what an attached model needs to follow it."""

    concepts: Sequence[NamedConcept]
    # For each old concept that stays, and for each merged one, the places that it comes from. Any
    # further concepts are new.
    sources: Sequence[Sequence[int]]
    sample: PassageSample | None = None  # the texts that new concepts were fitted to
    mentioned: Sequence[bool] = ()  # for each new concept, whether those texts mention it


def added(
    reader: Reader, concepts: list[NamedConcept], texts: Iterable[Text] | None, judges: Judges
) -> Revision:
    """Put more concepts at the end. Each replaces a discovered one of its name."""
    if not concepts:
        raise InputError("Name at least one concept to add.")
    keys = {name_key(concept.name) for concept in concepts}
    replaced = [old for old in reader.concepts if name_key(old.name) in keys]
    for old in replaced:
        if old.origin == "user" or old.answers:
            raise InputError(f"There is already a concept {old.name!r}. Drop it first.")

    sample = None
    if texts is not None:
        sampled = sample_texts(texts, 0, fewest=1, characters=LONGEST_TEXT)
        sample = PassageSample.for_reader(sampled, reader)
    examples = sample.examples if sample else reader.background.simulated
    concepts = learn(concepts, reader, examples, judges)
    mentioned = sample.mentioned(concepts) if sample else [False] * len(concepts)
    for old in replaced:
        logger.warning("Your %r replaces the discovered concept of that name.", old.name)
    kept = [place for place, old in enumerate(reader.concepts) if old not in replaced]
    staying = [reader.concepts[place] for place in kept]
    return Revision([*staying, *concepts], [[place] for place in kept], sample, mentioned)


def dropped(reader: Reader, names: str | Iterable[str]) -> Revision:
    """Leave some concepts out."""
    gone = _places(reader, names)
    kept = [place for place in range(len(reader.names)) if place not in gone]
    if not kept:
        raise InputError("A model must keep at least one concept.")
    return Revision([reader.concepts[place] for place in kept], [[place] for place in kept])


def renamed(reader: Reader, mapping: Mapping[str, str]) -> Revision:
    """Give some concepts new names. They mean what they meant."""
    if not isinstance(mapping, Mapping):
        raise InputError('Expected old names with their new ones, as in {"atm": "cash machine"}.')
    concepts = list(reader.concepts)
    for old, new in mapping.items():
        (place,) = _places(reader, old)
        name = _checked_name(new, f"The new name for {old!r}")
        concepts[place] = replace(concepts[place], name=name)
    _check_distinct([concept.name for concept in concepts], mapping.values())
    return _in_place(concepts)


def merged(reader: Reader, names: Iterable[str], name: str) -> Revision:
    """Put one concept in the place of several. It has all of their passages."""
    places = _places(reader, names)
    parts = tuple(reader.concepts[place] for place in places)
    if len(parts) < 2:
        raise InputError("Name at least two concepts to merge.")
    for part in parts:
        _check_topic(part, "merged")
    phrases = tuple(dict.fromkeys(phrase for part in parts for phrase in part.phrases))
    name = _checked_name(name, "The merged concept's name")
    whole = NamedConcept(name, phrases=phrases, parts=parts)

    first = min(places)
    kept = [place for place in range(len(reader.names)) if place == first or place not in places]
    concepts = [whole if place == first else reader.concepts[place] for place in kept]
    _check_distinct([concept.name for concept in concepts], [name])
    return Revision(concepts, [places if place == first else [place] for place in kept])


def taught(reader: Reader, name: str, yes: Sequence[Text], no: Sequence[Text]) -> Revision:
    """Correct one concept by a user's answers."""
    old = topic(reader, name, "taught")
    new = teaching.taught(reader, old, yes, no)
    return _in_place([new if each is old else each for each in reader.concepts])


def topic(reader: Reader, name: str, action: str) -> NamedConcept:
    """The concept of a name. A contrast is refused, as one that can't be `action`."""
    concept = reader.concept(name)
    _check_topic(concept, action)
    return concept


def _in_place(concepts: list[NamedConcept]) -> Revision:
    return Revision(concepts, [[place] for place in range(len(concepts))])


def _check_topic(concept: NamedConcept, action: str) -> None:
    if concept.pairs:
        raise InputError(
            f"{concept.name!r} is a contrast, which has no passages, so it can't be {action}."
        )


def _places(reader: Reader, names: str | Iterable[str]) -> list[int]:
    several = isinstance(names, Iterable) and not isinstance(names, str)
    found = (find_name(name, reader.names) for name in (names if several else [str(names)]))
    return [reader.names.index(name) for name in dict.fromkeys(found)]


def _checked_name(name: object, title: str) -> str:
    if not (isinstance(name, str) and name.strip()):
        raise InputError(f"{title} must be a text, not {name!r}.")
    check_characters(name, title)
    return name.strip()


def _check_distinct(names: Sequence[str], new: Iterable[str]) -> None:
    keys = list(map(name_key, names))
    for name in new:
        if keys.count(name_key(name)) > 1:
            raise InputError(f"The concept {name!r} is named more than once.")
