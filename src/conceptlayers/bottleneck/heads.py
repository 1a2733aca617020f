"""The MLP classification heads that the workflow trains on a model's embeddings."""

import json
import os
from pathlib import Path
from typing import Self

from safetensors import SafetensorError, safe_open
from safetensors.torch import load_file, save_file
from torch import nn

from conceptlayers.errors import InputError


class Head(nn.Sequential):
    """Maps (texts, dimension) embeddings to (texts, classes) logits, through one hidden layer."""

    def __init__(
        self, dimension: int, hidden: int, classes: list[str], dropout: float = 0.0
    ) -> None:
        first = [nn.Dropout(dropout), nn.Linear(dimension, hidden), nn.ReLU()]
        super().__init__(*first, nn.Dropout(dropout), nn.Linear(hidden, len(classes)))
        self.classes_ = classes  # named as in scikit-learn, which is where audits look

    def save(self, file: Path) -> None:
        save_file(self.state_dict(), file, {"classes": json.dumps(self.classes_)})

    @classmethod
    def load(cls, file: Path) -> Self:
        """Rebuild a trained head, frozen."""
        weights = load_file(file)
        with safe_open(file, "pt") as saved:
            classes = json.loads(saved.metadata()["classes"])
        hidden, dimension = weights["1.weight"].shape
        head = cls(dimension, hidden, classes)
        head.load_state_dict(weights)
        return head.eval().requires_grad_(False)


def load_head(folder: str | os.PathLike[str], dataset: str, seed: int = 0) -> Head:
    """Load a classification head of a model in a run's `models/` folder.

    It is a torch module from embeddings to logits, and its `classes_` are the data set's labels.
    `seed` counts the run's head seeds from 0.
    """
    heads = Path(folder).expanduser() / "heads"
    file = heads / dataset / f"{seed}.safetensors"
    if not file.is_file():
        known = [f"{each.parent.name} (seed {each.stem})" for each in sorted(heads.glob("*/*.*"))]
        raise InputError(
            f"{folder} has no head for {dataset!r} with seed {seed}. "
            f"It has {', '.join(known) or 'none'}."
        )
    try:
        return Head.load(file)
    except (SafetensorError, KeyError, TypeError, ValueError, RuntimeError):
        raise InputError(f"{file} is damaged, or is no head.") from None
