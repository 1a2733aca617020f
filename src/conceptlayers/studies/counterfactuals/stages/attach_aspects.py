"""Attach each aspect to a model twice, by its name and with more words. No label is read."""

from pathlib import Path

import pandas as pd

from conceptlayers.attachment.attach import attach
from conceptlayers.studies.shared.loading import Encoder


def by_name(aspect: str) -> str:
    """Name the concept that an aspect's name alone defines."""
    return f"{aspect}, by name"


def run(
    out: Path,
    *,
    original: Encoder,
    reviews: Path,
    words: dict[str, list[str]],
    unrelated: str,
    seed: int,
    reader: Path | None = None,
) -> None:
    """`reader` is the sentence encoder that reads passages for a model that is none."""
    texts = pd.read_parquet(reviews / "train.parquet")["text"].tolist()
    concepts = [*words, unrelated]
    model = attach(
        original["folder"], texts, concepts, encoder=reader, seed=seed, device=original["device"]
    )
    # Adding spares a second fit, and leaves the first concepts as they are.
    model.rename({aspect: by_name(aspect) for aspect in words})
    model.add(words, texts)
    model.save_pretrained(out / "model")
