"""A decoder's steering as a GGUF control vector, which llama.cpp adds to its states."""

from importlib.util import find_spec
from pathlib import Path

import torch

from conceptlayers.attachment.state import Attachment
from conceptlayers.attachment.steering import Raising
from conceptlayers.edits import Amounts, Factors, check_amounts
from conceptlayers.errors import InputError
from conceptlayers.io.files import atomic_path


def export_control_vector(attachment: Attachment, path: Path, steer: Factors | None) -> None:
    """Write the constant vectors that stand in for `steer`: its directions, but not its words."""
    backbone = attachment.backbone
    settings = attachment.settings.decoder
    if settings is None:
        raise InputError(f"A control vector steers a decoder, and this is a {backbone.task.title}.")
    names = attachment.names
    strengths = Amounts.of(check_amounts("steer", steer, names), names, torch.device("cpu"))
    if strengths is None:
        raise InputError('A control vector needs concepts to steer by, as in {"sports": 1.0}.')
    if not find_spec("gguf"):
        raise InputError("This needs the `gguf` extra: pip install '.[gguf]' in the checkout.")
    from gguf import GGUFWriter

    constant = Raising.constant(
        attachment.rows.pushes[strengths.columns], strengths.values, settings
    )
    pushes = dict(zip(attachment.settings.steering_depths, constant, strict=True))
    with atomic_path(path) as draft:
        writer = GGUFWriter(draft, "controlvector")
        writer.add_string("controlvector.model_hint", backbone.base.config.model_type)
        layers = range(1, backbone.depth)
        writer.add_int32("controlvector.layer_count", len(layers))
        for layer in layers:
            # llama.cpp adds `direction.N` after block N, counted from 0, so at our depth N + 1.
            push = pushes.get(layer + 1, torch.zeros(backbone.width))
            writer.add_tensor(f"direction.{layer}", push.float().cpu().numpy())
        writer.write_header_to_file()
        writer.write_kv_data_to_file()
        writer.write_tensors_to_file()
        writer.close()
