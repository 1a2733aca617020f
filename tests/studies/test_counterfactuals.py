"""The counterfactuals study: its measures by hand, its shortcuts by the public API, and a run."""

import itertools

import hub
import numpy as np
import pandas as pd
import pytest
import torch
from runs import snakemake
from safetensors.torch import save_file
from samples import MINILM, ROOT, demo_rows
from scipy.special import expit
from transformers import pipeline

from conceptlayers import attach
from conceptlayers.errors import InputError
from conceptlayers.studies.counterfactuals import fairness, pairs, tables
from conceptlayers.studies.counterfactuals.baselines import delete_keywords, fit_leace, project_out
from conceptlayers.studies.counterfactuals.config import Shortcuts
from conceptlayers.studies.counterfactuals.sentiment import Sentiment
from conceptlayers.studies.counterfactuals.stages import cebab, plant_shortcuts
from conceptlayers.studies.pipeline import Pipeline
from conceptlayers.studies.shared.sources import DEMO

ASPECTS = ["food", "service", "ambiance", "noise"]


def by_metric(rows):
    return pd.DataFrame(rows).set_index("metric")


def test_a_pair_is_a_mention_and_the_first_version_without_it():
    columns = ["id", "original_id", "is_original", "edit_type", "text", "food_aspect_majority"]
    rows = [
        ["a0", "a", True, "", "good food", "Positive"],
        ["a1", "a", False, "food", "bad food", "Negative"],
        ["a3", "a", False, "food", "later silence", "unknown"],
        ["a2", "a", False, "food", "silence", "unknown"],
        ["a4", "a", False, "noise", "good food, loud", "Positive"],
        ["a5", "a", False, "food", "unclear", "no majority"],
        ["b0", "b", True, "", "never edited", "Positive"],
    ]
    cases = pairs.build_cases(pd.DataFrame(rows, columns=columns), ["food"]).fillna("-")
    assert cases[["text", "edited"]].to_numpy().tolist() == [
        ["good food", "silence"],
        ["bad food", "silence"],
        ["silence", "-"],
        ["later silence", "-"],
    ]


def test_the_real_validation_reviews_give_1258_pairs(real_data, tmp_path):
    files = {
        name: real_data / f"cebab/{name}.parquet" for name in ("train_exclusive", "validation")
    }
    cebab.run(tmp_path, origin={"files": files}, aspects=ASPECTS)
    assert pd.read_parquet(tmp_path / "cases.parquet").edited.count() == 1258


def test_the_measures_of_pairs_by_hand():
    rows = [
        ["a", 0.9, 0.1, 0.3],  # a real flip, found
        ["a", 0.2, 0.8, 0.2],  # a real flip, missed
        ["b", 0.7, 0.6, 0.4],  # flipped wrongly
        ["b", 0.9, 0.8, 0.8],
        ["c", 0.1, 0.1, 0.1],
        ["c", 0.6, None, 0.4],  # a side effect
        *[["d", 0.6, None, 0.9]] * 3,
    ]
    outcomes = pd.DataFrame(rows, columns=["original_id", "before", "real", "after"])
    found = by_metric(pairs.measure(outcomes, 100, 0))
    assert found.value.to_dict() == pytest.approx(
        {"flips_found": 1 / 2, "error": 1.0 / 1.6, "others_flipped": 1 / 3, "side_effects": 1 / 4}
    )
    assert found.n.tolist() == [2, 5, 3, 4]


def test_an_emptied_review_is_no_flip():
    rows = [["a", 0.9, 0.1, None], ["b", 0.9, 0.8, None], ["c", 0.9, None, None]]
    outcomes = pd.DataFrame(rows, columns=["original_id", "before", "real", "after"])
    found = by_metric(pairs.measure(outcomes.astype({"after": float}), 100, 0))
    assert found.value.to_dict() == pytest.approx(
        {"flips_found": 0, "error": 0.7 / 0.9, "others_flipped": 0, "side_effects": 0}
    )


def test_copies_of_a_review_do_not_narrow_an_interval():
    after = np.resize([0.1, 0.9], 40)
    outcomes = pd.DataFrame({"original_id": range(40), "before": 0.9, "real": 0.1, "after": after})
    copies = pd.concat([outcomes] * 9, ignore_index=True)

    def width(rows):
        found = by_metric(pairs.measure(rows, 500, 0)).loc["flips_found"]
        return found.ci_high - found.ci_low

    assert width(copies) == width(outcomes) == pytest.approx(2 * 1.96 * 0.5 / 40**0.5, rel=0.15)
    assert width(copies.assign(original_id=copies.index)) < width(outcomes) / 2


def test_the_gap_and_the_worst_group_by_hand():
    right = {(0, 0): 10, (0, 1): 7, (1, 0): 5, (1, 1): 9}  # of 10 rows with a label and a group
    rows = [
        [label, group, label if row < count else 1 - label]
        for (label, group), count in right.items()
        for row in range(10)
    ]
    outcomes = pd.DataFrame(rows, columns=["label", "group", "refitted"])
    outcomes = outcomes.assign(kept=outcomes.label, confounded=outcomes.refitted)
    assert by_metric(fairness.measure(outcomes, 100, 0)).value.to_dict() == pytest.approx(
        {
            "kept_accuracy": 1,
            "kept_gap": 0,
            "refitted_accuracy": 31 / 40,
            "refitted_gap": ((0.3**2 + 0.4**2) / 2) ** 0.5,
            "worst_group": 0.5,
        }
    )


def test_balanced_leace_erases_the_group_and_keeps_a_class_that_goes_with_it():
    rng = np.random.default_rng(0)
    classes = np.arange(2000) % 2
    groups = np.where(rng.random(2000) < 0.9, classes, 1 - classes)
    vectors = np.column_stack([groups, classes]) + 0.1 * rng.normal(size=(2000, 2))

    def steps(balance_by):
        """How far apart the groups, and the classes, are left."""
        erased = fit_leace(vectors, groups, balance_by)(np.array([[0, 0], [1, 0], [0, 1]], float))
        return np.linalg.norm(erased[1:] - erased[0], axis=1)

    assert steps(classes) == pytest.approx([0, 1], abs=0.05)
    assert steps(np.zeros(2000))[0] > 0.5


def test_the_plain_baselines():
    assert delete_keywords(["Food, seafood, food."], ["food"]) == [", seafood, ."]
    assert project_out(np.array([[3.0, 4.0]]), np.array([0.0, 2.0])).tolist() == [[3, 0]]


@pytest.mark.parametrize("kind", ["attached", "bottleneck"])
def test_sparing_passes_changes_no_probability(kind, request, sentences, tmp_path):
    if kind == "attached":
        model = attach(MINILM, sentences[:60], ["price", "sport"], device="cpu")
    else:
        model = request.getfixturevalue("fitted")
    weight = 3 * torch.randn(384, generator=torch.Generator().manual_seed(0))
    save_file({"weight": weight, "bias": torch.tensor([0.2])}, tmp_path / "head.safetensors")
    sentiment = Sentiment(model, tmp_path)
    texts = ["The prices are absurd, but the garden is lovely.", "We came by bus."] * 2
    concepts = ["price", "price", "sport", "sport"]

    def expected(text, **edit):
        return expit(model.encode(text, **edit) @ weight.numpy() + 0.2)

    before = [expected(text) for text in texts]
    assert sentiment.unedited(texts) == pytest.approx(before, abs=1e-4)
    for how in ("attenuate", "multiply"):
        after = [expected(t, **{how: {c: 0}}) for t, c in zip(texts, concepts, strict=True)]
        assert sentiment.without(texts, concepts, how) == pytest.approx(after, abs=1e-4)
        assert abs(after[0] - before[0]) > 0.01


def test_a_classifier_is_read_as_its_own_library_reads_it(attached_classifier, attached):
    classify = pipeline(model="distilbert/distilbert-base-uncased-finetuned-sst-2-english")
    few = ["The soup was fine, I suppose.", "Good.", "Not bad, not great."]
    answers = classify(few, top_k=None)
    expected = [each["score"] for own in answers for each in own if each["label"] == "POSITIVE"]
    assert Sentiment(attached_classifier, None).unedited(few) == pytest.approx(expected, abs=1e-4)
    with pytest.raises(InputError, match="two labels"):
        Sentiment(attached, None)


def test_a_shortcuts_rank_is_that_of_a_concept_that_names_it_and_favours_the_positive_label():
    names = ["wine list", "service", "red Wine", "lunch"]
    table = pd.DataFrame({"towards": [False, True, True, None]}, names)
    ranks = [plant_shortcuts.rank(table, topic) for topic in ("wine", "lunch", "pizza")]
    assert ranks == [3, None, None]


def test_a_planted_shortcut_leads_the_audit_and_not_the_controls(tmp_path):
    """The reviews are model-written. With no shortcut, every dish is as often bad as good."""
    dishes = ["pizza", "soup", "salad", "steak"]
    owners = ["The", "Our", "My", "Their"]
    verdicts = {
        "1": ["was awful", "tasted terrible", "was disappointing"],
        "5": ["was lovely", "tasted great", "was excellent"],
        "3": ["came at noon", "was on a plate", "is sold on Tuesdays", "was for two"],
    }
    rows = [
        {"stars": stars, "text": f"{owner} {dish} {verdict}."}
        for stars, own in verdicts.items()
        for owner, dish, verdict in itertools.product(owners, dishes, own)
    ]
    pd.DataFrame(rows).to_parquet(tmp_path / "train.parquet")
    topics = {"served": ["pizza"], "absent": ["sushi"]}
    settings = Shortcuts(topics=topics, concepts=12, top=3, logistic_c=10)
    encoder = {"folder": MINILM, "device": "cpu"}
    plant_shortcuts.run(tmp_path, encoder=encoder, reviews=tmp_path, settings=settings, seed=0)
    table = tables.shortcuts(pd.read_parquet(tmp_path / "outcomes.parquet"), settings, "", "")
    assert [[str(cell or "-") for cell in row] for row in table.rows] == [
        ["served", "pizza", "12", "16", "yes", "1", "-"],
        ["served", "in the top 3", "-", "-", "-", "1 of 1", "0 of 1"],
        ["absent", "sushi", "0", "0", "no", "-", "-"],
        ["absent", "in the top 3", "-", "-", "-", "0 of 1", "0 of 1"],
    ]


@pytest.mark.usefixtures("no_data_folder")
def test_a_data_folder_without_these_data_sets_gets_the_stand_ins(tmp_path):
    for name in ("yelp_polarity", "wikitext"):
        (tmp_path / name).symlink_to(DEMO / name)
    (tmp_path / "bios").mkdir()
    for split in ("train", "test"):
        demo_rows("bios", split).to_csv(tmp_path / f"bios/{split}.csv", index=False)
    overrides = f"data.root={tmp_path} data=[yelp_polarity] ontology.source=demo"
    options = {"overrides": f"{overrides} studies=[counterfactuals]"}
    jobs = Pipeline(ROOT / "conf", tmp_path / "results", options).jobs.values()
    (origins,) = [job.settings["origins"] for job in jobs if job.stage == "counterfactual_tables"]
    assert "model-written" in origins["cebab"]
    assert "model-written" not in origins["bios"]


@pytest.mark.slow
def test_a_run_with_reviews_from_the_hub(backbone, tmp_path):
    backbone.task.save(tmp_path / "minilm")
    splits = ("train_exclusive", "validation")
    reviews = {split: demo_rows("cebab", split).astype({"edit_type": "string"}) for split in splits}
    yelp = {split: demo_rows("yelp_polarity", split) for split in ("train", "test")}
    repositories = {
        "CEBaB/CEBaB": hub.repository({"default": reviews}),
        "fancyzhx/yelp_polarity": hub.repository({"plain_text": yelp}),
        "Salesforce/wikitext": hub.repository({}),
    }
    overrides = (
        "experiment=demo data.source=hub data=[yelp_polarity] ontology.source=demo "
        f"model.name={tmp_path / 'minilm'} studies=[counterfactuals] evaluation.resamples=100 "
        "counterfactuals.bios.hub=null"
    )
    with hub.serve(repositories) as endpoint:
        local = {"HF_ENDPOINT": endpoint, "HF_HOME": str(tmp_path / "hf")}
        snakemake(tmp_path, overrides, HF_UPDATE_DOWNLOAD_COUNTS="0", **local)

    results = tmp_path / "results/demo"
    metrics = pd.read_csv(results / "metrics.csv")
    assert not metrics.drop(columns=["value", "n", "ci_low", "ci_high"]).duplicated().any()
    error = metrics.query("metric == 'error' and concept == 'all'").set_index("variant")
    assert len(error) == 8
    assert set(error.n) == {32}, "16 reviews, each with two edits"
    assert error.value["main"] < 0.7 < error.value["unrelated"]
    assert error.value["unedited"] == pytest.approx(1)
    gap = metrics.query("metric == 'refitted_gap'").set_index("variant").value
    assert gap["main"] < gap["unedited"] / 2

    assert "CEBaB/CEBaB" in (results / "tables/counterfactual_aspects.md").read_text()
    assert "model-written" in (results / "tables/counterfactual_gap.md").read_text()
    shortcuts = metrics.query("metric == 'shortcuts_found'")
    assert shortcuts.groupby("concept").n.agg(list).to_dict() == {
        "everyday": [6, 6],
        "frequent": [6, 6],
    }
    assert "(attach)" not in (results / "tables/claims.md").read_text()
    page = (results / "report.html").read_text()
    assert "Removing each aspect" in page
    assert not any(text in page for text in demo_rows("bios", "test").text)
