"""`BottleneckModel`: what `conceptualize` returns."""

from collections.abc import Iterable
from typing import Any, Self

import pandas as pd
import torch
from torch import Tensor

from conceptlayers.backbones.backbone import Backbone, alias
from conceptlayers.backbones.batch import Batch
from conceptlayers.backbones.decoder import Prompts
from conceptlayers.backbones.lending import lend, written
from conceptlayers.backbones.texts import Text, index_of, joined
from conceptlayers.bottleneck import saving
from conceptlayers.bottleneck.calibrated import CalibratedBottleneck
from conceptlayers.bottleneck.editing import LayerEdit, LayerFindings
from conceptlayers.bottleneck.explaining import score_texts, word_table
from conceptlayers.bottleneck.layer import Intervention
from conceptlayers.bottleneck.network import Network
from conceptlayers.edits import Amounts, Factors, check_amounts
from conceptlayers.errors import InputError, MissingAbility, check_positive
from conceptlayers.explanation import Explanation
from conceptlayers.formats.folder import Folder
from conceptlayers.formats.onnx import Graph
from conceptlayers.formats.writing import Contents
from conceptlayers.model import ConceptModel
from conceptlayers.tagger.methods import Tagging

_NO_STEERING = "Only a model from `attach` can steer. This one can attenuate."


class BottleneckModel(ConceptModel):
    """A model that sees nothing but its concepts after each cut, as in the Concept Layers paper.

    `cut` picks one of several layers. Without it, scores come from the deepest, and an intervention
    acts in each layer that has the concept. With the `paper` recipe, `attenuate` is `multiply`.
    """

    form = "bottleneck"

    def __init__(self, network: Network, about: dict[str, Any]) -> None:
        super().__init__(about)
        self._network = network

    @property
    def concepts(self) -> list[str]:
        """The deepest layer's concepts, in column order."""
        return self._network.names()

    @property
    def cuts(self) -> list[int]:
        """After how many blocks each Concept Layer lies."""
        return self._network.cuts

    @property
    def recipe(self) -> str:
        """ "tuned" or "paper"."""
        return self._network.layer_at(None)[1].recipe

    def concepts_at(self, cut: int | None) -> list[str]:
        """The concepts of one layer, in column order."""
        return self._network.names(cut)

    def phrases(self, cut: int | None = None) -> dict[str, list[str]]:
        return {name: list(own) for name, own in self._network.layer_at(cut)[1].own.items()}

    def concept_scores(
        self, texts: str | Iterable[Text], *, cut: int | None = None, batch_size: int | None = None
    ) -> pd.DataFrame:
        """A row for each text, a column for each concept, as far as the model reads.

        A score is in standard deviations above the fitted texts or, with the `paper` recipe, a
        cosine.
        """
        network = self._network
        prompted = [network.backbone.prompted(text) for text in self._texts(texts)]
        scores = network.scores(prompted, cut, batch_size)
        return pd.DataFrame(scores, index_of(texts), network.names(cut))

    def word_scores(self, text: Text, *, cut: int | None = None) -> pd.DataFrame:
        return word_table(self._network, self._one(text), cut)

    def word_weights(
        self, text: Text, attenuate: Factors, *, cut: int | None = None
    ) -> "pd.Series[float]":
        """Each word's factor under `attenuate`, or else 1. The `paper` recipe acts on all words."""
        _, layer = self._network.layer_at(cut)
        scores = self.word_scores(text, cut=cut)
        weights = pd.Series(1.0, scores.index, name="weight")
        lowest = layer.settings.threshold if isinstance(layer, CalibratedBottleneck) else -torch.inf
        for name, factor in check_amounts("attenuate", attenuate, layer.names).items():
            weights[scores[name] > lowest] *= factor
        return weights

    def explain(self, text: Text, k: int = 5, *, cut: int | None = None) -> Explanation:
        check_positive(k=k)
        text = self._one(text)
        ((_, scored),) = score_texts(self._network, [text], cut)
        (truncated,) = self.truncated([text])
        return Explanation(joined(text), scored.findings(k), truncated, scored.words is not None)

    def generate(
        self, prompts: Prompts, *, steer: Factors | None = None, **options: Any
    ) -> list[str]:
        if steer:
            raise InputError(_NO_STEERING)
        return written(self._backbone, self._network.writing_route(), prompts, **options)

    def steering(self, steer: Factors) -> Any:
        """Lend the transformers model to other code, with its layers. It can't be steered."""
        if steer:
            raise InputError(_NO_STEERING)
        # The layers stay after the block, as the welded blocks would be wrong without them.
        route = self._network.writing_route()
        return lend(self._backbone, route, afterwards=route)

    def __getattr__(self, name: str) -> Any:
        if not name.startswith("_") and hasattr(Tagging, name):
            raise MissingAbility(
                f"Only a model from `attach` has `{name}`, and this has a bottleneck."
            )
        return super().__getattr__(name)

    @classmethod
    def _restored(cls, folder: Folder, original: Backbone) -> Self:
        return cls(
            saving.restore(original, folder.manifest, folder.tensors()), folder.manifest["about"]
        )

    @property
    def _backbone(self) -> Backbone:
        return self._network.backbone

    @property
    def _original(self) -> Backbone:
        return self._network.original

    def _contents(self, linked: bool) -> Contents:
        return saving.contents(self._network)

    def _move(self, device: torch.device) -> None:
        self._network = alias(self._network).to(device)

    def _edit(
        self,
        attenuate: Factors | None = None,
        multiply: Factors | None = None,
        steer: Factors | None = None,
        cut: int | None = None,
    ) -> LayerEdit:
        if steer:
            raise InputError(_NO_STEERING)
        return LayerEdit(self._network, self._network.edits(attenuate, multiply, cut), cut)

    def _findings(self, texts: list[Text], cut: int | None = None) -> LayerFindings:
        return LayerFindings(self._network, texts, cut)

    def _graph(self) -> Graph:
        return _Graph(self._network)


class _Graph(Graph):
    """`factors` are for the deepest layer's concepts."""

    def __init__(self, network: Network) -> None:
        super().__init__(network.backbone)
        self.network = network

    def edited(self, batch: Batch, factors: Tensor) -> tuple[Tensor, Tensor]:
        amounts = Amounts(torch.arange(len(factors)), factors)
        edit = LayerEdit(self.network, {self.network.cuts[-1]: Intervention(amounts)}, None)
        return edit.run_and_score(self.backbone.task.output, batch)
