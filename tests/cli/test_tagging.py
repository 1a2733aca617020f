"""The commands `tag`, `doubtful`, `teach` and `themes`. The oracle is the model's own methods."""

import json
import shutil
from pathlib import Path

import pandas as pd
import pytest

from conceptlayers import ConceptModel
from conceptlayers.cli.workers import Tagger

READERS = {
    "parquet": pd.read_parquet,
    "csv": lambda path: pd.read_csv(path, dtype={"id": str}),
    "jsonl": lambda path: pd.read_json(path, lines=True, dtype={"id": str}),
}


@pytest.fixture(scope="module")
def folder(attached, tmp_path_factory):
    folder = tmp_path_factory.mktemp("attached") / "model"
    attached.save_pretrained(folder)
    return folder


@pytest.fixture
def rows(run, sentences, monkeypatch):
    """The rows of in.csv, which make four batches."""
    monkeypatch.setattr("conceptlayers.cli.tagging._FAST_BATCH", (20, 10**6))
    rows = pd.DataFrame({"id": [f"{row:03}" for row in range(70)], "text": ["", *sentences[:69]]})
    rows.to_csv("in.csv", index=False)
    return rows


def tag(run, folder, *more, out="tags.parquet", jobs=1, **options):
    arguments = ["--out", out, "--keep", "id", "--fast", "--jobs", jobs, "--json", *more]
    return run("tag", folder, "in.csv", *arguments, **options)


def assert_tagged(found, attached, rows):
    assert found.id.tolist() == rows.id.tolist()
    pd.testing.assert_frame_equal(found.drop(columns="id"), attached.tag(rows.text, fast=True))


@pytest.mark.parametrize("suffix", READERS)
def test_ids_and_order_are_kept(run, attached, folder, rows, suffix):
    tag(run, folder, out=f"tags.{suffix}")
    assert_tagged(READERS[suffix](f"tags.{suffix}"), attached, rows)


@pytest.mark.full
def test_two_workers_give_the_same_file(run, attached, folder, rows):
    tag(run, folder, jobs=2)
    assert_tagged(pd.read_parquet("tags.parquet"), attached, rows)


def test_mentions_count_their_rows_through_all_batches(run, attached, folder, rows):
    tag(run, folder, "--mentions")
    found, expected = pd.read_parquet("tags.parquet"), attached.mentions(rows.text, fast=True)
    assert found.id.tolist() == rows.id[expected.row].tolist()
    pd.testing.assert_frame_equal(found.drop(columns="id"), expected, check_dtype=False, atol=1e-4)


def test_a_stopped_job_goes_on_unless_its_input_has_changed(run, attached, folder, rows):
    tagging = Tagger.__call__

    def stop_at_the_last(tagger, texts):
        if len(texts) < 20:
            raise KeyboardInterrupt
        return tagging(tagger, texts)

    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(Tagger, "__call__", stop_at_the_last)
        tag(run, folder, status=130)
    assert not Path("tags.parquet").exists()
    rows[::-1].to_csv("in.csv", index=False)
    assert "The input has changed" in tag(run, folder, status=1)
    rows.to_csv("in.csv", index=False)
    assert json.loads(tag(run, folder))["resumed"] == 60
    assert_tagged(pd.read_parquet("tags.parquet"), attached, rows)
    assert {file.name for file in Path().iterdir()} == {"in.csv", "tags.parquet"}


def test_a_bad_row_is_named_and_the_work_before_it_is_kept(run, attached, folder, rows):
    good = Path("in.csv").read_text()
    Path("in.csv").write_text(good + "070,one,cell,too many\n")
    assert "line 72" in tag(run, folder, status=1)
    Path("in.csv").write_text(good)
    assert json.loads(tag(run, folder))["resumed"] >= 60
    assert_tagged(pd.read_parquet("tags.parquet"), attached, rows)


def test_answers_from_a_spreadsheet_correct_a_concept(run, folder, rows):
    shutil.copytree(folder, "model")
    run("doubtful", "model", "price", "in.csv", "--top", 4, "--out", "asked.csv")
    asked = pd.read_csv("asked.csv").assign(answer=["Yes", "NO", "", "y"])
    asked.rename(columns=str.title).to_csv("asked.csv", sep=";", index=False, encoding="utf-8-sig")
    assert "2 yes and 1 no" in run("teach", "model", "price", "asked.csv")
    tags = ConceptModel.from_pretrained("model").tag(asked.passage[[0, 1, 3]])
    assert tags.price.tolist() == [True, False, True]
    asked.assign(answer="perhaps").to_csv("asked.csv", index=False)
    assert "line 2: the answer" in run("teach", "model", "price", "asked.csv", status=1)


def test_themes_needs_no_saved_model(run, rows):
    rows.assign(Stars=rows.index % 2 + 4).to_csv("in.csv", index=False)
    options = ["--by", "stars", "--include", "price", "--concepts", 5, "--no-sentiment"]
    assert "Differences by stars" in run("themes", "in.csv", *options, "--out", "themes.html")
    assert "Themes in 70 texts" in Path("themes.html").read_text()


def test_a_missing_column_to_keep_is_blamed_on_its_option(run, folder, rows):
    assert "--keep: in.csv has no column 'ID2'" in tag(run, folder, "--keep", "ID2", status=1)
    assert "--keep" not in tag(run, folder, "--column", "body", status=1)
