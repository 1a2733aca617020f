"""Weld a model's deepest layer, on the general corpus and perhaps a task's training rows."""

from pathlib import Path

import pandas as pd

from conceptlayers.studies.config import Weld
from conceptlayers.studies.loading import (
    Encoder,
    Texts,
    load_backbone,
    load_corpus,
    load_model,
    save_model,
)
from conceptlayers.welding import weld


def run(
    out: Path,
    *,
    encoder: Encoder,
    model: Path,
    general: Texts,
    task: Texts | None,
    settings: Weld,
    seed: int,
) -> None:
    teacher = load_backbone(encoder)
    corpora = [load_corpus(teacher, texts, "train") for texts in (general, task) if texts]
    if task and (share := settings.general_share) is not None:
        wanted = round(len(corpora[1].tokens.ids) * share / (1 - share))
        corpora = [corpora[0].head(wanted), corpora[1]] if wanted else corpora[1:]
    welded, losses = weld(load_model(teacher, model), corpora, settings.schedule, seed=seed)
    save_model(welded, out)
    pd.Series(losses, name="loss").rename_axis("step").to_csv(out / "losses.csv")
