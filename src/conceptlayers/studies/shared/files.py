"""A small data set's file, read whole."""

from collections.abc import Sequence
from pathlib import Path

import pandas as pd

from conceptlayers.io.reading import read_rows


def read_table(file: Path, columns: Sequence[str]) -> pd.DataFrame:
    """Some columns as strings. An empty cell is an empty string."""
    return pd.DataFrame([row.cells for row in read_rows(file, columns)], columns=list(columns))
