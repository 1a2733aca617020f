"""Judge every system's completions, by ratings or else by people's answers."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from conceptlayers.errors import InputError
from conceptlayers.studies.fill_mask.answers import Question, load_questions
from conceptlayers.studies.fill_mask.completions import Answer, load_answers
from conceptlayers.studies.fill_mask.disputes import classify, shared_words
from conceptlayers.studies.fill_mask.estimates import KEY, dispute_rows, mean_rows
from conceptlayers.studies.fill_mask.measures import TOP, measure
from conceptlayers.studies.fill_mask.ratings import item, read_ratings
from conceptlayers.studies.fill_mask.vectors import model_vectors, word2vec_vectors


def run(
    out: Path,
    *,
    questions: Path,
    completions: list[Path],
    recipes: list[str],
    sheets: list[Path],
    least_rated: float,
    vectors: dict[str, Any],
    buffer: float,
    resamples: int,
    seed: int,
) -> None:
    """Write the metrics to `test.csv`, and the words that BERT also ranks to `words.parquet`.

    The sheets judge if they rate the share `least_rated` of every system's top words. Only then
    do the metrics include `rated_share`.
    """
    asked = {question.id: question for question in load_questions(questions)}
    answers = load_answers(completions)
    ratings = read_ratings(sheets)
    shares = {system: _rated_share(own, asked, ratings) for system, own in answers.items()}
    main = [share for (_, variant), share in shares.items() if variant == "main"]
    is_rated = bool(sheets) and min(main) >= least_rated

    def judge(question: Question, word: str) -> float:
        if is_rated:
            return ratings.get(item(question.sentence, word), np.nan)
        return float(question.match(word) is not None)

    tops = (answer.concepts[:TOP] for system in answers.values() for answer in system.values())
    words = {word for top in tops for concept in top for word in concept}
    read_vectors = word2vec_vectors if "path" in vectors else model_vectors
    word_vectors = read_vectors(**vectors, words=words)
    values = pd.DataFrame(
        [
            (*system, metric, k or 0, question, value)
            for system, by_question in answers.items()
            for question, answer in by_question.items()
            for metric, k, value in measure(asked[question], answer, judge, word_vectors)
        ],
        columns=[*KEY, "question", "value"],
    ).dropna()
    if not (values["metric"] == "precision").any():
        raise InputError("fill_mask.ratings: the sheets rate none of this run's completions.")

    shared = pd.concat([shared_words(answers, name).assign(recipe=name) for name in recipes])
    pairs = zip(shared["question"], shared["word"], strict=True)
    shared["score"] = np.array([judge(asked[question], word) for question, word in pairs], float)
    shared["sentence"] = [asked[question].sentence for question in shared["question"]]
    shared = shared.dropna().reset_index(drop=True)
    shared.to_parquet(out / "words.parquet")

    rows = list(mean_rows(values, resamples, seed))
    for name in recipes:
        disputed = classify(shared[shared["recipe"] == name], buffer)
        own = dispute_rows(disputed, resamples, seed)
        rows += [{"recipe": name, "variant": "main", **row} for row in own]
    for system, share in shares.items() if is_rated else ():
        rows.append(dict(zip([*KEY, "value"], [*system, "rated_share", TOP, share], strict=True)))
    pd.DataFrame(rows).replace({"k": {0: np.nan}}).to_csv(out / "test.csv", index=False)


def _rated_share(
    answers: Mapping[str, Answer], asked: Mapping[str, Question], ratings: Mapping[str, float]
) -> float:
    """Tell what share of the words in one system's top concepts has a rating."""
    rated = [
        item(asked[question].sentence, word) in ratings
        for question, answer in answers.items()
        for words in answer.concepts[:TOP]
        for word in words
    ]
    return sum(rated) / max(len(rated), 1)
