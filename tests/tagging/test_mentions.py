"""Finding concepts in passages, at the defaults. `passages.tsv` is model-written."""

import copy

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from samples import MINILM, ROOT, demo_rows
from sklearn.metrics import f1_score

from conceptlayers import ConceptModel, InputError, attach
from conceptlayers.tagging.spelling import Speller

PRICE = "The pasta was lovely, but the prices are far too high."
CASES = pd.read_csv(ROOT / "tests/tagging/passages.tsv", sep="\t", keep_default_na=False)
FILLER = "We walked along the river and talked about our plans for the summer. " * 40


def passages(model, text, concept):
    found = model.mentions(text)
    return found[found.concept == concept].passage.tolist()


@pytest.fixture(scope="module")
def on_cebab(real_data):
    reviews = pd.read_parquet(real_data / "cebab/train_exclusive.parquet").description
    model = attach(MINILM, reviews, ["food", "price", "service", "ambiance"])
    for name in ("parking", "wifi", "cleanliness", "waiting time"):
        model.add(name)
    return model


# A learnt topic keeps close to the passages that its texts had, and misses these.
MISSED = {"the mussels were cold", "the dining room was dirty and cramped"}
KNOWN_MISS = pytest.mark.xfail(reason="a known miss", raises=AssertionError, strict=True)


@pytest.mark.parametrize(
    "case",
    [
        pytest.param(case, id=case.text, marks=[KNOWN_MISS] * (case.passage in MISSED))
        for case in CASES.itertuples()
    ],
)
def test_a_concept_has_its_passage_and_no_other(on_cebab, case):
    text = case.text.replace("\\n", "\n")
    assert passages(on_cebab, text, case.concept) == [case.passage] * bool(case.passage)


def test_a_common_concept_is_found_and_a_specific_or_absent_one_does_not_spread(
    on_cebab, real_data
):
    reviews = pd.read_parquet(real_data / "cebab/train_exclusive.parquet")[:400]
    tags = copy.copy(on_cebab).add(["pizza", "astronomy"]).tag(reviews.description)
    judged = reviews[reviews.food_aspect_majority.isin(["Positive", "Negative", "unknown"])]
    assert f1_score(judged.food_aspect_majority != "unknown", tags.food[judged.index]) > 0.87
    assert tags.pizza.mean() < 0.06
    assert not tags.astronomy.any()


def test_tags_agree_with_the_demos_labels_and_not_with_another_concepts(attached_classifier):
    rows = demo_rows("restaurant_aspects")[1::2]  # The classifier never saw these.
    tags = attached_classifier.tag(rows.text)
    assert tags.index.equals(rows.index)
    searched = f1_score(rows.price.notna(), rows.text.str.contains("pric", case=False))
    assert f1_score(rows.price.notna(), tags.price) > searched + 0.1
    assert f1_score(rows.price.notna(), tags.service) < 0.3


def test_everything_rests_on_the_same_mentions(attached, attached_classifier, sentences):
    texts = [PRICE, "", "Rude staff\n- absurd prices (and slow service)", *sentences[:12]]
    for model in (attached, attached_classifier):
        found = model.mentions(texts)
        assert list(found) == ["row", "concept", "start", "end", "passage", "probability"]
        assert found.probability.between(0.5, 1).all()
        assert found.passage.tolist() == [texts[m.row][m.start : m.end] for m in found.itertuples()]
        tags = model.tag(texts)
        assert {*tags.stack().loc[lambda tag: tag].index} == {
            *zip(found.row, found.concept, strict=True)
        }
        assert model.audit(texts).table.texts.to_dict() == tags.sum().to_dict()
        for row, text in enumerate(texts[:6]):
            shown = {each.name: each for each in model.explain(text, k=99)}
            assert {*shown} == {*tags.columns[tags.loc[row]]}
            for name, finding in shown.items():
                weights = model.word_weights(text, {name: 0})
                removed = "".join(word for word, _, _ in weights.index[weights == 0])
                assert removed == "".join(each.text for each in finding.passages).replace(" ", "")
                assert not np.allclose(model.encode(text, attenuate={name: 0}), model.encode(text))


def test_removing_is_reading_the_text_without_the_passage(attached_classifier):
    texts = [PRICE, "The prices are far too high."]
    expected = attached_classifier.predict(["The pasta was lovely."]).reindex([0, 1])  # NaN
    assert_allclose(attached_classifier.predict(texts, attenuate={"price": 0}), expected, atol=1e-6)


def test_the_end_of_a_long_text_is_read(attached, backbone, sentences, caplog):
    text = FILLER + "The prices are far too high."
    assert attached.truncated(text) == [True]
    assert passages(attached, text, "price") == ["The prices are far too high"]
    assert "price" in [finding.name for finding in attached.explain(text)]
    late = FILLER + "The telescope showed us a distant galaxy, and astronomy is now my hobby."
    attach(backbone.model, [*sentences[:60], late, late + " Thanks."], ["astronomy"])
    assert "No text expresses" not in caplog.text


def test_a_concept_that_the_texts_never_touch_still_matches(attached_classifier):
    model = copy.copy(attached_classifier).add(["wifi", "sports"])
    assert passages(model, "Good coffee, but the wifi kept dropping.", "wifi") == [
        "the wifi kept dropping"
    ]
    assert passages(model, "She is a fine athlete.", "sports")
    assert not model.tag(PRICE)[["wifi", "sports"]].any(axis=None)


def test_a_broad_name_that_the_texts_never_touch_finds_its_kinds_by_examples(attached_classifier):
    model = copy.copy(attached_classifier).add({"sports": ["a football match", "won the race"]})
    assert passages(model, "She won the tennis match in three sets.", "sports")
    assert not model.tag(PRICE).sports.item()


def test_examples_add_to_a_name(attached, sentences):
    texts = [*sentences[:40], "Parking was a nightmare.", "The valet lost our car."]
    named = copy.copy(attached).add("parking").tag(texts).parking
    shown = copy.copy(attached).add({"parking": ["a full car park", "valet"]}).tag(texts).parking
    assert (shown >= named).all()
    assert shown.tolist()[-2:] == [True, True]


def test_a_name_of_two_topics_has_the_texts_of_both(attached):
    texts = ["The new chip doubles a laptop's battery life.", "Physicists found a particle.", PRICE]
    both = copy.copy(attached).add("Science and technology", demo_rows("ag_news").text)
    assert both.tag(texts).iloc[:, -1].tolist() == [True, True, False]


def test_a_merged_concept_has_the_passages_of_its_parts_also_after_loading(
    attached, sentences, tmp_path
):
    before = attached.tag(sentences[:60])
    copy.copy(attached).merge(["service", "Price"], "value").save_pretrained(tmp_path)
    after = ConceptModel.from_pretrained(tmp_path).tag(sentences[:60])
    assert after.columns[0] == "value"
    assert after.value.equals(before.price | before.service)
    assert after.drop(columns="value").equals(before.drop(columns=["price", "service"]))


def test_another_language_gets_no_concept_and_the_fit_says_why(
    attached, backbone, sentences, caplog
):
    german = [
        f"Das Essen war sehr gut, und der Preis für {n} Leute ist nicht zu hoch." for n in range(60)
    ]
    assert attached.readable([german[0], PRICE]) == [False, True]
    assert attached.mentions(german[:1]).empty
    attach(backbone.model, [*german[:20], *sentences[:50]], ["price"])
    assert "seem German" in caplog.text
    with pytest.raises(InputError, match="can't read the texts' language"):
        attach(backbone.model, german)


def test_no_texts_give_empty_tables(attached):
    assert attached.tag([]).shape == (0, len(attached.concepts))
    assert attached.mentions(iter([])).shape == attached.doubtful("price", []).shape == (0, 6)


@pytest.mark.parametrize(
    ("typo", "meant"),
    [("The servise was terrible", "The service was terrible"), ("Too expensiv", "Too expensive")],
)
def test_a_typo_is_read_as_the_common_word_that_was_meant(on_cebab, typo, meant):
    found = on_cebab.mentions([typo, meant]).groupby("row").concept.agg(list)
    assert found[0] == found[1]
    assert_allclose(*on_cebab._reader.embed([typo, meant]), atol=1e-6)


def test_a_rare_word_is_no_typo():
    assert (
        Speller(["tasted", "charge"]).respelt("toasted charger chrage") == "toasted charger charge"
    )


def test_foreign_dishes_and_initials_are_no_foreign_language(attached):
    texts = [
        "Amazing gnocchi, tiramisu, bruschetta.",
        "NA",
        "Ottimo cibo, servizio lento, conto alto",
    ]
    assert attached.readable(texts) == [True, True, False]


def test_a_new_concept_does_not_take_unrelated_passages(on_cebab):
    assert not on_cebab.tag(["Give it a try", "I returned the car"]).wifi.any()
