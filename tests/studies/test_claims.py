import shutil

import pandas as pd
import pytest
import yaml
from reports import unsupported_figures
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
        (["weld=short"], "paper", PUBLISHED, "not testable with this data"),
        ([], "paper", PUBLISHED, "reproduced"),
        (["weld=short"], "paper", 0.9, "not testable with this data"),
        ([], "paper", 0.9, "not reproduced"),
        (["concepts.count=25"], "paper", 0.9, "not testable with this data"),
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
    ("source", "interval", "verdict"),
    [
        ("folder", (0.01, 0.5), "reproduced"),
        ("folder", (-0.01, 0.5), "inconclusive"),
        ("folder", (-0.01, 0.1), "not reproduced"),
        ("hub", (0.01, 0.5), "not testable with this data"),
    ],
)
def test_an_edit_is_judged_by_the_first_concept_and_by_peoples_labels(source, interval, verdict):
    rows = [
        (concept, metric, 0.5, 0.05, *bounds)
        for concept, bounds in {"Economy": interval, "price": (0.4, 0.6)}.items()
        for metric in ("flips", "other_complaint_flips", "flips_gain")
    ]
    columns = ["concept", "metric", "factor", "value", "ci_low", "ci_high"]
    rows = pd.DataFrame(rows, columns=columns).assign(study="meaning", recipe="tuned")
    rows = pd.concat([rows.assign(variant=variant) for variant in ("main", "table_4_chosen")])
    config = load_config(ROOT / "conf", [f"data.source={source}"])
    table = claims_table(config, tidy(rows).astype({"k": float, "layers": float}))
    judged = record(table, 'Attenuating "Economy"')
    assert judged["Verdict (tuned)"] == verdict
    assert all(f'"{name}" by 0.5' in judged["Ours (tuned)"] for name in ("Economy", "price"))


def agreements(value, *datasets, layers=1):
    key = {"study": "layers", "recipe": "paper", "scope": "specific", "layers": layers}
    rows = {"dataset": datasets, "variant": "main", "metric": "compat_agreement", "value": value}
    return tidy(pd.DataFrame(key | rows)).astype({"k": float})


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
    metrics = pd.concat([singles, agreements(double, "ag_news", layers=2)])
    judged = record(claims_table(config, metrics), "A second layer")
    assert f"{100 * (double - 0.96):.2f} points on AG News" in judged["Ours (paper)"]
    assert judged["Verdict (paper)"] == verdict


def fill_mask_table(rows, *overrides):
    columns = ["dataset", "metric", "k", "value", "ci_low", "ci_high"]
    key = {"study": "fill_mask", "recipe": "paper", "variant": "main", "n": 50}
    metrics = tidy(pd.DataFrame(rows, columns=columns).assign(**key))
    config = load_config(ROOT / "conf", ["data.source=folder", *overrides])
    return claims_table(config, metrics.astype({"k": float, "layers": float}))


def disputes(dataset, low, high=0.5):
    scores = [(dataset, f"{side}_score", None, 0.5, 0, 1) for side in ("raised", "lowered")]
    return [*scores, (dataset, "dispute_gain", None, 0.1, low, high)]


@pytest.mark.parametrize(
    ("rows", "overrides", "verdict", "note"),
    [
        (disputes("claire", 0.01), [], "reproduced", "people's ratings of CLAIRE"),
        (disputes("claire", -0.01), [], "inconclusive", "people's ratings of CLAIRE"),
        (disputes("claire", -0.01, 0.17), [], "not reproduced", "people's ratings of CLAIRE"),
        (disputes("protoqa", 0.01), [], "not testable with this data", "needs people's ratings"),
        (disputes("protoqa", 0.01), ["fill_mask.ratings=[a.csv]"], "reproduced", "rating sheets"),
    ],
)
def test_disputes_are_judged_by_peoples_ratings_and_an_interval(rows, overrides, verdict, note):
    judged = record(fill_mask_table(rows, *overrides), "Where the rankings")
    assert judged["Verdict (paper)"] == verdict
    assert note in judged["Note"]


@pytest.mark.parametrize(
    ("precision", "lenient", "verdict"),
    [(0.63, 0.8, "reproduced"), (0.61, 0.8, "inconclusive"), (0.5, 0.61, "not reproduced")],
)
def test_precision_is_judged_only_by_ratings_and_says_whose(precision, lenient, verdict):
    rows = [("protoqa", "precision", 10, precision, 0.5, 0.7)]
    rows.append(("protoqa", "good_words", 10, lenient, 0.5, 0.9))
    by_answers = record(fill_mask_table(rows), "The top concepts")
    assert by_answers["Verdict (paper)"] == "not testable with this data"
    rows.append(("protoqa", "rated_share", 10, 0.95, None, None))
    judged = record(fill_mask_table(rows), "The top concepts")
    assert judged["Verdict (paper)"] == verdict
    assert "95.0% of the words rated" in judged["Ours (paper)"]
    assert "model-labelled" in judged["Note"]


def test_the_caption_starts_with_the_tally_and_each_gap_names_its_cause():
    table = fill_mask_table(disputes("claire", 0.1), "studies=[fill_mask]")
    tally = "With our paper recipe: 1 reproduced, 9 not testable with this data."
    assert table.caption.startswith(tally)
    assert record(table, "A second layer")["Note"] == "A test needs the study layers."


def test_each_verdict_of_the_reference_rests_on_the_tables_that_it_links_to():
    assert unsupported_figures(ROOT / "results/reference") == []


def test_a_borrowed_figure_is_found(tmp_path):
    tables = shutil.copytree(ROOT / "results/reference/tables", tmp_path / "tables")
    claims = pd.read_csv(tables / "claims.csv")
    claims.loc[2, "Ours (paper)"] = "12.34% agreement"
    claims.to_csv(tables / "claims.csv", index=False)
    assert unsupported_figures(tmp_path) == [(claims["Claim"][2], "12.34")]


def test_the_reference_has_all_twelve_cells_of_tables_1_to_3_on_the_published_schedule():
    config = yaml.safe_load((ROOT / "results/reference/config.yaml").read_text())
    schedule = config["weld"]["paper"]["schedule"]
    assert (schedule["epochs"], schedule["tokens"], schedule["warmup_steps"]) == (15, None, 500)
    for file in ROOT.glob("results/reference/tables/table_0[123]_*.csv"):
        table = pd.read_csv(file, index_col=0).filter(regex=", paper$").filter(like="Task-", axis=0)
        assert table.notna().sum(axis=None) == (24 if "03" in file.name else 12)
