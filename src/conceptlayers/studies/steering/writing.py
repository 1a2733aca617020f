"""Having a decoder write, where each prompt is steered by a concept of its own."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any, TypedDict

import pandas as pd
import torch
from torch.nn.functional import one_hot

from conceptlayers.attachment import saving
from conceptlayers.attachment.editing import AttachedEdit
from conceptlayers.attachment.replies import steered_generate
from conceptlayers.attachment.state import Attachment
from conceptlayers.backbones.lending import decoder_of
from conceptlayers.edits import Amounts
from conceptlayers.formats.folder import Folder

_BATCH = 50


class SamplingOptions(TypedDict):
    new_tokens: int
    top_k: int
    temperature: float


def load_attached(folder: Path, device: str, keep_dtype: bool = False) -> Attachment:
    saved = Folder.open(folder / "model")
    return saving.restore(saved.original(device, None if keep_dtype else "float32"), saved)


def crossed(
    concepts: Sequence[str], openings: Sequence[str], per_class: int, stagger: int = 7
) -> pd.DataFrame:
    """Make `per_class` cases for each concept. A case has a `concept` and an `opening`.

    Each concept starts `stagger` further into the openings, so that few samples still cover all.
    """
    cases = [
        {"concept": concept, "opening": openings[(stagger * place + turn) % len(openings)]}
        for place, concept in enumerate(concepts)
        for turn in range(per_class)
    ]
    return pd.DataFrame(cases)


def generation_options(sampling: SamplingOptions) -> dict[str, Any]:
    """Give transformers' options for a reply, which the model may end early."""
    return {
        "do_sample": True,
        "top_k": sampling["top_k"],
        "top_p": 1.0,
        "temperature": sampling["temperature"],
        "max_new_tokens": sampling["new_tokens"],
    }


def continuation_options(sampling: SamplingOptions) -> dict[str, Any]:
    """Give the same for a continuation, which has all of its tokens."""
    return generation_options(sampling) | {"min_new_tokens": sampling["new_tokens"]}


def write(
    attachment: Attachment,
    prompts: Sequence[Any],
    concepts: Sequence[str],
    strength: float,
    options: dict[str, Any],
    seed: int,
) -> list[str]:
    """Continue each prompt as `generate(prompt, steer={concept: strength})` does.

    Prompts for different concepts share a batch here, which is much faster on a CPU.
    """
    names = attachment.names
    device = attachment.backbone.device
    chosen = torch.tensor([names.index(concept) for concept in concepts], device=device)
    strengths = float(strength) * one_hot(chosen, len(names))
    # Prompts of similar length share a batch, as padding costs as much as text.
    order = sorted(range(len(prompts)), key=lambda row: len(str(prompts[row])))
    edit = AttachedEdit(attachment)
    decoder = decoder_of(attachment.backbone)
    torch.manual_seed(seed)
    texts: dict[int, str] = {}
    for rows in torch.tensor(order).tensor_split(max(1, round(len(order) / _BATCH))):
        if strength:
            edit.steer = Amounts(torch.arange(len(names), device=device), strengths[rows])
        own = [prompts[row] for row in rows.tolist()]
        written = decoder.generate(own, len(own), steered_generate(edit), **options)
        texts.update(zip(rows.tolist(), written, strict=True))
    return [texts[row] for row in range(len(prompts))]
