"""Themes, beside the same figures from `tag` and SciPy, and their page in a browser."""

import copy

import numpy as np
import pandas as pd
import pytest
from samples import demo_rows
from scipy import stats

from conceptlayers import InputError, attach, find_themes
from conceptlayers.themes.comparisons import Comparison
from conceptlayers.themes.grouping import groups_of

HOSTILE = "<img src=x onerror=\"document.title='run'\">"
GERMAN = "Das Essen war sehr gut, und der Preis ist nicht zu hoch."


@pytest.fixture(scope="module")
def rows():
    """One branch has all the sentences on price, and the other none."""
    rows = demo_rows("restaurant_aspects")[:150]
    others = pd.DataFrame({"text": ["", GERMAN]})
    rows = pd.concat([rows, others], ignore_index=True)
    return rows.assign(branch=np.where(rows.price.notna(), HOSTILE, "cheap"))


@pytest.fixture(scope="module")
def model(attached):
    others = [name for name in attached.concepts if name not in ("price", "service", "football")]
    return copy.copy(attached).drop(others)


@pytest.fixture(scope="module")
def themes(model, rows):
    return model.themes(rows.text, by=rows.branch)


def test_shares_are_those_of_the_tags_of_readable_texts(model, rows, themes):
    counts = model.tag(rows.text).sum()
    assert (themes.texts, themes.blank, themes.unreadable) == (152, 1, 1)
    assert themes.table.texts.to_dict() == counts.to_dict()
    expected = stats.binomtest(counts.price, 150).proportion_ci(method="wilson")
    found = themes.table.loc["price", ["share", "share_low", "share_high"]].tolist()
    assert found == pytest.approx([counts.price / 150, *expected], abs=1e-3)


def test_a_planted_difference_is_found(themes):
    assert themes.differences.concept[0] == "price"
    assert "football" not in themes.differences.concept.tolist()


def test_praise_and_complaints_follow_the_labels(rows, themes):
    labels = rows.set_index("text").service
    for tone, label in {"praise": "positive", "complaint": "negative"}.items():
        quoted = themes.quotes[(themes.quotes.concept == "service") & (themes.quotes.kind == tone)]
        assert (labels[rows.text[quoted.row]].dropna() == label).mean() > 0.8


def test_sentiment_is_towards_the_concept_and_a_fact_has_none(model):
    texts = ["The service was wonderful, but the prices are absurd.", "The price is 12 dollars."]
    found = model.mentions(texts, sentiment=True).set_index(["row", "concept"]).sentiment
    assert found[0, "service"] > 0.5 > -0.5 > found[0, "price"]
    assert abs(found[1, "price"]) < 0.25


@pytest.mark.parametrize("kind", ["categories", "numbers"])
def test_groups_drawn_at_random_seldom_differ(kind):
    rng = np.random.default_rng(0)
    tags = rng.random((400, 30)) < np.linspace(0.02, 0.6, 30)
    texts = ["text"] * len(tags)

    def differ(drawn):
        groups = groups_of(texts, texts, drawn if kind == "numbers" else [f"g{n}" for n in drawn])
        counts = groups.count(tags), groups.count(np.ones_like(tags))
        return len(Comparison.of([*map(str, range(30))], groups, {"share": counts}).differences) > 0

    assert np.mean([differ(rng.integers(4, size=400)) for _ in range(200)]) <= 0.05
    assert differ(np.where(tags[:, -1], 3, rng.integers(4, size=400)))


def test_dates_give_a_trend(model, rows):
    rising = rows[:150].sort_values("price", na_position="first").text
    days = pd.date_range("2026-01-01", periods=150).strftime("%d/%m/%Y")
    trends = model.themes(rising, by=days, sentiment=False).differences.query("is_trend")
    trend = trends.set_index("concept").loc["price"]
    assert trend.value > trend.other_value


def test_more_texts_than_a_fit_reads_are_all_counted_fast(model, sentences):
    themes = model.themes(sentences[:50] * 220, sentiment=False)
    assert themes.fast
    assert themes.table.texts.price == 220 * model.tag(sentences[:50], fast=True).price.sum()


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"by": [1, 2]}, "2 values for 60 texts"),
        ({"sentiment": 3}, "True, False, a hub id or a folder"),
        ({"concepts": 0}, "at least one theme"),
    ],
)
def test_bad_input_names_its_cause(sentences, options, message):
    with pytest.raises(InputError, match=message):
        find_themes(sentences[:60], **options)


@pytest.mark.full
def test_the_page_sorts_and_a_click_leads_to_passages(themes, page, tmp_path):
    themes.save(tmp_path / "themes.html")
    page.set_viewport_size({"width": 360, "height": 700})
    page.goto((tmp_path / "themes.html").as_uri())
    assert page.evaluate("document.documentElement.scrollWidth") <= 360
    assert HOSTILE[:30] in page.inner_text("#share-by-group")

    page.set_viewport_size({"width": 1200, "height": 800})
    names = page.locator("#themes tbody th")
    shown = sorted(themes.table.query("texts > 0").index)
    for expected in (shown, shown[::-1]):
        page.locator("#themes thead th").first.click()
        assert names.all_inner_texts() == expected
    page.locator("#themes tbody tr").first.locator("[data-title=Complaints] button").click()
    assert themes.table.complaint_examples["service"][0] in page.inner_text("dialog")
    assert page.title() == "Themes in 152 texts"


def test_requests_for_help_have_no_headline_of_praise(backbone, themes, tmp_path):
    texts = demo_rows("banking77").text
    attach(backbone.model, texts, 8).themes(texts).save(tmp_path / "requests.html")
    themes.save(tmp_path / "reviews.html")
    requests = (tmp_path / "requests.html").read_text()
    assert "Most complained about" in requests and "Most praised" not in requests
    assert "Most praised" in (tmp_path / "reviews.html").read_text()
