"""What `--keep` writes, and what happens when the disk is full."""

import csv
import errno
import json
import math
import os
import subprocess
import sys
from contextlib import contextmanager

import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from hypothesis import given
from hypothesis import strategies as st

from conceptlayers.cli import resuming, tables
from conceptlayers.io.batches import read_batches
from conceptlayers.io.escaping import from_spreadsheet, spreadsheet
from conceptlayers.io.files import write_text
from conceptlayers.io.reading import read_texts

FORMULAS = ["=1+1", "+A1", "- too slow", "@you", "-2+3", "'=quoted", "-1+cmd|' /C calc'!A0"]
HARMLESS = ["-5", "+4.5", "-1,5", "-1e-3", "-5%", "'Tis good", "a=b", ""]


def kept(folder, column, suffix, name="kept"):
    """Write a Parquet file's column as `tag --mentions` does, and return the output's path."""
    pq.write_table(pa.table({"text": ["a"] * len(column), name: column}), folder / "in.parquet")
    parts = (
        tables.beside(rows.take(list(range(len(texts)))), pa.table({"n": [-1] * len(texts)}))
        for texts, rows in read_batches(folder / "in.parquet", keep=[name], size=2)
    )
    tables.write(parts, folder / f"out{suffix}", suffix)
    return folder / f"out{suffix}"


@pytest.mark.parametrize(
    "kind",
    [pa.string(), pa.large_string(), pa.string_view(), pa.dictionary(pa.int32(), pa.string())],
)
def test_csv_has_no_formula_and_is_read_back_unchanged(tmp_path, kind):
    out = kept(tmp_path, pa.array([*FORMULAS, *HARMLESS, None], kind), ".csv", "=kept")
    cells = ["'=kept", *(f"'{cell}" for cell in FORMULAS), *HARMLESS, ""]
    rows = list(csv.reader(out.read_text(encoding="utf-8").splitlines()))
    assert [row[0] for row in rows] == cells
    assert {row[1] for row in rows[1:]} == {"-1"}
    assert list(read_texts(out, "=kept")) == [*FORMULAS, *HARMLESS, ""]


@given(st.text("'=-+@ 1.a", max_size=5))
def test_escaping_can_always_be_undone(text):
    assert from_spreadsheet(spreadsheet(text)) == text


@pytest.mark.parametrize(
    ("kind", "values"),
    [
        (pa.string_view(), [*FORMULAS, None]),
        (pa.list_(pa.string_view()), [["=a"], None, []]),
        (pa.struct({"a": pa.string_view()}), [{"a": "=a"}, None, {"a": None}]),
    ],
)
def test_other_formats_keep_views_as_they_are(tmp_path, kind, values):
    column = pa.array(values, kind)
    assert pq.read_table(kept(tmp_path, column, ".parquet"))["kept"].to_pylist() == values
    lines = kept(tmp_path, column, ".jsonl").read_text(encoding="utf-8").splitlines()
    assert [json.loads(line)["kept"] for line in lines] == values


@pytest.mark.parametrize(
    ("value", "written"),
    [
        (math.nan, None),
        ([1.5, math.nan, -math.inf], [1.5, None, None]),
        ({"a": [[math.nan]]}, {"a": [[None]]}),
    ],
)
def test_json_has_null_for_nan(tmp_path, value, written):
    line = kept(tmp_path, pa.array([value]), ".jsonl").read_text(encoding="utf-8")
    assert json.loads(line)["kept"] == written


@contextmanager
def no_room_for(target):
    resource = pytest.importorskip("resource")
    limits = resource.getrlimit(resource.RLIMIT_FSIZE)
    with pytest.raises(OSError) as raised:
        resource.setrlimit(resource.RLIMIT_FSIZE, (100, limits[1]))
        try:
            yield
        finally:
            resource.setrlimit(resource.RLIMIT_FSIZE, limits)
    assert raised.value.strerror == f"Can't save to {target}: {os.strerror(errno.EFBIG)}."
    assert not target.exists()


def test_a_full_disk_names_the_page(tmp_path):
    with no_room_for(tmp_path / "page.html"):
        write_text(tmp_path / "page.html", "a" * 999)


@pytest.mark.parametrize("suffix", [".csv", ".jsonl", ".parquet", ".npy", "a batch"])
def test_a_full_disk_names_the_table(tmp_path, suffix):
    table = pa.table({"n": range(999)})
    with no_room_for(tmp_path / "out"), resuming.resumed(tmp_path / "out", {}) as checkpoint:
        if suffix == "a batch":
            resuming.save(table, checkpoint.file_for(0, []))
        else:
            tables.write(iter([table]), checkpoint.draft, suffix)


@pytest.mark.parametrize("unbuffered", ["", "1"])
def test_a_full_disk_behind_standard_output_is_an_error(tmp_path, unbuffered):
    pytest.importorskip("resource")
    script = (
        "import resource, sys; from conceptlayers import cli;"
        "cli._run = lambda _: sys.stdout.write('a' * 999);"
        "resource.setrlimit(resource.RLIMIT_FSIZE, (100, 100));"
        "sys.exit(cli.main(['themes', 'a.csv']))"
    )
    environment = os.environ | {"PYTHONUNBUFFERED": unbuffered}
    with (tmp_path / "out").open("wb") as out:
        done = subprocess.run(
            [sys.executable, "-c", script], stdout=out, stderr=subprocess.PIPE, env=environment
        )
    assert done.returncode and b"Can't save to standard output" in done.stderr
