"""Adding, dropping and renaming an attachment's concepts. No other concept's row changes."""

import copy
import logging
from collections.abc import Iterable, Mapping

from conceptlayers.attachment.directions import Aimer, DecoderAimer, EncoderAimer
from conceptlayers.attachment.steering import Raising
from conceptlayers.attachment.writing import Writer
from conceptlayers.backbones.backbone import Backbone
from conceptlayers.backbones.sampling import sample_texts
from conceptlayers.backbones.texts import Text, joined
from conceptlayers.concepts.making import ConceptMaker, Definitions
from conceptlayers.concepts.survey import MAX_SURVEYED
from conceptlayers.errors import InputError, check_characters
from conceptlayers.layer.attachment import Attachment, ConceptRows
from conceptlayers.layer.intervention import check_name
from conceptlayers.reading.space import MeaningSpace

logger = logging.getLogger(__name__)


def check_new(attachment: Attachment, definitions: Definitions) -> None:
    """Refuse to add nothing, or a concept that the user has already given."""
    if not definitions:
        raise InputError("Name at least one concept to add.")
    if repeated := [name for name in definitions if name in attachment.own]:
        raise InputError(f"There is already a concept {repeated[0]!r}. Drop it first.")


def added(
    attachment: Attachment,
    model: Backbone,
    space: MeaningSpace,
    definitions: Definitions,
    texts: Iterable[Text] | None,
) -> Attachment:
    """The attachment with more concepts at its end. Each replaces a discovered one of its name."""
    background = copy.deepcopy(attachment.background).cpu()
    strings: list[str] = []
    meanings = None
    if texts is not None:
        strings = [joined(text) for text in sample_texts(texts, 0, fewest=1)[:MAX_SURVEYED]]
        if any(isinstance(given, list) for given in definitions.values()):
            meanings = space.embed(strings) - background.centre
    steering = copy.deepcopy(attachment.steering).cpu()
    aimer: Aimer
    if isinstance(steering, Raising):
        aimer = DecoderAimer(steering, Writer(model), space, strings, meanings)
    else:
        aimer = EncoderAimer(steering)
    language = attachment.setup.language
    maker = ConceptMaker(model, space, background, aimer, language, strings, meanings)
    rows = maker.own(definitions)

    kept = [place for place, name in enumerate(attachment.names) if name not in definitions]
    for name in definitions.keys() & attachment.names:
        logger.warning("Your %r replaces the discovered concept of that name.", name)
    names = [*(attachment.names[place] for place in kept), *definitions]
    rows = ConceptRows.joined([attachment.rows.take(kept), rows])
    return attachment.with_concepts(names, [*attachment.own, *definitions], rows)


def dropped(attachment: Attachment, names: str | Iterable[str]) -> Attachment:
    """The attachment without some of its concepts."""
    several = isinstance(names, Iterable) and not isinstance(names, str)
    gone = list(names) if several else [str(names)]
    for name in gone:
        check_name(name, attachment.names)
    kept = {name: place for place, name in enumerate(attachment.names) if name not in gone}
    if not kept:
        raise InputError("A model must keep at least one concept.")
    own = [name for name in attachment.own if name in kept]
    return attachment.with_concepts([*kept], own, attachment.rows.take([*kept.values()]))


def renamed(attachment: Attachment, mapping: Mapping[str, str]) -> Attachment:
    """The attachment with new names for some concepts, which mean what they meant."""
    if not isinstance(mapping, Mapping):
        raise InputError('Expected old names with their new ones, as in {"atm": "cash machine"}.')
    for old, new in mapping.items():
        check_name(old, attachment.names)
        if not (isinstance(new, str) and new.strip()):
            raise InputError(f"The new name for {old!r} must be a text, not {new!r}.")
        check_characters(new, f"The new name for {old!r}")
    names = [mapping.get(name, name) for name in attachment.names]
    own = [mapping.get(name, name) for name in attachment.own]
    return attachment.with_concepts(names, own, copy.deepcopy(attachment.rows))
