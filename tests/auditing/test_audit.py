"""An audit, beside the same figures worked out one concept at a time."""

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from samples import demo_rows
from scipy import stats

from conceptlayers import InputError
from conceptlayers.auditing.labels import label_numbers
from conceptlayers.auditing.statistics import (
    effect_table,
    error_columns,
    is_significant,
    plotted_rows,
)

HOSTILE = "<script>document.title = 'run'</script> The prices are far too high."


@pytest.fixture(scope="module")
def reviews(sentences):
    return [HOSTILE, *sentences[1:120:2]]


@pytest.fixture(scope="module")
def audit(attached_classifier, reviews):
    """By these labels, the model is wrong on just the texts that are about price."""
    predicted = attached_classifier.predict(reviews)["POSITIVE"] > 0.5
    priced = [True, *demo_rows("restaurant_aspects").price[1:120:2].notna()]
    return attached_classifier.audit(reviews, np.where(predicted != priced, "positive", "negative"))


def test_each_figure_is_that_of_removing_the_concept(attached_classifier, audit, reviews):
    model = attached_classifier
    average = model.predict(reviews, logits=True).mean()
    for name, row in audit.table.iterrows():
        texts = [t for t in reviews if name in [finding.name for finding in model.explain(t)]]
        assert row["texts"] == row["tested"] == len(texts) > 2
        assert set(row["examples"]) <= set(texts)
        before, after = (model.predict(texts, attenuate={name: f}, logits=True) for f in (1, 0))
        effects = (before - after.fillna(average)).eval("POSITIVE - NEGATIVE")
        found = audit.effects.loc[name, "POSITIVE"]
        assert found["effect"] == pytest.approx(effects.mean(), abs=1e-3)
        # Each end is Student's, with one more text that opposes it as strongly as any.
        for end, sign in {"low": -1, "high": 1}.items():
            opposed = stats.ttest_1samp([*effects, sign * effects.abs().max()], 0)
            expected = getattr(opposed.confidence_interval(), end)
            assert found[f"effect_{end}"] == pytest.approx(expected, abs=1e-3)
        flipped = np.array(texts)[before.idxmax(axis=1) != after.fillna(before).idxmax(axis=1)]
        assert row["flips"] == len(flipped)
        assert sorted(audit.flips[audit.flips.concept == name].text) == sorted(flipped)


def test_skewed_effects_with_no_mean_are_seldom_called_significant():
    rng = np.random.default_rng(0)
    concepts = [str(number) for number in range(20)]
    columns = np.arange(20).repeat(15)

    def alarms(shift):
        effects = shift + rng.exponential(size=(300, 3)) - 1
        table = effect_table(effects, np.zeros((300, 3), int), columns, concepts, [*"abc"], False)
        return is_significant(table).any()

    assert np.mean([alarms(0) for _ in range(100)]) <= 0.05
    assert alarms(6)


def test_a_concept_that_acts_both_ways_is_shown_as_such(attached_classifier):
    tones = {"absurd": "lovely", "far too high": "wonderful", "terrible": "superb"}
    tones |= {"very fair": "dull", "a bargain": "bad", "excellent": "poor"}
    texts = [f"The view was {view}. The prices are {price}." for price, view in tones.items()]
    assert attached_classifier.audit(texts).table.both_ways["price"]
    assert not attached_classifier.audit(texts[:3]).table.both_ways["price"]


def test_a_text_that_a_removal_empties_has_no_prediction_and_never_flips(attached_classifier):
    model = attached_classifier
    # Whichever label the model gives an empty text, one of the first two doesn't have it.
    texts = ["Absurd prices.", "The prices are great!", "Lovely pasta, but absurd prices.", ""]
    assert model.predict(texts[:2]).idxmax(axis=1).tolist() == ["NEGATIVE", "POSITIVE"]
    found = model.predict(texts, attenuate={"price": 0})
    assert found.isna().sum(axis=1).tolist() == [2, 2, 0, 0]
    assert model.predict(texts, attenuate={"price": 0.1}).notna().all(axis=None)
    lost = model.contributions(texts).xs("price", level="concept")
    assert lost.isna().equals(found.isna().rename_axis("text"))
    audit = model.audit(texts)
    assert audit.flips.query("concept == 'price'").text.tolist() == [texts[2]]
    assert audit.table.loc["price", ["tested", "flips"]].tolist() == [3, 1]


@pytest.mark.parametrize(("mirrored", "expected"), [(True, ["b", "b"]), (False, ["a", "b"])])
def test_two_labels_that_mirror_each_other_are_plotted_by_one(mirrored, expected):
    columns = np.arange(2).repeat(20)
    effects = 6 * np.eye(2)[columns] - 3 * mirrored  # Each concept raises its own label.
    table = effect_table(effects, np.zeros((40, 2), int), columns, [*"xy"], [*"ab"], mirrored)
    assert plotted_rows(table).sort_index().index.get_level_values("label").tolist() == expected


def test_labels_find_the_concept_on_which_the_model_errs(audit):
    assert audit.table.index[audit.table["error_q"] < 0.05].tolist() == ["price"]


@given(st.integers(0, 10**6))
def test_error_rates_are_tested_as_fisher_and_adjusted(seed):
    rng = np.random.default_rng(seed)
    occurs, wrong = rng.random((40, 5)) < 0.4, rng.random(40) < 0.3
    tables = (stats.contingency.crosstab(~c, ~wrong, levels=2 * [[0, 1]]).count for c in occurs.T)
    p_values = [stats.fisher_exact(table, "greater").pvalue for table in tables]
    found = error_columns(occurs, wrong)["error_q"]
    assert found.tolist() == pytest.approx(stats.false_discovery_control(p_values))


@pytest.mark.parametrize("labels", [["good", " BAD"], [1, 0], [True, False], ["1.0", "0"]])
def test_labels_are_names_or_numbers(labels):
    assert label_numbers(pd.Series(labels, [5, 3]), ["Bad", "Good"], np.ones(2, bool)).tolist() == [
        1,
        0,
    ]


def test_without_a_head_it_is_an_overview(attached, sentences):
    table = attached.audit(sentences[:40]).table
    assert list(table) == ["texts", "share", "share_low", "share_high", "examples"]
    assert table["texts"].is_monotonic_decreasing
    assert table.loc["football", "texts"] == 0 < table.loc["price", "texts"]


def test_labels_without_predictions_are_refused(attached):
    with pytest.raises(InputError, match="need a head"):
        attached.audit(["a"], [0])


def test_labels_that_count_from_one_are_refused(attached):
    with pytest.raises(InputError, match=r"has 3 classes.*no label can be 3"):
        attached.audit(["a", "b"], [1, 3], head=lambda embeddings: embeddings[:, :3])


@pytest.mark.full
def test_the_page_shows_plots_and_keeps_text_as_text(audit, page, tmp_path):
    audit.save(tmp_path / "audit.html")
    page.set_viewport_size({"width": 360, "height": 700})
    page.goto((tmp_path / "audit.html").as_uri())
    page.get_by_role("button", name="price", exact=True).last.click()
    assert page.title().startswith("Audit of")
    assert HOSTILE[:40] in page.locator("dialog").inner_text()
    assert page.locator(".bar").first.bounding_box()["width"] > 10
    assert page.evaluate("document.documentElement.scrollWidth") <= 360


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (([],), "takes 1 to"),
        ((["a", "b"], [0]), "1 labels for 2 texts"),
        ((["a"], ["great"]), "Label 0 is 'great'.*NEGATIVE, POSITIVE"),
        ((["a"], [None]), "Label 0 is None"),
        ((["a"], None, "head"), "must be callable"),
    ],
)
def test_bad_input_names_its_cause(attached_classifier, arguments, message):
    with pytest.raises(InputError, match=message):
        attached_classifier.audit(*arguments)
