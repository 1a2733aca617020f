"""The report's parts. test_workflow.py and test_sweeps.py open whole runs' reports."""

import shutil

import pandas as pd
import pytest
import yaml
from hypothesis import given
from hypothesis import strategies as st
from reports import open_report
from samples import ROOT

from conceptlayers.errors import InputError
from conceptlayers.studies.composing import load_config
from conceptlayers.studies.fill_mask import figures as fill_mask_figures
from conceptlayers.studies.meaning import figures as meaning_figures
from conceptlayers.studies.meaning.tables import MeaningTables
from conceptlayers.studies.reporting.exhibits import parse_exhibit, read_exhibit
from conceptlayers.studies.reporting.grids import Grid
from conceptlayers.studies.reporting.reference import publish_reference
from conceptlayers.studies.reporting.stages import report
from conceptlayers.studies.shared.comparisons import Comparison
from conceptlayers.studies.shared.plotting import panels, save_figure
from conceptlayers.studies.shared.render import Number, ResultTable

PAGE = {"name": "x", "logs": [("weld", ROOT / "no.log")], "fingerprints": [("news", "0123abcd")]}


@given(st.text("ab |*_`<>[]()!&\\~#$:/\n", min_size=1).filter(str.strip))
def test_a_table_is_read_back_with_its_text(text):
    plain = " ".join(text.split())
    table = ResultTable("t", f"T {text}", text, ["a", text], [[text, Number(1)]], f"S {text}")
    read = parse_exhibit("t", table.markdown(), [])
    assert (read.title, read.caption, read.source) == (f"T {plain}", plain, f"S {plain}")
    assert read.grid == Grid(["a", plain], [[plain, "1.00"]], [False, True])


def test_shared_labels_head_a_group_and_the_others_join():
    header = ["Scope", "Data", "Recipe", "Model", "News: ours", "News: theirs"]
    rows = [
        ["all", "Yelp", "-", "original", "1.0 [0.5, 1.5]", "-"],
        ["all", "Yelp", "tuned", "double", "2.0 ± 0.1", "3.0"],
        ["all", "Wiki", "tuned", "single", "4.0", "5.0"],
    ]
    grid = Grid(header, rows, [False] * 4 + [True] * 2)
    assert {heading: [row.label for row in rows] for heading, rows in grid.groups} == {
        "Scope: all · Data: Yelp": ["original", "tuned · double"],
        "Scope: all · Data: Wiki": ["tuned · single"],
    }
    first = grid.groups[0][1][0].cells[0]
    assert (first.text, first.spread) == ("1.0", "[0.5, 1.5]")
    assert grid.spans == [("News", 2)]
    assert grid.headings == [("ours", True), ("theirs", True)]


def test_a_figure_has_its_caption_beside_it_and_comes_apart_into_panels(tmp_path):
    axes = panels(3, width=4, columns=2, shared=True)
    axes[2].plot([0, 9], [0, 50])
    save_figure(axes, tmp_path / "f.png", "Title", "What it <shows>.", "Its data.")
    assert axes[0].get_ylim()[1] >= 50
    read = read_exhibit(tmp_path / "f.png")
    assert (read.title, read.caption, read.source) == ("Title", "What it <shows>.", "Its data.")
    assert [round(picture.width, -2) for picture in read.pictures] == [400] * 3


def test_a_comparison_takes_the_strongest_baseline():
    rows = {"variant": ["main", "a", "b"], "metric": "flips", "value": [0.5, 0.2, 0.7]}
    metrics = pd.DataFrame(rows)
    baselines = {name: {"variant": name} for name in ("a", "b", "not run")}
    for lower_is_better, name, value in [(False, "b", 70), (True, "a", 20)]:
        comparison = Comparison("?", "flips", {"variant": "main"}, baselines, "t", lower_is_better)
        assert comparison.row("data", metrics)[2:5] == [Number(50), Number(value), name]
        assert comparison.row("data", metrics[:1]) is None


def test_doing_nothing_is_a_baseline_that_no_study_can_leave_out():
    rows = {"variant": ["main", "prompt", "unsteered"], "value": [0.75, 0.375, 0.5]}
    baselines = {"prompting": {"variant": "prompt"}}
    comparison = Comparison("?", "on_topic", {"variant": "main"}, baselines, "t")
    row = comparison.row("data", pd.DataFrame(rows).assign(metric="on_topic"))
    assert row[3:5] == [Number(50), "no steering"]


def test_the_references_report_has_the_tally_first_and_nothing_private(tmp_path, page):
    results = tmp_path / "run"
    folder = {"source": "folder", "root": "/home/ann/data"}
    settings = {"data": folder, "sheets": ["~/ann/first.csv"], "model": "org/name"}
    header = ["Claim", "Theirs", "Verdict (paper)", "Rule", "Paper"]
    verdicts = ["reproduced", "not reproduced", "reproduced"]
    claims = [[f"Claim {i}", "1", each, "A rule.", "A paper"] for i, each in enumerate(verdicts)]
    ResultTable("claims", "Claims", "", header, claims).write(results / "tables")
    for name, text in {"table_04_reviews": "A quoted review", "controls": "A figure"}.items():
        ResultTable(name, "Title", "", ["Text"], [[text]]).write(results / "tables")
    (results / "config.yaml").write_text(yaml.safe_dump(settings))

    reference = tmp_path / "reference"
    publish_reference(results, reference, load_config(ROOT / "conf"), PAGE)
    everything = "".join(file.read_text() for file in reference.rglob("*.*"))
    assert "/ann" not in everything
    assert "A quoted review" not in everything
    open_report(page, reference / "report.html")
    text = page.inner_text("body")
    assert "A figure" in text
    assert "model: org/name" in text
    assert "2 reproduced, 1 not reproduced" in page.inner_text("header")
    assert text.index("Rule: A rule.") < text.index("Whose figure is which")


def test_a_run_of_one_study_leaves_the_references_others_as_they_were(tmp_path):
    reference = shutil.copytree(ROOT / "results/reference", tmp_path / "reference")
    before = {file.name: file.read_bytes() for file in reference.glob("tables/*")}
    old = pd.read_csv(reference / "metrics.csv")
    ResultTable("steering_new", "Title", "", ["Text"], [["New"]]).write(tmp_path / "run/tables")
    old.query("study == 'steering'")[:1].to_csv(tmp_path / "run/metrics.csv", index=False)
    overrides = [
        "studies=[steering]",
        "data=[ag_news]",
        "data.source=folder",
        "meaning.table_4.examples=1",
    ]
    config = load_config(ROOT / "conf", overrides)

    publish_reference(tmp_path / "run", reference, config, PAGE)
    after = {file.name: file.read_bytes() for file in reference.glob("tables/*")}
    assert after.pop("steering_new.md")
    assert {name: content for name, content in after.items() if "steering_new" not in name} == {
        name: content for name, content in before.items() if "steering" not in name
    }
    counts = pd.read_csv(reference / "metrics.csv").study.value_counts().to_dict()
    assert counts == old.study.value_counts().to_dict() | {"steering": 1}
    assert (
        yaml.safe_load((reference / "config.yaml").read_text())["meaning"]["table_4"]["examples"]
        == 3
    )
    assert "kept from earlier runs: layers, meaning" in (reference / "report.html").read_text()


def test_kept_results_are_never_judged_by_another_runs_welds(tmp_path):
    reference = shutil.copytree(ROOT / "results/reference", tmp_path / "reference")
    (tmp_path / "run").mkdir()
    config = load_config(ROOT / "conf", ["studies=[steering]", "data.source=folder", "weld=short"])
    with pytest.raises(InputError, match="results of layers have another `weld`"):
        publish_reference(tmp_path / "run", reference, config, PAGE)


def test_the_demo_never_replaces_the_reference(tmp_path):
    reference = shutil.copytree(ROOT / "results/reference", tmp_path / "reference")
    (tmp_path / "run").mkdir()
    config = load_config(ROOT / "conf", ["experiment=demo"])
    with pytest.raises(InputError, match="another `experiment`"):
        publish_reference(tmp_path / "run", reference, config, PAGE)
    assert (reference / "tables/claims.md").exists()


def test_no_legend_or_label_lies_on_a_figures_curves(tmp_path, monkeypatch):
    """The figures are drawn from the reference's own metrics."""
    drawn = []
    for module in (fill_mask_figures, meaning_figures):
        monkeypatch.setattr(module, "save_figure", lambda axes, *texts: drawn.append((axes, texts)))
    metrics = pd.read_csv(ROOT / "results/reference/metrics.csv")
    config = load_config(ROOT / "conf", [])
    meaning = MeaningTables(config, metrics.query("study == 'meaning'"), "", "")
    meaning_figures.draw_trade_off(tmp_path / "f.png", meaning)
    assert "logarithmic" in drawn[0][1][2]
    words = {"recipe": "paper", "bert": [0.1, 0.9], "concept": [0.9, 0.1], "score": [1.0, 0.0]}
    trees = {"paper": {"sentence": "", "tree": None, "distance": 0.5}}
    fill_mask_figures.draw_figures(tmp_path, metrics, pd.DataFrame(words), trees, 0.15, "", "")

    with_legends = [axis for axes, _ in drawn for axis in axes if axis.get_legend()]
    assert len(with_legends) == 5
    for axis in with_legends:
        axis.get_figure(root=True).draw_without_rendering()
        legend = axis.get_legend().get_window_extent()
        assert not legend.overlaps(axis.get_window_extent())
        assert not legend.overlaps(axis.xaxis.label.get_window_extent())
        assert not axis.texts


def test_a_demo_says_why_it_is_one(tmp_path):
    (tmp_path / "config.yaml").write_text("data: {source: demo}")
    arguments = {"name": "x", "results": tmp_path, "logs": [], "fingerprints": []}
    report.run(tmp_path, **arguments, fallback="The hub said <403>.")
    assert "The hub said &lt;403&gt;." in (tmp_path / "report.html").read_text()
    (tmp_path / "config.yaml").write_text("data: {source: hub}")
    report.run(tmp_path, **arguments)
    assert "This is a demo" not in (tmp_path / "report.html").read_text()
