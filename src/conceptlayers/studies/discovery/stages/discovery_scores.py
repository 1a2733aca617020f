"""Read a data set's validation and test texts once, and score every set of concepts on them."""

import json
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Self

import numpy as np
import pandas as pd
import torch

from conceptlayers.analysis.explanation import Finding
from conceptlayers.analysis.finding import score_words
from conceptlayers.formats.saving import load
from conceptlayers.layer.attached import AttachedNetwork
from conceptlayers.studies.discovery.measures import is_stop_word, pooled_share
from conceptlayers.studies.discovery.variants import Variant
from conceptlayers.studies.shared.metrics import Floats, Labels, estimate
from conceptlayers.studies.shared.summary import read_json
from conceptlayers.words import STOP_WORDS

_SHOWN = 5  # concepts at most, as `explain` has it by default


@dataclass(frozen=True)
class ReadTexts:
    """What an attached model makes of some texts."""

    meanings: Floats  # (texts, size)
    findings: list[tuple[Finding, ...]]  # each text's explanation

    @classmethod
    @torch.no_grad()
    def of(cls, network: AttachedNetwork, texts: Sequence[str]) -> Self:
        backbone = network.backbone
        attachment = network.attachment
        meanings = np.empty((len(texts), attachment.rows.vectors.shape[1]), np.float32)
        findings: list[tuple[Finding, ...]] = [()] * len(texts)
        for batch in network.batches([backbone.prompted(text) for text in texts]):
            states = backbone.states(batch, attachment.reader.depths(backbone.depth))
            meanings[batch.rows] = attachment.reader.forward(backbone, batch, states).texts.cpu()
            reading = attachment.read(backbone, batch, states)
            scored = score_words(network, attachment, texts, batch, reading)
            for row, text in zip(batch.rows, scored, strict=True):
                findings[row] = text.findings(_SHOWN)
        return cls(meanings, findings)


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
    network = load(fitted / "model", device=device, precision="float32").network
    assert isinstance(network, AttachedNetwork)
    lines = stop_list.read_text(encoding="utf-8").splitlines()
    listed = " ".join(line for line in lines if not line.startswith("#")).split()
    stop_words = {*listed, *STOP_WORDS[network.attachment.setup.language]}
    for split in ("validation", "test"):
        table = pd.read_parquet(data / f"{split}.parquet").iloc[:rows]
        labels = table["label"].to_numpy()
        read = ReadTexts.of(network, table["text"].tolist())
        metrics = [
            *_accuracies(fitted, read.meanings, labels, resamples, seed),
            *_explanations(read.findings, stop_words, resamples, seed),
        ]
        pd.DataFrame(metrics).to_csv(out / f"{split}.csv", index=False)

    summary = read_json(fitted / "summary.json")
    main = Variant.load(fitted / "top_accuracy" / "main.npz")
    top = main.top(read.meanings)
    count = len(main.classes)
    concepts = {
        "name": network.names(),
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
    findings: Sequence[Sequence[Finding]], stop_words: Collection[str], resamples: int, seed: int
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
