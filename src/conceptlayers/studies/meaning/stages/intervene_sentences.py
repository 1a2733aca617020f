"""Attenuate Table 4's concepts in restaurant sentences, and count the complaints that flip."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

import pandas as pd

from conceptlayers.studies.meaning.config import CHOSEN, TABLE_4
from conceptlayers.studies.shared.effects import Effects, rate_difference
from conceptlayers.studies.shared.halves import DESIGN, HALVES, write_halves
from conceptlayers.studies.shared.loading import Encoder, Texts, load_corpus, load_network


def run(
    out: Path,
    *,
    encoder: Encoder,
    model: Path,
    texts: Texts,
    data: Path,
    heads: Path,
    concepts: list[str],
    factors: list[float],
    aspect: str,
    aspects: list[str],
    resamples: int,
    seed: int,
) -> None:
    """Judge each edit as a way to remove `aspect`, and choose a factor on the design half."""
    network = load_network(encoder, model)
    sentences = pd.read_parquet(data / "test.parquet")
    corpus = load_corpus(network, texts, "test")
    unedited = network.embeddings(corpus)
    effects = Effects(
        network.original, network.names(), heads, sentences, unedited, aspects, resamples, seed
    )
    rows = []
    for concept in concepts:
        figures = {}
        for factor in factors:
            edited = network.embeddings(corpus, network.edits({concept: factor}))
            rates = list(effects.figures(aspect, [edited]))
            key = {"variant": TABLE_4, "concept": concept, "factor": factor}
            figures[factor] = [key | figure for figure in (*rates, *_gains(rates))]
            rows += figures[factor]
        chosen = max(figures.values(), key=_design_gain)
        rows += [figure | {"variant": CHOSEN} for figure in chosen]
    write_halves(rows, out)


def _gains(rates: list[dict[str, Any]]) -> Iterator[dict[str, Any]]:
    """For each half, how many more of the aspect's complaints flip than of the other complaints."""
    for half in HALVES:
        own = {figure["metric"]: figure for figure in rates if figure["half"] == half}
        if {"flips", "other_complaint_flips"} <= own.keys():
            gain = rate_difference(own["flips"], own["other_complaint_flips"])
            yield {"half": half, "metric": "flips_gain", **gain}


def _design_gain(figures: list[dict[str, Any]]) -> float:
    gains = (each for each in figures if (each["half"], each["metric"]) == (DESIGN, "flips_gain"))
    return sum(float(gain["value"]) for gain in gains)
