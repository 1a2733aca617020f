"""A decoder's steering as a GGUF control vector, which llama.cpp adds to its states."""

from importlib.util import find_spec
from pathlib import Path

import torch

from conceptlayers.attachment.state import Attachment
from conceptlayers.attachment.steering import damped
from conceptlayers.edits import Amounts, Factors, check_amounts
from conceptlayers.errors import InputError
from conceptlayers.io.files import atomic_path


def export_control_vector(attachment: Attachment, path: Path, steer: Factors | None) -> None:
    """Write the constant vectors that approximate `steer`, without its clamping and logit bias."""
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

    vectors = attachment.rows.steering_vectors[strengths.columns]  # (concepts, depths, width)
    shares = vectors.new_full(vectors.shape[:2], settings.later_control_share)
    shares[:, 0] = settings.first_control_share
    shares[strengths.values < 0, : settings.floor_only_depths] = 0
    sums = torch.einsum("c,cd,cdw->dw", damped(strengths.values), shares, vectors)
    by_depth = dict(zip(attachment.settings.steering_depths, sums, strict=True))
    with atomic_path(path) as draft:
        writer = GGUFWriter(draft, "controlvector")
        writer.add_string("controlvector.model_hint", backbone.base.config.model_type)
        layers = range(1, backbone.depth)
        writer.add_int32("controlvector.layer_count", len(layers))
        for layer in layers:
            # llama.cpp adds `direction.N` after block N, counted from 0, so at our depth N + 1.
            added = by_depth.get(layer + 1, torch.zeros(backbone.width))
            writer.add_tensor(f"direction.{layer}", added.float().cpu().numpy())
        writer.write_header_to_file()
        writer.write_kv_data_to_file()
        writer.write_tensors_to_file()
        writer.close()
