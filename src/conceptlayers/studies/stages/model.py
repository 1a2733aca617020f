"""Fetch the original model once, so that no later job needs the network."""

from pathlib import Path

from sentence_transformers import SentenceTransformer

from conceptlayers.backbone import Backbone
from conceptlayers.hardware import pick_device


def run(out: Path, *, name: str, revision: str, device: str) -> None:
    pick_device(device)  # A missing GPU is best reported by the first job.
    encoder = SentenceTransformer(name, revision=revision, device="cpu")
    Backbone(encoder)  # Refuses a model that can't be cut.
    encoder.save(str(out), create_model_card=False)
