"""Weld in a bottleneck that has the aspects by name, and remove each case's aspect in it."""

from pathlib import Path

import pandas as pd

from conceptlayers.bottleneck.conceptualize import conceptualize
from conceptlayers.studies.counterfactuals.config import BottleneckBaseline
from conceptlayers.studies.counterfactuals.sentiment import Sentiment
from conceptlayers.studies.shared.loading import Encoder


def run(
    out: Path,
    *,
    original: Encoder,
    head: Path | None,
    reviews: Path,
    aspects: list[str],
    settings: BottleneckBaseline,
    seed: int,
) -> None:
    device = original["device"]
    model = conceptualize(
        original["folder"],
        pd.read_parquet(reviews / "train.parquet")["text"].tolist(),
        settings.concepts,
        include=aspects,
        ontology=settings.ontology,
        weld_tokens=settings.weld_tokens,
        seed=seed,
        device=device,
        precision=original["precision"],
    )
    model.save_pretrained(out / "model")

    sentiment = Sentiment(model, head)
    cases = pd.read_parquet(reviews / "cases.parquet")
    texts = cases["text"].tolist()
    concepts = cases["aspect"].tolist()
    edited = {
        "bottleneck": sentiment.without(texts, concepts, "attenuate"),
        "multiply": sentiment.without(texts, concepts, "multiply"),
    }
    sentiment.outcomes(cases, edited).to_parquet(out / "outcomes.parquet", index=False)
