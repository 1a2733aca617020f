"""An audit, beside the same figures worked out one concept at a time."""

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from samples import demo_rows
from scipy import stats

from conceptlayers import InputError
from conceptlayers.analysis.statistics import error_columns, label_numbers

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
    for name, row in audit.table.iterrows():
        texts = [t for t in reviews if name in [finding.name for finding in model.explain(t)]]
        assert row["texts"] == row["tested"] == len(texts) > 2
        assert set(row["examples"]) <= set(texts)
        before, after = (model.predict(texts, attenuate={name: f}, logits=True) for f in (1, 0))
        change = before - after
        effects = 2 * change[row["towards"]] - change.sum(axis=1)
        interval = stats.ttest_1samp(effects, 0).confidence_interval()
        found = row[["effect", "effect_low", "effect_high"]].tolist()
        assert found == pytest.approx([effects.mean(), *interval], abs=1e-3)
        flipped = np.array(texts)[before.idxmax(axis=1) != after.idxmax(axis=1)]
        assert row["flips"] == len(flipped)
        assert sorted(audit.flips[audit.flips.concept == name].text) == sorted(flipped)


def test_labels_find_the_concept_on_which_the_model_errs(audit):
    assert audit.table.index[audit.table["error_q"] < 0.05].tolist() == ["price"]


@given(st.integers(0, 10**6))
def test_error_rates_are_tested_as_fisher_and_adjusted(seed):
    rng = np.random.default_rng(seed)
    occurs, wrong = rng.random((40, 5)) < 0.4, rng.random(40) < 0.3
    tables = (stats.contingency.crosstab(~c, ~wrong, levels=2 * [[0, 1]]).count for c in occurs.T)
    chances = [stats.fisher_exact(table, "greater").pvalue for table in tables]
    found = error_columns(occurs, wrong)["error_q"]
    assert found.tolist() == pytest.approx(stats.false_discovery_control(chances))


@pytest.mark.parametrize("labels", [["good", " BAD"], [1, 0], [True, False], ["1.0", "0"]])
def test_labels_are_names_or_numbers(labels):
    assert label_numbers(pd.Series(labels, [5, 3]), ["Bad", "Good"], 2).tolist() == [1, 0]


def test_without_a_head_it_is_an_overview(attached, sentences):
    table = attached.audit(sentences[:40]).table
    assert list(table) == ["texts", "share", "examples"]
    assert table["texts"].is_monotonic_decreasing
    assert table.loc["football", "texts"] == 0 < table.loc["price", "texts"]


def test_labels_without_predictions_are_refused(attached):
    with pytest.raises(InputError, match="need a head"):
        attached.audit(["a"], [0])


def test_labels_that_count_from_one_are_refused(attached):
    with pytest.raises(InputError, match=r"has 3 classes.*no label can be 3"):
        attached.audit(["a", "b"], [1, 3], head=lambda embeddings: embeddings[:, :3])


def test_the_page_shows_plots_and_keeps_text_as_text(audit, page, tmp_path):
    audit.save(tmp_path / "audit.html")
    page.set_viewport_size({"width": 360, "height": 700})
    page.goto((tmp_path / "audit.html").as_uri())
    assert page.title().startswith("Audit of")
    assert HOSTILE in page.locator("body").text_content()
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
