"""The steps of `attach`: survey the texts, make the concepts, and place them in the model."""

from collections.abc import Sequence
from dataclasses import replace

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
from conceptlayers.attachment.placing import Placer
from conceptlayers.attachment.state import Attachment, ConceptRows, EditSettings
from conceptlayers.attachment.steering import CHAT_SETTINGS, DecoderSettings
from conceptlayers.attachment.survey import Survey
from conceptlayers.attachment.vocabulary import WordFinder
from conceptlayers.backbones.backbone import Backbone
from conceptlayers.backbones.texts import Text
from conceptlayers.errors import InputError
from conceptlayers.ontology.twins import without_twins
from conceptlayers.ontology.vocabulary import Vocabulary
from conceptlayers.tagging.concepts import NamedConcept, cosine_classifier
from conceptlayers.tagging.discovery import discover
from conceptlayers.tagging.encoder import TransformerEncoder
from conceptlayers.tagging.fitting import check_count
from conceptlayers.tagging.matching import match
from conceptlayers.tagging.protocols import DEFAULT_ENCODER
from conceptlayers.tagging.sample import PassageSample, affordable

# Without texts, a passage mentions a concept if it has the second cosine with a word of it that has
# the first weight.
_CLEAR_WORD = 0.3
_WORD_MATCH = 0.44
# Attention spreads each passage over the whole text, so it must be weighed in an early block.
_CUT_SHARE = 1 / 6


def survey_texts(
    backbone: Backbone, texts: Sequence[Text], borrowed: str | None = None
) -> tuple[Survey, PassageSample]:
    """Read the texts as wholes with the model, and their passages with a sentence encoder."""
    is_encoder = backbone.task.embeds_sentences and borrowed is None
    source = backbone if is_encoder else borrowed or DEFAULT_ENCODER
    encoder = TransformerEncoder(source, device=str(backbone.device))
    texts = affordable(texts)
    survey = Survey.take(backbone, encoder, texts)
    # A short message is its own only passage, and is not read again.
    return survey, PassageSample.of(
        texts, encoder, dict(zip(survey.strings, survey.embeddings.numpy(), strict=True))
    )


@torch.no_grad()
def fit_attachment(
    survey: Survey,
    sample: PassageSample,
    own: Sequence[NamedConcept],
    count: int,
    vocabulary: Vocabulary | None = None,
    finder: WordFinder | None = None,
    mentioned: Sequence[bool] | None = None,
) -> Attachment:
    """Make the user's `own` concepts, and then others up to `count`.

    `mentioned` says which of their own are fitted to the texts: by default, those found there.
    """
    backbone = survey.model
    aimer, settings = _aimer(survey, finder)
    spread = survey.spread()
    placer = Placer(backbone, survey.encoder, spread, aimer, survey.strings, survey.meanings)

    concepts = match(own, sample.blank)
    rows = [placer.named(concepts, mentioned or sample.mentioned(concepts))] if own else []
    if count > len(own):
        further, their_rows = _further_concepts(placer, sample, own, count - len(own), vocabulary)
        concepts += further
        rows += their_rows
    check_count(len(concepts), count, sample)
    return Attachment(
        backbone,
        sample.blank.with_concepts(concepts),
        ConceptRows.joined(rows),
        survey.text_meanings(),
        spread,
        aimer.steering,
        settings,
    )


@torch.no_grad()
def fit_without_texts(
    backbone: Backbone,
    borrowed: str | None,
    own: Sequence[NamedConcept],
    count: int,
    vocabulary: Vocabulary | None,
    seed: int,
) -> Attachment:
    """Fit a decoder on general prose, and on its own passages if it is to find concepts in them."""
    if not backbone.task.generates:
        raise InputError(f"A {backbone.task.title} needs texts. Only a decoder does without.")
    encoder = TransformerEncoder(borrowed or DEFAULT_ENCODER, device=str(backbone.device))
    finder = WordFinder(backbone, encoder)
    texts = writing.general().sentences
    if count > len(own):
        texts = texts + writing.passages(backbone, seed)
    topical = []
    classifiers = {}
    for concept in (each for each in own if not each.pairs):
        phrases = [concept.name, *concept.phrases]
        words = finder.words(
            phrases, normalize(torch.from_numpy(encoder.embed_names(phrases)).mean(0), dim=0)
        )
        # Scores are mapped from the decoder's states, so the map must meet the concept's words.
        topical += writing.topic_sentences(phrases, [*words])
        # No texts widen the name, so its words do: "striker" is far from the bare word "sports".
        clear = [word for word, weight in words.items() if weight >= _CLEAR_WORD]
        classifiers[concept.name] = tuple(
            cosine_classifier(v, _WORD_MATCH) for v in finder.read(clear).numpy()
        )

    survey = Survey.take(backbone, encoder, [*topical, *texts])
    sample = PassageSample.of(texts, encoder)
    fitted = fit_attachment(survey, sample, own, count, vocabulary, finder, len(own) * [False])
    widened = [
        replace(concept, classifiers=concept.classifiers + classifiers.get(concept.name, ()))
        for concept in fitted.reader.concepts
    ]
    return replace(fitted, reader=fitted.reader.with_concepts(widened))


def _aimer(survey: Survey, finder: WordFinder | None) -> tuple[Aimer, EditSettings]:
    """What finds each concept's direction for steering, and the blocks at which edits act."""
    backbone = survey.model
    cut = max(1, round(_CUT_SHARE * backbone.depth))
    if not backbone.task.generates:
        return EncoderAimer(survey.pushing()), EditSettings(cut, [backbone.semantic_depth])
    depths = steering_depths(backbone.depth)
    decoder = CHAT_SETTINGS if backbone.tokenizer.chat_template else DecoderSettings()
    finder = finder or WordFinder(backbone, survey.encoder)
    aimer = DecoderAimer(fit_raising(backbone, depths), depths, decoder, finder)
    return aimer, EditSettings(cut, depths, decoder)


def _further_concepts(
    placer: Placer,
    sample: PassageSample,
    own: Sequence[NamedConcept],
    count: int,
    vocabulary: Vocabulary | None,
) -> tuple[list[NamedConcept], list[ConceptRows]]:
    """At most `count` concepts beside the user's: discovered, or else chosen from a vocabulary."""
    if vocabulary is None:
        found = discover(sample, count, own)
        concepts = [each.concept for each in found]
        directions = [each.direction for each in found]
        return concepts, [placer.at(concepts, torch.stack(directions))] if found else []
    described = {concept.name: [concept.name] for concept in own}
    candidates = without_twins(placer.encoder.backbone, described, vocabulary.candidates)
    concepts = match(placer.chosen(count, candidates), sample.blank)
    return concepts, [placer.named(concepts, sample.mentioned(concepts))]
