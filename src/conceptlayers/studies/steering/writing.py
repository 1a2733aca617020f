"""Sampling continuations, where each prompt is steered by a concept of its own."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any, TypedDict

import pandas as pd
import torch
from torch.nn.functional import one_hot

from conceptlayers.backbones.blocks import Route, following
from conceptlayers.edits import Amounts, Edit
from conceptlayers.formats.saving import load
from conceptlayers.layer.attached import AttachedNetwork

_BATCH = 72
# Each class starts so much further into the openings, so that few samples still cover them all.
_STAGGER = 7


class SamplingOptions(TypedDict):
    new_tokens: int
    top_k: int
    temperature: float


def load_attached(folder: Path, device: str) -> AttachedNetwork:
    network = load(folder / "model", device=device, precision="float32").network
    assert isinstance(network, AttachedNetwork)
    return network


def crossed(concepts: Sequence[str], openings: Sequence[str], per_class: int) -> pd.DataFrame:
    """Make `per_class` cases for each concept. A case has a `concept` and an `opening`."""
    cases = [
        {"concept": concept, "opening": openings[(_STAGGER * place + turn) % len(openings)]}
        for place, concept in enumerate(concepts)
        for turn in range(per_class)
    ]
    return pd.DataFrame(cases)


def generation_options(sampling: SamplingOptions, full_length: bool) -> dict[str, Any]:
    """Give transformers' options. With `full_length`, the model may not end a text early."""
    return {
        "do_sample": True,
        "top_k": sampling["top_k"],
        "top_p": 1.0,
        "temperature": sampling["temperature"],
        "max_new_tokens": sampling["new_tokens"],
        "min_new_tokens": sampling["new_tokens"] if full_length else 0,
    }


def write(
    network: AttachedNetwork,
    prompts: Sequence[Any],
    concepts: Sequence[str],
    strength: float,
    options: dict[str, Any],
    seed: int,
) -> list[str]:
    """Continue each prompt as `generate(prompt, steer={concept: strength})` does.

    Prompts for different concepts share a batch here, which is much faster on a CPU.
    """
    names = network.names()
    device = network.backbone.device
    columns = torch.arange(len(names), device=device)
    chosen = torch.tensor([names.index(concept) for concept in concepts], device=device)
    strengths = float(strength) * one_hot(chosen, len(names))[:, None]  # (prompts, 1, concepts)
    task: Any = network.task
    torch.manual_seed(seed)
    texts = []
    for start in range(0, len(prompts), _BATCH):
        rows = slice(start, start + _BATCH)
        edit = Edit(steer=Amounts(columns, strengths[rows]) if strength else None)
        with following(Route(network.token_visit({network.cut: edit}))):
            texts += task.generate(prompts[rows], _BATCH, **options)
    return texts
