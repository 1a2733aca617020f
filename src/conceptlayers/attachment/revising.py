"""Adding, dropping, renaming, merging and teaching concepts. No other concept changes."""

import logging
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace

from torch.nn.functional import normalize

from conceptlayers.attachment.directions import Aimer, DecoderAimer, EncoderAimer
from conceptlayers.attachment.placing import Placer
from conceptlayers.attachment.state import Attachment, ConceptRows
from conceptlayers.attachment.steering import Raising
from conceptlayers.attachment.vocabulary import WordFinder
from conceptlayers.attachment.word_lists import WordList
from conceptlayers.backbones.sampling import sample_texts
from conceptlayers.backbones.texts import Text, joined
from conceptlayers.errors import InputError, check_characters
from conceptlayers.ontology.descriptions import find_name, name_key
from conceptlayers.reading import teaching
from conceptlayers.reading.concepts import Concept
from conceptlayers.reading.matching import match
from conceptlayers.reading.sample import LONGEST_TEXT, Sample

logger = logging.getLogger(__name__)


def added(
    attachment: Attachment, concepts: list[Concept], texts: Iterable[Text] | None
) -> Attachment:
    """The attachment with more concepts at its end. Each replaces a discovered one of its name."""
    reader = attachment.reader
    if not concepts:
        raise InputError("Name at least one concept to add.")
    keys = {name_key(concept.name) for concept in concepts}
    replaced = [old for old in reader.concepts if name_key(old.name) in keys]
    for old in replaced:
        if old.origin == "user" or old.lesson:
            raise InputError(f"There is already a concept {old.name!r}. Drop it first.")

    strings: list[str] = []
    meanings = None
    if texts is None:
        concepts = match(concepts, reader.encoder, reader.background, reader.settings.language)
        mentioned = [False] * len(concepts)
    else:
        sampled = sample_texts(texts, 0, fewest=1, characters=LONGEST_TEXT)
        sample = Sample.for_reader(sampled, reader)
        concepts = sample.matched(concepts)
        mentioned = sample.mentioned(concepts)
        strings = list(map(joined, sample.passages.texts))
        meanings = reader.encoder.embed_names(strings) - attachment.spread.centre
    aimer: Aimer
    if isinstance(attachment.steering, Raising):
        settings = attachment.settings
        assert settings.decoder
        finder = WordFinder(attachment.backbone, reader.encoder)
        aimer = DecoderAimer(
            attachment.steering, settings.steering_depths, settings.decoder, finder
        )
    else:
        aimer = EncoderAimer(attachment.steering)
    placer = Placer(
        attachment.backbone, reader.encoder, attachment.spread, aimer, strings, meanings
    )
    rows = placer.named(concepts, mentioned)

    for old in replaced:
        logger.warning("Your %r replaces the discovered concept of that name.", old.name)
    kept = [place for place, old in enumerate(reader.concepts) if old not in replaced]
    rows = ConceptRows.joined([attachment.rows.take(kept), rows])
    return attachment.with_concepts([*(reader.concepts[place] for place in kept), *concepts], rows)


def dropped(attachment: Attachment, names: str | Iterable[str]) -> Attachment:
    """The attachment without some of its concepts."""
    gone = _places(attachment, names)
    kept = [place for place in range(len(attachment.names)) if place not in gone]
    if not kept:
        raise InputError("A model must keep at least one concept.")
    concepts = [attachment.reader.concepts[place] for place in kept]
    return attachment.with_concepts(concepts, attachment.rows.take(kept))


def renamed(attachment: Attachment, mapping: Mapping[str, str]) -> Attachment:
    """The attachment with new names for some concepts, which mean what they meant."""
    if not isinstance(mapping, Mapping):
        raise InputError('Expected old names with their new ones, as in {"atm": "cash machine"}.')
    concepts = list(attachment.reader.concepts)
    for old, new in mapping.items():
        (place,) = _places(attachment, old)
        concepts[place] = replace(
            concepts[place], name=_checked_name(new, f"The new name for {old!r}")
        )
    _check_distinct([concept.name for concept in concepts], mapping.values())
    return attachment.with_concepts(concepts, attachment.rows)


def merged(attachment: Attachment, names: Iterable[str], name: str) -> Attachment:
    """The attachment with one concept in the place of several. It has all of their passages."""
    places = _places(attachment, names)
    parts = tuple(attachment.reader.concepts[place] for place in places)
    if len(parts) < 2:
        raise InputError("Name at least two concepts to merge.")
    for part in parts:
        _check_topic(part, "merged")
    phrases = tuple(dict.fromkeys(phrase for part in parts for phrase in part.phrases))
    whole = Concept(_checked_name(name, "The merged concept's name"), phrases=phrases, parts=parts)

    rows = attachment.rows.take(range(len(attachment.names)))
    first = min(places)
    pushes = rows.pushes[places]
    push = normalize(pushes.mean(0), dim=-1) * pushes.norm(dim=-1, keepdim=True).mean(0)
    probe = rows.probes[places].mean(0)
    rows.vectors[first] = normalize(rows.vectors[places].mean(0), dim=0)
    rows.pushes[first] = push
    rows.probes[first] = probe / (probe * push).sum(-1, keepdim=True).clamp(min=1e-12)
    words = WordList.union(map(WordList.of, rows.spellings[places], rows.word_weights[places]))
    rows.spellings[first], rows.word_weights[first] = words.packed(rows.spellings.shape[1])
    kept = [
        place for place in range(len(attachment.names)) if place == first or place not in places
    ]
    concepts = [whole if place == first else attachment.reader.concepts[place] for place in kept]
    _check_distinct([concept.name for concept in concepts], [name])
    return attachment.with_concepts(concepts, rows.take(kept))


def taught(
    attachment: Attachment, name: str, yes: Sequence[Text], no: Sequence[Text]
) -> Attachment:
    """The attachment with one concept corrected by a user's answers."""
    reader = attachment.reader
    old = teachable(attachment, name)
    new = teaching.taught(reader, old, yes, no)
    return attachment.with_concepts(
        [new if each is old else each for each in reader.concepts], attachment.rows
    )


def teachable(attachment: Attachment, name: str) -> Concept:
    """The concept of a name. A contrast is refused."""
    concept = attachment.reader.concept(name)
    _check_topic(concept, "taught")
    return concept


def _check_topic(concept: Concept, action: str) -> None:
    if concept.pairs:
        raise InputError(
            f"{concept.name!r} is a contrast, which has no passages, so it can't be {action}."
        )


def _places(attachment: Attachment, names: str | Iterable[str]) -> list[int]:
    several = isinstance(names, Iterable) and not isinstance(names, str)
    found = (find_name(name, attachment.names) for name in (names if several else [str(names)]))
    return [attachment.names.index(name) for name in dict.fromkeys(found)]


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
