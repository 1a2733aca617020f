"""`conceptualize`'s inputs, and the result as a drop-in for a sentence encoder."""

import mediawiki
import networkx as nx
import numpy as np
import pandas as pd
import pytest
import torch
from numpy.testing import assert_allclose
from samples import MINILM, NAMES
from scipy.stats import spearmanr
from sentence_transformers import SentenceTransformer
from sentence_transformers.sentence_transformer import evaluation

from conceptlayers import InputError, conceptualize
from conceptlayers.backbones.sampling import sample_texts
from conceptlayers.bottleneck.weld.texts import split
from conceptlayers.ontology.vocabulary import Vocabulary


@pytest.fixture
def quick(backbone, sentences):
    def fit(*arguments, texts=sentences[::4], **options):
        options = {"weld_tokens": 300, "precision": "float32"} | options
        return conceptualize(backbone.model, texts, *arguments, **options)

    return fit


def test_own_concepts_come_first_and_the_rest_suit_the_texts(fitted):
    assert fitted.concepts[:2] == ["price", "sport"]
    assert len({name.lower() for name in fitted.concepts}) == 40


def test_the_reported_fidelity_is_that_of_held_out_texts(quick, backbone, sentences):
    model, sample = quick(NAMES), sample_texts(sentences[::4], 0)
    train, held_out = split(backbone, sample, 10**6, 0)
    assert (len(train), len(held_out), model.fidelity["texts"]) == (54, 6, 6)
    cosine = (model.encode(sample[:6]) * backbone.model.encode(sample[:6])).sum(1).mean()
    assert model.fidelity["cosine"] == pytest.approx(cosine, abs=1e-3)
    assert model.concepts == NAMES
    again = quick(NAMES, texts=iter([*sentences[::4], "", *sentences[::4]][::-1]))
    assert np.array_equal(again.encode(sample), model.encode(sample)), "whatever the texts' order"


def test_an_intervention_can_pick_its_layer(quick):
    model, text = quick(NAMES, cut=[4, 5]), "A war of soldiers, tanks and bombs."
    edits = [model.encode(text, attenuate={"War": 0}, cut=cut) for cut in (4, 5)]
    assert model.cuts == [4, 5]
    assert len({embedding.tobytes() for embedding in (model.encode(text), *edits)}) == 3


def test_the_papers_recipe_searches_from_own_concepts(quick):
    model = quick(12, recipe="paper", include=["price"])
    assert model.concepts[:2] == ["price", "Topics"]
    assert model.concept_scores("Too dear.").abs().max().max() <= 1


def test_the_papers_search_passes_through_a_twin_without_keeping_it(quick):
    chain = nx.DiGraph([("Topics", "Food"), ("Food", "Tea"), ("Tea", "Green tea")])
    model = quick(3, recipe="paper", include=["food"], ontology=chain)
    assert model.concepts == ["food", "Topics", "Tea"]


def test_concepts_can_come_from_the_texts(quick, sentences):
    model = quick(12, ontology="texts", include=["price"])
    assert len(model.concepts) == 12
    assert all(name.lower() in " ".join(sentences[::4]).lower() for name in model.concepts[1:])


def test_every_kind_of_ontology(tmp_path, monkeypatch):
    edges = [("Main topic classifications", "Food"), ("Food", "Bread of France"), ("Food", "Tea")]
    pd.DataFrame(edges, columns=["Parent", "Child"]).to_csv(
        tmp_path / "o.csv", index=False, sep=";"
    )
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path))
    with mediawiki.serve(nx.DiGraph(edges)) as api_url:
        for ontology in (tmp_path / "o.csv", str(tmp_path / "o.csv"), nx.DiGraph(edges), api_url):
            assert set(Vocabulary.of(ontology).candidates) == {"Food", "Bread of France", "Tea"}
    assert Vocabulary.of({"Tea": "a hot drink"}).candidates == {"Tea": ["a hot drink"]}
    assert len(Vocabulary.of(None).candidates) >= 1500


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"texts": ["one text"] * 500}, "Too few texts.*there are 1"),
        ({"texts": "one text"}, "list of texts"),
        ({"texts": ["a", float("nan")]}, "Text 1 is no string"),
        ({"texts": [str(n) for n in range(60)]}, "Too little text"),
        ({"include": ["Price", "price"]}, "'Price' and 'price' tokenise alike"),
        ({"include": ["🍕", "🍷"]}, "tokenise alike"),
        ({"include": ["\u200b"]}, "no words"),
        ({"include": {"a": []}}, "no example texts"),
        ({"include": NAMES, "concepts": 3}, "at least 10 concepts"),
        ({"concepts": 400}, "width, 384"),
        ({"ontology": NAMES}, "there are only 10"),
        ({"ontology": "missing.tsv"}, "missing.tsv"),
        ({"ontology": NAMES, "concepts": 5, "recipe": "paper"}, "with a hierarchy"),
        ({"cut": 6}, "Can't cut at 6"),
        ({"cut": "12"}, "whole numbers of blocks, not '12'"),
        ({"cut": 4.7}, "whole numbers of blocks"),
        ({"cut": []}, "at least one cut"),
        ({"seed": -1}, "seed must be a whole number"),
        ({"weld_tokens": "many"}, "weld_tokens must be a whole number"),
        ({"recipe": "best"}, "Unknown recipe"),
    ],
)
def test_bad_input_names_its_cause(quick, options, message):
    with pytest.raises(InputError, match=message):
        quick(**options)


@pytest.mark.parametrize(
    "options",
    [
        {},
        {"convert_to_tensor": True},
        {"convert_to_numpy": False},
        {"precision": "ubinary"},
        {"truncate_dim": 64, "normalize_embeddings": True, "batch_size": 1},
        {"output_value": "token_embeddings"},
        {"prompt": "query: ", "device": "cpu"},
    ],
    ids=str,
)
@pytest.mark.parametrize("inputs", ["One text.", ["One text.", "And another one."], []], ids=str)
def test_encode_returns_what_sentence_transformers_does(fitted, backbone, inputs, options):
    def form(output):
        if isinstance(output, list):
            return [form(item) for item in output]
        return type(output), tuple(output.shape), output.dtype

    assert form(fitted.encode(inputs, **options)) == form(backbone.model.encode(inputs, **options))


def test_long_inputs_go_in_parts_and_stay_in_order(fitted, sentences, monkeypatch):
    expected = fitted._network.embeddings(sentences[:20])
    monkeypatch.setattr("conceptlayers.backbones.sentence_encoder._PART", 7)
    assert_allclose(fitted.encode(sentences=pd.Series(sentences[:20])), expected, atol=1e-5)


def test_one_pass_gives_embeddings_and_scores(fitted, sentences):
    features = fitted.encode(sentences[:3], output_value=None)
    scores = torch.stack([text["concept_scores"] for text in features])
    assert_allclose(scores, fitted.concept_scores(sentences[:3]), atol=1e-4)


def test_sentence_transformers_evaluators_run_on_it(fitted, sentences):
    first, second, gold = sentences[:20], sentences[20:40], np.linspace(0, 1, 20).tolist()
    found = evaluation.EmbeddingSimilarityEvaluator(first, second, gold)(fitted)
    cosines = (fitted.encode(first) * fitted.encode(second)).sum(1)
    assert found["spearman_cosine"] == pytest.approx(spearmanr(gold, cosines).statistic)
    texts = {str(place): text for place, text in enumerate(first)}
    retrieval = evaluation.InformationRetrievalEvaluator(
        texts, texts, {key: {key} for key in texts}
    )
    assert retrieval(fitted)["cosine_accuracy@1"] == 1
    assert evaluation.TripletEvaluator(first, first, second)(fitted)["cosine_accuracy"] == 1


def test_an_encoders_own_settings_are_kept(sentences):
    encoder = SentenceTransformer(
        MINILM, device="cpu", truncate_dim=64, prompts={"query": "Find: "}
    )
    model = conceptualize(encoder, sentences[::4], NAMES, weld_tokens=100)
    assert model.encode("a").shape == (64,)
    assert model.contributions("The war.", lambda x: x).shape == (10, 64)
    train, _ = split(model._network.original, sentences[:20], 10**6, 0)
    prompted = train.ids[train.offsets[:-1] + 1] == encoder.tokenizer.vocab["find"]
    assert prompted.mean() == 0.5, "it meets queries with their prompt, and documents without"
