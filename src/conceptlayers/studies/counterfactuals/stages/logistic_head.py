"""Fit a logistic sentiment head to the original encoder's embeddings of some training rows."""

from pathlib import Path

import pandas as pd
import torch
from safetensors.torch import save_file
from sklearn.linear_model import LogisticRegression

from conceptlayers.errors import InputError
from conceptlayers.studies.shared.loading import Encoder, load_network


def run(out: Path, *, encoder: Encoder, data: Path, rows: int, logistic_c: float) -> None:
    train = pd.read_parquet(data / "train.parquet").head(rows)
    if set(train["label"]) != {0, 1}:
        raise InputError("counterfactuals.encoder needs rows of two classes: negative, positive.")
    original = load_network(encoder, None)
    embeddings = original.embeddings([*map(original.backbone.as_encoded, train["text"])])
    head = LogisticRegression(C=logistic_c, max_iter=1000).fit(embeddings, train["label"])
    weights = {"weight": torch.tensor(head.coef_[0]), "bias": torch.tensor(head.intercept_)}
    save_file({name: value.float() for name, value in weights.items()}, out / "head.safetensors")
