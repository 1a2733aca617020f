"""Score one model on a task, beside the original, on the test rows and on the validation rows."""

from collections.abc import Iterator
from pathlib import Path
from typing import TypedDict

import numpy as np
import pandas as pd

from conceptlayers.bottleneck.weld.neighbours import neighbours_kept
from conceptlayers.studies.shared.heads import predict
from conceptlayers.studies.shared.metrics import (
    Floats,
    Labels,
    cosines,
    cross_entropies,
    estimate,
    weighted_f1,
)


class ClassifierFolders(TypedDict):
    """A model's embeddings of a task's texts, and the heads that were trained on them."""

    embeddings: Path
    heads: Path


def run(
    out: Path,
    *,
    data: Path,
    original: ClassifierFolders,
    model: ClassifierFolders,
    main: Path | None,
    resamples: int,
    seed: int,
) -> None:
    """Write `validation.csv` and `test.csv`.

    A metric that starts with `compat_` uses the original's heads on the model's embeddings. For a
    control, `main` holds the embeddings of the model from which it differs in one thing.
    """
    for split in ("validation", "test"):
        labels = pd.read_parquet(data / f"{split}.parquet", columns=["label"]).label.to_numpy()
        before = np.load(original["embeddings"] / f"{split}.npy")
        after = np.load(model["embeddings"] / f"{split}.npy")
        original_classes = predict(original["heads"], before).argmax(2)  # (heads, rows)

        logits = {"": predict(model["heads"], after)}
        by_row: dict[str, Floats] = {}  # metrics with a value for each row, and so an interval
        if model["embeddings"] != original["embeddings"]:
            logits["compat_"] = predict(original["heads"], after)
            by_row["cosine"] = cosines(before, after)
            old_index = np.load(original["embeddings"] / "train.npy", mmap_mode="r")
            new_index = np.load(model["embeddings"] / "train.npy", mmap_mode="r")
            by_row |= neighbours_kept((before, after), (old_index, new_index))

        rows: list[dict[str, object]] = []
        compared = None if model == original else original_classes
        for prefix, scores in logits.items():
            rows += _each_head(prefix, scores, labels, compared)
            if compared is not None:
                # Averaged over seeds first, so that an interval resamples rows alone.
                classes = scores.argmax(2)
                gain = (classes == labels).mean(0) - (original_classes == labels).mean(0)
                by_row[f"{prefix}accuracy_delta"] = gain
                by_row[f"{prefix}agreement_mean"] = (classes == original_classes).mean(0)
        if main:
            main_classes = predict(original["heads"], np.load(main / f"{split}.npy")).argmax(2)
            main_agreement = (main_classes == original_classes).mean(0)
            by_row["compat_agreement_delta"] = by_row["compat_agreement_mean"] - main_agreement
        for metric, values in by_row.items():
            rows.append({"metric": metric, **estimate(values, resamples, seed)})
        pd.DataFrame(rows).to_csv(out / f"{split}.csv", index=False)


def _each_head(
    prefix: str, logits: Floats, labels: Labels, original_classes: Labels | None
) -> Iterator[dict[str, object]]:
    """Score each head from its (rows, classes) logits, with its agreement if that is wanted."""
    for seed, scores in enumerate(logits):
        predicted = scores.argmax(1)
        values = {
            "accuracy": (predicted == labels).mean(),
            "f1": weighted_f1(labels, predicted),
            "loss": cross_entropies(scores, labels).mean(),
        }
        if original_classes is not None:
            values["agreement"] = (predicted == original_classes[seed]).mean()
        for name, value in values.items():
            yield {"seed": seed, "metric": prefix + name, "value": value, "n": len(labels)}
