"""Remove each aspect from restaurant sentences with an attached model, at its defaults."""

from pathlib import Path
from typing import Any

import pandas as pd

from conceptlayers.attachment.attach import attach
from conceptlayers.formats.saving import load
from conceptlayers.studies.meaning.effects import Effects
from conceptlayers.studies.meaning.halves import write_halves
from conceptlayers.studies.shared.loading import Encoder


def run(
    out: Path,
    *,
    encoder: Encoder,
    reviews: Path,
    rows: int,
    data: Path,
    heads: Path,
    aspects: list[str],
    removed: list[str],
    unrelated: list[str],
    resamples: int,
    seed: int,
) -> None:
    """Attach on the first `rows` training `reviews`. The `heads` are the original's."""
    device = encoder["device"]
    fitted = pd.read_parquet(reviews / "train.parquet")["text"].head(rows).tolist()
    model = attach(encoder["folder"], fitted, [*removed, *unrelated], seed=seed, device=device)
    model.save_pretrained(out / "model")
    network = load(out / "model", device=device, precision="float32").network

    sentences = pd.read_parquet(data / "test.parquet")
    texts = [network.backbone.prompted(text) for text in sentences["text"]]
    unedited = network.embeddings(texts)
    cut, layer = network.layer_at(None)
    changed = pd.DataFrame(False, sentences.index, layer.names)
    for batch in network.stream(texts, cut):
        changed.iloc[batch.rows] = layer.removable(batch).cpu().numpy()

    effects = Effects(network, heads, sentences, unedited, aspects, resamples, seed)
    figures: list[dict[str, Any]] = []
    for aspect in removed:
        places = changed.index[changed[aspect]]
        edited = unedited.copy()
        edit = network.edits({aspect: 0.0})
        edited[places] = network.embeddings([texts[place] for place in places], edit)
        key = {"variant": "attached", "concept": aspect, "factor": 0.0}
        figures += [key | figure for figure in effects.figures(aspect, [edited])]
    # This model has few other concepts, so their shift can't be compared with a bottleneck's.
    write_halves((row for row in figures if row["metric"] != "other_shift"), out)
