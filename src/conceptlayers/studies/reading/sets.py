"""A set's texts with what people found in each, divided into rows to fit on and rows to score."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import pandas as pd

from conceptlayers.studies.reading.config import LabelledSet
from conceptlayers.studies.shared.files import read_table

_POLARITIES = {"good": "positive", "bad": "negative"}
_DESIGN_TOPICS = 6  # of a paired set's training rows


@dataclass(frozen=True)
class Task:
    """What one tagger is fitted on, and scored on.

    Both tables have the texts as their index, and a column for each concept. A cell is 1 or 0, or
    NaN where people gave no label.
    """

    train: pd.DataFrame
    test: pd.DataFrame

    @property
    def names(self) -> list[str]:
        return list(self.train.columns)


def read_tasks(
    labelled: LabelledSet, files: Sequence[Path], for_design: bool = False
) -> list[Task]:
    """Read a set. `for_design` leaves its held-out rows alone, and divides its training rows."""
    if labelled.paired:
        pairs = read_table(files[0 if for_design else -1], ["topic", "text", "key_point", "match"])
        topics = [own for _, own in pairs.groupby("topic")]
        return [_topic_task(own) for own in topics[: _DESIGN_TOPICS if for_design else None]]
    columns = (
        [labelled.listed_in] if labelled.listed_in else [*labelled.concepts, *labelled.opinions]
    )
    train, test = read_splits(labelled, files, columns, for_design)
    return [Task(_truth(labelled, train), _truth(labelled, test))]


def read_splits(
    labelled: LabelledSet, files: Sequence[Path], columns: Sequence[str], for_design: bool = False
) -> tuple[pd.DataFrame, pd.DataFrame]:
    """Random samples of the training rows and of the held-out rows, with `text` and `columns`."""
    rows = read_table(files[0], ["text", *columns])
    if labelled.joined_by:
        keys = [read_table(file, [labelled.joined_by])[labelled.joined_by] for file in files]
        is_held_out = keys[0].isin(keys[1])
        train, test = rows[~is_held_out], rows[is_held_out]
    elif labelled.test:
        train, test = rows, read_table(files[1], ["text", *columns])
    else:
        train, test = _hold_out_a_third(rows)
    if for_design:
        train, test = _hold_out_a_third(train)
    # The sample is fixed, so that a run's seed changes the fit and not the rows that are scored.
    train, test = (each.sample(frac=1, random_state=0)[: labelled.rows] for each in (train, test))
    return train.reset_index(drop=True), test.reset_index(drop=True)


def _hold_out_a_third(rows: pd.DataFrame) -> tuple[pd.DataFrame, pd.DataFrame]:
    test = rows.iloc[2::3]
    return rows.drop(test.index), test


def _truth(labelled: LabelledSet, rows: pd.DataFrame) -> pd.DataFrame:
    truth = {}
    for concept in labelled.concepts:
        if labelled.listed_in:
            holds = [concept in listed.split() for listed in rows[labelled.listed_in]]
        else:
            holds = list(_is_marked(rows[concept]))
        truth[concept.replace("_", " ")] = holds
    for column, opening in labelled.opinions.items():
        for word, polarity in _POLARITIES.items():
            truth[f"{opening} {word}"] = list(rows[column] == polarity)
    return pd.DataFrame(truth, pd.Index(rows["text"]), dtype=float)


def _topic_task(pairs: pd.DataFrame) -> Task:
    """A topic has key points of its own, so half of its texts are held out."""
    matches = pairs.assign(match=_is_marked(pairs["match"]).astype(float))
    truth = matches.pivot_table("match", "text", "key_point").sample(frac=1, random_state=0)
    return Task(truth.iloc[::2], truth.iloc[1::2])


def _is_marked(cells: "pd.Series[str]") -> "pd.Series[bool]":
    return ~cells.str.casefold().isin(["", "false"])
