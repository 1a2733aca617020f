"""Dividing texts into passages. The expected divisions are model-written."""

import re

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from conceptlayers.tagging.splitting import GRAMMAR, split


def passages(text):
    return [text[start:end] for start, end, _ in split(text)]


@pytest.mark.parametrize(
    "text",
    [
        "Lovely pasta\nfar too expensive",
        "Lovely pasta\r\n\r\nfar too expensive",
        "Lovely pasta\\nfar too expensive",
        "- Lovely pasta\n- far too expensive",
        "* Lovely pasta\n+ far too expensive",
        "1. Lovely pasta\n2) far too expensive",
        "• Lovely pasta • far too expensive",
        "Lovely pasta - far too expensive",
        "Lovely pasta\N{EM DASH}far too expensive",
        "Lovely pasta / far too expensive",
        "Lovely pasta * far too expensive",
        "Lovely pasta 😋 far too expensive",
        "Lovely pasta\n\nOn 3 May, Luigi wrote:\n> How was\n> our food?\n\nfar too expensive",
        "Lovely pasta | far too expensive",
        "Lovely pasta; far too expensive",
        "Lovely pasta, far too expensive",
        "Lovely pasta but far too expensive",
        "Lovely pasta...far too expensive!!!",
        "Lovely pasta<br />far too expensive",
        "<ul><li><b>Lovely pasta</b></li><LI class='x'>far too expensive</LI></ul>",
        "## Lovely pasta\n> **far too expensive**",
        "Lovely pasta (far too expensive)",
        "Lovely pasta [far too expensive].",
    ],
)
def test_layout_divides(text):
    assert passages(text) == ["Lovely pasta", "far too expensive"]


@pytest.mark.parametrize(
    "expected",
    [
        ["Great food", " and ", "terrible service", "."],
        ["The risotto was wonderful", ", but ", "our waiter was rude and ignored us", "."],
        ["The pizza was great", ", but ", "the service was slow, rude and careless", "."],
        ["Nice view", ", ", "lovely staff", ", but ", "$40 for a salad is a rip-off", "."],
        ["The staff were lovely", " but ", "parking is expensive and hard to find", "."],
        ["The screen is bright", " and ", "the battery lasts all day", "."],
        ["The room was clean", " and ", "the staff friendly", "."],
        ["Great food", " despite ", "the rude staff", "."],
        ["food was great", " ", "service was terrible"],
        ["Perfect location", " ", "This is a great hotel", "."],
        ["The soup was good", ".", "The bread was not", "."],
        ["We came at 5 p.m", ". ", "They were closed", "."],
        ["Das Essen war gut", ", aber ", "der Kellner war unfreundlich", "."],
    ],
)
def test_a_passage_ends_where_the_subject_turns(expected):
    assert passages("".join(expected)) == expected[::2]


@pytest.mark.parametrize(
    "text",
    [
        "It costs approx. $3.50 vs. the usual, e.g. at Dr. J. Smith's",
        "See www.example.com/menu.Html or write to Jo.Bloggs@example.com for 1,200 more",
        "The food and the service were great",
        "I had the soup and the salad",
        "Clean, comfortable rooms",
        "The service was anything but good",
        "I had the soup / salad",
        "Food 👍",
        "The pasta (far too expensive) was lovely",
        "We stayed at The Grand for a week",
        "Fish &amp; chips is on the menu",
        "The waiter who served our table on Saturday evening forgot our\norder twice",
    ],
)
def test_what_belongs_together_stays_together(text):
    assert passages(text) == [text]


def test_a_passage_knows_whether_it_leans_on_the_one_before():
    text = "It rained. We had steak. It was cold. The wine was fine, but too warm."
    assert [leans for _, _, leans in split(text)] == [False, False, True, False, True]


def test_they_are_not_what_was_lovely():
    texts = ["The dessert was lovely, but they were rude.", "The fries were late. They were cold."]
    assert [split(text)[1][2] for text in texts] == [False, True]


PIECES = [
    *("the food was good", "rude staff", "it", "Dr.", "3.50", "naïve", "很好", "x" * 400, "😀"),
    *(" ", " and ", " but ", ", ", ". ", "!", "...", "\n", "\r\n", "\t", " - ", "(", ")", "[", "]"),
    *("<br>", "<b>", "</b>", "<", ">", ": ", "; ", '"', "• ", "1. ", "\\n", "http://a.b/c"),
]
UNTIDY = st.lists(st.sampled_from(PIECES), max_size=40).map("".join) | st.text(max_size=80)


@settings(max_examples=600)
@given(UNTIDY)
def test_no_word_is_lost_or_read_twice(text):
    end = 0
    gaps = []
    for first, last, _ in split(text):
        assert end <= first < last <= len(text)
        assert last - first <= 321
        gaps.append(text[end:first])
        end = last
    between = re.sub(r"</?[a-zA-Z][^<>]*>|\\n|\d\d?[.)] ", " ", "\0".join([*gaps, text[end:]]))
    joining = GRAMMAR.turns | GRAMMAR.additions | {"even"}
    assert set(re.findall(r"[^\W_]+", between.lower())) <= joining
