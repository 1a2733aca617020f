"""Training and running classification heads on frozen embeddings."""

import copy
import math
from pathlib import Path

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor
from torch.nn.functional import cross_entropy

from conceptlayers.bottleneck.heads import Head
from conceptlayers.io.progress import progress
from conceptlayers.studies.shared.config import HeadSettings


def train_head(
    train: tuple[Tensor, Tensor],
    validation: tuple[Tensor, Tensor],
    classes: list[str],
    settings: HeadSettings,
    seed: int,
) -> tuple[Head, list[float]]:
    """Train until the validation loss stops falling. Return the best head, and each epoch's loss.

    `train` and `validation` hold (rows, dimension) embeddings and (rows,) labels.
    """
    embeddings, labels = train
    losses: list[float] = []
    with torch.random.fork_rng(devices=[]):
        torch.manual_seed(seed)
        head = Head(embeddings.shape[1], settings.hidden, classes, settings.dropout)
        best = head
        optimizer = torch.optim.AdamW(head.parameters(), settings.learning_rate, fused=True)
        for epoch in progress(range(settings.max_epochs), "epochs, at most"):
            head.train()
            for rows in torch.randperm(len(labels)).split(settings.batch_size):
                optimizer.zero_grad()
                cross_entropy(head(embeddings[rows]), labels[rows]).backward()
                optimizer.step()
            with torch.no_grad():
                loss = cross_entropy(head.eval()(validation[0]), validation[1]).item()
            if loss < min(losses, default=math.inf):
                best = copy.deepcopy(head)
            losses.append(loss)
            best_epoch = losses.index(min(losses))
            if epoch - best_epoch >= settings.patience:
                break
    return best.requires_grad_(False), losses


def predict(folder: Path, embeddings: NDArray[np.float32]) -> NDArray[np.float32]:
    """Run a folder's heads, in the order of their seeds, to get (heads, rows, classes) logits."""
    files = sorted(folder.glob("*.safetensors"), key=lambda file: int(file.stem))
    heads = [Head.load(file) for file in files]
    return torch.stack([head(torch.from_numpy(embeddings)) for head in heads]).numpy()
