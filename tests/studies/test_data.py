import json
import re
import tracemalloc

import numpy as np
import pandas as pd
import pyarrow
import pytest

from conceptlayers.errors import InputError
from conceptlayers.studies.shared import texts
from conceptlayers.studies.shared.excerpts import draw_groups
from conceptlayers.studies.shared.sources import data_file
from conceptlayers.studies.shared.stages import aspects, data

TEXTS = ["NA", "null", "a, b; c", 'say "hi"', "007", "two\nlines", "café", "last"]
ROWS = pd.DataFrame({"label": [0, 1] * 4, "text": TEXTS})


def prepare(folder, train, test=None, **changes):
    out = folder / "out"
    out.mkdir(exist_ok=True)
    if test is None:
        test = folder / "test.csv"
        test.write_text("label,text\n0,held\n1,out\n")
    arguments = {
        "name": "task",
        "origin": {"files": {"train": train, "test": test}},
        "columns": {"text": "text", "label": "label"},
        "rows": {"train": None, "test": None},
        "validation_share": 0.25,
        "skip": None,
        "seed": 0,
    }
    data.run(out, **arguments | changes)
    return {file.stem: pd.read_parquet(file) for file in out.glob("*.parquet")}


FORMS = {
    "train.csv": ROWS.to_csv(index=False),
    "semicolons.csv": ROWS.to_csv(index=False, sep=";"),
    "train.TSV": ROWS.to_csv(index=False, sep="\t"),
    "windows.csv": "\ufeff" + ROWS.to_csv(index=False, lineterminator="\r\n"),
    "titled.csv": "My reviews\n\n" + ROWS.to_csv(index=False) + ",\n\n",
    "shouting.csv": ROWS.rename(columns=str.upper)[["TEXT", "LABEL"]].to_csv(),
    "floats.csv": ROWS.astype({"label": float}).to_csv(index=False),
    "train.jsonl": ROWS.to_json(orient="records", lines=True),
    "train.json": ROWS.to_json(orient="records", indent=2),
}


@pytest.mark.parametrize("name", FORMS)
def test_files_as_people_save_them_give_the_same_rows(tmp_path, name):
    (tmp_path / name).write_bytes(FORMS[name].encode())
    splits = prepare(tmp_path, tmp_path / name)
    rows = pd.concat([splits["train"], splits["validation"]]).sort_values("row")
    assert rows.text.tolist() == TEXTS
    assert rows.label.tolist() == ROWS.label.tolist()


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (b"label,body\n0,a\n", "no column 'text'; its columns are 'label', 'body'"),
        (b"label,text\n0,a\n1,b, c\n", "line 3: 3 cells under a header of 2"),
        (b'label,text\n0,"a\n1,b\n', "unexpected end of data"),
        (b'label\ttext\n1\t"Best\n0\tCold\n0\tOnly 12"\n', "line 2: a quote that opens here"),
        (b"label,text\n0,a\n#DIV/0!,b\n", "data row 2 has a text but no label"),
        (b"label,text\nNaN,a\n1,b\n", "data row 1 has a text but no label"),
        (b"label,text\n0,a\n,b\n", "data row 2 has a text but no label"),
        (b"label,text\n0,a\n0,b\n0,c\n0,d\n", "every training row has the label '0'"),
        (b"label,text\n0,a\n2,b\n0,c\n2,d\n", "no training row has the test label '1'"),
        (b"label,text\n0,a\n", "too few"),
        (b"label,text\n", "has no texts"),
    ],
)
def test_a_bad_file_names_its_cause(tmp_path, content, message):
    (tmp_path / "train.csv").write_bytes(content)
    with pytest.raises(InputError, match=message):
        prepare(tmp_path, tmp_path / "train.csv")


@pytest.mark.parametrize("name", ["big.csv", "big.parquet"])
def test_a_large_file_is_not_held_in_memory(tmp_path, name, monkeypatch, small_sample):
    monkeypatch.setattr(texts, "_PART", 100)
    frame = pd.DataFrame({"text": [f"{number} " + "a" * 2000 for number in range(10_000)]})
    (frame.to_csv if name == "big.csv" else frame.to_parquet)(tmp_path / name, index=False)
    texts.read_file(tmp_path / name, ["text"], tmp_path)  # Imports don't count.
    before = pyarrow.total_allocated_bytes()
    tracemalloc.start()
    rows = texts.read_file(tmp_path / name, ["text"], tmp_path)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak + pyarrow.total_allocated_bytes() - before < 5_000_000  # The texts are 20 MB.
    assert rows[9_999]["text"] == frame.text[9_999]


@pytest.mark.parametrize(
    ("name", "write"),
    [
        ("train.xlsx", lambda path: ROWS[2:].to_excel(path, index=False)),
        ("Train.JSON", lambda path: ROWS[2:].to_json(path, orient="records")),
        ("train.csv.gz", lambda path: ROWS[2:].to_csv(path, index=False)),
    ],
)
def test_a_data_folder_may_hold_any_format_that_can_be_read(tmp_path, name, write):
    write(tmp_path / name)
    splits = prepare(tmp_path, data_file(tmp_path, "train"))
    assert {*splits["train"].text, *splits["validation"].text} == set(TEXTS[2:])
    (tmp_path / "train.parquet").touch()
    assert data_file(tmp_path, "train").name == "train.parquet"


@pytest.mark.parametrize("sizes", [[10] * 56, [28] * 20, [560], [1, 0, 500, 59]])
def test_the_first_groups_drawn_hold_every_class_of_a_sorted_file(sizes):
    labels = np.split(np.repeat(range(14), 40), np.cumsum(sizes))
    for seed in range(20):
        rounds = list(draw_groups(sizes, 14, seed))
        assert len(rounds[0]) <= 14
        assert len({label for group in rounds[0] for label in labels[group]}) == 14
        drawn = [group for groups in rounds for group in groups]
        assert sum(sizes[group] for group in drawn) == 560
        assert len(set(drawn)) == len(drawn)


def test_no_text_is_in_two_splits(tmp_path):
    pd.concat([ROWS, ROWS, ROWS]).to_parquet(tmp_path / "train.parquet", index=False)
    ROWS[:2].to_parquet(tmp_path / "test.parquet")
    splits = prepare(
        tmp_path, tmp_path / "train.parquet", tmp_path / "test.parquet", validation_share=0.1
    )
    assert sorted(text for split in splits.values() for text in set(split.text)) == sorted(TEXTS)


def test_wikitexts_blank_lines_and_headings_are_skipped(tmp_path, real_data):
    file = real_data / "wikitext" / "train.parquet"
    general = {"columns": {"text": "text"}, "rows": {"train": 500}, "skip": re.compile("=.*=")}
    texts = pd.concat(prepare(tmp_path, file, **general).values()).text
    assert len(texts) == 500
    assert not (texts.str.startswith("= ") | (texts == "")).any()
    assert json.loads((tmp_path / "out/summary.json").read_text())["classes"] == []


def test_one_file_is_split_into_disjoint_parts(tmp_path):
    file = tmp_path / "all.csv"
    texts = [f"text {number % 80}" for number in range(100)]
    pd.DataFrame({"text": texts, "label": ["a", "b"] * 50}).to_csv(file, index=False)
    splits = prepare(tmp_path, file, origin={"files": {"train": file}, "test_share": 0.2})
    assert sorted(pd.concat(splits.values()).row) == list(range(100))
    assert sum(table.text.nunique() for table in splits.values()) == 80
    assert all(table.text.tolist() == [texts[r] for r in table.row] for table in splits.values())


def test_aspects_come_from_semevals_xml_or_a_table(tmp_path):
    (tmp_path / "a.xml").write_text(
        """<sentences><sentence id="1"><text>Dear &amp; dull.</text><aspectCategories>
        <aspectCategory category="price" polarity="negative"/>
        <aspectCategory category="anecdotes/miscellaneous" polarity="neutral"/>
        </aspectCategories></sentence><sentence id="2"><text>NA</text></sentence></sentences>"""
    )
    (tmp_path / "a.csv").write_text("Text;Price;Anecdotes\nDear & dull.;Negative ;neutral\nNA;;\n")
    for name in ("a.xml", "a.csv"):
        aspects.run(tmp_path, file=tmp_path / name, columns=["price", "anecdotes"], seed=0)
        table = pd.read_parquet(tmp_path / "test.parquet").sort_values("row")
        assert table[["text", "price", "anecdotes"]].to_numpy().tolist() == [
            ["Dear & dull.", "negative", "neutral"],
            ["NA", "", ""],
        ]
    (tmp_path / "a.csv").write_text("text,price\nDear.,bad\n")
    with pytest.raises(InputError, match="row 1 has price='bad'"):
        aspects.run(tmp_path, file=tmp_path / "a.csv", columns=["price"], seed=0)
