"""Following docs/adding-a-study.md in a copy of the repository gives a study that runs."""

import re
import shutil

import pandas as pd
import pytest
from runs import done_stages, snakemake
from samples import ROOT, demo_rows

OVERRIDES = "experiment=demo studies=[lengths] data=[ag_news] lengths.min_words=15,25"


def insert_before(file, anchor, text):
    content = file.read_text()
    assert anchor in content
    file.write_text(content.replace(anchor, text + anchor, 1))


def follow_the_page(root):
    for name in ("src", "workflow", "profiles", "conf"):
        shutil.copytree(ROOT / name, root / name)
    shutil.copy(ROOT / "Snakefile", root)
    page = (ROOT / "docs/adding-a-study.md").read_text()
    for name, code in re.findall(r"```\w+\n# (\S+)\n(.*?)```", page, re.DOTALL):
        assert not (root / name).exists()
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        (root / name).write_text(code)
    studies = root / "src/conceptlayers/studies"
    (studies / "lengths/__init__.py").touch()
    (studies / "lengths/stages/__init__.py").touch()
    insert_before(root / "conf/config.yaml", "  - experiment:", "  - lengths: default\n")
    entry = "from conceptlayers.studies.lengths.study import LENGTHS\n"
    insert_before(studies / "registry.py", "from conceptlayers", entry)
    insert_before(studies / "registry.py", "    LAYERS,\n", "    LENGTHS,\n")


@pytest.mark.slow
def test_the_pages_study_reaches_the_metrics_the_report_a_sweep_and_wandb(tmp_path):
    follow_the_page(tmp_path)
    copy = {"snakefile": tmp_path / "Snakefile", "PYTHONPATH": str(tmp_path / "src")}
    stages = set(done_stages(snakemake(tmp_path, OVERRIDES, **copy)))
    assert stages == {"data", "length_tables", "results", "sweep", "report", "track"}

    results = tmp_path / "results/demo"
    words = [len(text.split()) for text in demo_rows("ag_news", "test").text]
    expected = [sum(count >= least for count in words) / len(words) for least in (15, 25)]
    assert expected[0] > expected[1]
    assert pd.read_csv(results / "metrics.csv").value.tolist() == pytest.approx(expected, abs=1e-6)
    assert "Long texts" in pd.read_csv(results / "tables/sweep.csv")
    assert "<h2>Lengths of texts</h2>" in (results / "report.html").read_text()
    assert len(list(results.glob("wandb/*/files/media/table/tables/lengths*"))) == 1
    assert "Nothing to be done" in snakemake(tmp_path, OVERRIDES, **copy)
