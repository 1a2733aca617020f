"""A sweep with W&B and the report, a data set of one's own, and interruptions."""

import json
import re
import time
from collections import Counter
from http.server import BaseHTTPRequestHandler, HTTPServer
from threading import Thread

import pandas as pd
import pytest
from reports import open_report
from runs import TINY, done_stages, snakemake, start, stored
from samples import ROOT, demo_rows
from wandb_files import read_run

from conceptlayers import ConceptModel
from conceptlayers.studies.composing import load_config
from conceptlayers.studies.engine.locking import hold
from conceptlayers.studies.reporting.dashboard import dashboard

TITLE = "<img src=x onerror=alert(1)>*Mine*"
SWEEP = (
    f"experiment=demo {TINY} data=[] run.name=sizes concepts.count=10,20,30 tracking=offline "
    "tracking.models=true "
    f"+data.tasks.mine={{title:'{TITLE}',path:mine.csv,column:text,label:stars}}"
)

pytestmark = pytest.mark.slow


@pytest.fixture(scope="module")
def sweep(tmp_path_factory):
    folder = tmp_path_factory.mktemp("sweep")
    reviews = demo_rows("yelp_polarity")
    reviews["Stars"] = reviews.pop("label").map({0: "low", 1: "high"})
    reviews.to_csv(folder / "mine.csv", sep=";", index=False)
    return folder, snakemake(folder, SWEEP)


def test_shared_jobs_run_once_and_the_points_end_in_one_table(sweep):
    folder, output = sweep
    stages, results = Counter(done_stages(output)), folder / "results/sizes"
    assert [stages[s] for s in ("model", "data", "states", "weld", "encode")] == [1, 2, 2, 3, 4]
    metrics = pd.read_csv(results / "metrics.csv")
    assert not metrics.drop(columns=["value", "n", "ci_low", "ci_high"]).duplicated().any()
    cosines = metrics.query("metric == 'cosine'").set_index("concepts.count").value
    assert cosines[10] < cosines[20] < cosines[30]
    table = pd.read_csv(results / "tables/sweep.csv")
    assert table["Cosine to the original"].tolist() == pytest.approx(cosines.tolist(), abs=1e-4)
    assert (results / "figures/sweep_concepts_count_layers.png").exists()
    assert TITLE in (results / "points/2/tables/table_01_accuracy.csv").read_text()
    single = SWEEP.replace("10,20,30", "20") + " run.name=one tracking=disabled"
    assert set(done_stages(snakemake(folder, single))) == {"results", "report"}


def test_the_workflows_models_are_saved_models(sweep):
    models = (ConceptModel.from_pretrained(weld / "model") for weld in stored(sweep[0], "weld"))
    assert sorted(len(model.concepts) for model in models) == [10, 20, 30]


def test_offline_runs_hold_what_was_measured(sweep):
    folder, _ = sweep
    runs = [read_run(run) for run in folder.glob("results/sizes/wandb/offline-run-*")]
    # Three welded models, and the original with its own heads and with new ones.
    assert Counter(run.kind for run in runs) == {"model": 5, "study": 3, "sweep": 1}
    assert all(run.finished and run.group == "sizes" and not run.artifacts for run in runs)
    assert not any("${" in json.dumps(run.config) for run in runs)
    own = {r.kind: r for r in runs if r.config["concepts"]["count"] == 20}

    model = own["model"]
    curves = [pd.read_csv(weld / "losses.csv").loss.tolist() for weld in stored(folder, "weld")]
    logged = [row["weld/loss"] for row in model.history if "weld/loss" in row]
    assert any(logged == pytest.approx(curve) for curve in curves)
    saved = ConceptModel.from_pretrained(model.folder / "files/model")
    assert model.summary["concepts/cut_5"] == saved.concepts
    metrics = pd.read_csv(folder / "results/sizes/points/2/metrics.csv")
    cosine = metrics.query("metric == 'cosine'").value.item()
    assert model.summary["test/cosine"] == pytest.approx(cosine, abs=1e-6)
    assert model.summary["mine/test/cosine"] == model.summary["test/cosine"]
    (table,) = folder.glob("results/sizes/wandb/*/files/media/table/tables/table_01*")
    points = {row[-1] for row in json.loads(table.read_text())["data"]}
    assert points == {f"concepts.count={count}" for count in (10, 20, 30)}

    settings = load_config(ROOT / "conf", ["tracking.entity=lab"]).tracking
    panels = dashboard(settings)._to_model().model_dump_json()
    shown = set(re.findall(r"(?:weld|test|validation)/\w+", panels))
    assert len(shown) > 5
    assert shown <= {key for run in runs for row in (run.summary, *run.history) for key in row}


def test_an_outage_of_wandb_costs_no_result(sweep):
    class Down(BaseHTTPRequestHandler):
        def do_POST(self):
            self.send_error(503)

        def log_message(self, *_):
            pass

    folder, _ = sweep
    with HTTPServer(("127.0.0.1", 0), Down) as server:
        Thread(target=server.serve_forever, daemon=True).start()
        online = SWEEP.replace("10,20,30", "20") + " run.name=down tracking=online"
        output = snakemake(
            folder,
            f"{online} tracking.models=false tracking.timeout_seconds=2",
            WANDB_BASE_URL=f"http://127.0.0.1:{server.server_port}",
            WANDB_API_KEY="0" * 40,
        )
        server.shutdown()
    assert "kept for `wandb sync`" in output
    assert set(done_stages(output)) == {"track", "results", "report"}
    assert len(list(folder.glob("results/down/wandb/offline-run-*"))) == 4


def test_the_report_opens_offline_at_any_width_and_text_stays_text(sweep, page):
    open_report(page, sweep[0] / "results/sizes/report.html")
    assert page.locator("section").first.get_attribute("id") == "sweep"
    table = pd.read_csv(sweep[0] / "results/sizes/tables/sweep.csv")
    rows = page.locator("#tables-sweep tbody tr:not(.group)").all_inner_texts()
    shown = zip(table["concepts.count"], table["Cosine to the original"], strict=True)
    assert [row.split()[:2] for row in rows] == [[str(n), f"{value:.4f}"] for n, value in shown]
    assert page.locator("#figures-sweep_concepts_count img").count() == 6
    points = page.locator("#claims summary").all_inner_texts()
    assert points == [f"concepts.count={count}" for count in (10, 20, 30)]
    assert page.locator(".not-testable").count() == 3 * 10, "demo data tests no claim"
    link = page.locator("#claims details").nth(1).locator("a").first
    assert link.get_attribute("href") == "#point-2-tables-table_01_accuracy"
    assert TITLE in page.inner_text("body")
    assert "all-MiniLM-L6-v2" in page.inner_text("#provenance")


def test_a_run_killed_in_mid_weld_ends_with_the_same_metrics(tmp_path):
    """The kill comes after a scored epoch, whose model the resumed weld never sees again."""
    overrides = (
        f"experiment=demo {TINY} weld.paper.schedule.tokens=null weld.paper.schedule.epochs=4 "
        "weld.paper.scored_epochs=[1] compute.checkpoint_seconds=0"
    )
    with start(tmp_path, overrides) as process:
        while not any(tmp_path.glob("results/store/unfinished/*/epochs/1")):
            assert process.poll() is None, process.stdout.read()
            time.sleep(0.05)
        process.kill()
    assert not stored(tmp_path, "weld")
    assert "resuming the weld at step" in snakemake(tmp_path, overrides)
    resumed = (tmp_path / "results/demo/metrics.csv").read_bytes()
    assert not stored(tmp_path, "unfinished")
    progress = pd.read_csv(tmp_path / "results/demo/tables/weld_progress.csv")
    ours = progress[progress["Recipe"] == "paper"]
    assert ours["Epochs"].tolist() == [1, 4]
    assert ours["Cosine to the original"].diff().iloc[1] > 0
    assert progress["With the original's heads (Table 3)"].iloc[-1] == 94.41  # the published one
    assert (tmp_path / "results/demo/figures/weld_progress.png").exists()

    other = tmp_path / "undisturbed"
    other.mkdir()
    snakemake(other, overrides)
    assert (other / "results/demo/metrics.csv").read_bytes() == resumed


def test_a_sweep_of_the_welds_seed_keeps_the_data_and_gives_a_mean_and_a_spread(tmp_path):
    stages = Counter(done_stages(snakemake(tmp_path, f"experiment=demo {TINY} weld_seed=0,1,2")))
    assert [stages[name] for name in ("data", "search", "weld")] == [2, 1, 3]
    cosines = pd.read_csv(tmp_path / "results/demo/metrics.csv").query("metric == 'cosine'").value
    assert cosines.nunique() == 3
    spread = pd.read_csv(tmp_path / "results/demo/tables/sweep_spread.csv").iloc[0]
    found = spread[["Cosine to the original", "Cosine to the original sd"]].tolist()
    assert found == pytest.approx([cosines.mean(), cosines.std()], abs=1e-4)


def test_a_second_run_at_once_is_refused(tmp_path):
    hold(tmp_path / "results/store")
    assert "Another run is using" in snakemake(tmp_path, f"experiment=demo {TINY}", succeed=False)
