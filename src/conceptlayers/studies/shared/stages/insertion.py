"""Build a Concept Layer from a concept set, and put it into the model."""

import json
from pathlib import Path

from safetensors.torch import load_file

from conceptlayers.bottleneck.moments import Moments
from conceptlayers.bottleneck.recipes import Site, build_layer
from conceptlayers.bottleneck.settings import BackProjection
from conceptlayers.studies.shared.loading import (
    Encoder,
    Texts,
    load_corpus,
    load_network,
    save_network,
)


def run(
    out: Path,
    *,
    encoder: Encoder,
    model: Path | None,
    cut: int,
    context: Texts,
    context_tokens: int | None,
    search: Path,
    decoder: BackProjection,
    calibrate: bool,
) -> None:
    names = json.loads((search / "concepts.json").read_text(encoding="utf-8"))
    vectors = load_file(search / "vectors.safetensors")["vectors"]
    network = load_network(encoder, model)
    corpus = load_corpus(network, context, "train").head(context_tokens)
    site = Site(network, cut, corpus, Moments.load(search / "moments.safetensors"))
    layer = build_layer(site, names, vectors, decoder, calibrate)
    save_network(network.with_layer(cut, layer), encoder, out)
