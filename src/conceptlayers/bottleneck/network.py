"""A model with Concept Layers at its cuts, and the way of a batch through it."""

import copy
from collections.abc import Callable, Collection, Iterator, Mapping, Sequence

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor, nn

from conceptlayers.backbones.backbone import Backbone, Result
from conceptlayers.backbones.batch import Batch
from conceptlayers.backbones.blocks import Route
from conceptlayers.backbones.corpus import Corpus
from conceptlayers.backbones.tasks import Inputs, Task
from conceptlayers.backbones.texts import Text
from conceptlayers.bottleneck.layer import Bottleneck, Intervention
from conceptlayers.edits import Amounts, Factors, check_amounts
from conceptlayers.errors import InputError

Source = Sequence[Text] | Corpus
Interventions = Mapping[int, Intervention]  # by the cut of the layer that each acts in


class Network(nn.Module):
    """With no layers it is the original model. `with_layer` and `weld` return new networks.

    `backbone` is the model that runs. It has any welded blocks, and shares all its other weights
    with `original`.
    """

    def __init__(
        self,
        original: Backbone,
        layers: Mapping[int, Bottleneck] | None = None,
        backbone: Backbone | None = None,
    ) -> None:
        super().__init__()
        self.original = original
        self.backbone = backbone or original
        self.layers = dict(sorted((layers or {}).items()))
        # Registered as well, so that `.to` and `state_dict` reach them.
        self._layers = nn.ModuleList(self.layers.values()).to(original.device)

    @property
    def task(self) -> Task:
        return self.backbone.task

    @property
    def cuts(self) -> list[int]:
        return list(self.layers)

    def layer_at(self, cut: int | None) -> tuple[int, Bottleneck]:
        """A cut and its layer, by default the deepest."""
        if not self.layers:
            raise InputError("This model has no Concept Layer yet.")
        cut = self.cuts[-1] if cut is None else cut
        if cut not in self.cuts:
            raise InputError(f"There is no Concept Layer at cut {cut}, only at {self.cuts}.")
        return cut, self.layers[cut]

    def names(self, cut: int | None = None) -> list[str]:
        """The concepts of a layer, by default the deepest, in column order."""
        return list(self.layer_at(cut)[1].names)

    def check_cut(self, cut: int) -> None:
        """A new layer must be the deepest: welding it would leave a deeper one's vectors stale."""
        blocks = self.backbone.depth
        if not max(self.cuts, default=0) < cut < blocks:
            raise InputError(
                f"Can't cut at {cut}: a cut lies between two of the model's {blocks} blocks "
                f"and deeper than its layers so far ({self.cuts or 'none'})."
            )
        if not self.original.forgets_tokens:
            raise InputError(
                f"A {self.backbone.base.config.model_type!r} model can't have a bottleneck: its "
                "blocks pass on more than their states. Use `attach`."
            )

    def with_layer(self, cut: int, layer: Bottleneck) -> "Network":
        """This network with `layer` after its first `cut` blocks, not yet welded."""
        self.check_cut(cut)
        width = layer.vectors.shape[1]
        if width != self.backbone.width:
            raise InputError(f"The layer is {width} wide and the model {self.backbone.width}.")
        return Network(self.original, {**self.layers, cut: copy.deepcopy(layer)}, self.backbone)

    def edits(
        self,
        attenuate: Factors | None = None,
        multiply: Factors | None = None,
        cut: int | None = None,
    ) -> Interventions:
        """Check concepts and factors, and edit the layer at `cut` or else each that has them."""
        layers = self.layers if cut is None else dict([self.layer_at(cut)])
        known = list(dict.fromkeys(name for layer in layers.values() for name in layer.names))
        attenuated = check_amounts("attenuate", attenuate, known)
        multiplied = check_amounts("multiply", multiply, known)
        device = self.backbone.device
        return {
            place: Intervention(
                Amounts.of(attenuated, layer.names, device),
                Amounts.of(multiplied, layer.names, device),
            )
            for place, layer in layers.items()
        }

    def route(self, batch: Batch, edits: Interventions | None = None) -> Route:
        """The route that carries a batch on, through all layers that it hasn't passed yet."""

        def visit(depth: int, states: Tensor) -> Tensor:
            if depth not in self.layers:
                return states
            here = self.backbone.carried(batch, depth, states)
            rebuilt = self.layers[depth](states, here.content, (edits or {}).get(depth))
            return torch.where(here.ordinary[..., None], rebuilt, states)

        return self.backbone.route(batch, visit)

    def writing_route(self) -> Route:
        """The route of a decoder that generates, whose tokens come one at a time."""

        def visit(depth: int, states: Tensor) -> Tensor:
            if depth not in self.layers:
                return states
            spared = self.backbone.sinks(depth, states)[..., None]
            return torch.where(spared, states, self.layers[depth](states))

        return Route(visit)

    def run(
        self,
        call: Callable[[Inputs], Result],
        batch: Batch,
        edits: Interventions | None = None,
        only: Tensor | None = None,
    ) -> Result:
        """As `Backbone.run`, with the layers in place."""
        return self.backbone.run(call, batch, self.route(batch, edits), only)

    def states(
        self, batch: Batch, depths: Collection[int], edits: Interventions | None = None
    ) -> dict[int, Tensor]:
        """The (batch, length, width) states at some depths, each before the layer there."""
        return self.backbone.states(batch, depths, self.route(batch, edits))

    def batches(
        self, texts: Source, latest: int | None = None, batch_size: int | None = None
    ) -> Iterator[Batch]:
        """Batches that cover the texts. `batch_size` is as for `Backbone.batches`.

        A `Corpus` knows the original's states, so its batches start at the first cut, or at the
        depth `latest` if that comes sooner.
        """
        if isinstance(texts, Corpus):
            return texts.batches(min([*self.cuts, latest or self.backbone.depth]))
        return self.backbone.batches(self.backbone.tokenize(texts), batch_size)

    @torch.no_grad()
    def stream(self, texts: Source, depth: int, batch_size: int | None = None) -> Iterator[Batch]:
        """Batches that cover the texts, with their states at `depth`."""
        if not 0 < depth <= self.backbone.depth:
            raise InputError(f"No depth {depth}: the model has {self.backbone.depth} blocks.")
        for batch in self.batches(texts, depth, batch_size):
            yield self.backbone.carried(batch, depth, self.states(batch, [depth])[depth])

    @torch.no_grad()
    def embeddings(
        self, texts: Source, edits: Interventions | None = None, batch_size: int | None = None
    ) -> NDArray[np.float32]:
        """The texts' (texts, dimension) embeddings."""
        embeddings = np.empty((len(texts), self.task.dimension), np.float32)
        for batch in self.batches(texts, batch_size=batch_size):
            embeddings[batch.rows] = self.run(self.task.embed, batch, edits).float().cpu().numpy()
        return embeddings

    @torch.no_grad()
    def scores(
        self, texts: Source, cut: int | None = None, batch_size: int | None = None
    ) -> NDArray[np.float32]:
        """The texts' (texts, concepts) scores, by default at the deepest layer."""
        scores = np.empty((len(texts), len(self.names(cut))), np.float32)
        cut, layer = self.layer_at(cut)
        for batch in self.stream(texts, cut, batch_size):
            scores[batch.rows] = layer.text_scores(batch).cpu().numpy()
        return scores
