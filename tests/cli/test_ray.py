"""The recipe for a cluster, on two local workers."""

import os
import subprocess
import sys
import tempfile

import pandas as pd
import pytest
from samples import ROOT

pytestmark = pytest.mark.full

# Each worker notes its process when it loads the tagger.
PROGRAM = """
import os, sys, ray
from pathlib import Path
from examples import tag_with_ray as recipe

model, source, out, loads = sys.argv[1:]

class Noting(recipe.TagBatch):
    def __init__(self, *arguments):
        super().__init__(*arguments)
        with Path(loads).open("a") as file:
            print(os.getpid(), file=file)

recipe.TagBatch = Noting
ray.init("local", num_cpus=4, include_dashboard=False, object_store_memory=2**27)
assert ray.util.get_node_ip_address() == "127.0.0.1"
ray.data.DataContext.get_current().wait_for_min_actors_s = 600
recipe.tag(model, source, out, workers=2, fast=True)
"""


def test_two_workers_give_the_serial_result(attached, sentences, tmp_path):
    attached.save_pretrained(tmp_path / "model")
    rows = pd.DataFrame({"text": [*sentences, None, ""] * 70})
    rows["id"] = [f"{row:06}" for row in range(len(rows))]
    (tmp_path / "in").mkdir()
    for start in range(0, len(rows), 4500):
        rows[start : start + 4500].to_parquet(tmp_path / f"in/{start}.parquet", index=False)
    # Without this file in the home folder, Ray asks the clouds' metadata services where it is,
    # even with its statistics off.
    (tmp_path / "ray_bootstrap_config.yaml").write_text("{}")
    paths = [tmp_path / name for name in ("model", "in", "out", "loads")]
    with tempfile.TemporaryDirectory() as short:  # A socket's path may have 107 characters.
        local = {
            "HOME": str(tmp_path),
            "RAY_TMPDIR": short,
            "RAY_USAGE_STATS_ENABLED": "0",
            "RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER": "0",  # This binds it to localhost, on Linux too.
            "HF_HUB_OFFLINE": "1",
        }
        command = [sys.executable, "-c", PROGRAM, *paths]
        subprocess.run(command, cwd=ROOT, env=os.environ | local, check=True, timeout=900)
    found = pd.read_parquet(tmp_path / "out").sort_values("id", ignore_index=True)
    assert found["id"].tolist() == rows["id"].tolist()
    expected = attached.tag(rows["text"].fillna(""), fast=True)
    assert expected.any().mean() >= 0.5
    pd.testing.assert_frame_equal(found.drop(columns="id"), expected)
    loads = (tmp_path / "loads").read_text().split()
    assert len(loads) == len(set(loads)) == 2
