"""Remove each case's aspect with the attached model, and with the baselines that need no weld."""

from pathlib import Path

import numpy as np
import pandas as pd

from conceptlayers.attachment.model import AttachedModel
from conceptlayers.errors import InputError
from conceptlayers.studies.counterfactuals.baselines import delete_keywords, fit_leace
from conceptlayers.studies.counterfactuals.pairs import MENTIONED, NOT_MENTIONED, label_column
from conceptlayers.studies.counterfactuals.sentiment import Sentiment
from conceptlayers.studies.counterfactuals.stages.attach_aspects import by_name
from conceptlayers.studies.shared.metrics import Floats

_CLASSES = {"1": 0, "2": 0, "4": 1, "5": 1}  # by a review's stars


def run(
    out: Path,
    *,
    model: Path,
    head: Path | None,
    reviews: Path,
    keywords: dict[str, list[str]],
    unrelated: str,
    device: str,
) -> None:
    sentiment = Sentiment(AttachedModel.from_pretrained(model / "model", device=device), head)
    train = pd.read_parquet(reviews / "train.parquet")
    cases = pd.read_parquet(reviews / "cases.parquet")
    texts = cases["text"].tolist()

    concepts = {
        "main": [by_name(aspect) for aspect in cases["aspect"]],
        "words": cases["aspect"].tolist(),
        "unrelated": [unrelated] * len(cases),
    }
    # One call for all three, so that each text's passages are read only once.
    listed = [concept for own in concepts.values() for concept in own]
    attenuated = sentiment.without(texts * len(concepts), listed, "attenuate")
    edited = dict(zip(concepts, np.split(attenuated, len(concepts)), strict=True))

    edited["unedited"] = sentiment.unedited(texts)
    edited["keywords"] = np.empty(len(cases))
    edited["leace"] = np.empty(len(cases))
    for aspect, words in keywords.items():
        own = cases[cases["aspect"] == aspect]
        if len(own):
            edited["keywords"][own.index] = sentiment.unedited(delete_keywords(own["text"], words))
            edited["leace"][own.index] = _leace(sentiment, train, aspect, own["text"].tolist())
    sentiment.outcomes(cases, edited).to_parquet(out / "outcomes.parquet", index=False)


def _leace(sentiment: Sentiment, train: pd.DataFrame, aspect: str, texts: list[str]) -> Floats:
    """Erase whether the aspect is mentioned from what the head reads, and run the head."""
    label = label_column(aspect)
    rows = train[train[label].isin([*MENTIONED, NOT_MENTIONED]) & train["stars"].isin(_CLASSES)]
    if rows.empty:
        raise InputError(f"LEACE needs training reviews with {label} and 1, 2, 4 or 5 stars.")
    mentions = rows[label].isin(MENTIONED)
    erase = fit_leace(sentiment.summaries(rows["text"]), mentions, rows["stars"].map(_CLASSES))
    return sentiment.of_summaries(erase(sentiment.summaries(texts)))
