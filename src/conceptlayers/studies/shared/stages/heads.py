"""Train a head for each seed on one model's embeddings. Test rows are not read."""

import json
from pathlib import Path

import numpy as np
import pandas as pd
import torch

from conceptlayers.studies.shared.config import HeadSettings
from conceptlayers.studies.shared.heads import train_head


def run(
    out: Path, *, data: Path, embeddings: Path, settings: HeadSettings, seeds: list[int]
) -> None:
    classes = json.loads((data / "summary.json").read_text(encoding="utf-8"))["classes"]
    train = _read_split(data, embeddings, "train")
    validation = _read_split(data, embeddings, "validation")
    curves = {}
    for place, seed in enumerate(seeds):
        head, curves[seed] = train_head(train, validation, classes, settings, seed)
        if len(curves[seed]) == settings.max_epochs:
            print(f"the head with seed {seed} stopped at head.max_epochs, perhaps unconverged")
        head.save(out / f"{place}.safetensors")
    (out / "validation_losses.json").write_text(json.dumps(curves), encoding="utf-8")


def _read_split(data: Path, embeddings: Path, split: str) -> tuple[torch.Tensor, torch.Tensor]:
    """Read a split's (rows, dimension) embeddings and its (rows,) labels."""
    labels = pd.read_parquet(data / f"{split}.parquet", columns=["label"])["label"]
    return torch.from_numpy(np.load(embeddings / f"{split}.npy")), torch.tensor(labels.array)
