"""A backbone with bottlenecks at its cuts, as `conceptualize` and the workflow make it."""

import copy
from collections.abc import Callable, Mapping

import torch
from torch import Tensor

from conceptlayers.backbones.backbone import Backbone
from conceptlayers.backbones.batch import Batch
from conceptlayers.backbones.blocks import Route, Visit, following
from conceptlayers.backbones.tasks import Inputs
from conceptlayers.bottleneck.layer import Bottleneck
from conceptlayers.errors import InputError
from conceptlayers.layer.base import Reading
from conceptlayers.layer.host import Host, Result
from conceptlayers.layer.intervention import Edit, Edits


class Network(Host[Bottleneck]):
    """With no layers it is the original model. `with_layer` and `weld` return new networks."""

    def __init__(
        self,
        original: Backbone,
        layers: Mapping[int, Bottleneck] | None = None,
        backbone: Backbone | None = None,
    ) -> None:
        super().__init__(original, layers or {}, backbone or original)

    def check_cut(self, cut: int) -> None:
        """A new layer must be the deepest: welding it would leave a deeper one's vectors stale."""
        blocks = self.backbone.depth
        if not max(self.cuts, default=0) < cut < blocks:
            raise InputError(
                f"Can't cut at {cut}: a cut lies between two of the model's {blocks} blocks "
                f"and deeper than its layers so far ({self.cuts or 'none'})."
            )

    def with_layer(self, cut: int, layer: Bottleneck) -> "Network":
        """This network with `layer` after its first `cut` blocks, not yet welded."""
        self.check_cut(cut)
        width = layer.vectors.shape[1]
        if width != self.backbone.width:
            raise InputError(f"The layer is {width} wide and the model {self.backbone.width}.")
        return Network(self.original, {**self.layers, cut: copy.deepcopy(layer)}, self.backbone)

    def check_edit(self, edit: Edit) -> None:
        if edit.steer:
            raise InputError("Only a model from `attach` can steer. This one can attenuate.")

    def route(self, batch: Batch, edits: Edits | None = None) -> Route:
        def visit(depth: int, states: Tensor) -> Tensor:
            if depth not in self.layers:
                return states
            here = self.backbone.carried(batch, depth, states)
            rebuilt = self.layers[depth](states, here.content, (edits or {}).get(depth))
            return torch.where(here.ordinary[..., None], rebuilt, states)

        return self.backbone.route(batch, visit)

    def token_visit(self, edits: Edits) -> Visit:
        def visit(depth: int, states: Tensor) -> Tensor:
            if depth not in self.layers:
                return states
            spared = self.backbone.sinks(depth, states)[..., None]
            return torch.where(spared, states, self.layers[depth](states))

        return visit

    def read(self, batch: Batch, cut: int | None = None) -> Reading:
        cut, layer = self.layer_at(cut)
        return layer.read(self.backbone.carried(batch, cut, self.states(batch, [cut])[cut]))

    def run_and_read(
        self,
        call: Callable[[Inputs], Result],
        batch: Batch,
        edits: Edits | None = None,
        cut: int | None = None,
    ) -> tuple[Result, Reading]:
        """The scores are those that reach the layer, before its edit."""
        cut, layer = self.layer_at(cut)
        route = self.route(batch, edits)
        route.record = [cut]
        with following(route):
            result = call(batch.inputs)
        return result, layer.read(self.backbone.carried(batch, cut, route.recorded[cut]))
