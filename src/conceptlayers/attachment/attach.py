"""`attach`: from a model and texts to a `ConceptModel` that has lost nothing."""

import logging
import os
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from numbers import Integral
from typing import Any

import numpy as np
import torch
from torch.nn.functional import normalize

from conceptlayers.attachment import writing
from conceptlayers.attachment.directions import (
    Aimer,
    DecoderAimer,
    EncoderAimer,
    fit_raising,
    steering_depths,
)
from conceptlayers.attachment.model import AttachedModel
from conceptlayers.attachment.placing import Placer
from conceptlayers.attachment.state import Attachment, ConceptRows, EditSettings
from conceptlayers.attachment.steering import CHAT_SETTINGS, DecoderSettings
from conceptlayers.attachment.survey import Survey
from conceptlayers.attachment.vocabulary import WordFinder
from conceptlayers.backbones.backbone import Backbone
from conceptlayers.backbones.loading import check_loadable, hub_source, load_backbone, name_of
from conceptlayers.backbones.sampling import hold_out, sample_texts
from conceptlayers.backbones.sentence_encoder import check_prompts
from conceptlayers.backbones.texts import Text, check_offsets, checked_texts, is_pair
from conceptlayers.errors import InputError, check_whole
from conceptlayers.formats.card import fidelity_lines
from conceptlayers.ontology.descriptions import name_key
from conceptlayers.ontology.twins import without_twins
from conceptlayers.ontology.vocabulary import TEXTS, Ontology, Vocabulary, concept_count, is_texts
from conceptlayers.reading.concepts import Concept, OwnConcepts, define
from conceptlayers.reading.encoder import DEFAULT_ENCODER, Encoder
from conceptlayers.reading.matching import plain_detector
from conceptlayers.reading.sample import LONGEST_TEXT, Sample, affordable

logger = logging.getLogger(__name__)

_HELD_OUT = 200
# Without texts, a passage mentions a concept if it has the second cosine with a word of it that has
# the first weight.
_CLEAR_WORD = 0.3
_WORD_MATCH = 0.44
# Attention spreads each passage over the whole text, so it must be weighed in an early block.
_CUT_SHARE = 1 / 6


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
        ontology: Where the rest come from. By default they are discovered in the texts, and named
            in their words. `conceptualize` lists the other choices.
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
        attachment = _fit_without_texts(backbone, borrowed, own, count, vocabulary, seed)
        fidelity = {}
    else:
        checked = list(checked_texts(sampled, backbone.task.reads_pairs))
        train, held_out = hold_out(checked, _HELD_OUT)
        survey, sample = read_texts(backbone, train, borrowed)
        attachment = fit_attachment(survey, sample, own, count, vocabulary)
        fidelity = _fidelity(attachment, held_out)

    about = {
        "original": name_of(model, backbone),
        "source": hub_source(model, backbone),
        "pairs": any(map(is_pair, sampled or [])),
        "fidelity": fidelity,
    }
    return AttachedModel(attachment, about)


def read_texts(
    backbone: Backbone, texts: Sequence[Text], borrowed: str | None = None
) -> tuple[Survey, Sample]:
    """Read the texts as wholes with the model, and their passages with a sentence encoder."""
    is_encoder = backbone.task.embeds_sentences and borrowed is None
    source = backbone if is_encoder else borrowed or DEFAULT_ENCODER
    encoder = Encoder(source, device=str(backbone.device))
    texts = affordable(texts)
    survey = Survey.take(backbone, encoder, texts)
    # A short message is its own only passage, and is not read again.
    return survey, Sample.of(
        texts, encoder, dict(zip(survey.strings, survey.embeddings, strict=True))
    )


@torch.no_grad()
def fit_attachment(
    survey: Survey,
    sample: Sample,
    own: Sequence[Concept],
    count: int,
    vocabulary: Vocabulary | None = None,
    finder: WordFinder | None = None,
    mentioned: Sequence[bool] | None = None,
) -> Attachment:
    """Make the user's `own` concepts, and then others up to `count`.

    `mentioned` says which of their own are fitted to the texts: by default, those found there.
    """
    model = survey.model
    aimer: Aimer
    if model.task.generates:
        depths = steering_depths(model.depth)
        decoder = CHAT_SETTINGS if model.tokenizer.chat_template else DecoderSettings()
        finder = finder or WordFinder(model, survey.encoder)
        aimer = DecoderAimer(fit_raising(model, depths), depths, decoder, finder)
    else:
        decoder = None
        aimer = EncoderAimer(survey.pushing())
        depths = [model.semantic_depth]
    spread = survey.spread()
    placer = Placer(model, survey.encoder, spread, aimer, survey.strings, survey.meanings)

    concepts = sample.matched(own)
    rows = [placer.named(concepts, mentioned or sample.mentioned(concepts))] if own else []
    if count > len(own):
        others, their_rows = _others(placer, sample, own, count - len(own), vocabulary)
        concepts += others
        rows += their_rows
    _check_count(len(concepts), count, sample)
    settings = EditSettings(max(1, round(_CUT_SHARE * model.depth)), depths, decoder)
    reader = sample.reader(concepts)
    return Attachment(
        model,
        reader,
        ConceptRows.joined(rows),
        survey.text_meanings(),
        spread,
        aimer.steering,
        settings,
    )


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


@torch.no_grad()
def _fit_without_texts(
    model: Backbone,
    borrowed: str | None,
    own: Sequence[Concept],
    count: int,
    vocabulary: Vocabulary | None,
    seed: int,
) -> Attachment:
    """Fit a decoder on general prose, and on its own passages if it is to find concepts in them."""
    if not model.task.generates:
        raise InputError(f"A {model.task.title} needs texts. Only a decoder does without.")
    encoder = Encoder(borrowed or DEFAULT_ENCODER, device=str(model.device))
    finder = WordFinder(model, encoder)
    texts = writing.general().sentences
    if count > len(own):
        texts = texts + writing.passages(model, seed)
    topical = []
    detectors = {}
    for concept in (each for each in own if not each.pairs):
        phrases = [concept.name, *concept.phrases]
        words = finder.words(phrases, normalize(encoder.embed_names(phrases).mean(0), dim=0))
        # Scores are mapped from the decoder's states, so the map must meet the concept's words.
        topical += writing.topic_sentences(phrases, [*words])
        # No texts widen the name, so its words do: "striker" is far from the bare word "sports".
        clear = [word for word, weight in words.items() if weight >= _CLEAR_WORD]
        detectors[concept.name] = tuple(plain_detector(v, _WORD_MATCH) for v in finder.read(clear))

    survey = Survey.take(model, encoder, [*topical, *texts])
    sample = Sample.of(texts, encoder)
    fitted = fit_attachment(survey, sample, own, count, vocabulary, finder, len(own) * [False])
    widened = [
        replace(concept, detectors=concept.detectors + detectors.get(concept.name, ()))
        for concept in fitted.reader.concepts
    ]
    return fitted.with_concepts(widened, fitted.rows)


def _others(
    placer: Placer,
    sample: Sample,
    own: Sequence[Concept],
    count: int,
    vocabulary: Vocabulary | None,
) -> tuple[list[Concept], list[ConceptRows]]:
    """At most `count` concepts beside the user's: discovered, or else chosen from a vocabulary."""
    taken = [concept.name for concept in own]
    if vocabulary is None:
        found = sample.discovered(count, taken)
        concepts = [each.concept for each in found]
        directions = [each.direction for each in found]
        return concepts, [placer.at(concepts, torch.stack(directions))] if found else []
    described = {name: [name] for name in taken}
    candidates = without_twins(placer.encoder.backbone, described, vocabulary.candidates)
    concepts = sample.matched(placer.chosen(count, candidates))
    return concepts, [placer.named(concepts, sample.mentioned(concepts))]


def _check_count(found: int, wanted: int, sample: Sample) -> None:
    if not found and not sample.is_readable:
        raise InputError("No concept could be found: the encoder can't read the texts' language.")
    if not found:
        raise InputError("No concept could be named: the texts have no words in common.")
    if found < wanted:
        logger.warning(
            "The texts gave %d concepts, not %d. More texts may give more.", found, wanted
        )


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
