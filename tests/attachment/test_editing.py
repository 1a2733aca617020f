"""Edits of an attached model. The oracle is the original, with hooks and masks of its own."""

import copy
import json

import numpy as np
import onnxruntime
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose
from sklearn.linear_model import LogisticRegression
from sklearn.svm import SVC
from tiny import untrained
from transformers import ByT5Tokenizer

from conceptlayers import InputError, attach
from conceptlayers.attachment.contrasts import swap_words

PRICE = "The pasta was lovely, but the prices are far too high."
RUDE = "I loved the pasta, but the service was rude and slow."
OTHER = "The home side won the football match in extra time."
GENDER = {"gender": {"he": "she", "his": "her"}}


def test_the_whole_passage_is_affected_and_no_other(attached, attached_classifier):
    for model in (attached, attached_classifier):
        weights = model.word_weights(PRICE, {"price": 0.25})
        affected = [word for word, _, _ in weights.index[weights == 0.25]]
        assert " ".join(affected) == "the prices are far too high"
        assert set(weights) == {0.25, 1}


@pytest.mark.parametrize("factor", [0.01, 0.5, 3])
@torch.no_grad()
def test_a_factor_is_a_passages_weight_in_attention_and_pooling(attached, backbone, factor):
    inputs = backbone.tokenizer(PRICE, return_tensors="pt")
    weights = torch.tensor([1] * 7 + [factor] * 6 + [1.0] * 2)
    states = backbone.base(**inputs, output_hidden_states=True).hidden_states[attached.cuts[0]]
    for block in backbone.blocks[attached.cuts[0] :]:
        states = block(states, weights.log()[None, None, None])
    expected = torch.nn.functional.normalize(weights @ states)[0]
    found = attached.encode([PRICE, PRICE + " " + OTHER], attenuate={"price": factor})[0]
    assert_allclose(found, expected, atol=1e-5)


def test_the_parts_of_a_pair_are_different_passages(attached_classifier):
    weights = attached_classifier.word_weights(("lovely pasta", "absurd prices"), {"price": 0})
    assert weights.tolist() == [1, 1, 0, 0]


def test_a_factor_of_one_or_an_absent_concept_changes_no_bit(attached):
    plain = attached.encode([PRICE, OTHER])
    ones = dict.fromkeys(attached.concepts, 1)
    assert np.array_equal(
        attached.encode([PRICE, OTHER], attenuate=ones, steer={"price": 0}), plain
    )
    assert np.array_equal(attached.encode([PRICE, OTHER], attenuate={"price": 0})[1], plain[1])


def test_removing_a_complaint_flips_the_prediction_and_removing_another_concept_does_not(
    attached_classifier,
):
    def positive(**factors):
        return attached_classifier.predict([PRICE, RUDE], attenuate=factors)["POSITIVE"].tolist()

    assert np.round(positive()).tolist() == [0, 0]
    assert np.round(positive(price=0)).tolist() == [1, 0]
    assert np.round(positive(service=0)).tolist() == [0, 1]


def test_steering_moves_towards_an_absent_concept_and_keeps_the_rest(attached):
    probes = attached.encode(["expensive prices", "football"])
    away, plain, towards = (attached.encode(OTHER, steer={"price": s}) for s in (-1, 0, 1))
    assert away @ probes[0] + 0.15 < plain @ probes[0] < towards @ probes[0] - 0.15
    assert towards @ plain > 0.75


def test_multiplying_by_zero_lowers_a_concept_in_any_text(attached):
    probe = attached.encode("price")
    assert (
        attached.encode(PRICE, multiply={"price": 0}) @ probe < attached.encode(PRICE) @ probe - 0.1
    )


def test_erasing_a_contrast_makes_its_sides_meet(attached, caplog):
    model = copy.copy(attached).add(GENDER)
    assert "Built-in sentences stand in" in caplog.text
    men = ["He repairs his bicycle.", "He is a surgeon at the clinic.", "His team lost."]
    women = [swap_words(text, GENDER["gender"]) for text in men]
    assert women[0] == "She repairs her bicycle."

    def distance(**edit):
        return np.linalg.norm(model.encode(men, **edit) - model.encode(women, **edit), axis=1)

    assert (distance(attenuate={"gender": 0}) < 0.6 * distance()).all()
    assert (distance(attenuate={"gender": 2}) > distance()).all()
    assert (model.concept_scores(women).gender > model.concept_scores(men).gender).all()
    assert "gender" not in [finding.name for finding in model.explain(women[0])]


@given(st.lists(st.sampled_from(["he", "She", "her", "his", "hers", "the", "."]), max_size=8))
def test_swapping_twice_gives_the_text_back(words):
    text = " ".join(words)
    assert swap_words(swap_words(text, GENDER["gender"]), GENDER["gender"]) == text


def test_contributions_of_many_texts_are_what_each_removal_does(attached_classifier):
    model, texts = attached_classifier, [PRICE, "", RUDE]
    found = model.contributions(texts, logits=True)
    for name in model.concepts:
        without = model.predict(texts, attenuate={name: 0}, logits=True)
        expected = model.predict(texts, logits=True) - without
        assert_allclose(found.xs(name, level="concept"), expected, atol=1e-4)
    assert found.loc[(0, "price"), "NEGATIVE"] > 2


def test_a_heads_probabilities_are_turned_back_into_logits(attached):
    head = LogisticRegression().fit(attached.encode([PRICE, OTHER]), ["food", "sport"])
    found = attached.contributions(PRICE, head, logits=True).loc["price"]
    with_it, without = (attached.encode([PRICE], attenuate={"price": f}) for f in (1, 0))
    expected = head.decision_function(with_it) - head.decision_function(without)
    assert found["sport"] - found["food"] == pytest.approx(expected[0], abs=1e-4)
    one_column = attached.contributions(PRICE, lambda x: head.predict_proba(x)[:, 1], logits=True)
    assert one_column.loc["price", 0] == pytest.approx(expected[0], abs=1e-4)


def test_a_kernels_margins_are_not_taken_for_probabilities(attached, sentences):
    texts = sentences[:30]
    head = SVC().fit(attached.encode(texts), [*[0] * 10, *[1] * 20])
    assert 0 < head.intercept_[0] < 1  # This is the margin of any input that is far from the texts.
    with_it, without = (attached.encode([PRICE], attenuate={"price": f}) for f in (1, 0))
    (expected,) = head.decision_function(with_it) - head.decision_function(without)
    found = attached.contributions(PRICE, head, logits=True)
    assert found.loc["price", 1] == pytest.approx(expected, abs=1e-4)


def test_a_tuple_of_two_is_two_texts_unless_the_fit_was_on_pairs(attached_classifier):
    texts = (PRICE, "Rude staff.")
    as_list = attached_classifier.contributions(list(texts))
    assert attached_classifier.contributions(texts).equals(as_list)


def test_a_tokenizer_without_offsets_is_refused_before_the_fit(sentences):
    with pytest.raises(InputError, match="ByT5Tokenizer doesn't say where"):
        attach(untrained("bert", ""), sentences, tokenizer=ByT5Tokenizer())


def test_a_model_whose_attention_takes_no_weights_still_leaves_a_passage_out(backbone, sentences):
    deberta = untrained("deberta-v2", "ForSequenceClassification")
    model = attach(deberta, sentences[::4], ["price"], tokenizer=backbone.tokenizer)
    without = model.predict("The pasta was lovely.")
    assert model.predict(PRICE, attenuate={"price": 0}).equals(without)
    assert_allclose(model.contributions(PRICE), model.predict(PRICE) - without, atol=1e-6)
    with pytest.raises(InputError, match=r"'deberta-v2' model's attention takes no weights.*by 0"):
        model.predict(PRICE, attenuate={"price": 0.5})
    assert not model.predict(PRICE, steer={"price": -1}).equals(model.predict(PRICE))


def test_a_tagger_keeps_the_offsets_of_the_words_that_stay(backbone, sentences):
    tagger = untrained("bert", "ForTokenClassification")
    model = attach(tagger, sentences[::4], ["price"], tokenizer=backbone.tokenizer)
    text = "The prices are far too high. Maria loved Rome."
    tags = model.predict(text, attenuate={"price": 0})
    assert [(word, start) for _, word, start, _ in tags.index] == [
        ("Maria", 29),
        ("loved", 35),
        ("Rome", 41),
        (".", 45),
    ]
    assert_allclose(tags, model.predict("Maria loved Rome."), atol=1e-6)


def test_an_unedited_call_reads_no_passage(attached, attached_classifier, monkeypatch):
    monkeypatch.delattr("conceptlayers.tagging.reader.Reader.read")
    assert attached.encode([PRICE], attenuate={"price": 1}).shape == (1, 384)
    assert attached_classifier.predict(PRICE).shape == (1, 2)


@pytest.mark.slow
@pytest.mark.parametrize("int8", [False, True])
def test_onnx_weighs_passages_and_erases_contrasts(attached, tmp_path, int8):
    model = copy.copy(attached).add(GENDER)
    model.export(tmp_path / "model.onnx", int8=int8)
    session = onnxruntime.InferenceSession(tmp_path / "model.onnx")
    names = json.loads(session.get_modelmeta().custom_metadata_map["concepts"])
    texts, edit = [PRICE, "She was rude, and he left at 3.50.", ""], {"price": 0, "gender": 0}
    batch = model.tokenizer(texts, padding=True, return_tensors="np")
    inputs = {name: batch[name] for name in ("input_ids", "attention_mask")}
    inputs["factors"] = np.float32([edit.get(name, 1) for name in names])
    embeddings, scores = session.run(None, inputs)
    expected = model.encode(texts, attenuate=edit, output_value=None)
    tolerance = 0.06 if int8 else 1e-4
    assert_allclose(embeddings, [text["sentence_embedding"] for text in expected], atol=tolerance)
    assert_allclose(scores, [text["concept_scores"] for text in expected], atol=tolerance)
    assert embeddings[0] @ model.encode(PRICE) < 0.9
