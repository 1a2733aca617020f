"""The mentions study, against scikit-learn and the public interface."""

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from samples import MINILM, demo_rows
from sklearn.metrics import f1_score

from conceptlayers import attach
from conceptlayers.studies.mentions.config import Corpus
from conceptlayers.studies.mentions.labelled import read_splits
from conceptlayers.studies.mentions.measures import calibration_error, macro_f1, share_error
from conceptlayers.studies.mentions.stages import find_mentions
from conceptlayers.studies.shared.sources import DEMO


@given(st.integers(0, 10**6))
def test_the_measures_are_the_usual_ones(seed):
    rng = np.random.default_rng(seed)
    probabilities = rng.random((3000, 3))
    truth = rng.random(probabilities.shape) < probabilities
    rows = np.stack([probabilities, truth], 1)
    assert macro_f1(rows) == pytest.approx(f1_score(truth, probabilities > 0.5, average="macro"))
    assert share_error(np.stack([np.ones_like(truth), truth], 1)) == pytest.approx(1 - truth.mean())
    assert (
        calibration_error(rows)
        < 0.03
        < 0.2
        < calibration_error(np.stack([probabilities.round(), truth], 1))
    )


def test_the_sentences_of_a_held_out_review_are_all_held_out(tmp_path):
    (tmp_path / "sentences.csv").write_text("review,text,kinds\n1,a,x_y z\n2,b,z\n1,c,\n")
    (tmp_path / "test.csv").write_text("review,text\n1,a c\n")
    corpus = Corpus(title="t", folder="f", concepts=["x_y"], joined_by="review", listed_in="kinds")
    train, test = read_splits(corpus, [tmp_path / "sentences.csv", tmp_path / "test.csv"])
    assert train.to_dict("list") == {"text": ["b"], "x y": [False]}
    assert test.to_dict("list") == {"text": ["a", "c"], "x y": [True, False]}


def test_the_studys_figures_are_those_of_the_public_interface(tmp_path):
    names = ["price", "service"]
    corpus = Corpus(title="t", folder="f", concepts=names, test=None)
    settings = {"answers": [5], "answers_a_round": 5, "nli": None, "nli_characters": 1}
    files = [DEMO / "restaurant_aspects/train.tsv"]
    find_mentions.run(
        tmp_path,
        model=MINILM,
        files=files,
        corpus=corpus,
        resamples=9,
        seed=0,
        device="cpu",
        **settings,
    )
    scores = (
        pd.read_csv(tmp_path / "test.csv").query("metric == 'macro_f1'").set_index("variant").value
    )

    rows = demo_rows("restaurant_aspects")
    test = rows[2::3]
    tags = attach(MINILM, rows.drop(test.index).text, names).tag(test.text)
    truth = test[names].notna()
    assert scores["main"] == pytest.approx(f1_score(truth, tags, average="macro"))
    assert scores["all_yes"] == pytest.approx(f1_score(truth, tags | True, average="macro"))
    assert scores["taught_5"] != scores["main"] > scores["keywords"]
