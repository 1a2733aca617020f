"""Compare the sentiment towards each aspect with people's, where they saw praise or a complaint."""

from pathlib import Path

import numpy as np
import pandas as pd

from conceptlayers.studies.reading.config import LabelledSet
from conceptlayers.studies.reading.measures import balanced_accuracy, macro_f1
from conceptlayers.studies.reading.sets import read_splits
from conceptlayers.studies.shared.metrics import estimate
from conceptlayers.tagger.tagger import Tagger
from conceptlayers.themes.quotes import text_sentiment
from conceptlayers.themes.sentiment import CLEAR, Sentiment

_SIGNS = {"negative": -1, "positive": 1}


def run(
    out: Path,
    *,
    model: Path,
    nli: Path,
    files: list[Path],
    labelled: LabelledSet,
    resamples: int,
    seed: int,
    device: str,
) -> None:
    """An aspect's sentiment is that which `themes` counts or, with no mention, the whole text's."""
    aspects = labelled.concepts
    train, test = read_splits(labelled, files, aspects)
    texts = test["text"].tolist()
    tagger = Tagger.fit(train["text"], aspects, judge=nli, encoder=model, seed=seed, device=device)
    mentions = tagger.mentions(texts, sentiment=str(nli)).rename(columns={"probability": "score"})
    found = text_sentiment(mentions).rename("sentiment")
    found = found.groupby([mentions["row"], mentions["concept"]]).first()
    whole = Sentiment.load(str(nli), device).of(texts)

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
    # A text complains of an aspect, on the page, if its passages on it add up to a complaint.
    tones = found.unstack().reindex(index=test.index, columns=aspects)
    complaints = np.stack([tones <= -CLEAR, test[aspects] == "negative"], 1).astype(float)
    figure = estimate(complaints, resamples, seed, macro_f1)
    metrics.append({"variant": "main", "metric": "complaint_f1"} | figure)
    pd.DataFrame(metrics).to_csv(out / "test.csv", index=False)
