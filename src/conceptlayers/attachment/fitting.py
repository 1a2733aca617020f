"""The steps of `attach`: encode the texts, make the concepts, and fit their vectors."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import torch
from torch.nn.functional import normalize

from conceptlayers.attachment import synthetic
from conceptlayers.attachment.decoder_states import fit_clamping, steering_depths
from conceptlayers.attachment.encoding import EncodedCorpus
from conceptlayers.attachment.state import Attachment, ConceptRows, EditSettings
from conceptlayers.attachment.steering import CHAT_SETTINGS, DecoderSettings, Steering
from conceptlayers.attachment.vectors import VectorFitter
from conceptlayers.attachment.vocabulary import WordFinder
from conceptlayers.backbones.backbone import Backbone
from conceptlayers.backbones.texts import Text
from conceptlayers.errors import InputError
from conceptlayers.io.progress import progress
from conceptlayers.ontology.twins import without_twins
from conceptlayers.ontology.vocabulary import Vocabulary
from conceptlayers.tagging.background import Examples
from conceptlayers.tagging.concepts import NamedConcept
from conceptlayers.tagging.discovery import discover
from conceptlayers.tagging.encoder import TransformerEncoder
from conceptlayers.tagging.fitting import check_count
from conceptlayers.tagging.judges import Judges
from conceptlayers.tagging.learning import learn
from conceptlayers.tagging.sample import PassageSample, affordable

# Attention spreads each passage over the whole text, so it must be weighed in an early block.
_CUT_SHARE = 1 / 6


def encode_corpus(
    backbone: Backbone, texts: Sequence[Text], encoder: TransformerEncoder
) -> tuple[EncodedCorpus, PassageSample]:
    """Read the texts as wholes with the model, and their passages with a sentence encoder."""
    texts = affordable(texts)
    return EncodedCorpus.of(backbone, encoder, texts), PassageSample.of(texts, encoder)


@torch.no_grad()
def fit_attachment(
    corpus: EncodedCorpus,
    sample: PassageSample,
    own: Sequence[NamedConcept],
    count: int,
    judges: Judges,
    vocabulary: Vocabulary | None = None,
    finder: WordFinder | None = None,
    examples: Examples | None = None,
) -> Attachment:
    """Make the user's `own` concepts, and then others up to `count`.

    Their own are learnt from the sample. If that is not of their texts, `examples` stand in.
    """
    steering, settings = _fit_steering(corpus)
    blank = Attachment(
        corpus.model,
        sample.blank,
        ConceptRows.empty(),
        corpus.fit_embedder(),
        corpus.statistics(),
        steering,
        settings,
    )
    finder = finder or WordFinder(corpus.model, corpus.encoder)
    fitter = VectorFitter(blank, finder, corpus.strings, corpus.centred)

    concepts = learn(own, sample.blank, examples or sample.examples, judges)
    mentioned = [False] * len(own) if examples else sample.mentioned(concepts)
    rows = fitter.named(concepts, mentioned)
    if count > len(own):
        further, their_rows = _further_concepts(
            fitter, sample, concepts, count - len(own), judges, vocabulary
        )
        concepts += further
        rows += their_rows
    check_count(len(concepts), count, sample)
    reader = sample.blank.with_concepts(concepts)
    return replace(blank, reader=reader, rows=ConceptRows.joined(rows))


@torch.no_grad()
def fit_without_texts(
    backbone: Backbone,
    encoder: TransformerEncoder,
    own: Sequence[NamedConcept],
    count: int,
    judges: Judges,
    vocabulary: Vocabulary | None,
    seed: int,
) -> Attachment:
    """Fit a decoder on general prose, and on its own passages if it is to find concepts in them."""
    if not backbone.task.generates:
        raise InputError(f"A {backbone.task.title} needs texts. Only a decoder does without.")
    finder = WordFinder(backbone, encoder)
    texts = synthetic.general_texts().sentences
    if count > len(own):
        texts = texts + synthetic.generated_passages(backbone, seed)
    topical = []
    own_words: list[str] = []
    for concept in (each for each in own if not each.pairs):
        phrases = [concept.name, *concept.phrases]
        words = finder.words(
            phrases, normalize(torch.from_numpy(encoder.embed_names(phrases)).mean(0), dim=0)
        )
        # Scores are mapped from the decoder's states, so the map must meet the concept's words.
        topical += synthetic.topic_sentences(phrases, [*words])
        own_words += words

    corpus = EncodedCorpus.of(backbone, encoder, [*topical, *texts])
    sample = PassageSample.of(texts, encoder)
    # The general prose says little of any concept, so the judge is asked about its words too.
    strings = [*sample.passages.strings, *own_words]
    examples = Examples(strings, np.arange(len(strings)), strings, sample.blank.embed(strings))
    return fit_attachment(corpus, sample, own, count, judges, vocabulary, finder, examples)


def _fit_steering(corpus: EncodedCorpus) -> tuple[Steering, EditSettings]:
    """The model's kind of steering, and the depths at which edits act."""
    backbone = corpus.model
    cut = max(1, round(_CUT_SHARE * backbone.depth))
    if not backbone.task.generates:
        return corpus.fit_steering(), EditSettings(cut, [backbone.semantic_depth])
    depths = steering_depths(backbone.depth)
    decoder = CHAT_SETTINGS if backbone.tokenizer.chat_template else DecoderSettings()
    return fit_clamping(backbone, depths), EditSettings(cut, depths, decoder)


def _further_concepts(
    fitter: VectorFitter,
    sample: PassageSample,
    own: Sequence[NamedConcept],
    count: int,
    judges: Judges,
    vocabulary: Vocabulary | None,
) -> tuple[list[NamedConcept], list[ConceptRows]]:
    """At most `count` concepts beside the user's: discovered, or else chosen from a vocabulary."""
    if vocabulary is None:
        found = discover(sample, count, own, judges.reachable)
        shown = progress(found, "fitting vectors")
        rows = [fitter.row(each.concept, torch.from_numpy(each.direction)) for each in shown]
        return [each.concept for each in found], rows
    described = {concept.name: [concept.name] for concept in own}
    candidates = without_twins(fitter.attachment.encoder.backbone, described, vocabulary.candidates)
    concepts = learn(fitter.choose(count, candidates), sample.blank, sample.examples, judges)
    return concepts, fitter.named(concepts, sample.mentioned(concepts))
