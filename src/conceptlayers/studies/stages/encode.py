"""Embed each split of a task with one model."""

from pathlib import Path

import numpy as np

from conceptlayers.studies.loading import Encoder, Texts, load_backbone, load_corpus, load_model


def run(out: Path, *, encoder: Encoder, model: Path | None, texts: Texts) -> None:
    teacher = load_backbone(encoder)
    student = load_model(teacher, model)
    for split in ("train", "validation", "test"):
        np.save(out / f"{split}.npy", student.encode(load_corpus(teacher, texts, split)))
