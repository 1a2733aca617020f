"""Read restaurant sentences with the polarity of each aspect, and split them into halves."""

import tempfile
from pathlib import Path
from xml.etree import ElementTree

import datasets
import numpy as np
import pandas as pd

from conceptlayers.errors import InputError
from conceptlayers.studies.shared.texts import read_file, sample, with_roles, write_split

_POLARITIES = ["", "positive", "negative", "neutral", "conflict"]


def run(out: Path, *, file: Path, columns: list[str], seed: int) -> None:
    datasets.disable_progress_bars()
    roles = {name: name for name in ("text", *columns)}
    with tempfile.TemporaryDirectory(dir=out) as scratch:
        is_xml = file.suffix.lower() == ".xml"
        rows = _semeval(file, columns) if is_xml else read_file(file, [*roles], Path(scratch))
        rows = with_roles(rows, roles, str(file))
        table = sample(rows, None, seed, origin=str(file))
        for name in columns:
            table[name] = _polarities(table, name, file)
        table["half"] = np.arange(len(table)) * 2 // len(table)
        write_split(rows, table, out / "test.parquet")


def _polarities(table: pd.DataFrame, name: str, file: Path) -> "pd.Series[str]":
    labels = table[name].astype("string").fillna("").str.strip().str.casefold()
    if len(odd := table[~labels.isin(_POLARITIES)]):
        raise InputError(
            f"{file}: data row {odd['row'].iloc[0] + 1} has {name}={odd[name].iloc[0]!r}. "
            f"Leave it empty, or write {', '.join(_POLARITIES[1:])}."
        )
    return labels


def _semeval(file: Path, columns: list[str]) -> datasets.Dataset:
    """The XML in which SemEval-2014 task 4 is distributed."""
    try:
        sentences = ElementTree.parse(file).findall("sentence")
    except ElementTree.ParseError as error:
        raise InputError(f"Can't read {file}: {error}") from None
    labels = [
        {c.get("category", "").split("/")[0]: c.get("polarity") for c in s.iter("aspectCategory")}
        for s in sentences
    ]
    cells = {name: [row.get(name) or "" for row in labels] for name in columns}
    return datasets.Dataset.from_dict({"text": [s.findtext("text") for s in sentences], **cells})
