"""The paper's intervention: multiply one concept, and see which test reviews change sides."""

from pathlib import Path

import numpy as np
import pandas as pd
from scipy.special import softmax

from conceptlayers.errors import InputError
from conceptlayers.studies.heads import predict
from conceptlayers.studies.loading import Encoder, Texts, load_backbone, load_corpus, load_model
from conceptlayers.studies.metrics import estimate

_SIDES = ("negative", "positive")


def run(
    out: Path,
    *,
    encoder: Encoder,
    model: Path,
    texts: Texts,
    data: Path,
    embeddings: Path,
    heads: Path,
    concept: str,
    factors: list[float],
    resamples: int,
    seed: int,
) -> None:
    teacher = load_backbone(encoder)
    student, corpus = load_model(teacher, model), load_corpus(teacher, texts, "test")
    reviews = pd.read_parquet(data / "test.parquet")
    before = softmax(predict(heads, np.load(embeddings / "test.npy"))[0], axis=1)
    if before.shape[1] != len(_SIDES):
        raise InputError("intervention.dataset needs two classes: negative first, then positive.")
    right = before.argmax(1) == reviews["label"].to_numpy()

    rates, flips = [], []
    for factor in factors:
        edited = student.encode(corpus, multiply={concept: factor})
        after = softmax(predict(heads, edited)[0], axis=1)
        flipped = after.argmax(1) != before.argmax(1)
        for label, side in enumerate(_SIDES):
            group = right & (reviews["label"] == label).to_numpy()
            if group.any():
                rate = estimate(flipped[group].astype(float), resamples, seed)
                rates.append({"metric": f"{side}_flips", "factor": factor, **rate})
            shown = reviews.assign(factor=factor, side=side, before=before[:, 1], after=after[:, 1])
            flips.append(shown[group & flipped])
    pd.DataFrame(rates).assign(concept=concept, seed=0).to_csv(out / "test.csv", index=False)
    pd.concat(flips).to_parquet(out / "flips.parquet", index=False)
