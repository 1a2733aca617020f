"""Completions on which BERT and a recipe disagree."""

import numpy as np
import pandas as pd

from conceptlayers.studies.fill_mask.completions import BERT, Answers


def shared_words(answers: Answers, recipe: str) -> pd.DataFrame:
    """A row for each `question` and `word` that both rank, with its `bert` and `concept` weight."""
    rows = []
    for question, answer in answers[recipe, "main"].items():
        bert = answers[BERT][question].weights()
        rows += [(question, w, bert[w], ours) for w, ours in answer.weights().items() if w in bert]
    table = pd.DataFrame(rows, columns=["question", "word", "bert", "concept"])
    return table.astype({"bert": float, "concept": float})


def classify(words: pd.DataFrame, buffer: float) -> pd.DataFrame:
    """The words in dispute or in the buffer (the middle of both lists), with their `scenario`."""
    bert, concept = (
        np.sign(offset) * (offset.abs() > buffer / 2 + 1e-9)
        for offset in (words["bert"] - 0.5, words["concept"] - 0.5)
    )
    scenario = concept.map({1: "raised", 0: "buffer", -1: "lowered"})
    disputed: pd.DataFrame = words.assign(scenario=scenario)[concept == -bert]
    return disputed


def normalised(disputed: pd.DataFrame) -> "pd.Series[float]":
    """Each `score` less its sentence's mean in the buffer; NaN where a sentence has none there."""
    buffer = disputed[disputed["scenario"] == "buffer"].groupby("question")["score"].mean()
    return disputed["score"] - disputed["question"].map(buffer).astype(float)
