"""`attach`: from a model and texts to a `ConceptModel` that has lost nothing."""

import logging
import os
from collections.abc import Iterable, Mapping, Sequence
from numbers import Integral
from pathlib import Path
from typing import Any

import torch

from conceptlayers.analysis.finding import score_texts
from conceptlayers.attachment.directions import Aimer, DecoderAimer, EncoderAimer
from conceptlayers.attachment.writing import Writer, steering_depths
from conceptlayers.backbones.loading import check_loadable, hub_source, load_backbone, name_of
from conceptlayers.backbones.sampling import hold_out, sample_texts
from conceptlayers.backbones.sentence_encoder import check_prompts
from conceptlayers.backbones.texts import Text, check_offsets, checked_texts, is_pair
from conceptlayers.bottleneck.vectors import without_twins
from conceptlayers.concepts.making import ConceptMaker, Definitions, OwnConcepts, define, topic_of
from conceptlayers.concepts.survey import Survey
from conceptlayers.errors import InputError, check_whole
from conceptlayers.formats.card import fidelity_lines
from conceptlayers.layer.attached import AttachedNetwork
from conceptlayers.layer.attachment import Attachment, ConceptRows, Setup
from conceptlayers.layer.clauses import ClauseSplitter
from conceptlayers.model import ConceptModel
from conceptlayers.ontology.vocabulary import TEXTS, Ontology, Vocabulary, concept_count, is_texts
from conceptlayers.reading.space import DEFAULT_ENCODER, MeaningSpace, encoder_to_borrow

logger = logging.getLogger(__name__)

_HELD_OUT = 200
# To discover concepts with no texts, a decoder writes so many times its usual general passages.
_DISCOVERY_PASSAGES = 4
# Clauses are weighed after this share of the blocks. Later, they have mixed too much to be removed.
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
) -> ConceptModel:
    """Give a copy of `model` named concepts. Nothing is trained, and unedited it is the original.

    Args:
        model: As for `conceptualize`.
        texts: Like those that the model will read. Some are held out to measure the coverage in
            `.fidelity`. A decoder needs none, and then writes its own.
        concepts: How many concepts there are to be. Or exactly which: names, or a mapping from each
            name to a definition, a list of example phrases, or a mapping of word pairs.
        include: Concepts of your own, in the same forms. The rest are found around them.
        ontology: Where the rest come from. By default they are discovered in the texts, and named
            in their words. `conceptualize` lists the other choices.
        encoder: The sentence encoder that a model borrows, while fitting and adding, if it is none
            itself. The default, all-MiniLM-L6-v2, reads English only.
        prompts: Named prompts for a sentence encoder that doesn't bring its own, such as E5.
        tokenizer: For a transformers object whose tokenizer can't be found by its name.
        seed: For the sample of the texts, and for what a decoder writes.
        device: "cpu", "cuda" or "mps". By default, the best there is.
    """
    check_whole(seed=seed)
    check_prompts(prompts or {})
    encoder = None if encoder is None else _lasting_name(encoder)
    own = define(include)
    if not isinstance(concepts, int | Integral):
        own = define(concepts) | own
    count = concept_count(concepts, len(own), ontology)
    check_loadable(model, device)
    from_texts = count == len(own) or is_texts(ontology)
    vocabulary = None if from_texts else Vocabulary.of(ontology)
    sample = None if texts is None else sample_texts(texts, seed)

    backbone = load_backbone(
        model, tokenizer=tokenizer, device=device, precision="float32", keep_dtype=True
    )
    check_offsets(backbone.tokenizer)
    if prompts:
        backbone.task.add_prompts(dict(prompts))
    borrowed = encoder or encoder_to_borrow(backbone)
    space = MeaningSpace.of(backbone, borrowed)
    topics = {name: given for name, given in own.items() if isinstance(given, list)}
    without_twins(space.encoder, topics, {})  # This refuses two that tokenise alike.
    writer = Writer(backbone, seed)
    if sample is None:
        sample = sample_texts(_self_written(writer, own, count), seed)
    train, held_out = hold_out(list(checked_texts(sample, backbone.task.reads_pairs)), _HELD_OUT)
    survey = Survey.take(backbone, space, train)
    if borrowed == DEFAULT_ENCODER and survey.language not in ("english", "unknown"):
        logger.warning("The texts seem %s. Name a multilingual `encoder`.", survey.language.title())
    network = attach_to(survey, borrowed, own, count, vocabulary, writer, texts is None)

    covered = [bool(text.expressed.any()) for _, text in score_texts(network, held_out)]
    fidelity = {"texts": len(covered), "coverage": sum(covered) / len(covered)}
    logger.info("; ".join(fidelity_lines(fidelity)))
    about = {
        "original": name_of(model, backbone),
        "source": hub_source(model, backbone),
        "pairs": any(map(is_pair, sample)),
        "fidelity": fidelity,
    }
    return ConceptModel(network, about, space)


@torch.no_grad()
def attach_to(
    survey: Survey,
    borrowed: str | None,
    own: Definitions,
    count: int,
    vocabulary: Vocabulary | None = None,
    writer: Writer | None = None,
    self_written: bool = False,
) -> AttachedNetwork:
    """Fit the maps and make the concepts. The workflow makes several models from one survey."""
    model = survey.model
    cut = max(1, round(_CUT_SHARE * model.depth))
    splitter = ClauseSplitter.of(model.tokenizer).to(model.device)
    clause_reader, topics = survey.clauses(splitter, cut)
    background = survey.background(topics)
    aimer: Aimer
    if model.task.generates:
        writer = writer or Writer(model)
        texts = (survey.strings, survey.meanings)
        aimer = DecoderAimer(writer.raising(), writer, survey.space, *texts, self_written)
        depths = steering_depths(model.depth)
    else:
        aimer = EncoderAimer(survey.pushing())
        depths = [model.semantic_depth]
    maker = ConceptMaker(
        model, survey.space, background, aimer, survey.language, survey.strings, survey.meanings
    )
    names, rows = _concepts(maker, own, count, vocabulary)
    setup = Setup(survey.language, borrowed, depths, model.task.generates)
    fitted = (survey.reader(), splitter, clause_reader, background, aimer.steering)
    return AttachedNetwork(model, cut, Attachment(names, list(own), rows, setup, *fitted))


def _lasting_name(encoder: object) -> str:
    """The name by which a loaded model finds its encoder again, from any working directory."""
    if not isinstance(encoder, str | os.PathLike):
        raise InputError(f"`encoder` is a hub id or a folder, not a {type(encoder).__name__}.")
    folder = Path(encoder).expanduser()
    return str(folder.resolve()) if folder.is_dir() else str(encoder)


def _self_written(writer: Writer, own: Definitions, count: int) -> list[str]:
    """A decoder's passages on general topics and on the user's concepts, in place of texts."""
    task = writer.model.task
    if not task.generates:
        raise InputError(f"A {task.title} needs texts. Only a decoder can write its own.")
    topics = [topic_of(given) for given in own.values() if isinstance(given, list)]
    general = writer.general(_DISCOVERY_PASSAGES if count > len(own) else 1)
    return [*general, *(passage for passages in writer.about(topics) for passage in passages)]


def _concepts(
    maker: ConceptMaker, own: Definitions, count: int, vocabulary: Vocabulary | None
) -> tuple[Sequence[str], ConceptRows]:
    """The user's own concepts, and then others up to `count`."""
    names = list(own)
    parts = [maker.own(own)] if own else []
    if count > len(own):
        if vocabulary is None:
            others, rows = maker.discovered(count - len(own), names)
        else:
            taken = {name: [name] for name in own}
            candidates = without_twins(maker.space.encoder, taken, vocabulary.candidates)
            others, rows = maker.chosen(count - len(own), candidates)
        names += others
        parts.append(rows)
    if not names:
        raise InputError("No concept could be named: the texts have no words in common.")
    if len(names) < count:
        logger.warning(
            "The texts gave %d concepts, not %d. More texts give more.", len(names), count
        )
    return names, ConceptRows.joined(parts)
