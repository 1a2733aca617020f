"""The baselines' directions, which are clamped in the same way as the library's own."""

from dataclasses import replace

import pandas as pd
import torch
from torch import Tensor

from conceptlayers.attachment.decoder_states import token_states
from conceptlayers.attachment.state import Attachment
from conceptlayers.attachment.steering import ClampingSteering
from conceptlayers.errors import InputError


def random_directions(attachment: Attachment, seed: int) -> Tensor:
    """Draw a (concepts, depths, width) direction for each concept at each steering depth."""
    generator = torch.Generator().manual_seed(seed)
    return torch.randn(attachment.rows.steering_vectors.shape, generator=generator)


def class_mean_directions(attachment: Attachment, rows: pd.DataFrame) -> Tensor:
    """Take each class's mean state less that of the other classes, as (concepts, depths, width)."""
    depths = attachment.settings.steering_depths
    means = {
        name: token_states(attachment.backbone, depths, own.tolist()).mean(0)
        for name, own in rows.groupby("concept")["text"]
    }
    differences = []
    for name in attachment.names:
        others = [mean for other, mean in means.items() if other != name]
        if name not in means or not others:
            raise InputError(f"A difference of class means needs texts in and outside {name!r}.")
        differences.append(means[name] - torch.stack(others).mean(0))
    return torch.stack(differences)


def steered_along(attachment: Attachment, directions: Tensor) -> Attachment:
    """Make an attachment that steers along these directions alone, and biases no words."""
    assert isinstance(attachment.steering, ClampingSteering)
    rows = attachment.rows.take(range(len(attachment.names)))
    vectors, probes = zip(*map(attachment.steering.along, directions), strict=True)
    rows.steering_vectors, rows.probes = torch.stack(vectors), torch.stack(probes)
    rows.word_weights = torch.zeros_like(rows.word_weights)
    return replace(attachment, rows=rows)
