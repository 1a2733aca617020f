"""The study of reading, against scikit-learn and the public interface."""

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from samples import MINILM, ROOT, demo_rows
from sklearn.metrics import balanced_accuracy_score, f1_score, matthews_corrcoef

from conceptlayers import Tagger
from conceptlayers.studies.reading import baselines, measures
from conceptlayers.studies.reading.config import LabelledSet
from conceptlayers.studies.reading.sets import read_tasks
from conceptlayers.studies.reading.stages import find_mentions
from conceptlayers.studies.reading.trials import Trials, leave_one_out
from conceptlayers.studies.shared.sources import DEMO
from conceptlayers.tagging.encoder import TransformerEncoder
from conceptlayers.tagging.nli import DEFAULT_JUDGE
from conceptlayers.themes.tally import Tally

SENTENCES = [DEMO / "restaurant_aspects/train.tsv"]


@given(st.integers(0, 10**6))
def test_the_measures_of_tags_are_the_usual_ones_on_the_labelled_pairs(seed):
    rng = np.random.default_rng(seed)
    probabilities = rng.random((3000, 3))
    truth = rng.random(probabilities.shape) < probabilities
    rows = np.stack([probabilities, truth], 1)
    expected = f1_score(truth, probabilities > 0.5, average="macro")
    unlabelled = np.stack([np.ones((50, 3)), np.full((50, 3), np.nan)], 1)
    assert measures.macro_f1(np.concatenate([rows, unlabelled])) == pytest.approx(expected)
    all_yes = np.concatenate([np.stack([np.ones_like(truth), truth], 1), unlabelled])
    assert measures.share_error(all_yes) == pytest.approx(1 - truth.mean())
    assert measures.calibration_error(rows) < 0.03
    assert measures.calibration_error(np.stack([probabilities.round(), truth], 1)) > 0.2


@given(st.integers(0, 10**6))
def test_the_measures_of_themes_are_the_usual_ones(seed):
    ours, theirs = np.random.default_rng(seed).random((2, 60, 3)) < 0.4
    expected = np.mean([*map(matthews_corrcoef, theirs.T, ours.T)])
    assert measures.matthews(np.stack([ours, theirs], 1)) == pytest.approx(expected)
    signs = 2 * np.column_stack([ours[:, 0], theirs[:, 0]]) - 1
    expected = balanced_accuracy_score(theirs[:, 0], ours[:, 0])
    assert measures.balanced_accuracy(signs * [0.3, 1]) == pytest.approx(expected)


def test_an_aspect_takes_only_the_themes_that_help_on_training_rows():
    train, test = np.random.default_rng(0).random((2, 200, 6)) < 0.2
    truth = train[:, [1]] | train[:, [4]]
    assert (measures.as_aspects(train, truth, test, 3)[:, 0] == test[:, 1] | test[:, 4]).all()


def test_the_trials_of_random_groups_can_raise_an_alarm():
    first_draw = np.random.default_rng(0).integers(2, size=200)
    is_all = np.ones(200, bool)
    mentions = pd.DataFrame({name: [] for name in ("row", "start", "concept", "passage", "score")})
    tally = Tally(["text"] * 200, ["theme"], is_all, is_all, first_draw[:, None] == 1, mentions)
    alarms = measures.false_alarms(tally, 2, 3, seed=0)
    assert alarms.tolist() == [True, False, False]


def test_the_sentences_of_a_held_out_review_are_all_held_out(tmp_path):
    (tmp_path / "sentences.csv").write_text("review,text,kinds\n1,a,x_y z\n2,b,z\n1,c,\n")
    (tmp_path / "test.csv").write_text("review,text\n1,a c\n")
    labelled = LabelledSet(title="t", concepts=["x_y"], joined_by="review", listed_in="kinds")
    (task,) = read_tasks(labelled, [tmp_path / "sentences.csv", tmp_path / "test.csv"])
    assert task.train.to_dict() == {"x y": {"b": 0}}
    assert task.test.to_dict() == {"x y": {"a": 1, "c": 0}}


def test_an_opinion_holds_where_people_gave_its_polarity():
    labelled = LabelledSet(title="t", test=None, opinions={"food": "The food is"})
    (task,) = read_tasks(labelled, SENTENCES)
    polarities = demo_rows("restaurant_aspects").set_index("text").food
    for word, polarity in {"good": "positive", "bad": "negative"}.items():
        assert (task.test[f"The food is {word}"] == (polarities[task.test.index] == polarity)).all()


def test_a_pair_that_people_did_not_decide_has_no_label(tmp_path):
    rows = "topic,text,key_point,match\nt,a,p,true\nt,a,q,false\nt,b,p,false\nu,c,r,true\n"
    (tmp_path / "pairs.csv").write_text(rows)
    first, second = read_tasks(LabelledSet(title="t", paired=True), [tmp_path / "pairs.csv"])
    truth = pd.concat([first.train, first.test]).fillna(-1).to_dict()
    assert (truth, second.names) == ({"p": {"a": 1, "b": 0}, "q": {"a": 0, "b": -1}}, ["r"])


def test_the_studys_figure_is_that_of_the_public_interface(tmp_path):
    names = ["price", "service"]
    labelled = LabelledSet(title="t", concepts=names, test=None)
    settings = {"answers": 5, "answers_a_round": 5, "resamples": 9, "seed": 0, "device": "cpu"}
    settings |= {"nli": DEFAULT_JUDGE, "with_setfit": False, "check_answers": 30, "check_trials": 2}
    find_mentions.run(tmp_path, model=MINILM, files=SENTENCES, labelled=labelled, **settings)
    metrics = pd.read_csv(tmp_path / "test.csv").set_index(["metric", "variant"]).value

    rows = demo_rows("restaurant_aspects")
    test = rows[2::3]
    tags = Tagger.fit(rows.drop(test.index).text, names).tag(test.text)
    expected = f1_score(test[names].notna(), tags, average="macro")
    assert metrics["macro_f1", "main"].item() == pytest.approx(expected)
    assert (
        metrics["calibration_error", "taught"].item() != metrics["calibration_error", "main"].item()
    )


def test_a_trial_reads_no_held_out_row_and_embeds_nothing_twice(tmp_path, monkeypatch):
    def run():
        trials = Trials(DEMO, tmp_path, ROOT / "conf/reading/default.yaml")
        trials.tasks = {key: own for key, own in trials.tasks.items() if "aspects" in key[1]}
        return trials, trials.scores({"library": trials.library, "words": baselines.keyword_search})

    trials, scores = run()
    ((task,),) = trials.tasks.values()
    held_out = set(demo_rows("restaurant_aspects").text[2::3])
    assert not held_out & {*task.train.index, *task.test.index}
    assert scores["library"].item() > scores["words"].item()
    monkeypatch.setattr(TransformerEncoder, "_embeddings", lambda *_: pytest.fail("not cached"))
    assert run()[1].equals(scores)


def test_a_design_is_chosen_without_the_corpus_that_it_is_scored_on():
    sets = pd.MultiIndex.from_tuples([("a", 1), ("a", 2), ("b", 3)], names=["corpus", "set"])
    scores = pd.DataFrame({"tuned on a": [0.9, 0.9, 0.1], "plain": [0.5, 0.5, 0.5]}, sets)
    assert leave_one_out(scores).score.tolist() == [0.5, 0.5, 0.1]
