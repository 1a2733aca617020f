"""A decoder's steering as a GGUF control vector, which llama.cpp adds to its states."""

from importlib.util import find_spec
from pathlib import Path

import torch

from conceptlayers.attachment.steering import Raising
from conceptlayers.errors import InputError
from conceptlayers.io.files import atomic_path
from conceptlayers.layer.attached import AttachedNetwork
from conceptlayers.layer.intervention import Factors


def export_control_vector(network: AttachedNetwork, path: Path, steer: Factors | None) -> None:
    """Write the constant vectors that come closest to `steer`."""
    if not network.task.generates:
        raise InputError(f"A control vector steers a decoder, and this is a {network.task.title}.")
    strengths = network.edits(steer=steer)[network.cut].steer
    if strengths is None:
        raise InputError('A control vector needs concepts to steer by, as in {"sports": 1.0}.')
    if not find_spec("gguf"):
        raise InputError("This needs the `gguf` extra: pip install '.[gguf]' in the checkout.")
    from gguf import GGUFWriter

    attachment = network.attachment
    constant = Raising.constant(attachment.rows.pushes[strengths.columns], strengths.values)
    pushes = dict(zip(attachment.setup.steering_depths, constant, strict=True))
    with atomic_path(path) as draft:
        writer = GGUFWriter(draft, "controlvector")
        writer.add_string("controlvector.model_hint", network.backbone.base.config.model_type)
        layers = range(1, network.backbone.depth)
        writer.add_int32("controlvector.layer_count", len(layers))
        for layer in layers:
            # llama.cpp adds `direction.N` after block N, counted from 0, so at our depth N + 1.
            push = pushes.get(layer + 1, torch.zeros(network.backbone.width))
            writer.add_tensor(f"direction.{layer}", push.float().cpu().numpy())
        writer.write_header_to_file()
        writer.write_kv_data_to_file()
        writer.write_tensors_to_file()
        writer.close()
