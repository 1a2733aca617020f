"""Snakemake as a user runs it, on a small part of the demo."""

import json
import re
import shutil
import zipfile

import hub
import mediawiki
import pandas as pd
import pytest
import torch
import yaml
from reports import open_report, unsupported_figures
from runs import SMALL, TINY, done_stages, snakemake, stored
from samples import ROOT, demo_rows
from torch.nn.functional import cross_entropy

from conceptlayers import ConceptModel, InputError, load_head
from conceptlayers.ontology.edges import general_ontology
from conceptlayers.studies.shared.sources import DEMO

pytestmark = pytest.mark.full


@pytest.fixture(scope="module")
def run(tmp_path_factory):
    """A folder in which a small part of the demo has run."""
    folder = tmp_path_factory.mktemp("run")
    snakemake(folder, f"experiment=demo {SMALL}")
    return folder


def test_every_table_comes_in_three_formats_and_says_demo_data(run):
    tables = run / "results/demo/tables"
    numbers = {int(file.name[6:8]) for file in tables.glob("table_*")}
    assert numbers == {1, 2, 3, 4, 5, 6, 7, 8, 10}
    for name in {file.stem for file in tables.glob("[!.]*")}:
        for suffix in ("md", "csv", "tex"):
            assert "demo data" in (tables / f"{name}.{suffix}").read_text()
    assert "Economy" in pd.read_csv(tables / "table_10_concepts_yelp_polarity.csv").paper.tolist()


def test_the_tables_show_the_metrics_beside_the_published_figures(run):
    metrics = pd.read_csv(run / "results/demo/metrics.csv")
    assert not metrics.drop(columns=["value", "n", "ci_low", "ci_high"]).duplicated().any()
    assert set(metrics.variant) >= {
        "no_weld",
        "random_concepts",
        "principal_components",
        "head_seeds",
    }
    rows = metrics.query(
        "variant == 'main' and scope == 'specific' and metric == 'compat_agreement'"
    )
    seeds = rows.query("recipe == 'tuned' and layers == 2").value
    table = pd.read_csv(run / "results/demo/tables/table_03_compatibility.csv", index_col=0)
    row = table.loc["Task-specific, double: agreement"]
    assert len(seeds) == 2
    assert row["Yelp, tuned"] == pytest.approx(100 * seeds.mean(), abs=0.006)
    assert row["Yelp, tuned sd"] == pytest.approx(100 * seeds.std(), abs=0.006)
    assert row["Yelp, published"] == 94.01
    cosine = (
        metrics.query("metric == 'cosine' and variant == 'main'").groupby("recipe").value.mean()
    )
    assert 1 > cosine["tuned"] > cosine["paper"] > 0


def test_a_second_run_does_nothing(run):
    assert "Nothing to be done" in snakemake(run, f"experiment=demo {SMALL}")


def test_each_verdicts_figures_stand_in_its_tables(run):
    assert pd.read_csv(run / "results/demo/tables/claims.csv")["Ours (paper)"].count() == 7
    assert unsupported_figures(run / "results/demo") == []


def test_a_model_loads_by_its_name_and_its_heads_give_the_tables_figures(run):
    folder = run / "results/demo/models/paper-yelp_polarity-double"
    model = ConceptModel.from_pretrained(folder, precision="auto")
    assert model.cuts == [4, 5]
    (data,) = (each for each in stored(run, "data") if (each / "test.parquet").exists())
    test = pd.read_parquet(data / "test.parquet")
    embeddings = model.encode(test.text.tolist(), convert_to_tensor=True)
    metrics = pd.read_csv(run / "results/demo/metrics.csv")
    own = metrics.query("recipe == 'paper' and scope == 'specific' and layers == 2 and seed == 1")
    for metric, owner in {"loss": folder, "compat_loss": folder.parent / "original"}.items():
        logits = load_head(owner, "yelp_polarity", seed=1)(embeddings)
        loss = cross_entropy(logits, torch.tensor(test.label.to_numpy())).item()
        assert loss == pytest.approx(own[own.metric == metric].value.item(), abs=2e-3)
    head = load_head(folder, "yelp_polarity")
    assert model.contributions("Too expensive.", head).columns.tolist() == ["0", "1"]
    with pytest.raises(InputError, match=r"It has yelp_polarity \(seed 0\)"):
        load_head(folder, "ag_news")


def test_a_table_is_made_by_its_path_and_is_never_stale(run):
    path = "results/demo/tables/table_01_accuracy.md"
    before = (run / path).read_text()
    output = snakemake(run, f"experiment=demo {SMALL} scopes=[specific]", path)
    assert done_stages(output) == ["layer_tables"]
    assert "agnostic, single | 90.44 | - | - |" in (run / path).read_text()
    snakemake(run, f"experiment=demo {SMALL}")
    assert (run / path).read_text() == before
    output = snakemake(run, "experiment=demo", "results/other/tables/claims.md", succeed=False)
    assert "describe the run demo, and not other" in output


def test_forcing_the_welds_reruns_them_all_and_what_follows(run):
    output = snakemake(run, f"experiment=demo {SMALL}", "-n", "-R", "weld")
    jobs = {rule: int(count) for rule, count in re.findall(r"^(\w+) +(\d+)$", output, re.MULTILINE)}
    assert jobs["weld"] == len(stored(run, "weld"))
    assert {"evaluate", "layer_tables", "html", "publish", "publish_model"} <= set(jobs)
    assert not {"data", "states"} & set(jobs)


def test_a_table_of_ones_own_gives_tables_1_to_3_with_no_other_data(run, tmp_path):
    (model,) = stored(run, "model")
    rows = demo_rows("ag_news")[::3].rename(columns={"label": "team"})
    rows.to_csv(tmp_path / "tickets.csv", index=False)
    own = "experiment=own data.tasks.own.path=tickets.csv data.tasks.own.label=team"
    small = "weld.paper.schedule.epochs=1 recipe=[paper] cuts.double=null tracking=disabled"
    snakemake(tmp_path, f"{own} {small} head.max_epochs=5 model.name={model}", HF_HUB_OFFLINE="1")
    tables = tmp_path / "results/own/tables"
    assert len(list(tables.glob("table_0[123]_*.md"))) == 3
    assert "published" not in " ".join(pd.read_csv(tables / "table_03_compatibility.csv").columns)
    verdicts = pd.read_csv(tables / "claims.csv")["Verdict (paper)"]
    assert set(verdicts) == {"not testable with this data"}


def test_a_change_runs_only_its_jobs_and_changing_back_restores_the_tables(run):
    shutil.rmtree(run / "results/store/states")  # Rebuilding it must not redo its other readers.
    metrics = run / "results/demo/metrics.csv"
    before, welds = metrics.read_bytes(), {f: f.stat().st_mtime for f in stored(run, "weld")}
    output = snakemake(run, f"experiment=demo {SMALL} meaning.table_4.factors=[0.1]")
    assert set(done_stages(output)) == {
        "states",
        "intervene",
        "intervene_sentences",
        "meaning_tables",
        "results",
        "report",
    }
    assert "intervene (2), intervene_sentences (2), because factors changed" in output
    assert welds == {folder: folder.stat().st_mtime for folder in stored(run, "weld")}
    assert metrics.read_bytes() != before

    assert "] done in" not in snakemake(run, f"experiment=demo {SMALL}", "all", "reference")
    assert metrics.read_bytes() == before == (run / "results/reference/metrics.csv").read_bytes()
    kept = "".join(file.read_text("latin-1") for file in run.glob("results/reference/**/*.*"))
    assert 'id="tally"' in (run / "results/reference/report.html").read_text()
    assert str(run) not in kept
    assert not any(text in kept for text in demo_rows("restaurant_aspects").text)
    assert not any(text in kept for text in demo_rows("yelp_polarity", "test").text)


def test_no_test_row_reaches_any_recipes_search_layer_weld_or_heads(run, tmp_path):
    root = shutil.copytree(DEMO, tmp_path / "data")
    other = demo_rows("ag_news", "test").assign(label=lambda rows: rows.label % 2)
    other.to_csv(root / "yelp_polarity/test.tsv", sep="\t", index=False)
    recipes = [file.stem for file in ROOT.glob("conf/recipe/*.yaml")]
    before = {stage: stored(run, stage) for stage in ("search", "insertion", "weld", "heads")}
    snakemake(
        run,
        f"experiment=demo {TINY} run.name=leak ontology.source=demo "
        f"data.source=folder data.root={root} recipe=[{','.join(recipes)}] "
        "controls.random_concepts=[] controls.principal_components=[]",
    )

    def content(folder):
        return {f.name: f.read_bytes() for f in folder.rglob("*.*") if "original" not in f.parts}

    for stage, old in before.items():
        new = stored(run, stage) - old
        assert len(new) >= len(recipes) > 1
        for folder in new:
            assert any(content(folder) == content(earlier) for earlier in old), stage


@pytest.mark.slow
def test_hub_data_and_a_wikipedia_crawl(run, tmp_path):
    (model,) = stored(run, "model")
    reviews = {split: demo_rows("yelp_polarity", split) for split in ("train", "test")}
    repositories = {
        "fancyzhx/yelp_polarity": hub.repository({"plain_text": reviews}),
        "Salesforce/wikitext": hub.repository(
            {"wikitext-103-v1": {"train": demo_rows("wikitext")}}
        ),
    }
    with hub.serve(repositories) as endpoint, mediawiki.serve(general_ontology()) as api_url:
        overrides = f"{TINY} model.name={model} ontology.wikipedia.api_url={api_url} "
        overrides += "ontology.wikipedia.root=Topics ontology.wikipedia.max_depth=2"
        local = {"HF_ENDPOINT": endpoint, "HF_HOME": str(tmp_path / "hf")}
        local["HF_UPDATE_DOWNLOAD_COUNTS"] = "0"
        snakemake(tmp_path, overrides, **local)
    assert (
        yaml.safe_load((tmp_path / "results/laptop/config.yaml").read_text())["data"]["source"]
        == "hub"
    )
    assert (
        "crawl of Wikipedia"
        in next(tmp_path.glob("results/laptop/tables/table_10*.md")).read_text()
    )
    sizes = [json.loads((f / "summary.json").read_text())["rows"] for f in stored(tmp_path, "data")]
    assert {"train": 90, "validation": 10, "test": 40} in sizes
    assert "Nothing to be done" in snakemake(tmp_path, overrides, **local), "with both servers gone"


@pytest.mark.slow
def test_only_a_command_that_names_no_source_falls_back_to_the_demo(run, tmp_path):
    (model,) = stored(run, "model")
    with hub.serve({}) as endpoint:
        output = snakemake(
            tmp_path,
            f"model.name={model} studies=[layers]",
            "--until",
            "ontology",
            HF_ENDPOINT=endpoint,
        )
        assert "USING DEMO DATA" in output
        assert "Salesforce/wikitext" in output
        output = snakemake(tmp_path, "experiment=laptop", succeed=False, HF_ENDPOINT=endpoint)
        assert "Error: Can't get the dataset 'Salesforce/wikitext'" in output


def test_a_mistyped_key_is_one_line_before_any_work(tmp_path):
    output = snakemake(tmp_path, "experiment=demo head.hiden=3", succeed=False)
    assert output.splitlines()[-1] == "Error: Unknown key 'head.hiden'. Did you mean 'head.hidden'?"
    assert "Traceback" not in output
    assert not (tmp_path / "results").exists()


@pytest.mark.slow
def test_the_fill_mask_study_by_answers_and_then_by_ratings(tmp_path):
    overrides = "experiment=demo studies=[fill_mask] fill_mask.sentences=3 fill_mask.paper.top_k=40"
    snakemake(tmp_path, overrides)
    results = tmp_path / "results/demo"
    assert len(list(results.glob("wandb/offline-run-*/files/media/images/figures/*"))) == 5
    assert len(list(results.glob("figures/fill_mask_figure_*.png"))) == 5
    assert len(tables := list(results.glob("tables/fill_mask_*.md"))) == 5
    assert all("demo data" in table.read_text() for table in tables)
    metrics = pd.read_csv(results / "metrics.csv")
    coverage = metrics.query("metric == 'coverage' and k == 10").set_index(["recipe", "variant"])
    assert len(coverage) == 7
    gains = metrics.query("metric == 'coverage_over_frames' and k == 10")
    for row in gains.itertuples():
        expected = coverage.value[row.recipe, row.variant] - coverage.value["bert_frames", "main"]
        assert row.value == pytest.approx(expected, abs=1e-5)
    assert len(gains) == 4
    assert "bert_frames" not in (results / "tables/claims.md").read_text()
    assert coverage.value.between(0.05, 1).all()

    (blank,) = results.glob("rating_sheet_*.csv")
    sheet = pd.read_csv(blank, skiprows=1, keep_default_na=False)
    assert list(sheet) == ["item", "sentence", "completion", "rating"]
    sheet.assign(rating="possible but unlikely").to_csv(tmp_path / "filled.csv", index=False)
    output = snakemake(tmp_path, f"{overrides} fill_mask.ratings=[filled.csv]")
    assert "[complete" not in output
    rated = pd.read_csv(results / "metrics.csv").query("metric in ['precision', 'raised_score']")
    assert set(rated.value) == {0.5}
    assert rated.n.tolist() == metrics.loc[rated.index].n.tolist(), "the sheet leaves nothing out"
    assert "rating sheets" in (results / "tables/fill_mask_precision.md").read_text()


def test_the_meaning_study_has_its_controls_and_counts(run):
    metrics = pd.read_csv(run / "results/demo/metrics.csv").query("study == 'meaning'")
    tuned = metrics.query("recipe == 'tuned'").set_index(["metric", "variant", "concept"]).value
    assert tuned["auroc", "main", "mean"] > 0.75 > tuned["auroc", "unrelated", "mean"]
    assert {"keywords", "leace", "multiply", "unrelated", "table_4"} <= set(metrics.variant)
    assert set(metrics.query("factor == 1").value) == {0}, "a factor of 1 changes nothing"
    table = (run / "results/demo/tables/meaning_erasure.md").read_text()
    assert "model-labelled stand-in" in table
    assert "attach" not in set(metrics.recipe)
    edits = pd.read_csv(run / "results/demo/tables/table_04_factors.csv").groupby("Recipe")
    paper, tuned = (own["Attenuated"].str.removesuffix(", chosen").tolist() for _, own in edits)
    assert paper == tuned
    assert len(paper) == 4
    on_design = pd.read_csv(run / "results/demo/validation.csv").query("metric == 'flips_gain'")
    for _, own in on_design.groupby(["recipe", "concept"]):
        assert own.query("variant == 'table_4_chosen'").value.item() == own.value.max()
    snakemake(run, f"experiment=demo {SMALL} studies=[meaning] tracking=offline run.name=tracked")
    assert any(run.glob("results/tracked/wandb/*/files/media/images/figures/meaning_trade_off*"))
    assert not any(run.glob("results/tracked/wandb/*/files/model"))
    tracked = "studies=[meaning] tracking=offline run.name=tracked tracking.models=true"
    snakemake(run, f"experiment=demo {SMALL} {tracked}")
    assert len(list(run.glob("results/tracked/wandb/*/files/model/conceptlayers.json"))) == 4


def test_only_the_held_out_sentences_reach_the_metrics(run):
    (sentences,) = (pd.read_parquet(f / "test.parquet") for f in stored(run, "aspects"))
    for half, name in enumerate(["validation.csv", "metrics.csv"]):
        own = sentences[sentences.half == half]
        metrics = pd.read_csv(run / "results/demo" / name).query("concept == 'price'")
        assert set(metrics.query("metric == 'auroc'").n) == {len(own)}
        assert set(metrics.query("metric == 'unmentioned_changes'").n) == {sum(own.price == "")}
    assert (metrics.query("metric == 'flips'").ci_high > 0).all(), "0 of a few is not certain"


def test_the_report_reads_on_a_phone_and_a_laptop(run, page):
    open_report(page, run / "results/demo/report.html")
    text = page.inner_text("body")
    assert "its settings ask for it" in page.inner_text("#demo")
    assert text.count("The training/validation/test rows are") == 1
    assert '"Economy" by 0' in page.inner_text("#claims")
    titles = page.locator("figure > h3, summary").all_inner_texts()
    numbers = [title.partition(":")[0] for title in titles if "Table" in title]
    assert len(set(numbers)) == len(numbers) == 9
    claims = page.locator(".claim").all()[:7]  # The other paper's study didn't run.
    assert all(claim.locator("a").count() for claim in claims)


def test_snakemakes_own_report(run):
    snakemake(run, f"experiment=demo {SMALL}", "--report", "snakemake.zip")
    names = zipfile.ZipFile(run / "snakemake.zip").namelist()
    assert any(name.endswith("table_01_accuracy.csv") for name in names)
