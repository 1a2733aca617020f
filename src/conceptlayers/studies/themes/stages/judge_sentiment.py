"""Compare the sentiment towards each aspect with people's, where they saw praise or a complaint."""

from pathlib import Path

import numpy as np
import pandas as pd

from conceptlayers.analysis.quotes import text_sentiment
from conceptlayers.attachment.attach import attach
from conceptlayers.reading.sentiment import Sentiment
from conceptlayers.studies.shared.metrics import estimate
from conceptlayers.studies.themes.measures import balanced_accuracy, read_splits

_SIGNS = {"negative": -1, "positive": 1}


def run(
    out: Path,
    *,
    model: Path,
    nli: Path,
    files: list[Path],
    aspects: list[str],
    rows: int,
    resamples: int,
    seed: int,
    device: str,
) -> None:
    """An aspect's sentiment is that which `themes` counts or, with no mention, the whole text's."""
    train, test = read_splits(files, aspects, rows, seed)
    texts = test["text"].tolist()
    attached = attach(model, train["text"], aspects, seed=seed, device=device)
    mentions = attached.mentions(texts, sentiment=str(nli)).rename(columns={"probability": "score"})
    found = text_sentiment(mentions).rename("sentiment")
    found = found.groupby([mentions["row"], mentions["concept"]]).first()
    whole = Sentiment.load(str(nli), str(attached.device)).of(texts)

    pairs = test[aspects].rename_axis("row").reset_index().melt("row", var_name="concept")
    pairs = pairs[pairs["value"].isin(_SIGNS)].join(found, on=["row", "concept"])
    truth = pairs["value"].map(_SIGNS)
    of_text = pd.Series(whole[pairs["row"]], pairs.index)
    variants = {
        "main": pairs["sentiment"].fillna(of_text),
        "mentioned": pairs["sentiment"].dropna(),
        "whole_texts": of_text,
    }
    metrics = [
        {"variant": variant, "metric": "balanced_accuracy"}
        | estimate(np.column_stack([ours, truth[ours.index]]), resamples, seed, balanced_accuracy)
        for variant, ours in variants.items()
    ]
    pd.DataFrame(metrics).to_csv(out / "test.csv", index=False)
