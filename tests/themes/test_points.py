"""Key points, on the demo's sentences with a planted complaint. All texts are model-written."""

import copy

import pandas as pd
import pytest
from samples import demo_rows

PLANTED = [
    "My parcel arrived damaged.",
    "The box was crushed when it came.",
    "It was broken on arrival.",
    "The package showed up all dented.",
    "The item got smashed in shipping.",
    "Delivery left the carton torn and the contents cracked.",
]
VERDICTS = ["Never again!", "I will not be coming back.", "We were so very disappointed."]


@pytest.fixture(scope="module")
def tagger(attached):
    tagger = attached.tagger
    return copy.copy(tagger).drop(set(tagger.concepts) - {"price", "service"})


@pytest.fixture(scope="module")
def texts(sentences):
    return [*sentences[:100], *VERDICTS * 4, *sentences[100:180], *PLANTED * 3]


@pytest.fixture(scope="module")
def themes(tagger, texts):
    months = ["2026-01-10"] * 112 + ["2026-02-10"] * 98
    return tagger.themes(texts, by=pd.Series(months, name="month"))


@pytest.fixture(scope="module")
def point(themes):
    names = [text.rstrip(".") for text in PLANTED]
    (point,) = themes.points[themes.points.point.isin(names)].itertuples()
    return point


def test_a_complaint_in_six_wordings_is_one_point_outside_the_themes(point):
    assert point.tone == "complaint" and pd.isna(point.theme)
    assert point.texts == pytest.approx(18, rel=0.3)


def test_a_bare_verdict_is_no_point(themes):
    assert not {text.rstrip(".!") for text in VERDICTS} & set(themes.points.point)


def test_a_new_complaint_is_a_difference_and_leads_the_page(themes, point):
    (new,) = themes.differences[themes.differences.concept == point.point].itertuples()
    assert (new.measure, new.other_value) == ("point", 0)
    page = themes.to_html()
    assert page.index("What to mend") < page.index(point.point) < page.index("What changed")


def test_a_points_passages_are_all_there_and_in_their_texts(themes, texts):
    quotes = themes.quotes[themes.quotes.kind == "point"]
    assert quotes.concept.value_counts().to_dict() == dict(themes.points[["point", "texts"]].values)
    assert all(quote.passage in texts[quote.row] for quote in quotes.itertuples())


def test_a_point_can_be_added_as_a_concept(tagger, point):
    added = copy.copy(tagger).add([point.point])
    tags = added.tag([f"{point.point}.", "The parcel arrived in perfect condition."])
    assert tags[point.point].tolist() == [True, False]


def test_requests_for_help_have_no_praise(tagger):
    assert "praise" not in tagger.themes(demo_rows("banking77").text[:100]).points.tone.tolist()


def test_texts_with_nothing_to_say_have_no_points(tagger):
    themes = tagger.themes(["", "n/a"])
    assert themes.points.empty and "had nothing in them" in themes.to_html()
