"""Table 4: attenuate a concept by several factors, and see which test reviews change sides."""

from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from conceptlayers.studies.shared.effects import positive_probability, rate
from conceptlayers.studies.shared.loading import Encoder, Texts, load_corpus, load_network


def run(
    out: Path,
    *,
    encoder: Encoder,
    model: Path,
    texts: Texts,
    data: Path,
    embeddings: Path,
    heads: Path,
    concepts: list[str],
    factors: list[float],
) -> None:
    """Write the rates for every edit, and the flipped reviews for one factor of each concept.

    That is the factor which turns most true negatives positive, as those are what Table 4 quotes.
    """
    network = load_network(encoder, model)
    corpus = load_corpus(network, texts, "test")
    reviews = pd.read_parquet(data / "test.parquet")
    reviews["side"] = np.where(reviews["label"], "positive", "negative")
    reviews["before"] = positive_probability(heads, np.load(embeddings / "test.npy"))
    is_right = (reviews["before"] > 0.5) == reviews["label"]

    rates: list[dict[str, Any]] = []
    quoted = []
    for concept in concepts:
        flips = []
        for factor in factors:
            edited = network.embeddings(corpus, network.edits({concept: factor}))
            key: dict[str, Any] = {"concept": concept, "factor": factor}
            right = reviews.assign(after=positive_probability(heads, edited), **key)[is_right]
            flipped = (right["before"] > 0.5) != (right["after"] > 0.5)
            for side, own in flipped.groupby(right["side"]):
                rates.append(key | {"metric": f"{side}_flips", **rate(own.to_numpy())})
            flips.append(right[flipped])
        quoted.append(max(flips, key=lambda rows: (rows["side"] == "negative").sum()))
    pd.DataFrame(rates).assign(variant="main").to_csv(out / "test.csv", index=False)
    pd.concat(quoted).to_parquet(out / "flips.parquet", index=False)
