"""The commands `tag`, `doubtful`, `teach` and `themes`. The oracle is the model's own methods."""

import json
import shutil
import subprocess
import sys
import time
from contextlib import closing
from pathlib import Path

import pandas as pd
import psutil
import pytest

from conceptlayers import ConceptModel
from conceptlayers.cli.resuming import digest_of
from conceptlayers.cli.workers import TaggingJob, in_order
from conceptlayers.formats.manifest import MANIFEST
from conceptlayers.io.batches import Batch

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


@pytest.mark.full
def test_two_workers_keep_the_work_before_a_bad_row(run, attached, folder, rows):
    good = Path("in.csv").read_text()
    Path("in.csv").write_text(good + "070,one,cell,too many\n")
    assert "the 70 rows before it" in tag(run, folder, jobs=2, status=1)
    Path("in.csv").write_text(good)
    assert json.loads(tag(run, folder))["resumed"] == 70
    assert_tagged(pd.read_parquet("tags.parquet"), attached, rows)


@pytest.mark.full
def test_workers_wait_for_a_slow_consumer(folder):
    job = TaggingJob(str(folder), None, digest_of(folder / MANIFEST), "cpu", True, False)
    tasks = iter([(Batch([f"Text {number}"], None), None) for number in range(50)])
    with closing(in_order(job, tasks, 2)) as results:
        assert [next(results)[0].texts for _ in range(3)] == [["Text 0"], ["Text 1"], ["Text 2"]]
    assert len([*tasks]) == 50 - 3 - 2 * 2


@pytest.mark.full
def test_after_a_kill_the_workers_end_and_the_job_goes_on(run, attached, folder, rows):
    # The parent stalls at its first output, so that it is surely killed in mid-job.
    program = (
        "import sys, time; from conceptlayers.cli import main, tables, tagging\n"
        "tagging._FAST_BATCH = (20, 10**6)\n"
        "tables.beside = lambda *_: (print(flush=True), time.sleep(600))\n"
        "main(sys.argv[1:])"
    )
    arguments = ["tag", folder, "in.csv", "--out", "tags.parquet", "--fast", "--jobs", "2"]
    command = [sys.executable, "-c", program, *arguments]
    with subprocess.Popen(command, stdout=subprocess.PIPE) as parent:
        parent.stdout.readline()
        children = psutil.Process(parent.pid).children()
        parent.kill()
    assert len(children) >= 2
    deadline = time.monotonic() + 60
    while any(map(is_alive, children)):
        assert time.monotonic() < deadline
        time.sleep(0.1)
    assert json.loads(tag(run, folder))["resumed"] >= 20
    assert_tagged(pd.read_parquet("tags.parquet"), attached, rows)


def is_alive(process):
    try:
        return process.status() != psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return False


def test_mentions_count_their_rows_through_all_batches(run, attached, folder, rows):
    tag(run, folder, "--mentions")
    found, expected = pd.read_parquet("tags.parquet"), attached.mentions(rows.text, fast=True)
    assert found.id.tolist() == rows.id[expected.row].tolist()
    pd.testing.assert_frame_equal(found.drop(columns="id"), expected, check_dtype=False, atol=1e-4)


def test_a_stopped_job_goes_on_unless_its_input_has_changed(run, attached, folder, rows):
    tagging = TaggingJob.__call__

    def stop_at_the_last(tagger, texts):
        if len(texts) < 20:
            raise KeyboardInterrupt
        return tagging(tagger, texts)

    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(TaggingJob, "__call__", stop_at_the_last)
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
