"""Attenuate Table 4's concept in restaurant sentences, and count the complaints that flip."""

from pathlib import Path

import pandas as pd

from conceptlayers.studies.meaning.effects import Effects
from conceptlayers.studies.meaning.halves import write_halves
from conceptlayers.studies.shared.loading import Encoder, Texts, load_corpus, load_network


def run(
    out: Path,
    *,
    encoder: Encoder,
    model: Path,
    texts: Texts,
    data: Path,
    heads: Path,
    concept: str,
    aspect: str,
    aspects: list[str],
    resamples: int,
    seed: int,
) -> None:
    """Judge removing `concept` as a way to remove `aspect`, which the layer need not have."""
    network = load_network(encoder, model)
    sentences = pd.read_parquet(data / "test.parquet")
    corpus = load_corpus(network, texts, "test")
    unedited = network.embeddings(corpus)
    edited = network.embeddings(corpus, network.edits({concept: 0.0}))
    effects = Effects(
        network.original, network.names(), heads, sentences, unedited, aspects, resamples, seed
    )
    key = {"variant": "table_4", "concept": aspect, "factor": 0.0}
    write_halves((key | figure for figure in effects.figures(aspect, [edited])), out)
