"""Sample a data set and split it. Later stages read only the splits that they may see."""

import json
import re
import tempfile
from pathlib import Path
from typing import Any

import datasets

from conceptlayers.studies.texts import hold_out, number_labels, read_file, read_hub, sample


def run(
    out: Path,
    *,
    name: str,
    origin: dict[str, Any],
    columns: dict[str, str],
    rows: dict[str, int | None],
    validation_share: float,
    skip: re.Pattern[str] | None,
    seed: int,
) -> None:
    datasets.disable_progress_bars()
    splits = {}
    with tempfile.TemporaryDirectory(dir=out) as scratch:
        for split, limit in rows.items():
            if "files" in origin:
                where = str(origin["files"][split])
                source = read_file(origin["files"][split], list(columns.values()), Path(scratch))
            else:
                where = f"{origin['hub']} ({split})"
                source = read_hub(**origin, split=split)
            splits[split] = sample(source, columns, limit, seed, origin=where, skip=skip)

    train = splits["train"]
    if "test" in splits:
        train = train[~train["text"].isin(splits["test"]["text"])]
        print(f"dropped {len(splits['train']) - len(train)} training rows that are test rows too")
    splits |= hold_out(train, validation_share, name)
    classes = number_labels(splits, name) if "label" in columns else []

    for split, table in splits.items():
        table.to_parquet(out / f"{split}.parquet", index=False)
    summary = {"rows": {split: len(table) for split, table in splits.items()}, "classes": classes}
    (out / "summary.json").write_text(json.dumps(summary), encoding="utf-8")
