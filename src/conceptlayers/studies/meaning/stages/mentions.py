"""Does a concept's score find the sentences that mention it?"""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from sklearn.preprocessing import normalize

from conceptlayers.bottleneck.network import Network
from conceptlayers.errors import InputError
from conceptlayers.studies.shared.halves import HALVES, write_halves
from conceptlayers.studies.shared.loading import Encoder, Texts, load_corpus, load_network
from conceptlayers.studies.shared.metrics import Labels, auroc, estimate


def run(
    out: Path,
    *,
    encoder: Encoder,
    model: Path,
    texts: Texts,
    data: Path,
    aspects: list[str],
    unrelated: list[str],
    resamples: int,
    seed: int,
) -> None:
    sentences = pd.read_parquet(data / "test.parquet")
    mentions = sentences[aspects] != ""
    for aspect in aspects:
        if mentions[aspect].nunique() < 2:
            raise InputError(f"Some sentences must mention {aspect}, and some must not.")

    network = load_network(encoder, model)
    corpus = load_corpus(network, texts, "test")
    scores = pd.DataFrame(network.scores(corpus), columns=network.names())
    original = Network(network.original)
    cosines = normalize(original.embeddings(corpus)) @ normalize(original.embeddings(aspects)).T
    plain = pd.DataFrame(cosines, columns=aspects)
    # For each aspect, the columns of scores that try to find it.
    readers = {
        "main": {aspect: scores[[aspect]] for aspect in aspects},
        "plain_cosine": {aspect: plain[[aspect]] for aspect in aspects},
        "shuffled_names": {aspect: scores[aspects].drop(columns=aspect) for aspect in aspects},
        "unrelated": dict.fromkeys(aspects, scores[unrelated]),
    }
    rows: list[dict[str, Any]] = []
    for variant, columns in readers.items():
        for aspect, pairs in _pairs(columns, mentions):
            key = {"variant": variant, "metric": "auroc", "concept": aspect}
            for half in HALVES:
                own = pairs[sentences["half"] == half]
                rows.append({"half": half, **key, **estimate(own, resamples, seed, _mean_auroc)})
    write_halves(rows, out)


def _pairs(
    columns: dict[str, pd.DataFrame], mentions: pd.DataFrame
) -> Iterator[tuple[str, Labels]]:
    """Yield each aspect, and then `mean`, with its (sentences, readers, 2) ranks and mentions."""
    every = []
    for aspect, scores in columns.items():
        ranks = scores.rank(method="dense").astype(int)
        own = [np.c_[ranks[reader], mentions[aspect]] for reader in ranks]
        every += own
        yield aspect, np.stack(own, 1)
    yield "mean", np.stack(every, 1)


def _mean_auroc(pairs: Labels) -> float:
    return float(np.mean([auroc(ranks, truth > 0) for ranks, truth in pairs.transpose(1, 2, 0)]))
