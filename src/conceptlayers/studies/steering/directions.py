"""The baselines' directions, which go through the same edit as the library's own."""

import pandas as pd
import torch
from torch import Tensor

from conceptlayers.attachment.directions import DecoderAimer
from conceptlayers.attachment.steering import Raising
from conceptlayers.attachment.writing import Writer
from conceptlayers.errors import InputError
from conceptlayers.layer.attached import AttachedNetwork


def random_directions(network: AttachedNetwork, seed: int) -> Tensor:
    """Draw a (concepts, depths, width) direction for each concept at each steering depth."""
    generator = torch.Generator().manual_seed(seed)
    return torch.randn(network.attachment.rows.pushes.shape, generator=generator)


def class_mean_directions(network: AttachedNetwork, rows: pd.DataFrame) -> Tensor:
    """Take each class's mean state less that of the other classes, as (concepts, depths, width)."""
    writer = Writer(network.backbone)
    writer.mean_state(rows["text"].tolist())  # All texts are read once, in full batches.
    differences = []
    for name in network.names():
        own = rows["concept"] == name
        if own.all() or not own.any():
            raise InputError(f"A difference of class means needs texts in and outside {name!r}.")
        inside = writer.mean_state(rows["text"][own].tolist())
        outside = writer.mean_state(rows["text"][~own].tolist())
        differences.append(inside - outside)
    return torch.stack(differences)


def aimed_along(network: AttachedNetwork, directions: Tensor) -> AttachedNetwork:
    """Make a network that steers along other directions, and is otherwise the same."""
    attachment = network.attachment
    rows = attachment.rows.take(range(len(attachment.names)))
    other = attachment.with_concepts(attachment.names, attachment.own, rows).cpu()
    assert isinstance(other.steering, Raising)
    # Turning directions into pushes and probes needs neither a writer nor a meaning space.
    aimer = DecoderAimer(other.steering, None, None)  # type: ignore[arg-type]
    rows.pushes, rows.probes = aimer._aims(directions)
    return AttachedNetwork(network.backbone, network.cut, other.to(network.backbone.device))
