"""Fitting and teaching a tagger on a task, as a user would."""

import copy
from collections.abc import Callable

import numpy as np
import pandas as pd

from conceptlayers.studies.reading.sets import Task
from conceptlayers.tagger.tagger import Tagger

# From a task to a (test texts, concepts) table of probabilities or booleans.
Method = Callable[[Task], pd.DataFrame]


def probabilities(tagger: Tagger, texts: pd.Index) -> pd.DataFrame:
    """What `tag` compares with a half: the probability of each text's likeliest passage."""
    reader = tagger._reader
    logits = np.concatenate([reading.strongest() for reading in reader.read(list(texts))])
    return pd.DataFrame(reader.settings.probabilities(logits), texts, reader.names)


def taught(
    tagger: Tagger, train: pd.DataFrame, answers: int, a_round: int
) -> tuple[Tagger, dict[str, "pd.Series[bool]"]]:
    """A copy of the tagger after so many of people's answers for each concept, and the answers.

    It asks about passages of the training rows, and people's label of the passage's text answers.
    """
    tagger = copy.copy(tagger)
    given = {}
    for name in map(str, train):
        unasked = labels = train[~train.index.duplicated()][name].dropna().astype(bool)
        for count in range(0, answers, a_round):
            doubtful = tagger.doubtful(name, unasked.index, min(a_round, answers - count))
            asked = unasked.iloc[doubtful["row"].unique()]
            if len(asked):
                tagger.teach(name, yes=asked.index[asked], no=asked.index[~asked])
            unasked = unasked.drop(asked.index)
        given[name] = labels.drop(unasked.index)
    return tagger, given
