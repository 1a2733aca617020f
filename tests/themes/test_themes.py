"""Themes, beside the same figures from `tag` and SciPy, and their page in a browser."""

import copy
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from samples import demo_rows
from scipy import stats

from conceptlayers import InputError, find_themes
from conceptlayers.tagging.static import StaticEmbeddings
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
    assert themes.differences.query("measure == 'share'").concept.iloc[0] == "price"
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
        tested = [([*map(str, range(30))], "share", counts)]
        return len(Comparison.of(groups, tested).differences) > 0

    assert np.mean([differ(rng.integers(4, size=400)) for _ in range(200)]) <= 0.05
    assert differ(np.where(tags[:, -1], 3, rng.integers(4, size=400)))


def test_dates_give_a_trend(model, rows):
    rising = rows[:150].sort_values("price", na_position="first").text
    days = pd.date_range("2026-01-01", periods=150).strftime("%d/%m/%Y")
    trends = model.themes(rising, by=days, sentiment=False).differences.query("is_trend")
    trend = trends.set_index("concept").loc["price"]
    assert trend.value > trend.other_value


@pytest.mark.parametrize("filler", ["n/a", "N/A", "None.", "-", "NA", " ", "no comment"])
def test_a_filler_is_blank(model, sentences, filler):
    plain, filled = (
        model.themes(sentences[:20] + more, sentiment=False) for more in ([], [filler])
    )
    assert (filled.blank, filled.table.share.to_dict()) == (1, plain.table.share.to_dict())


def test_blank_rows_dont_make_counting_fast(model, sentences):
    themes = model.themes(sentences[:50] + [""] * 10_000, sentiment=False)
    assert not themes.fast
    assert themes.table.texts.to_dict() == model.tag(sentences[:50]).sum().to_dict()


@pytest.mark.parametrize("is_spoilt", [False, True])
def test_fast_counting_gives_about_the_exact_counts(model, sentences, monkeypatch, is_spoilt):
    texts = [f"{first} {second}" for first, second in zip(sentences, sentences[::-1], strict=True)]
    texts = texts[:100] * 8
    monkeypatch.setattr("conceptlayers.tagging.sample._MOST_TEXTS", 400)
    if is_spoilt:  # Static embeddings that know nothing can't be corrected, so none is used.
        fit = StaticEmbeddings.fit

        def spoilt(passages, embeddings, *others):
            static = fit(passages, embeddings, *others)
            return replace(static, corrections=100 * static.corrections[::-1])

        monkeypatch.setattr(StaticEmbeddings, "fit", spoilt)
    themes = model.themes(texts, sentiment=False)
    assert themes.fast != is_spoilt
    exact = 8 * model.tag(texts[:100]).sum()
    assert themes.table.texts.to_dict() == pytest.approx(exact.to_dict(), rel=0.1, abs=8)
    assert set(themes.quotes.row) < set(range(len(texts)))


def test_every_text_behind_a_count_is_quoted(themes):
    quoted = themes.quotes[themes.quotes.kind.isin(["praise", "complaint", "mention"])]
    counts = themes.table.query("texts > 0")
    assert quoted.concept.value_counts().to_dict() == counts.texts.to_dict()
    complaints = quoted[quoted.kind == "complaint"].concept.value_counts()
    assert complaints.service == round(counts.complaint.service * counts.judged.service)


def test_a_theme_that_the_judge_rejects_is_flagged(model, sentences):
    wrong = copy.copy(model).rename({"service": "astronomy"})
    themes = wrong.themes(sentences[:60])
    assert themes.table.query("flagged").index.tolist() == ["astronomy"]
    assert "rejects most texts of: astronomy" in repr(themes)
    assert "often wrong" in themes.to_html()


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
    names = page.locator("#themes tbody th .name")
    shown = sorted(themes.table.query("texts > 0").index)
    for expected in (shown, shown[::-1]):
        page.locator("#themes thead th").first.click()
        assert names.all_inner_texts() == expected
    page.locator("#themes tbody tr").first.locator("[data-title=Complaints] button").click()
    assert themes.table.complaint_examples["service"][0] in page.inner_text("dialog")
    assert page.title() == "Themes in 152 texts"
