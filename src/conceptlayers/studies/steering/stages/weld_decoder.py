"""Put bottlenecks of several sizes into a decoder, and measure its losses before and after welds.

The steps are those of `conceptualize` with the `tuned` recipe. Taking them one by one lets the
sizes share the cached states and the candidates' directions, and shows the model before its weld.
"""

import tempfile
from pathlib import Path

import pandas as pd
import torch

from conceptlayers.backbones.corpus import Corpus
from conceptlayers.backbones.loading import load_backbone
from conceptlayers.bottleneck.network import Network
from conceptlayers.bottleneck.recipes import Pool, Site, build_layer, choose_concepts
from conceptlayers.bottleneck.settings import RECIPES, default_schedule
from conceptlayers.bottleneck.weld.training import weld
from conceptlayers.errors import InputError
from conceptlayers.hardware import Precision
from conceptlayers.ontology.twins import without_twins
from conceptlayers.ontology.vocabulary import Vocabulary

_CACHE_BYTES = 10**9


def run(
    out: Path,
    *,
    original: Path,
    data: Path,
    counts: list[int],
    weld_tokens: int,
    held_out_rows: int,
    seed: int,
    device: str,
    precision: Precision,
) -> None:
    backbone = load_backbone(original, device=device, precision=precision)
    if max(counts) > backbone.width:
        raise InputError(f"{max(counts)} concepts are more than the width, {backbone.width}.")
    marker = backbone.task.prompts[0]
    texts = {
        split: (marker + pd.read_parquet(data / f"{split}.parquet")["text"].str.strip()).tolist()
        for split in ("train", "validation")
    }
    cut = backbone.depth - 1
    depths = sorted({cut, backbone.depth, backbone.semantic_depth})
    recipe = RECIPES["tuned"]
    schedule = default_schedule("tuned", weld_tokens)
    pool = Pool({}, without_twins(backbone, {}, Vocabulary.of(None).candidates))
    plain = Network(backbone)

    with tempfile.TemporaryDirectory(dir=out) as scratch:
        train = Corpus(backbone, backbone.tokenize(texts["train"], max(1, weld_tokens // 2)))
        train = train.cached(Path(scratch, "train"), depths, _CACHE_BYTES)
        held_out = Corpus.of(backbone, texts["validation"][:held_out_rows])
        held_out = held_out.cached(Path(scratch, "held_out"), depths, _CACHE_BYTES)
        site = Site.measure(plain, cut, train)
        losses = [text_losses(plain, held_out).assign(variant="original")]
        for count in counts:
            names, vectors = choose_concepts(site, pool, count, recipe.selection, recipe.grounded)
            layer = build_layer(site, names, vectors, recipe.decoder, recipe.calibrated)
            unwelded = plain.with_layer(cut, layer)
            welded, _ = weld(unwelded, [train], schedule, seed=seed)
            for variant, network in {"no_weld": unwelded, "main": welded}.items():
                losses.append(text_losses(network, held_out).assign(variant=variant, k=count))
            print(f"welded {count} concepts")
    pd.concat(losses).to_parquet(out / "losses.parquet", index=False)


@torch.no_grad()
def text_losses(network: Network, corpus: Corpus) -> pd.DataFrame:
    """For each text, the number of `tokens` after its first, and the sum of their `loss`."""
    rows = {}
    for batch in network.stream(corpus, network.backbone.depth):
        answers = network.run(network.task.answers, batch)
        assert answers is not None
        lengths = (batch.mask.sum(1) - 1).tolist()
        for row, own in zip(batch.rows.tolist(), answers[:, 0].split(lengths), strict=True):
            rows[row] = {"loss": float(own.sum()), "tokens": len(own)}
    return pd.DataFrame([rows[row] for row in sorted(rows)])
