"""`attach`: from a model and texts to an `AttachedModel` that has lost nothing."""

import logging
import os
from collections.abc import Iterable, Mapping, Sequence
from numbers import Integral
from typing import Any

import numpy as np

from conceptlayers.attachment.fitting import fit_attachment, fit_without_texts, survey_texts
from conceptlayers.attachment.model import AttachedModel
from conceptlayers.attachment.state import Attachment
from conceptlayers.backbones.loading import check_loadable, hub_source, load_backbone, name_of
from conceptlayers.backbones.sampling import hold_out, sample_texts
from conceptlayers.backbones.sentence_encoder import check_prompts
from conceptlayers.backbones.texts import Text, check_offsets, checked_texts, is_pair
from conceptlayers.errors import InputError, check_whole
from conceptlayers.formats.card import fidelity_lines
from conceptlayers.ontology.descriptions import name_key
from conceptlayers.ontology.vocabulary import TEXTS, Ontology, Vocabulary, concept_count, is_texts
from conceptlayers.reading.concepts import Concept, OwnConcepts, define
from conceptlayers.reading.sample import LONGEST_TEXT

logger = logging.getLogger(__name__)

_HELD_OUT = 200


def attach(
    model: Any,
    texts: Iterable[Text] | None = None,
    concepts: int | OwnConcepts = 100,
    *,
    include: OwnConcepts = (),
    ontology: Ontology = TEXTS,
    encoder: str | os.PathLike[str] | None = None,
    prompts: Mapping[str, str] | None = None,
    tokenizer: Any = None,
    seed: int = 0,
    device: str = "auto",
) -> AttachedModel:
    """Give a copy of `model` named concepts. Nothing is trained, and unedited it is the original.

    Args:
        model: As for `conceptualize`.
        texts: Like those that the model will read. Some are held out to measure the coverage in
            `.fidelity`. A decoder needs none.
        concepts: How many concepts there are to be. Or exactly which: names, or a mapping from each
            name to a definition, a list of example phrases, or a mapping of word pairs.
        include: Concepts of your own, in the same forms. The rest are found around them.
        ontology: Where the rest come from. By default they are discovered in the texts, and mostly
            named in their words. `conceptualize` lists the other choices.
        encoder: The sentence encoder that reads passages for a model that is none
            itself. The default, all-MiniLM-L6-v2, reads English only.
        prompts: Named prompts for a sentence encoder that doesn't bring its own, such as E5.
        tokenizer: For a transformers object whose tokenizer can't be found by its name.
        seed: For the sample of the texts, and for what a decoder writes.
        device: "cpu", "cuda" or "mps". By default, the best there is.
    """
    check_whole(seed=seed)
    check_prompts(prompts or {})
    own, count = _wanted(concepts, include, ontology)
    borrowed = None if encoder is None else _checked_encoder(encoder)
    check_loadable(model, device)
    vocabulary = None if count == len(own) or is_texts(ontology) else Vocabulary.of(ontology)
    sampled = None if texts is None else sample_texts(texts, seed, characters=LONGEST_TEXT)

    backbone = load_backbone(
        model, tokenizer=tokenizer, device=device, precision="float32", keep_dtype=True
    )
    check_offsets(backbone.tokenizer)
    if prompts:
        backbone.task.add_prompts(dict(prompts))
    if sampled is None:
        attachment = fit_without_texts(backbone, borrowed, own, count, vocabulary, seed)
        fidelity = {}
    else:
        checked = list(checked_texts(sampled, backbone.task.reads_pairs))
        train, held_out = hold_out(checked, _HELD_OUT)
        survey, sample = survey_texts(backbone, train, borrowed)
        attachment = fit_attachment(survey, sample, own, count, vocabulary)
        fidelity = _fidelity(attachment, held_out)

    about = {
        "original": name_of(model, backbone),
        "source": hub_source(model, backbone),
        "pairs": any(map(is_pair, sampled or [])),
        "fidelity": fidelity,
    }
    return AttachedModel(attachment, about)


def _wanted(
    concepts: int | OwnConcepts, include: OwnConcepts, ontology: Ontology
) -> tuple[list[Concept], int]:
    """The user's own concepts, and how many there are to be in all."""
    listed = [] if isinstance(concepts, int | Integral) else define(concepts)
    own = {name_key(concept.name): concept for concept in (*listed, *define(include))}
    return [*own.values()], concept_count(concepts, len(own), ontology)


def _checked_encoder(encoder: object) -> str:
    if not isinstance(encoder, str | os.PathLike):
        raise InputError(f"`encoder` is a hub id or a folder, not a {type(encoder).__name__}.")
    return os.fspath(encoder)


def _fidelity(attachment: Attachment, held_out: Sequence[Text]) -> dict[str, float]:
    """The share of unseen texts that mention some concept, and how well fast reading agrees."""
    exact, fast = (
        np.concatenate([each.strongest() > 0 for each in attachment.reader.read(held_out, is_fast)])
        for is_fast in (False, True)
    )
    fidelity = {"texts": len(exact), "coverage": float(exact.any(1).mean())}
    if exact.any():
        fidelity["fast_agreement"] = float(2 * (exact & fast).sum() / (exact.sum() + fast.sum()))
    logger.info("; ".join(fidelity_lines(fidelity)))
    return fidelity
