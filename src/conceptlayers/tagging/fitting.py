"""The steps of a fit that `Tagger.fit` and `attach` share."""

import logging
from collections.abc import Iterable, Sequence
from numbers import Integral

import numpy as np

from conceptlayers.backbones.sampling import counted_sample, hold_out
from conceptlayers.backbones.texts import Text
from conceptlayers.errors import InputError
from conceptlayers.formats.card import fidelity_lines
from conceptlayers.ontology.descriptions import name_key
from conceptlayers.ontology.vocabulary import TEXTS, Ontology, concept_count
from conceptlayers.tagging.background import FEWEST_TEXTS
from conceptlayers.tagging.concepts import NamedConcept, OwnConcepts, define
from conceptlayers.tagging.discovery import discover
from conceptlayers.tagging.judges import Judges
from conceptlayers.tagging.learning import learn
from conceptlayers.tagging.protocols import Encoder
from conceptlayers.tagging.reader import Reader
from conceptlayers.tagging.sample import LONGEST_TEXT, PassageSample

logger = logging.getLogger(__name__)

_HELD_OUT = 200
_COPIED_SHARE = 0.02


def wanted_concepts(
    concepts: int | OwnConcepts, include: OwnConcepts, ontology: Ontology = TEXTS
) -> tuple[list[NamedConcept], int]:
    """The user's own concepts, and how many there are to be in all."""
    listed = [] if isinstance(concepts, int | Integral) else define(concepts)
    own = {name_key(concept.name): concept for concept in (*listed, *define(include))}
    return [*own.values()], concept_count(concepts, len(own), ontology)


def draw_texts(texts: Iterable[Text], seed: int) -> tuple[list[Text], list[Text]]:
    """Shuffle the distinct texts. Return those to fit on, and those held out for `fidelity`.

    A text whose copies are a good part of all keeps a few of them, so that it can be a theme.
    """
    copies = counted_sample(texts, seed, characters=LONGEST_TEXT)
    many = max(FEWEST_TEXTS, _COPIED_SHARE * copies.total())
    copied = [text for text, count in copies.items() if count >= many]
    train, held_out = hold_out([text for text in copies if copies[text] < many], _HELD_OUT)
    return FEWEST_TEXTS * copied + train, held_out


def fit_reader(
    texts: Sequence[Text], encoder: Encoder, own: Sequence[NamedConcept], count: int, judges: Judges
) -> Reader:
    """Learn the user's `own` concepts from the texts' passages, and discover more up to `count`."""
    sample = PassageSample.of(texts, encoder)
    concepts = learn(own, sample.blank, sample.examples, judges)
    sample.mentioned(concepts)  # This warns of any that no text has.
    if count > len(own):
        found = discover(sample, count - len(own), concepts, judges.reachable)
        concepts += [each.concept for each in found]
    check_count(len(concepts), count, sample)
    return sample.blank.with_concepts(concepts)


def check_count(found: int, wanted: int, sample: PassageSample) -> None:
    """Refuse a fit that found no concept, and warn of one that found too few."""
    if not found and not sample.is_readable:
        raise InputError("No concept could be found: the encoder can't read the texts' language.")
    if not found:
        raise InputError("No concept could be named: the texts have no words in common.")
    if found < wanted:
        logger.warning(
            "The texts gave %d concepts, not %d. More texts may give more.", found, wanted
        )


def measure_fidelity(reader: Reader, held_out: Sequence[Text]) -> dict[str, float]:
    """The share of unseen texts that mention some concept, and how well fast reading agrees."""
    exact, fast = (
        np.concatenate([each.strongest() > 0 for each in reader.read(held_out, is_fast)])
        for is_fast in (False, True)
    )
    fidelity = {"texts": len(exact), "coverage": float(exact.any(1).mean())}
    if exact.any():
        fidelity["fast_agreement"] = float(2 * (exact & fast).sum() / (exact.sum() + fast.sum()))
    logger.info("; ".join(fidelity_lines(fidelity)))
    return fidelity
