"""Read CEBaB: training reviews to fit on, and the validation reviews' pairs and bystanders."""

import tempfile
from pathlib import Path
from typing import Any

import datasets
import pandas as pd

from conceptlayers.errors import InputError
from conceptlayers.studies.counterfactuals.pairs import build_cases, review_columns
from conceptlayers.studies.shared.texts import read_file, read_hub, with_roles


def run(out: Path, *, origin: dict[str, Any], aspects: list[str]) -> None:
    datasets.disable_progress_bars()
    columns = review_columns(aspects)
    with tempfile.TemporaryDirectory(dir=out) as scratch:
        train = _read(origin, "train_exclusive", columns, Path(scratch))
        validation = _read(origin, "validation", columns, Path(scratch))
    cases = build_cases(validation, aspects)
    if cases["edited"].isna().all():
        raise InputError("No validation review of CEBaB has a version that leaves an aspect out.")
    train.to_parquet(out / "train.parquet", index=False)
    cases.to_parquet(out / "cases.parquet", index=False)


def _read(
    origin: dict[str, Any], split: str, columns: dict[str, str], scratch: Path
) -> pd.DataFrame:
    """Read the rows of one split that have a text. All columns but `is_original` are text."""
    if "files" in origin:
        where = str(origin["files"][split])
        rows = read_file(origin["files"][split], [*columns.values()], scratch)
    else:
        where = f"{origin['hub']} ({split})"
        rows = read_hub(origin["hub"], None, origin["revision"], split)
    table: pd.DataFrame = with_roles(rows, columns, where).to_pandas().astype("string").fillna("")
    table["is_original"] = table["is_original"].str.casefold() == "true"
    return table[table["text"].str.strip() != ""]
