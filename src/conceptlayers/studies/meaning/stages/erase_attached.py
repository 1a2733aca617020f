"""Remove each aspect from restaurant sentences with an attached model, at its defaults."""

from pathlib import Path
from typing import Any

import pandas as pd

from conceptlayers.attachment.attach import attach
from conceptlayers.studies.meaning.effects import Effects
from conceptlayers.studies.meaning.halves import write_halves
from conceptlayers.studies.shared.loading import Encoder


def run(
    out: Path,
    *,
    encoder: Encoder,
    reviews: Path,
    rows: int,
    data: Path,
    heads: Path,
    aspects: list[str],
    removed: list[str],
    unrelated: list[str],
    resamples: int,
    seed: int,
) -> None:
    """Attach on the first `rows` training `reviews`. The `heads` are the original's."""
    device = encoder["device"]
    fitted = pd.read_parquet(reviews / "train.parquet")["text"].head(rows).tolist()
    model = attach(encoder["folder"], fitted, [*removed, *unrelated], seed=seed, device=device)
    model.save_pretrained(out / "model")

    sentences = pd.read_parquet(data / "test.parquet")
    texts = sentences["text"].tolist()
    unedited = model.encode(texts)
    mentions = model.tag(sentences["text"])
    effects = Effects(
        model._backbone, model.concepts, heads, sentences, unedited, aspects, resamples, seed
    )
    figures: list[dict[str, Any]] = []
    for aspect in removed:
        places = mentions.index[mentions[aspect]]
        edited = unedited.copy()
        if len(places):
            edited[places] = model.encode([texts[place] for place in places], attenuate={aspect: 0})
        key = {"variant": "attached", "concept": aspect, "factor": 0.0}
        figures += [key | figure for figure in effects.figures(aspect, [edited])]
    # This model has few other concepts, so their shift can't be compared with a bottleneck's.
    write_halves((row for row in figures if row["metric"] != "other_shift"), out)
