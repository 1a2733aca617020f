"""Scores, explanations, interventions and contributions of a fitted model."""

from html.parser import HTMLParser

import numpy as np
import pandas as pd
import pytest
import torch
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_allclose
from samples import demo_rows
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import roc_auc_score

from conceptlayers import ConceptModel, InputError
from conceptlayers.bottleneck.selection import greedy_selection
from conceptlayers.edits import Amounts

PRICE = "The pasta was lovely, but the prices are far too high."
OTHER = "The home side won the football match in extra time."


@pytest.fixture(scope="module")
def layer(fitted):
    return fitted._network.layers[5]


@pytest.fixture(scope="module")
def activations(fitted, layer):
    (batch,) = fitted._network.stream([PRICE], 5)
    return layer.activations(batch.states), batch.content


def test_scores_are_standardised_over_texts_like_the_fitted_ones(fitted, sentences):
    scores = fitted.concept_scores([*sentences, *demo_rows("ag_news").text[:100]])
    assert list(scores) == fitted.concepts
    assert scores.mean().abs().max() < 0.1
    assert_allclose(scores.std(), 1, atol=0.15)


def test_a_concept_finds_its_mentions_and_another_does_not(fitted, sentences):
    scores, mentions = (
        fitted.concept_scores(sentences),
        demo_rows("restaurant_aspects").price.notna(),
    )
    assert roc_auc_score(mentions, scores["price"]) > 0.85
    assert roc_auc_score(mentions, scores["sport"]) < 0.7


def test_explain_names_the_concept_and_its_word(fitted, saved):
    for model in (fitted, ConceptModel.from_pretrained(saved)):
        found = model.explain(PRICE)
        price = next(concept for concept in found if concept.name == "price")
        assert price.words[0].text == "prices"
        assert price.score == pytest.approx(model.concept_scores(PRICE)["price"][0], abs=1e-4)
        assert "prices" in str(found)
        assert len(model.explain(PRICE, 40)) <= 3, "it names only what the text expresses"


def test_explain_is_silent_where_it_finds_nothing(fitted):
    assert "none of the model's concepts" in str(fitted.explain("It was what it was."))
    assert "can't read" in str(fitted.explain("Привет, как дела?"))


@settings(max_examples=25)
@given(st.text(st.characters(codec="utf-8"), max_size=30))
def test_any_text_has_words_at_their_offsets_and_no_nan(fitted, text):
    words = fitted.word_scores(text)
    assert all(text[start:end] == word for word, start, end in words.index)
    assert np.isfinite(words.to_numpy()).all()
    assert np.isfinite(fitted.concept_scores(text).to_numpy()).all()
    assert np.isfinite(fitted.encode(text, attenuate={"price": 0, "sport": 3})).all()


def test_users_text_stays_text_in_a_notebook_and_a_terminal(fitted):
    class Reader(HTMLParser):
        tags, text = set(), ""

        def handle_starttag(self, tag, _):
            self.tags.add(tag)

        def handle_data(self, data):
            self.text += data

    text = "<script>alert('prices')</script> &amp; the <b>pri\x1bces</b>"
    found, reader = fitted.explain(text), Reader()
    reader.feed(found._repr_html_())
    assert reader.tags == {"div", "p", "mark", "table", "tr", "td"}
    assert reader.text.startswith(text)
    assert "\x1b" not in str(found)


def test_empty_and_overlong_texts_say_so(fitted):
    assert str(fitted.explain(" ")) == "The text has no words."
    assert "only the start" in str(fitted.explain("word " * 300))
    assert fitted.truncated(["word " * 254, "word " * 255]) == [False, True]


def test_a_factor_of_one_changes_no_bit(fitted):
    ones = dict.fromkeys(fitted.concepts, 1.0)
    assert np.array_equal(fitted.encode([PRICE, ""], attenuate=ones), fitted.encode([PRICE, ""]))


def test_an_edit_changes_only_texts_that_express_the_concept(fitted):
    plain, probe = fitted.encode([PRICE, OTHER]), fitted.encode("expensive prices")
    removed, amplified = (fitted.encode([PRICE, OTHER], attenuate={"price": f}) for f in (0, 2))
    assert np.array_equal(removed[1], plain[1])
    assert removed[0] @ probe + 0.1 < plain[0] @ probe < amplified[0] @ probe
    assert not np.allclose(fitted.encode(OTHER, multiply={"price": 0}), plain[1], atol=1e-3)


@given(st.floats(0, 5))
def test_the_edit_follows_the_documented_formula(layer, activations, factor):
    (values,), (content,) = (part.numpy() for part in activations)
    centred = values - layer.calibration.token_mean.numpy()
    gates = np.clip(centred[:, 0] / layer.calibration.token_scale[0].item() - 2.5, 0, 1) * content
    direction = gates @ centred / np.linalg.norm(gates @ centred)
    expected = values + (factor - 1) * gates.max() * np.outer(centred @ direction, direction)
    edited = layer.attenuated(*activations, Amounts(torch.tensor([0]), torch.tensor([factor])), 2.5)
    assert gates.max() == 1
    assert_allclose(edited[0], expected, atol=1e-3)


@given(st.lists(st.floats(0, 1), min_size=40, max_size=40))
def test_removing_many_concepts_never_overshoots(layer, activations, factors):
    before = activations[0] - layer.calibration.token_mean
    edited = layer.attenuated(*activations, Amounts(torch.arange(40), torch.tensor(factors)), 0)
    after = edited - layer.calibration.token_mean
    # What is left of a token never points against what was taken from it.
    assert ((before - after) * after).sum(-1).min() > -1e-2


def test_a_contribution_is_what_removing_the_concept_does(fitted, sentences):
    labels = demo_rows("restaurant_aspects").price.notna()
    head = LogisticRegression(C=30).fit(fitted.encode(sentences), labels).predict_proba
    found = fitted.contributions(PRICE, head)
    for name in fitted.concepts:
        without = head(fitted.encode([PRICE], attenuate={name: 0}))
        assert_allclose(found.loc[name], (head(fitted.encode([PRICE])) - without)[0], atol=1e-4)
    assert found[True]["price"] > 0.2
    assert found[True]["sport"] == 0
    assert fitted.contributions("", torch.nn.Linear(384, 3)).shape == (40, 3)


def test_selection_passes_over_a_near_synonym():
    vectors = torch.tensor([[1.0, 0, 0], [1, 0.1, 0], [0, 0, 1]])
    covariance = torch.diag(torch.tensor([9.0, 4, 1]))
    assert greedy_selection(vectors, covariance, 2, [0]) == [0, 1]
    assert greedy_selection(vectors, covariance, 3, [0], max_correlation=0.85) == [0, 2, 1]


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda m: m.encode("a", attenuate={"PRISE": 0}), "Nearest: 'price'"),
        (lambda m: m.encode([], attenuate={"price": -1}), "0 or more"),
        (lambda m: m.encode("a", attenuate={"price": 1e30}), "at most 1000"),
        (lambda m: m.encode("a", attenuate={"price": float("nan")}), "finite"),
        (lambda m: m.encode("a", multiply={"price": "0"}), "finite"),
        (lambda m: m.encode("a", attenuate=["price"]), "with their factors"),
        (lambda m: m.encode("a", attenuate={"price": 0}, cut=2), "no Concept Layer at cut 2"),
        (lambda m: m.encode(["a", None]), "Text 1 is no string"),
        (lambda m: m.concept_scores(pd.DataFrame({"text": ["a"]})), "not a DataFrame"),
        (lambda m: m.encode({"text": "a"}), "not a dict"),
        (lambda m: m.encode([("a", "b")]), "only a classifier reads pairs"),
        (lambda m: m.encode("a\ud800"), "half of a character"),
        (lambda m: m.explain(["a"]), "one text"),
        (lambda m: m.explain("a", 0), "at least 1"),
        (lambda m: m.encode("a", steer={"price": 1}), "from `attach` can steer"),
        (lambda m: m.add(["tea"]), "from `attach` has `add`"),
        (lambda m: m.predict("a"), "Only a classifier"),
        (lambda m: m.contributions("a"), "pass a head"),
    ],
)
def test_bad_input_names_its_cause(fitted, call, message):
    with pytest.raises(InputError, match=message):
        call(fitted)
