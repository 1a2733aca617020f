"""Fetch the original model once, so that no later job needs the network."""

from pathlib import Path

from sentence_transformers import SentenceTransformer

from conceptlayers.backbone import Backbone


def run(out: Path, *, name: str, revision: str) -> None:
    encoder = SentenceTransformer(name, revision=revision, device="cpu")
    Backbone(encoder)  # Refuses a model that can't be cut.
    encoder.save(str(out), create_model_card=False)
