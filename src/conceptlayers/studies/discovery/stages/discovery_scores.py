"""Read a data set's validation and test texts once, and score every set of concepts on them."""

import json
from collections.abc import Collection, Iterator, Sequence
from pathlib import Path

import numpy as np
import pandas as pd

from conceptlayers.analysis.explanation import Explanation
from conceptlayers.attachment.model import AttachedModel
from conceptlayers.attachment.scores import text_meanings
from conceptlayers.studies.discovery.measures import is_stop_word, pooled_share
from conceptlayers.studies.discovery.variants import Variant
from conceptlayers.studies.shared.metrics import Floats, Labels, estimate
from conceptlayers.studies.shared.summary import read_json
from conceptlayers.words import STOP_WORDS

_EXPLAINED = 500  # texts of a split


def run(
    out: Path,
    *,
    fitted: Path,
    data: Path,
    rows: int | None,
    stop_list: Path,
    resamples: int,
    seed: int,
    device: str,
) -> None:
    """Write the metrics of each split, and `concepts.parquet` and `summary.json` for the tables."""
    model = AttachedModel.from_pretrained(fitted / "model", device=device)
    assert isinstance(model, AttachedModel)
    attachment = model._attachment
    lines = stop_list.read_text(encoding="utf-8").splitlines()
    listed = " ".join(line for line in lines if not line.startswith("#")).split()
    stop_words = {*listed, *STOP_WORDS[attachment.reader.settings.language]}
    for split in ("validation", "test"):
        table = pd.read_parquet(data / f"{split}.parquet").iloc[:rows]
        labels = table["label"].to_numpy()
        texts = table["text"].tolist()
        size = attachment.rows.vectors.shape[1]
        meanings = text_meanings(attachment.backbone, attachment.meanings, texts, size).numpy()
        explanations = [model.explain(text) for text in texts[:_EXPLAINED]]
        metrics = [
            *_accuracies(fitted, meanings, labels, resamples, seed),
            *_explanations(explanations, stop_words, resamples, seed),
        ]
        pd.DataFrame(metrics).to_csv(out / f"{split}.csv", index=False)

    summary = read_json(fitted / "summary.json")
    main = Variant.load(fitted / "top_accuracy" / "main.npz")
    top = main.top(meanings)
    count = len(main.classes)
    concepts = {
        "name": model.concepts,
        "class": [summary["classes"][place] for place in main.classes],
        "texts": np.bincount(top, minlength=count),
        "right": np.bincount(top[main.classes[top] == labels], minlength=count),
    }
    pd.DataFrame(concepts).to_parquet(out / "concepts.parquet")
    sizes = {"train": summary["texts"], "test": len(labels), "concepts": count}
    (out / "summary.json").write_text(json.dumps(sizes), encoding="utf-8")


def _accuracies(
    fitted: Path, meanings: Floats, labels: Labels, resamples: int, seed: int
) -> Iterator[dict[str, object]]:
    """Yield each variant's accuracy and, as `_delta`, the main one's paired gain over it."""
    for file in sorted(fitted.glob("*_accuracy/*.npz")):
        metric = file.parent.name
        right = Variant.load(file).predict(meanings) == labels
        yield {"variant": file.stem, "metric": metric, **estimate(right, resamples, seed)}
        if file.stem != "main":
            main = Variant.load(file.with_stem("main")).predict(meanings) == labels
            gain = estimate(main.astype(float) - right, resamples, seed)
            yield {"variant": file.stem, "metric": f"{metric}_delta", **gain}


def _explanations(
    findings: Sequence[Explanation], stop_words: Collection[str], resamples: int, seed: int
) -> Iterator[dict[str, object]]:
    """Yield the share of texts that get a concept, and of concepts that rest on a stop word."""
    shown = np.array([len(text) for text in findings])
    yield {"variant": "main", "metric": "covered", **estimate(shown > 0, resamples, seed)}
    if shown.any():
        stopped = [
            sum(is_stop_word(concept.words[0].text, stop_words) for concept in text)
            for text in findings
        ]
        counts = np.column_stack([stopped, shown])[shown > 0]
        share = estimate(counts, resamples, seed, pooled_share)
        yield {"variant": "main", "metric": "stop_words", **share}
