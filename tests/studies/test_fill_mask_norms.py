"""Judging by CLAIRE, by the cloze norms and by the shipped ratings."""

import json
import re
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from samples import ROOT

from conceptlayers.errors import InputError
from conceptlayers.fill_mask.tree import Candidate, Concept, Ranking
from conceptlayers.studies import fill_mask
from conceptlayers.studies.composing import load_config
from conceptlayers.studies.fill_mask.completions import BERT, FILTERED, FRAMES, Answer, save_answers
from conceptlayers.studies.fill_mask.estimates import dispute_rows
from conceptlayers.studies.fill_mask.norm_tables import norm_tables
from conceptlayers.studies.fill_mask.norms import read_claire, read_cloze
from conceptlayers.studies.fill_mask.plan import FillMaskPlan
from conceptlayers.studies.fill_mask.rankings import backed_by_concepts
from conceptlayers.studies.fill_mask.ratings import item, read_ratings
from conceptlayers.studies.fill_mask.stages import claire, cloze, judge, judge_norms

RATINGS = Path(fill_mask.__file__).parent / "model_ratings"
MODEL = {"name": "google-bert/bert-base-uncased", "device": "cpu"}
PARK = "I went to the park with my [MASK]."


def write_claire(file, fillers):
    """`fillers` maps each sentence to its fillers' ratings."""
    rows = [
        {"id": place, "sentence": sentence, "filler": filler, "rating": rating}
        for place, (sentence, ratings) in enumerate(fillers.items())
        for filler, rating in ratings.items()
    ]
    file.parent.mkdir(exist_ok=True)
    pd.DataFrame(rows).assign(title="Walk", before="", after="").to_csv(file, index=False)
    return file


def write_cloze(file, shares, sentence=PARK):
    rows = {"id": 1, "sentence": sentence, "answer": list(shares), "share": list(shares.values())}
    file.parent.mkdir(exist_ok=True)
    pd.DataFrame(rows).to_csv(file, index=False)
    return file


@pytest.mark.parametrize(("name", "count"), [("completions", 11_318), ("claire", 300)])
def test_the_shipped_ratings_are_ids_and_choices_alone(name, count):
    _, *lines = (RATINGS / f"{name}.csv").read_text().splitlines()
    choices = "likely|possible but unlikely|does not make sense"
    assert all(re.fullmatch(rf"x[0-9a-f]{{12}},({choices})", line) for line in lines)
    assert len(read_ratings([RATINGS / f"{name}.csv"])) == count


def test_the_model_rated_claires_lowest_ids(real_data):
    items = sorted(read_claire(real_data / "claire/dev.parquet").item)
    assert set(read_ratings([RATINGS / "claire.csv"])) == set(items[:300])


@pytest.mark.parametrize(
    ("rated", "least_rated", "precision", "share"),
    [(10, 0.9, 0.5, 1), (9, 0.9, 0.5, 0.9), (8, 0.9, 0.1, None), (2, 0, 0.5, 0.2)],
)
def test_ratings_that_miss_too_many_words_leave_it_to_the_answers(
    rated, least_rated, precision, share, tmp_path
):
    words = list("abcdefghij")
    question = {"id": "q", "sentence": PARK, "clusters": [[1, ["b"]]], "crowdsourced": False}
    (tmp_path / "questions.json").write_text(json.dumps([question]))
    systems = [BERT, FILTERED, FRAMES, ("tuned", "main")]
    save_answers({each: {"q": Answer([[w] for w in words])} for each in systems}, tmp_path)
    sheet = {"item": [item(PARK, w) for w in words[:rated]], "rating": "possible but unlikely"}
    pd.DataFrame(sheet).to_csv(tmp_path / "sheet.csv", index=False)
    (tmp_path / "vectors.txt").write_text("1 2\na 1 0\n")
    inputs = {"questions": tmp_path, "completions": [tmp_path], "recipes": ["tuned"]}
    rating = {"sheets": [tmp_path / "sheet.csv"], "least_rated": least_rated}
    vectors = {"path": tmp_path / "vectors.txt"}
    judge.run(tmp_path, **inputs, **rating, vectors=vectors, buffer=0.15, resamples=5, seed=0)
    own = pd.read_csv(tmp_path / "test.csv").query("recipe == 'tuned' and k == 10")
    found = dict(zip(own.metric, own.value, strict=True))
    assert (found["precision"], found.get("rated_share")) == (precision, share)


def gain(words, resamples=200):
    disputed = pd.DataFrame(words, columns=["question", "scenario", "score"])
    rows = [row for row in dispute_rows(disputed, resamples, 0) if row["metric"] == "dispute_gain"]
    return rows[0] if rows else None


@settings(max_examples=25, deadline=None)
@given(
    st.lists(
        st.tuples(
            st.sampled_from("abc"),
            st.sampled_from(["raised", "lowered", "buffer"]),
            st.sampled_from([0, 0.5, 1.0]),
        ),
        min_size=1,
    )
)
def test_the_gain_in_disputes_is_the_difference_of_two_means(words):
    raised, lowered = ([s for _, side, s in words if side == x] for x in ("raised", "lowered"))
    found = gain(words, 20)
    if raised and lowered:
        assert found["value"] == pytest.approx(np.mean(raised) - np.mean(lowered))
        assert found["n"] == len(raised) + len(lowered)
    else:
        assert found is None


def test_many_words_of_one_sentence_are_no_more_evidence_than_one():
    words = [(i, ["raised", "lowered"][i % 2], float(i % 3 == 0)) for i in range(20)]
    once, often = gain(words), gain(words * 50)
    assert (often["ci_low"], often["ci_high"]) == pytest.approx((once["ci_low"], once["ci_high"]))
    assert once["ci_low"] < 0 < once["ci_high"]


def test_claires_fillers_get_the_weights_of_both_rankings(tmp_path):
    fillers = {
        "On a long and sunny afternoon, I fed the [MASK].": {"ducks": 5},
        PARK: {"Friends": 5, "dog": 4, "equation": 1},
        "Wash [MASK].": {"the car": 5, "dishes": 5},
    }
    file = write_claire(tmp_path / "dev.csv", fillers)
    claire.run(tmp_path, file=file, limit=1, model=MODEL, name="tuned", settings={})
    words = pd.read_parquet(tmp_path / "words.parquet").set_index("word")
    assert words.score.to_dict() == {"friends": 1, "dog": 0.75, "equation": 0}
    assert words.dropna().index.tolist() == ["friends", "dog"]
    assert (words.dropna()[["bert", "concept"]] > 0.7).all(axis=None)


def test_the_cloze_norms_are_scored_and_tabulated(tmp_path):
    shares = {"friend": 0.3, "friends": 0.2, "dog": 0.25, "xylophone": 0.25}
    file = write_cloze(tmp_path / "test.csv", shares)
    assert read_cloze(file)[0].coverage(["friend"]) == 0.5, "a word's forms count as one"
    cloze.run(tmp_path, file=file, limit=None, model=MODEL, settings={})
    judge_norms.run(tmp_path, claire={}, cloze=tmp_path, rater={}, buffer=0.15, resamples=5, seed=0)
    metrics = pd.read_csv(tmp_path / "test.csv")
    coverage = metrics.query("metric == 'coverage' and k == 10").value
    assert len(coverage) == 5
    assert set(coverage) <= {0.5, 0.75}
    (table,) = norm_tables(metrics, 0.15, "bert", "test")
    assert [row[3].value for row in table.rows] == (100 * coverage).tolist()


def test_a_heavy_concept_backs_its_less_probable_words():
    probabilities = {"mom": 0.5, "dog": 0.2, "dad": 0.18, "moms": 0.12}
    parents = Concept("mom", ("mom", "dad", "moms"), 0.8)
    tree = Concept("mom", tuple(probabilities), 1, 1, (parents, Concept("dog", ("dog",), 0.2)))
    candidates = [Candidate(*each) for each in probabilities.items()]
    assert backed_by_concepts(candidates, Ranking(tree, 0.5)).concepts == [
        ["mom"],
        ["dad"],
        ["dog"],
    ]


def test_a_bad_cell_is_refused_with_its_place(tmp_path):
    with pytest.raises(InputError, match=r"dev\.csv.*a rating is a number from 1 to 5, not '7'"):
        read_claire(write_claire(tmp_path / "dev.csv", {PARK: {"dog": 7}}))
    with pytest.raises(InputError, match="a share is a number from 0 to 1, not 'most'"):
        read_cloze(write_cloze(tmp_path / "test.csv", {"dog": "most"}))
    with pytest.raises(InputError, match=r"test\.csv.*has no mask"):
        read_cloze(write_cloze(tmp_path / "test.csv", {"dog": 1}, "No gap."))


def test_a_run_takes_the_data_sets_that_its_folder_has(tmp_path):
    def norms(*overrides):
        folder = ["data.source=folder", f"data.root={tmp_path}"]
        config = load_config(ROOT / "conf", [*folder, *overrides])
        job = FillMaskPlan(config, tmp_path / "store").jobs()[0].arguments["norms"]
        inputs = job.inputs if job else []
        return {(each.stage, each.label): each.arguments["limit"] for each in inputs}

    (tmp_path / "protoqa").mkdir()
    for kind in ("crowdsourced", "scraped"):
        (tmp_path / f"protoqa/{kind}.jsonl").touch()
    assert norms() == {}
    write_claire(tmp_path / "claire/dev.csv", {PARK: {"dog": 4}})
    assert norms() == {("claire", "paper"): 100, ("claire", "tuned"): None}
    assert norms("data.source=demo") == {}
    for split in ("train", "test"):
        write_cloze(tmp_path / f"cloze_norms/{split}.csv", {"dog": 1})
    assert norms("fill_mask.sentences=3", "fill_mask.recipes=[tuned]") == {
        ("claire", "tuned"): 3,
        ("cloze", "test"): 3,
    }
    assert norms("fill_mask.split=development") == {("cloze", "development"): None}
