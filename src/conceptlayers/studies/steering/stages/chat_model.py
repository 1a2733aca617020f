"""Fetch a chat model once. It keeps its dtype where that is fast, as it does in `attach`."""

from pathlib import Path

from conceptlayers.backbones.loading import load_backbone


def run(out: Path, *, name: str, revision: str) -> None:
    load_backbone(name, revision=revision, device="cpu", keep_dtype=True).task.save(out)
