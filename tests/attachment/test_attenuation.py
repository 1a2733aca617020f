"""Leaving passages out of a text. The expected texts are model-written."""

import re

import pytest
from hypothesis import given
from hypothesis import strategies as st

from conceptlayers.attachment.attenuation import attenuated
from conceptlayers.tagging.splitting import split


def spans_of(text):
    return [(start, end) for start, end, _ in split(text)]


def without(text, word, mask=None):
    spans = spans_of(text)
    return attenuated(text, spans, [float(word not in text[a:b]) for a, b in spans], mask).text


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("The soup was good, but the bill was high.", "The soup was good."),
        ("The bill was high, but the soup was good.", "the soup was good."),
        ("We ate, but the bill was high. We left!", "We ate. We left!"),
        ("We ate. The bill was high, so we left.", "We ate. so we left."),
        ("Good soup (a high bill) and nice staff", "Good soup and nice staff"),
        ("Good soup (a high bill).", "Good soup."),
        ("- Good soup\n- High bill\n- Nice staff", "- Good soup\n- Nice staff"),
        ("The bill was high!!", ""),
        ("The soup was good.", "The soup was good."),
    ],
)
def test_what_stays_reads_as_a_text(text, expected):
    assert without(text, "bill") == expected


def test_a_pair_is_emptied_if_either_part_is():
    pair, spans = ("Good soup", "High bill. Nice staff"), [(0, 9), (10, 19), (21, 31)]
    factors = [(0, 1, 1), (1, 0, 0), (1, 0, 1), (0.5, 0, 1)]
    assert [attenuated(pair, spans, each).emptied for each in factors] == [True, True, False, False]


def test_a_mask_stays():
    assert without("We ate. The bill was [MASK] high.", "bill", "[MASK]") == "We ate. [MASK]"
    assert without("The bill was <mask>.", "bill", "<mask>") == " <mask>"


CLAUSES = st.lists(st.sampled_from([", but ", ". ", "\n", " - ", "; "]), min_size=1, max_size=6)


@given(CLAUSES, st.data())
def test_each_passage_is_left_out_kept_or_weighed_as_its_factor_says(joints, data):
    parts = [
        "".join(f"Dish {side}{n} was good{joint}" for n, joint in enumerate(joints))
        for side in "ab"
    ]
    whole = "\n".join(parts)
    spans = spans_of(whole)
    factors = data.draw(
        st.lists(st.sampled_from([0, 1, 0.5]), min_size=len(spans), max_size=len(spans))
    )
    result = attenuated(tuple(parts), spans, factors)
    new = "\n".join(result.text)
    quoted = [
        (whole[start:end], factor) for (start, end), factor in zip(spans, factors, strict=True)
    ]
    assert re.findall(r"[ab]\d", new) == [quote.split()[1] for quote, factor in quoted if factor]
    assert [(new[a:b], factor) for (a, b), factor in result.weights] == [
        each for each in quoted if each[1] == 0.5
    ]
    assert all(whole[result.source(place)] == letter for place, letter in enumerate(new))
