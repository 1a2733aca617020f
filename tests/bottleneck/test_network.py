"""The oracle is the library's own forward pass, with a hook where the layer goes."""

from contextlib import contextmanager

import numpy as np
import pytest
import torch
from numpy.testing import assert_allclose
from samples import NAMES
from sklearn.linear_model import Ridge

from conceptlayers.backbones.backbone import Backbone
from conceptlayers.backbones.corpus import Corpus
from conceptlayers.bottleneck.layer import Bottleneck
from conceptlayers.bottleneck.model import BottleneckModel
from conceptlayers.bottleneck.moments import Moments
from conceptlayers.bottleneck.network import Network
from conceptlayers.bottleneck.vectors import directions, ground, plain_vectors
from conceptlayers.errors import InputError
from conceptlayers.ontology.edges import general_ontology


def hidden(backbone, text, depth):
    inputs = backbone.model.tokenizer(text, return_tensors="pt")
    output = backbone.model[0].auto_model(**inputs, output_hidden_states=True)
    return output.hidden_states[depth][0].double().numpy()


def public(network):
    return BottleneckModel(network, {})


def unit(vector):
    return vector / np.linalg.norm(vector)


@contextmanager
def edited(backbone, cut, edit):
    hook = backbone.blocks[cut - 1].register_forward_hook(lambda _, __, states: edit(states))
    try:
        yield
    finally:
        hook.remove()


def test_a_model_without_layers_is_the_original(original, backbone, texts):
    texts = [*texts, "far too long " * 200]
    assert_allclose(original.embeddings(texts), backbone.model.encode(texts), atol=1e-5)


@pytest.mark.parametrize("factor", [1.0, 0.0, 2.5])
def test_encoding_follows_the_papers_formula(conceptualized, backbone, texts, factor):
    matrix = np.array([unit(hidden(backbone, name, 5).mean(0)) for name in NAMES])
    factors = np.diag([factor if name == "Economy" else 1 for name in NAMES])
    projection = torch.tensor(np.linalg.pinv(matrix) @ factors @ matrix).float()
    with edited(backbone, 5, lambda states: states @ projection.T):
        expected = backbone.model.encode(texts)
    assert_allclose(
        public(conceptualized).encode(texts, multiply={"Economy": factor}), expected, atol=1e-4
    )
    assert_allclose(
        public(conceptualized).encode(texts, attenuate={"Economy": factor}), expected, atol=1e-4
    )


def test_a_change_in_the_null_space_changes_no_output(conceptualized, corpus, backbone, texts):
    vectors = conceptualized.layers[5].vectors
    moments = Moments.measure(Network(backbone), corpus, 5)
    tuned = Bottleneck.least_squares(NAMES, vectors, moments.mean, moments.token_covariance)
    directions = torch.linalg.svd(vectors.double()).Vh.float()
    seen, unseen = directions[1], directions[len(NAMES) :].sum(0)
    for model in (conceptualized, Network(backbone, {5: tuned})):
        expected = model.embeddings(texts)
        with edited(backbone, 5, lambda states: states + unseen):
            assert_allclose(model.embeddings(texts), expected, atol=1e-4)
        with edited(backbone, 5, lambda states: states + seen):
            assert np.abs(model.embeddings(texts) - expected).max() > 1e-2


def test_a_full_rank_pseudo_inverse_layer_changes_nothing(original, conceptualized, texts):
    vectors = torch.randn(500, 384, generator=torch.Generator().manual_seed(0))
    layer = Bottleneck.pseudo_inverse(list(map(str, range(500))), vectors / 384**0.5)
    expected = original.embeddings(texts)
    assert_allclose(original.with_layer(3, layer).embeddings(texts), expected, atol=1e-5)
    assert np.abs(conceptualized.embeddings(texts) - expected).max() > 1e-2


def test_padding_and_order_change_no_result(conceptualized, texts):
    for read in (conceptualized.embeddings, conceptualized.scores):
        alone = np.concatenate([read([text]) for text in texts])
        assert_allclose(read(texts), alone, atol=1e-4)
        assert_allclose(read(texts[::-1])[::-1], alone, atol=1e-4)


def test_scores_are_cosines_and_explain_ranks_them(conceptualized, backbone):
    text = "The striker scored twice in the cup final."
    state = unit(hidden(backbone, text, 5).mean(0))
    expected = {name: unit(hidden(backbone, name, 5).mean(0)) @ state for name in NAMES}
    assert public(conceptualized).concept_scores([text]).iloc[0].to_dict() == pytest.approx(
        expected, abs=1e-5
    )
    best = sorted(expected, key=expected.get, reverse=True)[:3]
    assert [found.name for found in public(conceptualized).explain(text, k=3)] == best


def test_vectors_from_a_definition_or_examples(original, backbone):
    concepts = {"price": "what a thing costs", "food": ["a ripe tomato", "warm bread and butter"]}
    means = [hidden(backbone, t, 4).mean(0) for t in (concepts["price"], *concepts["food"])]
    expected = [unit(means[0]), unit(means[1] + means[2])]
    assert_allclose(plain_vectors(original, concepts, 4), expected, atol=1e-5)


def test_grounded_vectors_are_a_ridge_regression_on_the_corpus(original, backbone, texts):
    moments = Moments.measure(original, Corpus.of(backbone, texts), 5)
    here, final = (np.concatenate([hidden(backbone, t, d)[1:-1] for t in texts]) for d in (5, 6))
    encoder, topics = backbone.model, sorted(general_ontology())[::16]
    direction = 0
    for template in ("This text is about {}.", "A report on {}", "The {} was as we expected."):
        framed = [template.format(name) for name in ("Law", *topics)]
        states = encoder.encode(framed, output_value="token_embeddings")
        means = np.array([state.mean(0).numpy() for state in states])
        direction += unit(means[0] - means[1:].mean(0))
    ridge = Ridge(1.5 * here.var(0).mean() * len(here)).fit(here, final @ direction)
    assert_allclose(
        ground(directions(backbone, ["Law"]), moments, backbone)[0], unit(ridge.coef_), atol=2e-3
    )


def test_moments_are_those_of_the_states(original, backbone, texts):
    moments = Moments.measure(original, Corpus.of(backbone, texts), 5)
    states = [hidden(backbone, text, 5) for text in texts]
    assert_allclose(moments.mean, np.concatenate(states).mean(0), atol=1e-3)
    assert_allclose(moments.token_covariance, np.cov(np.concatenate(states).T, ddof=0), atol=5e-3)
    vectors = plain_vectors(original, NAMES, 5)
    projected = np.array([state.mean(0) for state in states]) @ vectors.numpy().T
    assert_allclose(moments.variance(vectors), projected.var(0), rtol=1e-2)


def test_bfloat16_is_close_to_float32_and_not_the_same(conceptualized, backbone):
    fast = Network(Backbone(backbone.task, "bfloat16"), conceptualized.layers)
    rounded, exact = (model.embeddings(["Good food.", "No."]) for model in (fast, conceptualized))
    assert (rounded * exact).sum(1).min() > 0.995
    assert np.abs(rounded - exact).max() > 1e-5


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda m: m.with_layer(4, m.layers[5]), "deeper than its layers"),
        (lambda m: m.with_layer(6, m.layers[5]), "Can't cut at 6"),
        (lambda m: m.scores(["a"], cut=2), "no Concept Layer at cut 2"),
        (lambda m: plain_vectors(m, ["Law", " "], 5), "' ' has a text with no words"),
        (lambda m: plain_vectors(m, ["Law"], -1), "No depth -1"),
        (lambda m: plain_vectors(m, {"Law": []}, 5), "no example texts"),
    ],
)
def test_bad_input_names_its_cause(conceptualized, call, message):
    with pytest.raises(InputError, match=message):
        call(conceptualized)
