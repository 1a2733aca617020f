"""Weld a model's deepest layer, on the general corpus and perhaps a task's training rows."""

import json
import shutil
from pathlib import Path

import pandas as pd

from conceptlayers.bottleneck.network import Network
from conceptlayers.bottleneck.weld.checkpoint import Checkpoint
from conceptlayers.bottleneck.weld.schedule import Schedule
from conceptlayers.bottleneck.weld.training import weld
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
    model: Path,
    general: Texts | None,
    task: Texts | None,
    schedule: Schedule,
    general_share: float | None,
    scored_epochs: list[int],
    seed: int,
    scratch: Path,
    checkpoint_seconds: float,
) -> None:
    """Write the welded model, its losses, and the model after each scored epoch."""
    network = load_network(encoder, model)
    corpora = [load_corpus(network, texts, "train") for texts in (general, task) if texts]
    if general and task and general_share is not None:
        wanted = round(len(corpora[1].tokens.ids) * general_share / (1 - general_share))
        corpora = [corpora[0].head(wanted), corpora[1]] if wanted else corpora[1:]
    checkpoint = Checkpoint(scratch / "checkpoint.safetensors", checkpoint_seconds)
    epoch_tokens = sum(len(corpus.tokens.ids) for corpus in corpora)
    scored = {epoch * epoch_tokens: epoch for epoch in scored_epochs}

    def keep_if_scored(student: Network, tokens: int) -> None:
        """Save into the scratch folder, which outlasts a killed weld as its checkpoint does."""
        if tokens in scored:
            save_network(student, encoder, scratch / "epochs" / str(scored[tokens]))

    welded, losses = weld(
        network, corpora, schedule, seed=seed, checkpoint=checkpoint, after_step=keep_if_scored
    )
    save_network(welded, encoder, out)
    if scored:
        without_original = shutil.ignore_patterns("original")
        shutil.copytree(scratch / "epochs", out / "epochs", ignore=without_original)
    (out / "epoch_tokens.json").write_text(json.dumps(epoch_tokens), encoding="utf-8")
    pd.Series(losses, name="loss").rename_axis("step").to_csv(out / "losses.csv")
