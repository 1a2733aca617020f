"""A corpus's texts, each with the concepts that people found in it."""

from collections.abc import Sequence
from pathlib import Path

import pandas as pd

from conceptlayers.studies.mentions.config import Corpus
from conceptlayers.studies.shared.files import read_table


def read_splits(corpus: Corpus, files: Sequence[Path]) -> tuple[pd.DataFrame, pd.DataFrame]:
    """The training and the held-out rows: a column `text`, and one of booleans a concept."""
    rows = _labelled(corpus, files[0])
    if corpus.joined_by:
        keys = [read_table(file, [corpus.joined_by])[corpus.joined_by] for file in files]
        is_held_out = keys[0].isin(keys[1]).to_numpy()
    elif corpus.test:
        return rows, _labelled(corpus, files[1])
    else:
        is_held_out = rows.index % 3 == 2
    return rows[~is_held_out].reset_index(drop=True), rows[is_held_out].reset_index(drop=True)


def _labelled(corpus: Corpus, file: Path) -> pd.DataFrame:
    table = read_table(
        file, ["text", *([corpus.listed_in] if corpus.listed_in else corpus.concepts)]
    )
    rows = table[["text"]].copy()
    for concept in corpus.concepts:
        if corpus.listed_in:
            mentions = pd.Series([concept in listed.split() for listed in table[corpus.listed_in]])
        else:
            mentions = table[concept] != ""
        rows[concept.replace("_", " ")] = mentions
    return rows
