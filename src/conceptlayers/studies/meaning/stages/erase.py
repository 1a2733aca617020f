"""Remove an aspect from restaurant sentences in several ways, and count what else changes."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

import pandas as pd

from conceptlayers.bottleneck.weld.neighbours import Embeddings
from conceptlayers.studies.meaning.config import Erasure
from conceptlayers.studies.meaning.erasers import Erasers
from conceptlayers.studies.shared.effects import Effects
from conceptlayers.studies.shared.halves import HELD_OUT, write_halves
from conceptlayers.studies.shared.loading import Encoder, Texts, load_corpus, load_network


def run(
    out: Path,
    *,
    encoder: Encoder,
    model: Path,
    texts: Texts,
    data: Path,
    heads: Path,
    aspects: list[str],
    unrelated: list[str],
    settings: Erasure,
    resamples: int,
    seed: int,
) -> None:
    network = load_network(encoder, model)
    sentences = pd.read_parquet(data / "test.parquet")
    erasers = Erasers(network, load_corpus(network, texts, "test"), sentences)
    effects = Effects(
        network.original,
        network.names(),
        heads,
        sentences,
        erasers.unedited,
        aspects,
        resamples,
        seed,
    )
    first = settings.first_aspect
    gated = erasers.layer.selective  # The paper's layer has no gate, and so no threshold.

    rows: list[dict[str, Any]] = []
    if gated:
        tried = {each: erasers.attenuate(first, 0, each) for each in settings.thresholds}
        chosen = effects.best_threshold(first, tried, settings.side_effects)
        key = {"variant": "chosen_threshold", "metric": "threshold", "value": chosen}
        rows.append({"half": HELD_OUT, **key})

    def edits(aspect: str) -> Iterator[tuple[str, float, list[Embeddings]]]:
        """Yield each variant and factor, with the embeddings for each concept that it edits."""
        for factor in settings.factors if aspect == first else [0.0]:
            yield "main", factor, [erasers.attenuate(aspect, factor)]
            if gated:
                yield "multiply", factor, [erasers.multiply(aspect, factor)]
        yield "keywords", 0, [erasers.delete(settings.keywords[aspect])]
        yield "leace", 0, [erasers.leace(aspect)]
        if aspect != first:
            return
        matched = {name: erasers.matched_threshold(name, aspect) for name in unrelated}
        yield "unrelated", 0, [erasers.attenuate(name, 0, matched[name]) for name in unrelated]
        if gated:
            yield "chosen_threshold", 0, [tried[chosen]]

    for aspect in settings.keywords:
        for variant, factor, edited in edits(aspect):
            key = {"variant": variant, "concept": aspect, "factor": factor}
            rows += [key | figure for figure in effects.figures(aspect, edited)]
    write_halves(rows, out)
    effects.flipped(first, erasers.attenuate(first, 0)).to_parquet(out / "flips.parquet")
