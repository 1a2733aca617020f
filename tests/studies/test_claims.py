import pandas as pd
import pytest
import yaml
from samples import ROOT

from conceptlayers.studies.composing import load_config
from conceptlayers.studies.reporting.claims import claims_table
from conceptlayers.studies.reporting.full_welds import full_weld_metrics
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


def agreements(value, *datasets):
    key = {"study": "layers", "recipe": "paper", "scope": "specific", "layers": 1}
    rows = {"dataset": datasets, "variant": "main", "metric": "compat_agreement", "value": value}
    return tidy(pd.DataFrame(key | rows)).astype({"k": float})


@pytest.mark.parametrize(
    ("agreement", "verdict"), [(0.955, "reproduced"), (0.95, "not reproduced")]
)
def test_the_published_schedule_settles_what_a_short_weld_cannot(agreement, verdict):
    """The run has three data sets, but the sweep is compared with the paper on its own one."""
    config = load_config(ROOT / "conf", ["data.source=hub"])
    short = agreements(0.5, *config.data.tasks)
    table = claims_table(config, short, agreements(agreement, "ag_news"))
    figure = f"In sweep=published: {100 * agreement:.2f}% agreement (theirs: 96.14% agreement)"
    assert [row[2:4] for row in table.rows if row[2]] == [[figure, verdict]]


@pytest.mark.parametrize(
    ("override", "used"),
    [
        ("seed=1", True),
        ("concepts.count=50", False),
        ("cuts.single=3", False),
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
    assert full_weld_metrics(config, tmp_path) == (folder / "metrics.csv" if used else None)
