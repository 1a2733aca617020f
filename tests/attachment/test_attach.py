"""`attach`, on real models. The oracles are the originals, the demo's labels and arithmetic."""

import copy
import json
import pickle

import numpy as np
import pytest
import torch
import transformers
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose
from samples import MINILM, SST2, demo_rows
from sklearn.feature_extraction.text import ENGLISH_STOP_WORDS
from sklearn.metrics import roc_auc_score
from tiny import untrained

from conceptlayers import ConceptFillMask, ConceptModel, InputError, attach
from conceptlayers.backbones.sampling import hold_out, sample_texts

PRICE = "The pasta was lovely, but the prices are far too high."
TEXTS = [PRICE, "", "The home side won the football match in extra time."]


def test_an_unedited_model_is_the_original_bit_for_bit(attached, attached_classifier, backbone):
    assert np.array_equal(attached.encode(TEXTS), backbone.model.encode(TEXTS))
    original = transformers.AutoModelForSequenceClassification.from_pretrained(SST2)
    with torch.no_grad():
        expected = original(**attached_classifier.tokenizer([PRICE], return_tensors="pt")).logits
    assert np.array_equal(attached_classifier.predict(PRICE, logits=True), expected)


@pytest.mark.parametrize("head", ["", "ForTokenClassification", "ForMaskedLM"])
@torch.no_grad()
def test_every_other_kind_is_the_original_too(backbone, sentences, head, tmp_path):
    original = untrained("modernbert", head)
    attach(original, sentences[::4], ["price"], tokenizer=backbone.tokenizer).save_pretrained(
        tmp_path
    )
    model = ConceptModel.from_pretrained(tmp_path)
    inputs = {"input_ids": backbone.tokenizer([PRICE], return_tensors="pt").input_ids}
    assert_allclose(model.encode([PRICE]), original.base_model(**inputs)[0].mean(1), atol=1e-5)
    assert model.concept_scores(TEXTS).notna().all().all()
    if head == "ForMaskedLM":
        assert ConceptFillMask(model, paraphrases=None)("The [MASK] is high.")


def test_a_score_is_the_cosine_of_a_centred_embedding(attached, backbone, sentences):
    sample = sample_texts([*sentences, *demo_rows("ag_news").text[:80]], 0)
    train, held_out = hold_out(sample)
    centred = backbone.model.encode(TEXTS) - backbone.model.encode(train).mean(0)
    vectors = attached._attachment.rows.vectors.numpy()
    expected = centred @ vectors.T / np.linalg.norm(centred, axis=1, keepdims=True)
    assert_allclose(attached.concept_scores(TEXTS), expected, atol=1e-4)
    features = attached.encode(TEXTS, output_value=None)
    assert_allclose(torch.stack([text["concept_scores"] for text in features]), expected, atol=1e-4)
    covered = np.mean([bool(len(attached.explain(text))) for text in held_out])
    assert attached.fidelity["texts"] == len(held_out)
    assert attached.fidelity["coverage"] == pytest.approx(covered)


def test_own_concepts_come_first_and_keep_their_phrases(attached):
    assert attached.concepts[:3] == ["price", "service", "football"]
    assert len({name.lower() for name in attached.concepts}) == len(attached.concepts) == 10
    model = copy.copy(attached).add({" waiting ": ["a long queue"]})
    assert model.phrases() == {
        "price": [],
        "service": [],
        "football": [],
        "waiting": ["a long queue"],
    }
    assert model.drop("WAITING").concepts == attached.concepts


def test_texts_that_give_too_few_concepts_get_a_warning(backbone, sentences, caplog):
    found = len(attach(backbone.model, sentences[::4], 24, judge=False).concepts)
    assert 0 < found < 24
    assert f"The texts gave {found} concepts, not 24." in caplog.text


def test_scores_cover_the_whole_of_a_long_text(attached, attached_classifier):
    filler = "We walked along the river and talked about the weather. " * 70
    for model in (attached, attached_classifier):
        plain, late = model.concept_scores([filler, filler + "The prices are far too high. " * 25])[
            "price"
        ]
        assert late > plain + 0.03
        words = model.word_scores(filler + "Absurd prices.")["price"]
        assert words.idxmax() == ("prices", len(filler) + 7, len(filler) + 13)
        assert len(words) == 70 * 11 + 3


def test_a_name_finds_its_mentions_in_an_encoder_and_in_a_classifier(attached, attached_classifier):
    rows = demo_rows("restaurant_aspects")[1::2]  # The classifier never saw these.
    for model in (attached, attached_classifier):
        scores = model.concept_scores(rows.text)
        assert roc_auc_score(rows.price.notna(), scores["price"]) > 0.85
        assert roc_auc_score(rows.price.notna(), scores["service"]) < 0.6


def test_explanations_rest_on_content_words(attached, sentences):
    found = [finding for text in sentences[:60] for finding in attached.explain(text)]
    assert len(found) > 40
    strongest = [finding.words[0].text.lower() for finding in found]
    assert set(strongest) & ENGLISH_STOP_WORDS <= {"bill"}


def test_an_own_concept_is_never_hidden_behind_a_similar_one(attached):
    model = copy.copy(attached).add(["high prices", "pasta dishes"])
    assert {"price", "high prices"} <= {finding.name for finding in model.explain(PRICE)}
    assert [finding.name for finding in attached.explain(PRICE, k=1)] == ["price"]


@pytest.mark.parametrize(
    ("text", "note"),
    [
        ("Integrate the polynomial by parts.", "none of the model's concepts"),
        ("It is what it is.", "none of the model's concepts"),
        ("Привет, как дела?", "can't read"),
        ("这家餐厅很好吃", "can't read"),
        ("Das Essen war sehr gut und nicht teuer.", "can't read"),
        (" ", "no words"),
    ],
)
def test_an_explanation_says_why_it_is_silent(attached, text, note):
    explanation = attached.explain(text)
    assert len(explanation) == 0
    assert note in str(explanation)


@given(st.text(st.characters(codec="utf-8"), max_size=30))
def test_any_text_gives_words_at_their_offsets_and_no_nan(attached, text):
    words = attached.word_scores(text)
    assert all(text[start:end] == word for word, start, end in words.index)
    assert np.isfinite(words.to_numpy()).all()
    assert all(text[w.start : w.end] == w.text for f in attached.explain(text) for w in f.words)
    edited = attached.encode(text, attenuate=dict.fromkeys(attached.concepts, 0))
    assert np.isfinite(edited).all()


def test_short_words_in_two_pieces_are_read(attached):
    assert copy.copy(attached).add("wifi").explain("No wifi.")[0].words[0].text == "wifi"


def test_a_lone_narrow_concept_does_not_drift_to_its_neighbours(attached):
    rows = demo_rows("banking77")
    intent = rows.intent.iloc[0]
    name = intent.replace("_", " ")
    scores = copy.copy(attached).add(name, rows.text).concept_scores(rows.text)[name]
    assert roc_auc_score(rows.intent == intent, scores) > 0.93


def test_names_are_found_in_a_space_as_crowded_as_e5s(sentences):
    prompts = {"query": "query: ", "document": "passage: "}
    model = attach("intfloat/e5-small-v2", sentences[::3], ["price", "service"], prompts=prompts)
    assert [finding.name for finding in model.explain("The service was terrible.")] == ["service"]


def test_a_concept_that_no_text_expresses_gets_a_warning(backbone, sentences, caplog):
    model = attach(backbone.model, sentences[::4], ["price", "astronomy"])
    assert [record.args for record in caplog.records] == [("astronomy",)]
    assert model.explain("The telescope shows a distant galaxy.")[0].name == "astronomy"


def test_an_ontology_gives_the_names_that_suit_the_texts(backbone):
    topics = ["Knitting", "Sports", "Fungi", "Opera", "Business", "Politics", "Pottery", "Grammar"]
    model = attach(backbone.model, demo_rows("ag_news").text[:100], 4, ontology=topics)
    assert {"Sports", "Business"} <= set(model.concepts) <= set(topics)


@pytest.fixture(scope="module")
def german():
    things = {
        "Rechnung": ["ist zu hoch", "wurde doppelt abgebucht", "enthält einen Fehler", "fehlt"],
        "Heizung": ["ist kalt", "wird nicht warm", "tropft seit gestern", "ist ausgefallen"],
        "Lieferung": ["kam zu spät", "ist beschädigt", "ist nie angekommen", "war unvollständig"],
    }
    forms = ["Die {} {}.", "Meine {} {}.", "Hallo, unsere {} {}!", "Ihre {} {}.", "Diese {} {}."]
    texts = [
        form.format(thing, what) for thing in things for what in things[thing] for form in forms
    ]
    return attach("sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2", texts, 3)


def test_german_texts_get_german_names(german):
    names = sorted(name.split()[0] for name in german.concepts)
    assert names == ["Heizung", "Lieferung", "Rechnung"]
    assert german.explain("Die Heizung bleibt kalt.")[0].name.startswith("Heizung")


@pytest.mark.xfail(reason="a known miss", raises=AssertionError, strict=True)
def test_a_german_theme_is_found_in_other_words(german):
    """With no judge, a theme knows only its first cluster and its name's words."""
    assert german.tag("Der Heizkörper bleibt kalt.").filter(like="Heizung").any(axis=None)


def test_add_drop_and_rename_change_no_other_concept(attached, sentences, tmp_path):
    before = attached.concept_scores(sentences[:30])
    edited = attached.encode(PRICE, attenuate={"price": 0})
    attached.save_pretrained(tmp_path)
    model = ConceptModel.from_pretrained(tmp_path)
    model.add({"waiting": ["a long queue", "we waited an hour"]}).add("wine", sentences)
    model.drop("service").rename({"price": "cost"})
    after = model.concept_scores(sentences[:30])
    expected = before.drop(columns="service").rename(columns={"price": "cost"})
    assert list(after) == [*expected, "waiting", "wine"]
    assert_allclose(after[list(expected)], expected, atol=1e-6)
    assert np.array_equal(model.encode(PRICE, attenuate={"cost": 0}), edited)
    assert "waiting" in [finding.name for finding in model.explain("We had to wait for ages.")]


def test_a_saved_or_pickled_classifier_needs_no_hub_and_holds_no_text(
    attached_classifier, sentences, tmp_path, monkeypatch
):
    attached_classifier.save_pretrained(tmp_path)
    assert json.loads((tmp_path / "conceptlayers.json").read_bytes())["form"] == "attachment"
    own_files = b"".join(file.read_bytes() for file in tmp_path.glob("*.*"))
    assert not any(text[:20].encode() in own_files for text in sentences)
    with monkeypatch.context() as patch:
        patch.setattr("huggingface_hub.constants.HF_HUB_OFFLINE", True)
        patch.setattr("huggingface_hub.constants.HF_HUB_CACHE", str(tmp_path / "no cache"))
        loaded = ConceptModel.from_pretrained(tmp_path)
        for model in (loaded, pickle.loads(pickle.dumps(attached_classifier))):
            assert model.concept_scores(TEXTS).equals(attached_classifier.concept_scores(TEXTS))
            assert model.explain(PRICE) == attached_classifier.explain(PRICE)
    assert loaded.phrases() == attached_classifier.phrases()
    wine = loaded.add("wine").concept_scores(["The red wine was corked.", PRICE])["wine"]
    assert wine[0] > wine[1] + 0.2


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda m: m.add("price"), "already a concept 'price'"),
        (lambda m: m.add("Price "), "already a concept 'price'"),
        (lambda m: m.add(["wine", "Wine"]), "named more than once"),
        (lambda m: m.rename({"price": "Service"}), "named more than once"),
        (lambda m: m.merge(["price"], "x"), "at least two"),
        (lambda m: m.merge(["price", "service"], "Football"), "named more than once"),
        (lambda m: m.add([]), "at least one concept"),
        (lambda m: m.add({"x": {}}), "needs pairs of words"),
        (lambda m: m.add({"x": {"He": "he"}}), "can't tell the two sides"),
        (lambda m: m.add({"x": "\u200b"}), "no words"),
        (lambda m: m.drop("prize"), "Nearest: 'price'"),
        (lambda m: m.drop(m.concepts), "keep at least one"),
        (lambda m: m.rename({"price": "service"}), "named more than once"),
        (lambda m: m.rename({"price": " "}), "must be a text"),
        (lambda m: m.save_pretrained("unwritten", link_original=True), "by its hub id"),
        (lambda m: attach(MINILM, ["a"], encoder=m), "hub id or a folder"),
        (lambda m: attach(MINILM, ["a"] * 99), "Too few texts"),
        (lambda m: attach(MINILM, ["a"], ["x"], ontology="wordnet"), "is a number"),
    ],
)
def test_bad_input_names_its_cause_and_changes_nothing(attached, call, message):
    model = copy.copy(attached)
    with pytest.raises(InputError, match=message):
        call(model)
    assert model.concepts == attached.concepts
