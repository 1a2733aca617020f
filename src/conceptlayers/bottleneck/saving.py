"""A bottleneck's part of a saved folder: its layers, and the welded blocks after the first."""

from collections.abc import Mapping
from dataclasses import asdict
from typing import Any

from torch import Tensor

from conceptlayers.backbones.backbone import Backbone
from conceptlayers.bottleneck.calibrated import CalibratedBottleneck
from conceptlayers.bottleneck.calibration import Calibration, ScoreSettings
from conceptlayers.bottleneck.layer import Bottleneck
from conceptlayers.bottleneck.network import Network
from conceptlayers.errors import InputError
from conceptlayers.formats.tensors import prefixed, under
from conceptlayers.formats.writing import Contents

# Format 1 saved no settings, and these are the ones that it was read with.
_FORMAT_1 = ScoreSettings(0.4, 30, 2.5, 2.0, 4.0, 6.5, 5, 0.75)


def contents(network: Network) -> Contents:
    tensors = prefixed("suffix.", network.backbone.blocks[network.cuts[0] :].state_dict())
    layers = []
    for cut, layer in network.layers.items():
        tensors |= prefixed(f"layers.{cut}.", layer.state_dict())
        layers.append({"cut": cut, "concepts": layer.names, "own": layer.own})
        if isinstance(layer, CalibratedBottleneck):
            layers[-1]["settings"] = asdict(layer.settings)
    return Contents("bottleneck", network.original, {"layers": layers}, tensors)


def restore(
    original: Backbone, manifest: Mapping[str, Any], tensors: Mapping[str, Tensor]
) -> Network:
    """The saved layers and welded blocks, on their original."""
    layers = {
        entry["cut"]: _layer(entry, under(f"layers.{entry['cut']}.", tensors))
        for entry in manifest["layers"]
    }
    if {key.split(".")[0] for key in under("layers.", tensors)} != set(map(str, layers)):
        raise InputError("it lists other layers than it has")
    backbone = original.fork(min(layers))
    backbone.blocks[min(layers) :].load_state_dict(under("suffix.", tensors))
    return Network(original, layers, backbone)


def _layer(entry: Mapping[str, Any], tensors: Mapping[str, Tensor]) -> Bottleneck:
    layer = Bottleneck(entry["concepts"], tensors["vectors"], tensors["decoder"], tensors["centre"])
    if under("calibration.", tensors):
        settings = ScoreSettings(**entry["settings"]) if "settings" in entry else _FORMAT_1
        layer = CalibratedBottleneck(layer, Calibration.restored(tensors, "calibration."), settings)
    own = entry.get("own", {})
    layer.own = dict(own) if isinstance(own, dict) else {name: [name] for name in own}  # format 1
    return layer
