"""Which jobs a change to the source reruns, and what a run says of it. Snakemake only plans."""

import re
import shutil
import subprocess
import sys

import pytest
from runs import TINY
from samples import ROOT

# Pretend that every job has run, or else print why some would run again.
SCRIPT = """
import sys
from pathlib import Path
from conceptlayers.studies.engine.reasons import record
from conceptlayers.studies.pipeline import Pipeline

conf, overrides, mode = sys.argv[1:]
pipeline = Pipeline(Path(conf), Path("results"), {"overrides": overrides})
print(*pipeline.notices(cores=2), sep="\\n")
for job in pipeline.jobs.values() if mode == "finish" else ():
    job.folder(pipeline.store).mkdir(parents=True)
    record(job, pipeline.store)
"""


def plan(folder, mode="plan", overrides=""):
    command = [sys.executable, "-c", SCRIPT, ROOT / "conf", f"experiment=demo {TINY} {overrides}"]
    # The working directory comes first in the path, so the copy of the package is what runs.
    done = subprocess.run([*command, mode], cwd=folder, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    return done.stdout.strip()


@pytest.fixture(scope="module")
def finished(tmp_path_factory):
    folder = tmp_path_factory.mktemp("reruns")
    shutil.copytree(ROOT / "src/conceptlayers", folder / "conceptlayers")
    assert plan(folder, "finish") == ""
    return folder


def plan_with_edit(folder, name, old, new):
    file = folder / "conceptlayers" / name
    before = file.read_text()
    assert old in before
    file.write_text(before.replace(old, new))
    try:
        return plan(folder)
    finally:
        file.write_text(before)


@pytest.mark.parametrize(
    ("name", "old", "new"),
    [
        ("bottleneck/weld/training.py", "The weld diverged", "Welding blew up"),
        ("io/reading.py", "MAX_CHARACTERS = 1_000_000", "MAX_CHARACTERS = 2_000_000"),
    ],
)
def test_neither_a_message_nor_a_reader_that_gives_the_same_rows_reruns_a_job(
    finished, name, old, new
):
    assert plan_with_edit(finished, name, old, new) == ""


def test_a_reader_that_gives_other_rows_reruns_the_welds(finished):
    shouted = "yield Row(row.where, [cell.replace('pizza', 'pasta') for cell in row.cells])"
    said = plan_with_edit(finished, "io/reading.py", "        yield row\n", f"        {shouted}\n")
    assert re.search(r"Rerunning data \(\d\), because origin.content changed", said)
    assert re.search(r"weld \(1\).*because an input changed", said)


def test_a_change_to_the_loss_reruns_the_weld_and_says_so(finished):
    said = plan_with_edit(finished, "bottleneck/weld/training.py", ".square()", ".abs()")
    module = "conceptlayers.bottleneck.weld.training"
    assert said.splitlines()[0] == f"Rerunning weld (1), because the code of {module} changed."


def test_the_welds_seed_reruns_the_weld_and_nothing_before_it(finished):
    said = plan(finished, overrides="weld_seed=1")
    assert "Rerunning weld (1), because seed changed from 0 to 1." in said
    assert not re.search(r"\b(data|states|search|insertion) \(", said)
