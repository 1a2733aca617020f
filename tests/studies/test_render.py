import io

import pandas as pd
from hypothesis import given
from hypothesis import strategies as st
from markdown_it import MarkdownIt

from conceptlayers.studies.shared.render import Number, ResultTable


def table(*cells):
    return ResultTable(
        "t", "Title", "Caption.", [f"c{i}" for i in range(len(cells))], [list(cells)]
    )


@given(st.text("ab |*_`<>[]()!&\\~#$:/\n", min_size=1).filter(str.strip))
def test_any_text_stays_one_plain_markdown_cell(text):
    tokens = MarkdownIt("gfm-like", {"linkify": False}).parse(table(text, "end").markdown())
    *_, cell, last = (token.children for token in tokens if token.type == "inline")
    assert {part.type for part in cell} == {"text"}
    assert "".join(part.content for part in cell) == " ".join(text.split())
    assert last[0].content == "end"


def test_latex_escapes_commands():
    latex = table(r"\input{x} 50% & $1_a^~", Number(1, sd=0.5)).latex()
    expected = r"\textbackslash{}input\{x\} 50\% \& \$1\_a\textasciicircum{}\textasciitilde{}"
    assert expected + r" & 1.00 $\pm$ 0.50 \\" in latex


def test_csv_has_numbers_as_numbers_and_no_formulas():
    csv = table("=1+1", Number(-0.5, interval=(-1, -0.001)), Number(2, sd=0.25)).csv()
    assert pd.read_csv(io.StringIO(csv)).iloc[0].to_dict() == {
        "c0": "'=1+1",
        "c1": -0.5,
        "c1 low": -1,
        "c1 high": 0,
        "c2": 2,
        "c2 sd": 0.25,
        "caption": "Title. Caption.",
    }


def test_a_table_with_no_rows_keeps_its_header():
    empty = ResultTable("t", "Title", "Caption.", ["a", "b"], [])
    assert "| a | b |" in empty.markdown()
    assert empty.csv().startswith("a,b,caption\n")
