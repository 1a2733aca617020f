"""Quotes and the names of groups, as a reader would write them."""

import pandas as pd
import pytest
from jinja2 import PackageLoader

from conceptlayers.themes import page
from conceptlayers.themes.quotes import as_written, quoted


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("Good.<br /><br />Bad.<BR>Fine.", "Good.\nBad.\nFine."),
        ('One</p> <p class="x">Two', "One\nTwo"),
        ("It&#39;s &quot;ok&quot; &amp; it&amp;#x27;s &lt;br&gt;", "It's \"ok\" & it's <br>"),
        ("AT&T; x.org?a=1&copy=2, a<p and q>b, <script>", None),
    ],
)
def test_breaks_and_character_references_are_read_and_nothing_else(text, expected):
    assert as_written(text) == (expected or text)


@pytest.mark.parametrize("shift", range(13))
def test_no_markup_is_cut_in_two_by_a_quotes_ends(shift):
    around = "It&#39;s<br />" * 60
    text = f"{around}{'x' * shift} &quot;Rude&quot; {'x' * shift}{around}"
    start = text.index("quot;Rude")
    mention = {"concept": "c", "kind": "mention", "row": 0, "passage": ""}
    table = pd.DataFrame([mention | {"start": start, "end": start + len("quot;Rude&quot")}])
    ((before, passage, after),) = quoted(table, [text])[["before", "passage", "after"]].to_numpy()
    assert passage == '"Rude"'
    assert set(before + after) == set("…It's\n ") | set("x" * shift)


@pytest.mark.parametrize(
    ("column", "label", "expected"),
    [
        ("stars", "1-2 stars", "1-2 stars"),
        ("Stars", "1 star", "1 star"),
        ("star_rating", "5 Stars", "5 Stars"),
        ("stars", "1-2", "stars 1-2"),
        ("plan", "planned", "plan planned"),
        ("<i>", "<b>", "&lt;i&gt; &lt;b&gt;"),
    ],
)
def test_a_group_is_named_with_its_column_once(column, label, expected):
    parts = page._TEMPLATES.overlay(loader=PackageLoader("conceptlayers.themes"))
    assert parts.get_template("parts.html").module.group(column, label) == expected
