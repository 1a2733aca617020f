"""The two halves of the restaurant sentences, by their number in the column `half`.

The bottleneck's scores and its edit were designed on the first half. So its figures are validation
figures, and only the second half's reach `metrics.csv` and the tables.
"""

from collections.abc import Iterable
from pathlib import Path
from typing import Any

import pandas as pd

DESIGN = 0
HELD_OUT = 1
HALVES = (DESIGN, HELD_OUT)


def write_halves(rows: Iterable[dict[str, Any]], out: Path) -> None:
    """Write rows of metrics to `validation.csv` or `test.csv`, by their `half`."""
    table = pd.DataFrame(rows)
    for half, name in {DESIGN: "validation.csv", HELD_OUT: "test.csv"}.items():
        table[table["half"] == half].drop(columns="half").to_csv(out / name, index=False)
