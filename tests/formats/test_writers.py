"""Nothing that a user wrote is lost to a save, a second writer or a kill, and no path is saved."""

import json
import pickle
import shutil
import stat
import subprocess
import sys
import threading
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pandas as pd
import pytest
import tiny
import transformers
from hypothesis import given
from hypothesis import strategies as st
from samples import ROOT

from conceptlayers import AttachedModel, ConceptModel, InputError
from conceptlayers.cli import main
from conceptlayers.formats.card import Earlier, model_card
from conceptlayers.formats.manifest import read_manifest
from conceptlayers.io.files import locked, write_text

KEPT = ROOT / "tests/formats"
POSIX = pytest.mark.skipif(sys.platform == "win32", reason="It needs POSIX's permissions.")


def load(folder):
    return ConceptModel.from_pretrained(folder, device="cpu")


@pytest.fixture
def folder(tmp_path):
    return shutil.copytree(KEPT / "2-encoder/model", tmp_path / "model")


@pytest.mark.parametrize("name", ["1-double", "2-encoder"])
def test_a_card_that_no_one_edited_is_replaced(name, tmp_path):
    folder = shutil.copytree(KEPT / name / "model", tmp_path / "model")
    load(KEPT / "1-classifier/model").save_pretrained(folder)
    assert (folder / "README.md").read_bytes() == model_card(read_manifest(folder))


@pytest.mark.parametrize(("newline", "encoding"), [("\n", "utf-8"), ("\r\n", "cp1252")])
def test_an_edited_card_is_kept_and_lists_no_dropped_concept(folder, newline, encoding):
    card = folder / "README.md"
    edited = card.read_text().replace("tags:", "license: mit\ntags:") + "\nFor the café's team.\n"
    card.write_text(edited, encoding, newline=newline)
    for dropped in ("person", "service"):
        load(folder).drop(dropped).save_pretrained(folder)
    expected = edited.replace("4 concepts after block 1", "2 concepts")
    expected = expected.replace(", service, person", "").replace("\n", newline)
    assert card.read_bytes() == expected.encode(encoding)


@given(st.lists(st.tuples(st.integers(0, 30), st.text("ab #-é", max_size=9)), max_size=4))
def test_every_line_that_a_user_adds_to_a_card_stays(additions):
    old, new = (read_manifest(KEPT / name / "model") for name in ("1-double", "2-encoder"))
    lines = model_card(old).decode().split("\n")
    for place, text in additions:
        lines.insert(place, f"mine {text}")
    found = model_card(new, earlier=Earlier("\n".join(lines).encode(), old)).decode().split("\n")
    assert [line for line in found if "mine" in line] == [line for line in lines if "mine" in line]
    assert [line for line in found if "column order" in line] == [
        "In column order: price, food, service, person"
    ]


def test_a_file_that_arrives_during_a_save_is_not_lost(folder, monkeypatch):
    model = load(folder)
    save = model._original.task.save

    def meanwhile(draft):
        (folder / "notes.txt").write_text("mine")
        save(draft)

    monkeypatch.setattr(model._original.task, "save", meanwhile)
    with pytest.raises(InputError, match=r"it holds notes\.txt"):
        model.save_pretrained(folder)
    assert (folder / "notes.txt").read_text() == "mine"


@POSIX
def test_what_was_private_stays_private(folder, tmp_path):
    (tmp_path / "scores.csv").touch(0o600)
    folder.chmod(0o700)
    load(folder).save_pretrained(folder)
    write_text(tmp_path / "scores.csv", "new")
    assert [stat.S_IMODE(path.stat().st_mode) for path in sorted(tmp_path.iterdir())] == [
        0o700,
        0o600,
    ]


def test_a_save_never_undoes_one_that_came_since_its_load(folder, monkeypatch):
    monkeypatch.chdir(folder.parent)
    first, second = load(folder), pickle.loads(pickle.dumps(load("model")))
    first.add("wine").save_pretrained(folder)
    first.add("table").save_pretrained(folder)
    with pytest.raises(InputError, match="has changed since this model was loaded"):
        second.add("music").save_pretrained(folder)
    assert load(folder).concepts == first.concepts
    second.save_pretrained(folder, overwrite=True)
    assert load(folder).concepts == second.concepts


def test_a_taught_model_is_replaced_only_by_one_that_was_taught_as_much(folder, tmp_path):
    out = tmp_path / "taught"
    name = load(folder).concepts[0]
    load(folder).teach(name, yes=["It cost an arm and a leg."]).save_pretrained(out)
    before = (out / "conceptlayers.json").read_text()
    with pytest.raises(InputError, match="1 taught answers would be lost"):
        load(folder).save_pretrained(out)
    assert (out / "conceptlayers.json").read_text() == before
    load(folder).teach(name, yes=["It cost an arm and a leg."]).save_pretrained(out)
    load(folder).save_pretrained(out, overwrite=True)
    assert (out / "conceptlayers.json").read_text() != before


def test_commands_at_once_all_take_effect(folder, monkeypatch):
    """A command that has loaded the folder gives the others time to load it too."""
    barrier, save = threading.Barrier(3), AttachedModel.save_pretrained

    def slowly(*arguments, **options):
        with pytest.raises(threading.BrokenBarrierError):
            barrier.wait(1)
        save(*arguments, **options)

    monkeypatch.setattr(AttachedModel, "save_pretrained", slowly)
    monkeypatch.setattr("signal.signal", lambda *_: None)  # Only the main thread may.
    commands = [
        ["add", folder, "wine"],
        ["drop", folder, "food"],
        ["rename", folder, "price", "cost"],
    ]
    with ThreadPoolExecutor(3) as pool:
        assert list(pool.map(lambda command: main(list(map(str, command))), commands)) == [0, 0, 0]
    assert sorted(load(folder).concepts) == ["cost", "person", "service", "wine"]
    assert list(folder.parent.iterdir()) == [folder]


def python(code, *arguments):
    return subprocess.Popen([sys.executable, "-c", code, *map(str, arguments)])


def test_processes_take_turns(tmp_path):
    code = """
import pathlib, sys
from conceptlayers.io.files import locked, write_text
file = pathlib.Path(sys.argv[1])
for _ in range(100):
    with locked(file):
        write_text(file, str(int(file.read_text()) + 1))
"""
    (tmp_path / "count").write_text("0")
    assert [each.wait() for each in [python(code, tmp_path / "count") for _ in range(3)]] == [0] * 3
    assert {path.name: path.read_text() for path in tmp_path.iterdir()} == {"count": "300"}


def test_a_load_that_a_save_overtakes_gets_one_whole_model(folder, monkeypatch):
    other, restored = load(folder).drop("food"), AttachedModel._restored

    def overtaken(saved, original):
        monkeypatch.undo()
        other.save_pretrained(folder)
        return restored(saved, original)

    monkeypatch.setattr(AttachedModel, "_restored", overtaken)
    assert load(folder).concepts == other.concepts


def test_a_load_neither_waits_for_a_live_writer_nor_takes_its_draft(folder):
    with locked(folder), ThreadPoolExecutor(1) as pool:
        (folder.parent / ".model.conceptlayers-draft").mkdir()
        before = sorted(folder.parent.iterdir())
        assert pool.submit(load, folder).result(60).concepts
        assert sorted(folder.parent.iterdir()) == before


KILLED = """
import os, pathlib, shutil, sys
from conceptlayers.io.files import atomic_path
source, target, steps = *map(pathlib.Path, sys.argv[1:3]), iter(range(int(sys.argv[3])))

def step(event, _):
    if event in ("os.rename", "shutil.rmtree", "os.rmdir") and next(steps, None) is None:
        os._exit(9)  # As SIGKILL does, this runs no `finally`.

sys.addaudithook(step)
with atomic_path(target) as draft:
    shutil.copytree(source, draft)
"""


@pytest.mark.parametrize(
    ("steps", "kind"),
    [
        (0, "sentence_encoder"),
        (1, "sentence_encoder"),
        (2, "sentence_encoder"),
        (3, "classifier"),
        (5, "classifier"),
    ],
)
@pytest.mark.parametrize("then", ["load", "save"])
def test_the_next_load_or_save_mends_a_killed_save(folder, steps, kind, then, monkeypatch):
    (folder / "README.md").write_text("mine")
    assert python(KILLED, KEPT / "1-classifier/model", folder, steps).wait() == 9
    assert folder.exists() == (steps != 2), "the kill between the two renames"
    if then == "load":
        monkeypatch.chdir(folder.parents[1])  # The name of a missing folder looks like a hub id.
        assert load(f"{folder.parent.name}/model").kind == kind
    else:
        load(KEPT / "1/model").save_pretrained(folder)
        assert (folder / "README.md").read_text().startswith("mine") == (kind != "classifier")
    assert list(folder.parent.iterdir()) == [folder]


@pytest.mark.parametrize("given", ["path", "relative path", "object whose folder is gone"])
def test_no_path_is_saved(given, tmp_path, monkeypatch):
    private = tmp_path / "secret-client"
    theirs = tiny.untrained("bert", "ForSequenceClassification", **tiny.SMALL)
    theirs.config.update({"trained_on": str(private / "rows.csv"), "data_dir": "secret-client/x"})
    theirs.config.id2label = {0: "/people/person", 1: "/tmp/other"}
    tokenizer = tiny.word_pieces()
    tokenizer.init_kwargs["special_tokens_map_file"] = r"C:\Users\secret-client\map.json"
    tiny.saved(theirs, tokenizer, private / "classifier")
    shutil.copytree(tiny.ENCODER, private / "encoder")
    monkeypatch.chdir(tmp_path)
    root = Path(private.name) if given == "relative path" else private
    source, tokenizer = str(root / "classifier"), None
    if given.startswith("object"):
        tokenizer = transformers.AutoTokenizer.from_pretrained(source)
        source = transformers.AutoModelForSequenceClassification.from_pretrained(source)
        source.name_or_path = str(private / "gone/classifier")
    model = tiny.attached(source, tokenizer, encoder=str(root / "encoder"))
    model.save_pretrained(tmp_path / "out")
    files = [file for file in (tmp_path / "out").rglob("*") if file.is_file()]
    assert not [file for file in files if b"secret-client" in file.read_bytes()]
    loaded = load(tmp_path / "out")
    assert loaded.name == "classifier"
    pd.testing.assert_frame_equal(loaded.predict("Good food"), model.predict("Good food"))


def test_the_paths_in_an_older_folder_go_when_it_is_saved_again(tmp_path):
    folder = shutil.copytree(KEPT / "2-classifier/model", tmp_path / "model")
    manifest = json.loads((folder / "conceptlayers.json").read_text())
    manifest["about"]["original"] = "/home/secret-client/sentiment"
    manifest["attachment"]["encoder"] = "/home/secret-client/encoder"
    (folder / "conceptlayers.json").write_text(json.dumps(manifest))
    load(folder).save_pretrained(tmp_path / "out")
    assert not [f for f in (tmp_path / "out").rglob("*.*") if b"secret-client" in f.read_bytes()]
