"""`conceptualize`: from a model and texts to a `ConceptModel` with a welded bottleneck."""

import logging
import shutil
import tempfile
from collections.abc import Iterable, Mapping, Sequence
from numbers import Integral
from pathlib import Path
from typing import Any, Literal

import torch

from conceptlayers.backbones.backbone import Backbone
from conceptlayers.backbones.corpus import Corpus
from conceptlayers.backbones.loading import check_loadable, load_backbone, name_of
from conceptlayers.backbones.sampling import hold_out, sample_texts
from conceptlayers.backbones.sentence_encoder import check_prompts
from conceptlayers.backbones.texts import Text, is_pair
from conceptlayers.backbones.tokens import Tokens
from conceptlayers.bottleneck.candidates import phrases_of
from conceptlayers.bottleneck.model import BottleneckModel
from conceptlayers.bottleneck.network import Network
from conceptlayers.bottleneck.recipes import Pool, Site, build_layer, choose_concepts
from conceptlayers.bottleneck.settings import RECIPES, default_schedule
from conceptlayers.bottleneck.weld.fidelity import measure_fidelity, perplexity
from conceptlayers.bottleneck.weld.texts import split
from conceptlayers.bottleneck.weld.training import weld
from conceptlayers.errors import InputError, check_whole
from conceptlayers.formats.card import fidelity_lines
from conceptlayers.hardware import Precision
from conceptlayers.ontology.descriptions import Described, GivenConcepts, describe
from conceptlayers.ontology.twins import without_twins
from conceptlayers.ontology.vocabulary import Ontology, Vocabulary, concept_count, is_texts

logger = logging.getLogger(__name__)

_CONTEXT_TOKENS = 200_000  # on which the states' moments are measured
_CACHE_BYTES = 4 * 10**9
_TOKENS_A_CONCEPT = 5


@torch.inference_mode(False)  # The weld needs gradients, even if the caller has turned them off.
def conceptualize(
    model: Any,
    texts: Iterable[Text],
    concepts: int | GivenConcepts = 100,
    *,
    include: GivenConcepts = (),
    ontology: Ontology = None,
    cut: int | Sequence[int] | None = None,
    recipe: Literal["tuned", "paper"] = "tuned",
    weld_tokens: int = 800_000,
    prompts: Mapping[str, str] | None = None,
    tokenizer: Any = None,
    seed: int = 0,
    device: str = "auto",
    precision: Precision = "auto",
) -> BottleneckModel:
    """Put a Concept Layer into a copy of `model`, and weld it on `texts`.

    Args:
        model: An encoder, a classifier of texts, pairs or tokens, a masked LM or a decoder. Give a
            hub id, a folder, an object or a transformers pipeline.
        texts: Like those that the model will read, so pairs for a cross-encoder. Some are held out
            to measure `.fidelity`.
        concepts: How many concepts the layer has. Or exactly which: names, or a mapping from each
            name to a definition or a list of example phrases.
        include: Concepts of your own, in the same forms. The rest are selected around them.
        ontology: Where the rest come from: the packaged vocabulary by default, "texts" for
            phrases of the texts, "wordnet", "wikipedia", an edge list's path, a graph, or concepts
            in the forms above.
        cut: After how many blocks the layer goes, by default all but one. Several give several.
        recipe: Ours, or the paper's as published, with a weld of this length.
        weld_tokens: The most that each layer's weld reads. It also stops after 3 passes over the
            texts, or the paper's 15.
        prompts: Named prompts for a sentence encoder that doesn't bring its own, such as E5.
        tokenizer: For a transformers object whose tokenizer can't be found by its name.
        seed: For the sample of the texts, and their order.
        device: "cpu", "cuda" or "mps". By default, the best there is.
        precision: Of the fit. The returned model runs in float32.
    """
    if recipe not in RECIPES:
        raise InputError(f"Unknown recipe {recipe!r}. Choose from: {', '.join(RECIPES)}.")
    check_whole(seed=seed, weld_tokens=weld_tokens)
    check_prompts(prompts or {})
    settings = RECIPES[recipe]
    schedule = default_schedule(recipe, weld_tokens)
    own = describe([include] if isinstance(include, str) else include)
    if not isinstance(concepts, int | Integral):
        own = describe(concepts) | own
    count = concept_count(concepts, len(own), ontology)
    check_loadable(model, device, precision)
    sample = sample_texts(texts, seed)
    selects = count > len(own)
    vocabulary = Vocabulary.of(ontology) if selects and not is_texts(ontology) else Vocabulary({})
    if selects and recipe == "paper" and vocabulary.graph is None:
        raise InputError("The paper's search needs an ontology with a hierarchy.")

    original = load_backbone(model, tokenizer=tokenizer, device=device, precision=precision)
    if prompts:
        original.task.add_prompts(dict(prompts))
    cuts = _checked_cuts(original, cut)
    if selects and is_texts(ontology):
        vocabulary = Vocabulary(describe(phrases_of(original, hold_out(sample)[0], count)))
    pool = _pool(original, own, vocabulary, count)
    # Two passes over half the tokens weld about as well as one over all, and cache half the states.
    train, held_out = split(original, sample, max(weld_tokens // 2, _CONTEXT_TOKENS), seed)
    _check_tokens(original, train, count)

    network = Network(original)
    depths = sorted({*range(cuts[0], original.depth + 1), original.semantic_depth})
    with tempfile.TemporaryDirectory(prefix="conceptlayers-") as scratch:
        budget = min(_CACHE_BYTES, shutil.disk_usage(scratch).free // 3)
        corpus = Corpus(original, train).cached(Path(scratch, "train"), depths, budget)
        for place in cuts:
            site = Site.measure(network, place, corpus.head(_CONTEXT_TOKENS))
            names, vectors = choose_concepts(
                site, pool, count, settings.selection, settings.grounded
            )
            layer = build_layer(site, names, vectors, settings.decoder, settings.calibrated)
            layer.own = own
            unwelded = network.with_layer(place, layer)
            network, _ = weld(unwelded, [corpus], schedule, seed=seed)
            if original.task.generates:
                network = _more_fluent(network, unwelded, Corpus(original, held_out))
        original.precision = network.backbone.precision = "float32"
        unseen = Corpus(original, held_out).cached(Path(scratch, "held_out"), depths, budget)
        fidelity = measure_fidelity(network, unseen, corpus)
    logger.info("; ".join(fidelity_lines(fidelity)))
    about: dict[str, Any] = {
        "original": name_of(model, original),
        "recipe": recipe,
        "fidelity": fidelity,
    }
    if any(map(is_pair, sample)):
        about["pairs"] = True
    return BottleneckModel(network, about)


def _more_fluent(welded: Network, unwelded: Network, held_out: Corpus) -> Network:
    """A decoder's weld, unless it is worse on held-out texts than none."""
    if perplexity(welded, held_out) <= perplexity(unwelded, held_out):
        return welded
    logger.warning("The weld raised the perplexity, so it is left out. More texts may help.")
    return unwelded


def _pool(original: Backbone, own: Described, vocabulary: Vocabulary, count: int) -> Pool:
    """The user's concepts, with the candidates that the model can tell from them."""
    if count > original.width:
        raise InputError(f"{count} concepts are more than the model's width, {original.width}.")
    others = without_twins(original, own, vocabulary.candidates)
    known = len(own) + len(others)
    if known < count:
        raise InputError(f"{count} concepts were asked for, but there are only {known}.")
    if vocabulary.graph is None:
        return Pool(own, others)
    graph = vocabulary.graph.copy()
    graph.add_nodes_from(own)
    return Pool(own, others, graph, initial=list(dict.fromkeys([*own, graph.graph["root"]])))


def _checked_cuts(original: Backbone, cut: int | Sequence[int] | None) -> list[int]:
    cut = original.depth - 1 if cut is None else cut
    given = list(cut) if isinstance(cut, Iterable) else [cut]
    if not (given and all(isinstance(place, int | Integral) for place in given)):
        raise InputError(f"Name at least one cut, as whole numbers of blocks, not {cut!r}.")
    cuts = sorted(set(map(int, given)))
    for place in cuts:
        Network(original).check_cut(place)
    return cuts


def _check_tokens(original: Backbone, train: Tokens, count: int) -> None:
    """Refuse too little text for `count` concepts, and say if texts were cut short."""
    longest = original.task.max_length
    if truncated := int((train.lengths >= longest).sum()):
        logger.warning(
            "%d of %d texts were truncated to %d tokens.", truncated, len(train), longest
        )
    if len(train.ids) < _TOKENS_A_CONCEPT * count:
        raise InputError(
            f"Too little text: {count} concepts need at least "
            f"{_TOKENS_A_CONCEPT * count:,} tokens, but there are {len(train.ids):,}."
        )
