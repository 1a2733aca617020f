"""Two optional data sets of people's judgements: CLAIRE's ratings, and the cloze norms' answers."""

from pathlib import Path

import pandas as pd

from conceptlayers.errors import InputError
from conceptlayers.fill_mask.sentences import checked
from conceptlayers.fill_mask.words import stem
from conceptlayers.io.reading import read_rows
from conceptlayers.studies.fill_mask.answers import Question
from conceptlayers.studies.fill_mask.ratings import item

_PASSAGE = ["title", "before", "sentence", "after"]


def read_claire(path: Path) -> pd.DataFrame:
    """List each `question`, `sentence` and `word`, with its `score` and its rating sheet's `item`.

    The score is people's mean rating, moved from CLAIRE's scale of 1 to 5 to the paper's 0 to 1.
    """
    fillers = []
    for where, cells in read_rows(path, ["id", "filler", "rating", *_PASSAGE]):
        question, word, rating, *passage = cells
        sentence = _masked(passage[_PASSAGE.index("sentence")], where)
        score = (_number(rating, where, "rating", 1, 5) - 1) / 4
        key = item(" ".join(" ".join(passage).split()), word)
        fillers.append((question, sentence, word, score, key))
    if not fillers:
        raise InputError(f"{path} has no rows.")
    return pd.DataFrame(fillers, columns=["question", "sentence", "word", "score", "item"])


def read_cloze(path: Path) -> list[Question]:
    """Read each sentence with its answers. The forms of one word are one cluster."""
    answers = []
    for where, cells in read_rows(path, ["id", "sentence", "answer", "share"]):
        question, sentence, answer, share = cells
        people = _number(share, where, "share", 0, 1)
        answers.append((question, _masked(sentence, where), answer, stem(answer), people))
    table = pd.DataFrame(answers, columns=["id", "sentence", "answer", "stem", "share"])
    if table.empty or not (table.groupby("id")["share"].sum() > 0).all():
        raise InputError(f"{path} needs sentences, each with an answer whose share is above 0.")
    questions = []
    for key, rows in table.groupby("id", sort=False):
        forms = (same for _, same in rows.groupby("stem"))
        clusters = [(same["share"].sum(), same["answer"].tolist()) for same in forms]
        sentence = rows["sentence"].iloc[0]
        questions.append(Question(str(key), sentence, clusters, crowdsourced=False))
    return questions


def _masked(sentence: str, where: str) -> str:
    try:
        return checked(sentence)
    except InputError as error:
        raise InputError(f"{where}: {error}") from None


def _number(cell: str, where: str, name: str, low: int, high: int) -> float:
    value = float(pd.to_numeric(cell, errors="coerce"))
    if not low <= value <= high:
        raise InputError(f"{where}: a {name} is a number from {low} to {high}, not {cell!r}.")
    return value
