"""A saved tagger loads its encoder late, and must not depend on its folder until then."""

import copy
import pickle
import shutil
import subprocess
import sys

import pytest

from conceptlayers import InputError, Tagger


@pytest.fixture(scope="module")
def tagger(attached):
    tagger = attached.tagger
    return copy.copy(tagger).drop(set(tagger.concepts) - {"price", "service"})


@pytest.fixture
def folder(tagger, tmp_path):
    tagger.save_pretrained(tmp_path / "out")
    return tmp_path / "out"


def test_fast_tagging_imports_no_torch(folder, tmp_path):
    (tmp_path / "in.txt").write_text("The prices are too high.\n")
    code = (
        "import sys; from conceptlayers.cli import main; main(sys.argv[1:]); "
        "print({'torch', 'sklearn', 'transformers'} & sys.modules.keys())"
    )
    command = [sys.executable, "-c", code, "tag", folder, tmp_path / "in.txt", "--fast"]
    printed = subprocess.run(command, capture_output=True, text=True, check=True).stdout
    assert printed.splitlines() == ["price,service", "true,false", "set()"]


def test_it_reads_and_is_pickled_after_its_folder_is_gone(tagger, folder, sentences):
    loaded, other = Tagger.from_pretrained(folder), Tagger.from_pretrained(folder)
    shutil.rmtree(folder)
    for fast in (True, False):
        assert loaded.tag(sentences[:30], fast=fast).equals(tagger.tag(sentences[:30], fast=fast))
    assert pickle.loads(pickle.dumps(other)).tag(sentences[:30]).equals(loaded.tag(sentences[:30]))


@pytest.mark.skipif(sys.platform == "win32", reason="There the weights are read at once.")
def test_weights_that_were_overwritten_in_place_are_refused(folder):
    loaded = Tagger.from_pretrained(folder)
    with (folder / "original/model.safetensors").open("r+b") as weights:
        weights.seek(10**6)
        weights.write(b"changed")
    with pytest.raises(InputError, match=r"model\.safetensors is missing or has changed"):
        loaded.tag("The prices are too high.")
