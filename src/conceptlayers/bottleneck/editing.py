"""A bottleneck's interventions, as the rest of the library meets them."""

from collections.abc import Callable, Iterator, Sequence
from functools import cached_property

import numpy as np
import pandas as pd
import torch
from numpy.typing import NDArray
from torch import Tensor, nn

from conceptlayers.auditing.findings import Findings, Removals
from conceptlayers.backbones.backbone import Result
from conceptlayers.backbones.batch import Batch
from conceptlayers.backbones.blocks import Route
from conceptlayers.backbones.tasks import Inputs
from conceptlayers.backbones.texts import Text, joined
from conceptlayers.backbones.tokens import BATCH_TOKENS
from conceptlayers.bottleneck.explaining import score_texts
from conceptlayers.bottleneck.layer import Intervention
from conceptlayers.bottleneck.network import Interventions, Network
from conceptlayers.edits import Amounts, Edit, Readout


class LayerEdit(Edit):
    """Runs the network, with interventions in its layers. Scores come from the layer at `cut`."""

    def __init__(self, network: Network, interventions: Interventions, cut: int | None) -> None:
        super().__init__(network.backbone)
        self.network = network
        self.interventions = interventions
        self.cut = cut

    @property
    def module(self) -> nn.Module:
        return self.network

    def route(self, batch: Batch) -> Route:
        return self.network.route(batch, self.interventions)

    def run_and_score(
        self, call: Callable[[Inputs], Result], batch: Batch
    ) -> tuple[Result, Tensor]:
        """The scores are those that reach the layer, before its intervention."""
        cut, layer = self.network.layer_at(self.cut)
        route = self.route(batch)
        route.record = [cut]
        result = self.backbone.run(call, batch, route)
        return result, layer.text_scores(self.backbone.carried(batch, cut, route.recorded[cut]))


class LayerFindings(Findings):
    """What one layer finds in some texts."""

    def __init__(self, network: Network, texts: Sequence[Text], cut: int | None) -> None:
        self.network = network
        self.cut, self.layer = network.layer_at(cut)
        super().__init__(texts, self.layer.names)

    @property
    def mentions(self) -> pd.DataFrame:
        return self._read[0]

    @property
    def readable(self) -> NDArray[np.bool_]:
        return self._read[1]

    @torch.no_grad()
    def removals(
        self, wanted: NDArray[np.bool_], readout: Readout, batch_size: int | None = None
    ) -> Iterator[Removals]:
        """Each text is carried to the cut only once."""
        encoded = [self.network.backbone.as_encoded(text) for text in self.texts]
        for batch in self.network.stream(encoded, self.cut, batch_size):
            changed = self.layer.removable(batch).cpu() & torch.from_numpy(wanted[batch.rows])
            size = batch_size or max(1, BATCH_TOKENS // batch.ids.shape[1])
            for pairs in filter(len, changed.nonzero().split(int(size))):
                places, columns = pairs.T
                removed, which = columns.to(batch.ids.device).unique(return_inverse=True)
                factors = Amounts(removed, 1 - nn.functional.one_hot(which).float())
                part = batch.take(places.tolist())
                outputs = self.network.run(readout, part, {self.cut: Intervention(factors)})
                yield Removals(part.rows, columns.numpy(), outputs.float().cpu().numpy())

    @cached_property
    def _read(self) -> tuple[pd.DataFrame, NDArray[np.bool_]]:
        readable = np.ones(len(self.texts), bool)
        found = []
        for row, scored in score_texts(self.network, self.texts, self.cut):
            readable[row] = scored.words is not None
            text = joined(self.texts[row])
            for column in scored.expressed.nonzero()[:, 0].tolist():
                found.append(
                    (row, self.names[column], 0, len(text), text, float(scored.scores[column]))
                )
        columns = ["row", "concept", "start", "end", "passage", "score"]
        return pd.DataFrame(sorted(found), columns=columns), readable
