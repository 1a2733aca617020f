"""Remove each aspect from restaurant sentences with an attached model, and by keywords."""

from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from conceptlayers.attachment.attach import attach
from conceptlayers.studies.counterfactuals.baselines import delete_keywords
from conceptlayers.studies.shared.effects import Effects
from conceptlayers.studies.shared.halves import write_halves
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
    keywords: dict[str, list[str]],
    resamples: int,
    seed: int,
) -> None:
    """Attach on the first `rows` training `reviews`. The `heads` are the original's."""
    device = encoder["device"]
    fitted = pd.read_parquet(reviews / "train.parquet")["text"].head(rows).tolist()
    model = attach(encoder["folder"], fitted, list(keywords), seed=seed, device=device)

    sentences = pd.read_parquet(data / "test.parquet")
    texts = sentences["text"].tolist()
    unedited = model.encode(texts)
    effects = Effects(
        model._backbone, model.concepts, heads, sentences, unedited, aspects, resamples, seed
    )
    figures: list[dict[str, Any]] = []
    for aspect, words in keywords.items():
        # An emptied sentence has no prediction, so it must not count as a flip.
        emptied = np.array([[each.emptied] for each in model._edit({aspect: 0}).rewrite(texts)])
        edits = {
            "main": np.where(emptied, unedited, model.encode(texts, attenuate={aspect: 0})),
            "keywords": model.encode(delete_keywords(texts, words)),
        }
        for variant, edited in edits.items():
            key = {"variant": variant, "concept": aspect}
            figures += [key | figure for figure in effects.figures(aspect, [edited])]
    write_halves((row for row in figures if not row["metric"].endswith("_shift")), out)
