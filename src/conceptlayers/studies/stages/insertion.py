"""Build a Concept Layer from a concept set, and put it into the model."""

import json
from pathlib import Path

from safetensors.torch import load_file

from conceptlayers.layer import ConceptLayer
from conceptlayers.moments import Moments
from conceptlayers.studies.config import Decoder, LeastSquares
from conceptlayers.studies.loading import Encoder, load_backbone, load_model, save_model


def run(
    out: Path, *, encoder: Encoder, model: Path | None, cut: int, search: Path, decoder: Decoder
) -> None:
    names = json.loads((search / "concepts.json").read_text(encoding="utf-8"))
    vectors = load_file(search / "vectors.safetensors")["vectors"]
    if isinstance(decoder, LeastSquares):
        moments = Moments.load(search / "moments.safetensors")
        covariance = moments.token_covariance
        layer = ConceptLayer.least_squares(names, vectors, moments.mean, covariance, decoder.ridge)
    else:
        layer = ConceptLayer.pseudo_inverse(names, vectors)
    save_model(load_model(load_backbone(encoder), model).with_layer(cut, layer), out)
