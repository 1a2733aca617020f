"""The measures, on cases small enough to work out on paper."""

import csv
import os
import subprocess
import sys
from pathlib import Path

import hub
import numpy as np
import pandas as pd
import pytest

from conceptlayers.errors import InputError
from conceptlayers.fill_mask.augmentation import read_paraphrases
from conceptlayers.studies import fill_mask
from conceptlayers.studies.fill_mask.answers import Question, load_questions, read_answers
from conceptlayers.studies.fill_mask.completions import Answer
from conceptlayers.studies.fill_mask.disputes import classify, normalised
from conceptlayers.studies.fill_mask.measures import measure
from conceptlayers.studies.fill_mask.ratings import item, read_ratings, write_sheet
from conceptlayers.studies.fill_mask.vectors import word2vec_vectors
from conceptlayers.studies.reporting.publish import publish

SHIPPED = Path(fill_mask.__file__).parent
CLUSTERS = [(50, ["dog", "a puppy"]), (30, ["his cats", "kitten"]), (20, ["guinea pig"])]
PETS = Question("q", "I feed my [MASK].", CLUSTERS, True)


def shipped():
    return pd.read_csv(SHIPPED / "sentences.tsv", sep="\t", quoting=csv.QUOTE_NONE)


def test_the_shipped_sentences_all_have_an_entry_among_the_paraphrases():
    sentences = shipped()
    assert sentences.split.value_counts().to_dict() == {"development": 63, "test": 100}
    assert sentences.id.is_unique
    assert set(sentences[sentences.id.str.startswith("r1")].split) == {"development"}
    assert set(sentences[sentences.id.str.startswith("r2")].split) == {"test"}
    assert set(read_paraphrases(SHIPPED / "paraphrases.json")) == set(sentences.sentence)


def test_protoqa_answers_every_shipped_sentence(real_data):
    known = {q for file in real_data.glob("protoqa/*.jsonl") for q in read_answers(file)}
    assert set(shipped().id) <= known


def test_answers_load_from_the_hubs_layout(tmp_path):
    def subset(question, column):
        clusters = {"count": [2, 1], "clusterid": ["0", "1"], "answers": [["a", "b"], ["c"]]}
        return {"validation": pd.DataFrame([{"id": question, column: clusters}])}

    subsets = {
        "proto_qa_cs": subset("r2q1", "answers-cleaned"),
        "proto_qa": subset("dev-scraped_q1", "answer-clusters"),
    }
    rows = "id\tsplit\tsentence\nr2q1\ttest\tA [MASK].\ndev-scraped_q1\ttest\tThe [MASK].\n"
    (tmp_path / "sentences.tsv").write_text(rows)
    # In a new process, because the hub's address is read on import.
    code = (
        "import pathlib; from conceptlayers.studies.fill_mask.stages.questions import run; "
        "run(pathlib.Path(), sentences='sentences.tsv', split='test', limit=None, "
        "origin={'hub': 'community-datasets/proto_qa', 'revision': 'main'})"
    )
    with hub.serve({"community-datasets/proto_qa": hub.repository(subsets)}) as endpoint:
        local = {"HF_ENDPOINT": endpoint, "HF_HOME": "hf", "HF_UPDATE_DOWNLOAD_COUNTS": "0"}
        subprocess.run(
            [sys.executable, "-c", code], cwd=tmp_path, env=os.environ | local, check=True
        )
    clusters = [[2, ["a", "b"]], [1, ["c"]]]
    assert load_questions(tmp_path) == [
        Question("r2q1", "A [MASK].", clusters, crowdsourced=True),
        Question("dev-scraped_q1", "The [MASK].", clusters, crowdsourced=False),
    ]


def test_measures():
    answer = Answer(
        [["Dogs", "puppy", "wolf"], ["puppy"], ["pig", "cat"]],
        groups={"dog": 7, "puppy": 7, "cats": 2, "kitten": 2},
    )
    vectors = {"Dogs": np.array([2.0, 0]), "wolf": np.array([1.0, 0]), "cat": np.array([0.6, 0.8])}
    values = measure(PETS, answer, lambda q, word: float(q.match(word) is not None), vectors)
    found = {(metric, k): value for metric, k, value in values}
    expected = {
        ("precision", 1): 2 / 3,
        ("precision", 10): 4 / 6,
        ("good_words", 10): 4 / 6,
        ("one_good", 3): 1,
        ("two_good", 3): 1 / 3,
        ("coverage", 1): 0.5,
        ("coverage", 10): 0.5,  # The dogs count once, and "pig" is no "guinea pig".
        ("ari", None): 1,
        ("coherence_within", 10): 1,
        ("coherence_between", 10): 0.6,
    }
    assert {key: found[key] for key in expected} == pytest.approx(expected)
    assert PETS.coverage(["cat", "dog"]) == 0.8


def test_disputes():
    assert Answer([["a", "b"], ["c"]]).weights() == {"a": 1, "b": 1, "c": 0.5}
    words = pd.DataFrame(
        [(0.1, 0.9, 1), (0.9, 0.4, 0), (0.45, 0.575, 0.5), (0.5, 0.9, 1), (0.9, 0.9, 1)],
        columns=["bert", "concept", "score"],
    ).assign(question="q")
    disputed = classify(words, 0.15)
    assert disputed.scenario.to_dict() == {0: "raised", 1: "lowered", 2: "buffer"}
    assert normalised(disputed).tolist() == [0.5, -0.5, 0]


def test_a_completion_takes_its_highest_rating(tmp_path):
    pairs = [(PETS.sentence, word) for word in ("dog", "null", "=1")]
    sheet = pd.read_csv(write_sheet(pairs, tmp_path), skiprows=1, keep_default_na=False)
    assert set(sheet.completion) == {"dog", "null", "'=1"}

    def fill(name, separator, **ratings):
        filled = sheet.assign(rating=sheet.completion.map(ratings))
        filled.to_csv(tmp_path / name, sep=separator, index=False)
        return tmp_path / name

    first = fill("a.csv", ",", dog="Likely ", null="does not make sense")
    second = fill("b.csv", ";", dog="does not make sense", null="Possible, but unlikely")
    assert read_ratings([first, second]) == {item(*pairs[0]): 1, item(*pairs[1]): 0.5}
    with pytest.raises(InputError, match="is rated 'yes'"):
        read_ratings([fill("c.csv", ",", dog="yes")])


def test_publishing_again_keeps_a_filled_sheet(tmp_path):
    (source := tmp_path / "store").mkdir()
    filled = tmp_path / "run" / write_sheet([(PETS.sentence, "dog")], source).name
    (tmp_path / "report.html").touch()
    publish(source, tmp_path, filled.parent)
    filled.write_text("hours of work")
    publish(source, tmp_path, filled.parent)
    assert filled.read_text() == "hours of work"


def test_word2vec_files(tmp_path):
    rows = {"dog": [1.0, 2.0], "café": [0.5, -1.0], "cat": [3.0, 4.0]}
    text = "3 2\n" + "".join(f"{word} {x} {y} \n" for word, (x, y) in rows.items())
    binary = b"3 2\n" + b"".join(
        word.encode() + b" " + np.array(v, "<f4").tobytes() + b"\n" for word, v in rows.items()
    )
    for name, content in {"v.txt": text.encode(), "v.bin": binary}.items():
        (tmp_path / name).write_bytes(content)
        found = word2vec_vectors(tmp_path / name, ["café", "cat", "emu"])
        assert {word: v.tolist() for word, v in found.items()} == {"café": [0.5, -1], "cat": [3, 4]}
        (tmp_path / name).write_bytes(content[:-8])
        with pytest.raises(InputError, match="no word2vec file"):
            word2vec_vectors(tmp_path / name, ["cat"])
