"""Snakemake as a user runs it, on a small part of the demo."""

import json
import shutil
import zipfile

import hub
import mediawiki
import pandas as pd
import pytest
import yaml
from reports import open_report
from runs import SMALL, TINY, done_stages, snakemake, stored
from samples import ROOT, demo_rows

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


def test_a_change_runs_only_its_jobs_and_changing_back_restores_the_tables(run):
    shutil.rmtree(run / "results/store/states")  # Rebuilding it must not redo its other readers.
    metrics = run / "results/demo/metrics.csv"
    before, welds = metrics.read_bytes(), {f: f.stat().st_mtime for f in stored(run, "weld")}
    output = snakemake(run, f"experiment=demo {SMALL} meaning.table_4.concepts.paper=price")
    assert set(done_stages(output)) == {
        "states",
        "intervene",
        "meaning_tables",
        "results",
        "report",
    }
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
        assert "Salesforce/wikitext" in (tmp_path / "results/demo/why_demo.txt").read_text()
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
    assert all(f'the paper\'s edit of "{name}"' in table for name in ("price", "Economy"))
    attached = metrics.query("recipe == 'attach'").groupby("metric").value
    assert attached.count()["flips"] == table.count("| attach |") == 3
    assert attached.mean()["own_shift"] > 0.2
    snakemake(run, f"experiment=demo {SMALL} studies=[meaning] tracking=offline run.name=tracked")
    assert any(run.glob("results/tracked/wandb/*/files/media/images/figures/meaning_trade_off*"))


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
    assert 'In our paper recipe we remove "Economy"' in page.inner_text("#tables-table_04_reviews")
    assert 'Removing "Economy"' in page.inner_text("#claims")
    titles = page.locator("figure > h3, summary").all_inner_texts()
    numbers = [title.partition(":")[0] for title in titles if "Table" in title]
    assert len(set(numbers)) == len(numbers) == 9
    claims = page.locator(".claim").all()[:6]  # The other paper's study didn't run.
    assert all(claim.locator("a").count() for claim in claims)


def test_snakemakes_own_report(run):
    snakemake(run, f"experiment=demo {SMALL}", "--report", "snakemake.zip")
    names = zipfile.ZipFile(run / "snakemake.zip").namelist()
    assert any(name.endswith("table_01_accuracy.csv") for name in names)
