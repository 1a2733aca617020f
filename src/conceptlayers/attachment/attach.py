"""`attach`: from a model and texts to an `AttachedModel` that has lost nothing."""

import os
from collections.abc import Iterable, Mapping
from typing import Any

from conceptlayers.attachment.fitting import encode_corpus, fit_attachment, fit_without_texts
from conceptlayers.attachment.model import AttachedModel
from conceptlayers.backbones.loading import check_loadable, hub_source, load_backbone, name_of
from conceptlayers.backbones.sentence_encoder import check_prompts
from conceptlayers.backbones.texts import Text, check_offsets, checked_texts, is_pair
from conceptlayers.errors import check_whole
from conceptlayers.ontology.vocabulary import TEXTS, Ontology, Vocabulary, is_texts
from conceptlayers.tagging.concepts import OwnConcepts
from conceptlayers.tagging.encoder import TransformerEncoder
from conceptlayers.tagging.fitting import draw_texts, measure_fidelity, wanted_concepts
from conceptlayers.tagging.judges import QUESTIONS, JudgeChoice, Judges
from conceptlayers.tagging.nli import NliJudge
from conceptlayers.tagging.protocols import DEFAULT_ENCODER


def attach(
    model: Any,
    texts: Iterable[Text] | None = None,
    concepts: int | OwnConcepts = 100,
    *,
    include: OwnConcepts = (),
    ontology: Ontology = TEXTS,
    judge: JudgeChoice = True,
    questions: int = QUESTIONS,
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
        judge: As for `Tagger.fit`.
        questions: As for `Tagger.fit`.
        encoder: The sentence encoder that reads passages for a model that is none
            itself. The default, all-MiniLM-L6-v2, reads English only.
        prompts: Named prompts for a sentence encoder that doesn't bring its own, such as E5. They
            are the model's, or else the `encoder`'s.
        tokenizer: For a transformers object whose tokenizer can't be found by its name.
        seed: For the sample of the texts, and for what a decoder writes.
        device: "cpu", "cuda" or "mps". By default, the best there is.
    """
    check_whole(seed=seed)
    check_prompts(prompts or {})
    own, count = wanted_concepts(concepts, include, ontology)
    borrowed = None if encoder is None else TransformerEncoder.named(encoder, device)
    check_loadable(model, device)
    judges = Judges.of(judge, questions, NliJudge(device=device))
    vocabulary = None if count == len(own) or is_texts(ontology) else Vocabulary.of(ontology)
    train, held_out = ([], []) if texts is None else draw_texts(texts, seed)

    backbone = load_backbone(
        model, tokenizer=tokenizer, device=device, precision="float32", keep_dtype=True
    )
    check_offsets(backbone.tokenizer)
    is_own_encoder = backbone.task.embeds_sentences and borrowed is None
    reading = borrowed or TransformerEncoder(backbone if is_own_encoder else DEFAULT_ENCODER)
    reading.device = str(backbone.device)
    if prompts:
        prompted = (
            borrowed.backbone if borrowed and not backbone.task.embeds_sentences else backbone
        )
        prompted.task.add_prompts(dict(prompts))
    if texts is None:
        attachment = fit_without_texts(backbone, reading, own, count, judges, vocabulary, seed)
        fidelity = {}
    else:
        held_out, train = (
            list(checked_texts(part, backbone.task.reads_pairs)) for part in (held_out, train)
        )
        corpus, sample = encode_corpus(backbone, train, reading)
        attachment = fit_attachment(corpus, sample, own, count, judges, vocabulary)
        fidelity = measure_fidelity(attachment.reader, held_out)

    about = {
        "original": name_of(model, backbone),
        "source": hub_source(model, backbone),
        "pairs": any(map(is_pair, [*train, *held_out])),
        "fidelity": fidelity,
    }
    return AttachedModel(attachment, about)
