import pandas as pd
import pytest
import yaml
from conceptlayers.studies.reporting.full_welds import full_weld_metrics
from samples import ROOT

from conceptlayers.studies.composing import load_config
from conceptlayers.studies.reporting.claims import claims_table
from conceptlayers.studies.shared.summary import tidy

PUBLISHED = 0.9614  # Table 3: AG News, task-specific, single layer


@pytest.mark.parametrize(
    ("overrides", "recipe", "agreement", "verdict"),
    [
        ([], "tuned", PUBLISHED - 0.009, "reproduced"),
        ([], "tuned", PUBLISHED - 0.011, "not reproduced"),
        ([], "paper", PUBLISHED, "not testable with this data"),
        (["experiment=paper"], "paper", PUBLISHED, "reproduced"),
        ([], "paper", 0.9, "not testable with this data"),
        (["experiment=paper"], "paper", 0.9, "not reproduced"),
        (["data.source=demo"], "tuned", 1.0, "not testable with this data"),
    ],
)
def test_a_verdict_follows_its_rule(overrides, recipe, agreement, verdict):
    config = load_config(ROOT / "conf", ["data=[ag_news]", "data.source=hub", *overrides])
    row = {
        "study": "layers",
        "recipe": recipe,
        "dataset": "ag_news",
        "scope": "specific",
        "layers": 1,
    }
    row |= {"variant": "main", "metric": "compat_agreement", "value": agreement}
    table = claims_table(config, tidy(pd.DataFrame([row])).astype({"k": float}))
    judged = [row for row in table.rows if row[2]]
    assert [row[1:4] for row in judged] == [
        ["96.14% agreement", f"{100 * agreement:.2f}% agreement", verdict]
    ]


@pytest.mark.parametrize(
    ("source", "verdict"), [("folder", "reproduced"), ("hub", "not testable with this data")]
)
def test_the_stand_in_sentences_judge_no_claim(source, verdict):
    shared = {
        "study": "meaning",
        "recipe": "tuned",
        "variant": "main",
        "concept": "price",
        "factor": 0.0,
    }
    rows = pd.DataFrame({"metric": ["flips", "other_changes"], "value": [0.3, 0.02], **shared})
    rows = rows.assign(ci_low=rows.value / 2, ci_high=rows.value * 2)
    config = load_config(ROOT / "conf", [f"data.source={source}"])
    table = claims_table(config, tidy(rows).astype({"k": float, "layers": float}))
    assert [row[3] for row in table.rows if row[2]] == [verdict]


def agreements(value, *datasets, layers=1):
    key = {"study": "layers", "recipe": "paper", "scope": "specific", "layers": layers}
    rows = {"dataset": datasets, "variant": "main", "metric": "compat_agreement", "value": value}
    return tidy(pd.DataFrame(key | rows)).astype({"k": float})


@pytest.mark.parametrize(
    ("agreement", "verdict"), [(0.955, "reproduced"), (0.95, "not reproduced")]
)
def test_the_published_schedule_settles_what_a_short_weld_cannot(agreement, verdict):
    """The run has three data sets, but the sweep is compared with the paper on its own one."""
    config = load_config(ROOT / "conf", ["data.source=hub"])
    short = agreements(0.5, *config.data.tasks)
    table = claims_table(config, short, [agreements(agreement, "ag_news")])
    figure = f"In sweep=published: {100 * agreement:.2f}% agreement"
    figure += " on AG News (theirs: 96.14% agreement)"
    assert [row[2:4] for row in table.rows if row[2]] == [[figure, verdict]]


def test_the_papers_recipe_leads_in_any_order_of_the_rows():
    paper = agreements(0.9, "ag_news")
    metrics = pd.concat([paper.assign(recipe="tuned"), paper])
    table = claims_table(load_config(ROOT / "conf", ["data.source=hub"]), metrics)
    assert table.header[2:6:2] == ["Ours (paper)", "Ours (tuned)"]


def record(table, claim):
    (row,) = (row for row in table.rows if row[0].startswith(claim))
    return dict(zip(table.header, row, strict=True))


@pytest.mark.parametrize(("double", "verdict"), [(0.955, "reproduced"), (0.94, "not reproduced")])
def test_a_second_layer_is_judged_on_the_data_sets_that_have_one(double, verdict):
    """Yelp's low figure must not enter the single layer's side, as it has no double model."""
    config = load_config(ROOT / "conf", ["data.source=hub"])
    singles = agreements([0.96, 0.8], "ag_news", "yelp_polarity")
    sweep = pd.concat([singles, agreements(double, "ag_news", layers=2)])
    judged = record(
        claims_table(config, agreements(0.5, "ag_news"), [singles, sweep]), "A second layer"
    )
    assert f"{100 * (double - 0.96):+.2f} points of agreement on AG News" in judged["Ours (paper)"]
    assert judged["Verdict (paper)"] == verdict
    unsettled = record(claims_table(config, sweep, [singles]), "A second layer")
    assert "sweep=published" in unsettled["Note"]


def fill_mask_table(rows, *overrides):
    columns = ["dataset", "metric", "k", "value", "ci_low", "ci_high"]
    key = {"study": "fill_mask", "recipe": "paper", "variant": "main", "n": 50}
    metrics = tidy(pd.DataFrame(rows, columns=columns).assign(**key))
    config = load_config(ROOT / "conf", ["data.source=folder", *overrides])
    return claims_table(config, metrics.astype({"k": float, "layers": float}))


def disputes(dataset, low):
    scores = [(dataset, f"{side}_score", None, 0.5, 0, 1) for side in ("raised", "lowered")]
    return [*scores, (dataset, "dispute_gain", None, 0.2, low, 0.5)]


@pytest.mark.parametrize(
    ("rows", "overrides", "verdict", "note"),
    [
        (disputes("claire", 0.01), [], "reproduced", "people's ratings of CLAIRE"),
        (disputes("claire", -0.01), [], "not reproduced", "people's ratings of CLAIRE"),
        (disputes("protoqa", 0.01), [], "not testable with this data", "needs people's ratings"),
        (disputes("protoqa", 0.01), ["fill_mask.ratings=[a.csv]"], "reproduced", "rating sheets"),
    ],
)
def test_disputes_are_judged_by_peoples_ratings_and_an_interval(rows, overrides, verdict, note):
    judged = record(fill_mask_table(rows, *overrides), "Where the rankings")
    assert judged["Verdict (paper)"] == verdict
    assert note in judged["Note"]


@pytest.mark.parametrize(("precision", "verdict"), [(0.63, "reproduced"), (0.61, "not reproduced")])
def test_precision_is_judged_only_by_ratings_and_says_whose(precision, verdict):
    rows = [("protoqa", "precision", 10, precision, 0.5, 0.7)]
    by_answers = record(fill_mask_table(rows), "The top concepts")
    assert by_answers["Verdict (paper)"] == "not testable with this data"
    rows.append(("protoqa", "rated_share", 10, 0.95, None, None))
    judged = record(fill_mask_table(rows), "The top concepts")
    assert judged["Verdict (paper)"] == verdict
    assert "95.0% of the words rated" in judged["Ours (paper)"]
    assert "model-labelled" in judged["Note"]


def test_the_caption_starts_with_the_tally_and_each_gap_names_its_cause():
    table = fill_mask_table(disputes("claire", 0.1), "studies=[fill_mask]")
    tally = "With our paper recipe: 1 reproduced, 8 not testable with this data."
    assert table.caption.startswith(tally)
    assert record(table, "A second layer")["Note"] == "A test needs the study layers."


@pytest.mark.parametrize(
    ("override", "used"),
    [
        ("seed=1", True),
        ("concepts.count=50", False),
        ("cuts.single=3", False),
        ("cuts.double=null", True),
        ("cuts.double=[2,5]", False),
        ("weld=paper", False),
        ("data.source=demo", False),
    ],
)
def test_only_a_short_weld_of_the_same_model_borrows_the_sweep(override, used, tmp_path):
    sweep = load_config(ROOT / "conf", ["sweep=published"])
    folder = tmp_path / "sweeps" / sweep.run.name
    folder.mkdir(parents=True)
    (folder / "config.yaml").write_text(yaml.safe_dump(sweep.model_dump(mode="json")))
    config = load_config(ROOT / "conf", ["data.source=hub", override])
    assert full_weld_metrics(config, tmp_path) == [folder / "metrics.csv"] * used
