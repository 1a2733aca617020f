"""W&B's own client against a stand-in for its service. No model runs here."""

import json
import shutil
import subprocess
import sys
from collections import Counter

import pytest
import wandb_server
from samples import ROOT

from conceptlayers.errors import InputError
from conceptlayers.studies.composing import load_config
from conceptlayers.studies.pipeline import Pipeline
from conceptlayers.studies.reporting.dashboard import save_dashboard
from conceptlayers.studies.reporting.publish import publish_runs
from conceptlayers.studies.reporting.stages import track

pytestmark = pytest.mark.usefixtures("no_data_folder")


@pytest.fixture
def service(monkeypatch, tmp_path):
    with wandb_server.serve() as service:
        monkeypatch.setenv("WANDB_BASE_URL", service.url)
        monkeypatch.setenv("WANDB_API_KEY", wandb_server.KEY)
        monkeypatch.setenv("WANDB_ERROR_REPORTING", "false")
        monkeypatch.setenv("NETRC", str(tmp_path / "netrc"))
        for name in ("WANDB_DATA_DIR", "WANDB_CONFIG_DIR", "WANDB_DIR"):
            monkeypatch.setenv(name, str(tmp_path / "home"))
        (tmp_path / "home").mkdir()
        yield service


def config_with(*overrides):
    return load_config(ROOT / "conf", ["tracking.entity=lab", *overrides])


def log(folder, out, mode):
    """Log a study and a welded model, whose folders are made up."""
    (folder / "tables").mkdir(parents=True, exist_ok=True)
    (folder / "metrics.csv").write_text("metric,value\n" + "accuracy,0.5\n" * 10_001)
    (folder / "tables/scores.csv").write_text("Model,Score\nmine,3\n")
    (folder / "losses.csv").write_text("step,loss\n0,2.0\n1,1.0\n")
    shutil.copytree(ROOT / "tests/formats/1/model", folder / "weld/model", dirs_exist_ok=True)
    shutil.copy(folder / "losses.csv", folder / "weld")
    config = config_with(f"tracking={mode}", f"tracking.models={mode == 'offline'}")
    context = {"config": config, "swept": {}}
    study = {"kind": "study", "label": "layers", "folder": folder, "with_tables": True}
    model = {"kind": "model", "label": "mine", "folder": folder / "weld", "scores": {}}
    model["welds"] = [folder / "weld"]
    out.mkdir()
    runs = [run | {"context": context} for run in (study, model)]
    track.run(out, runs=runs, settings=config.tracking, group="trial")


def test_offline_runs_sync_from_another_machine(service, tmp_path):
    here = tmp_path / "here"
    for out in ("first", "again"):
        log(here / "results", here / out, "offline")
        publish_runs([here / out], here / "run")
    there = shutil.copytree(here / "run/wandb", tmp_path / "there")
    assert len(list(there.iterdir())) == 2, "the same results are published once"
    shutil.rmtree(here)
    shutil.rmtree(tmp_path / "home/artifacts", ignore_errors=True)

    command = [sys.executable, "-m", "wandb", "sync", *there.iterdir()]
    done = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True, timeout=100)
    assert done.returncode == 0 and "ERROR" not in done.stderr, done.stderr
    tables = {
        name.rpartition("/")[2].partition("_")[0]: json.loads(content)["data"]
        for name, content in service.files.items()
        if name.endswith(".table.json")
    }
    assert tables["scores"] == [["mine", 3]]
    assert len(tables["metrics"]) == 10_001
    weights = "model/original/model.safetensors"
    assert service.files[weights] == (ROOT / "tests/formats/1" / weights).read_bytes()


def test_deleted_runs_can_be_logged_again(service, tmp_path):
    log(tmp_path / "results", tmp_path / "first", "online")
    service.deleted = service.runs
    service.runs = set()
    log(tmp_path / "results", tmp_path / "again", "online")
    assert len(service.deleted) == len(service.runs) == 2
    assert not list(tmp_path.glob("*/wandb/offline-run-*"))


def test_the_dashboard_is_saved_over_its_own_view(service):
    service.views["theirs"] = {"id": "theirs", "name": "nw-abc-v", "displayName": "Mine"}
    first = save_dashboard(config_with().tracking)
    assert save_dashboard(config_with().tracking) == first
    assert [view["displayName"] for view in service.views.values()] == ["Mine", "conceptlayers"]


def test_the_dashboards_failures_are_one_line(service, monkeypatch):
    with pytest.raises(InputError, match="no project other/conceptlayers"):
        save_dashboard(config_with("tracking.entity=other").tracking)
    monkeypatch.delenv("WANDB_API_KEY")
    with pytest.raises(InputError, match=r"API key.*wandb login") as caught:
        save_dashboard(config_with().tracking)
    assert "\n" not in str(caught.value)


def test_a_model_is_one_run_with_its_welds_and_its_scores(tmp_path):
    pipeline = Pipeline(ROOT / "conf", tmp_path, {"overrides": "experiment=demo"})
    models = [run for run in pipeline.tracking[0].arguments["runs"] if run["kind"] == "model"]
    assert len({run["label"] for run in models}) == len(models)
    logged = Counter(each["scores"].key for run in models for each in run["scores"].values())
    assert logged == {key: 1 for key, job in pipeline.jobs.items() if job.stage == "evaluate"}
    welds = {weld.key for run in models for weld in run["welds"]}
    assert welds == {key for key, job in pipeline.jobs.items() if job.stage == "weld"}
    double = next(run for run in models if run["label"] == "tuned wikitext double")
    assert len(double["welds"]) == 2
    assert set(double["scores"]) == set(pipeline.config.data.tasks)
