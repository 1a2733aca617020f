"""Attach a data set's class names to a decoder. No label is read."""

import time
from pathlib import Path

import pandas as pd

from conceptlayers.attachment.attach import attach
from conceptlayers.studies.steering.labelled import attached_count


def run(
    out: Path,
    *,
    original: Path,
    reader: Path,
    concepts: list[str],
    data: Path | None,
    rows: int | None,
    seed: int,
    device: str,
) -> None:
    """With no `data`, the decoder writes its own texts."""
    texts = None
    if data and rows:
        train = pd.read_parquet(data / "train.parquet")["text"]
        texts = train.iloc[: attached_count(len(train), rows)].tolist()
    started = time.process_time()
    model = attach(original, texts, concepts, encoder=reader, seed=seed, device=device)
    print(f"attached {len(concepts)} concepts in {time.process_time() - started:.0f} s of CPU time")
    model.save_pretrained(out / "model")
