"""An attached model with an edit built in.

`attenuate` acts on the passages that mention a concept: 0 leaves one out of the text, and any other
factor scales the attention that it gets. Contrasts and steering change the states between blocks.
"""

import copy
from collections.abc import Callable, Iterator, Sequence

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor
from torch.nn.functional import normalize

from conceptlayers.attachment.attenuation import attenuated
from conceptlayers.attachment.state import Attachment
from conceptlayers.attachment.steering import ClampingSteering
from conceptlayers.backbones.backbone import Result
from conceptlayers.backbones.batch import Batch
from conceptlayers.backbones.blocks import Route
from conceptlayers.backbones.tasks import Inputs
from conceptlayers.backbones.texts import Text
from conceptlayers.edits import Amounts, Edit, Factors, Rewritten, check_amounts
from conceptlayers.errors import InputError
from conceptlayers.tagging.passages import Passages


class AttachedEdit(Edit):
    """Unless it has something to change, it runs the original and nothing else."""

    def __init__(
        self,
        attachment: Attachment,
        attenuate: Factors | None = None,
        multiply: Factors | None = None,
        steer: Factors | None = None,
    ) -> None:
        super().__init__(attachment.backbone)
        self.attachment = attachment
        names = attachment.names
        device = self.backbone.device
        factors = check_amounts("attenuate", attenuate, names)
        contrasts = {
            name: f for name, f in factors.items() if attachment.reader.concept(name).pairs
        }
        self.topics = {name: factor for name, factor in factors.items() if name not in contrasts}
        self.contrasts = Amounts.of(contrasts, names, device)
        self.multiply = Amounts.of(check_amounts("multiply", multiply, names), names, device)
        self.steer = Amounts.of(check_amounts("steer", steer, names), names, device)
        if any(self.topics.values()) and not self.backbone.weighs_tokens:
            raise InputError(
                f"A {self.backbone.base.config.model_type!r} model's attention takes no weights, "
                "so it can only keep a passage or leave it out. Attenuate by 0."
            )

    def passage_factors(
        self, texts: Sequence[Text]
    ) -> Iterator[tuple[Passages, NDArray[np.float64]]]:
        """Yield batches of passages, each with the product of the factors of its concepts."""
        reader = self.attachment.reader
        reader = reader.with_concepts(map(reader.concept, self.topics))
        factors = np.array([*self.topics.values()])
        for reading in reader.read(texts):
            yield reading.passages, np.where(reading.logits > 0, factors, 1.0).prod(1)

    def rewrite(self, texts: Sequence[Text]) -> list[Rewritten]:
        if not self.topics:
            return super().rewrite(texts)
        return [
            self.rewritten(passages, row, factors)
            for passages, factors in self.passage_factors(texts)
            for row in range(len(passages.texts))
        ]

    def rewritten(self, passages: Passages, row: int, factors: NDArray[np.float64]) -> Rewritten:
        """One text of a batch, given the (passages,) factors of the whole batch."""
        own = passages.of_text(row)
        spans = list(zip(passages.starts[own].tolist(), passages.ends[own].tolist(), strict=True))
        mask = (
            self.backbone.tokenizer.mask_token if self.backbone.task.kind == "masked_lm" else None
        )
        return attenuated(passages.texts[row], spans, factors[own].tolist(), mask)

    def route(self, batch: Batch) -> Route:
        route = self.backbone.route(batch)
        steered = self.steering()

        def visit(depth: int, states: Tensor) -> Tensor:
            if depth == self.attachment.settings.cut:
                route.weights = batch.weights
            states = steered(depth, states)
            return self._finished(batch, states) if depth == self.backbone.depth else states

        route.visit = visit
        return route

    def steering(self) -> Callable[..., Tensor]:
        """The hook for `steer` and `multiply`. It needs no batch, so it also serves `generate`.

        Beside a depth and its states, it may take (batch, length, concepts) multipliers of a
        decoder's steering.
        """
        if not (self.steer or self.multiply):
            return lambda depth, states: states
        device = self.backbone.device
        vectors = self.attachment.rows.steering_vectors.to(device)
        probes = self.attachment.rows.probes.to(device)
        steering = copy.deepcopy(self.attachment.steering).to(device)
        settings = self.attachment.settings
        depths = settings.steering_depths
        changes = {}
        if self.steer:
            columns, strengths = self.steer.columns, self.steer.values
            for place, depth in enumerate(depths):
                vector, probe = vectors[columns, place], probes[columns, place]
                if isinstance(steering, ClampingSteering):
                    assert settings.decoder
                    changes[depth] = steering.change(
                        place, vector, probe, strengths, settings.decoder
                    )
                else:
                    changes[depth] = steering.change(vector, strengths)

        def visit(depth: int, states: Tensor, multipliers: Tensor | float = 1.0) -> Tensor:
            if self.multiply and depth == depths[0]:
                directions = normalize(vectors[self.multiply.columns, 0], dim=1)
                activations = (states.float() - steering.mean[0]) @ directions.T
                states = self._changed(
                    depth, states, (activations * (self.multiply.values - 1)) @ directions
                )
            if depth in changes:
                states = self._changed(depth, states, changes[depth](states, multipliers))
            return states

        return visit

    def run_and_score(
        self, call: Callable[[Inputs], Result], batch: Batch
    ) -> tuple[Result, Tensor]:
        """The scores are those of the texts as edited."""
        embedder = self.attachment.embedder
        depths = embedder.depths(self.backbone.depth)
        route = self.route(batch)
        visit = route.visit
        states = {}

        def recording(depth: int, arriving: Tensor) -> Tensor:
            leaving = visit(depth, arriving)
            if depth in depths:
                states[depth] = leaving
            return leaving

        route.visit = recording
        result = self.backbone.run(call, batch, route)
        found = embedder.forward(self.backbone, batch, states, batch.weights).texts
        return result, normalize(found, dim=1) @ self.attachment.rows.vectors.T

    def _finished(self, batch: Batch, states: Tensor) -> Tensor:
        """The final states, ready for whatever pooling or head the model has."""
        depth = self.backbone.depth
        if batch.weights is not None:
            # Each token moves towards the weighted mean as far as it has lost weight. A plain mean
            # then equals the weighted one, and a token of weight 1, such as [CLS], stays as it is.
            ordinary = self.backbone.carried(batch, depth, states).ordinary
            counted = (batch.weights * (ordinary & batch.pooled))[..., None]
            mean = (states * counted).sum(1, keepdim=True) / counted.sum(1, True).clamp(min=1e-9)
            states = self._changed(depth, states, (batch.weights[..., None] - 1) * (states - mean))
        if self.contrasts:
            rows = self.attachment.rows
            erasers = rows.erasers.to(states.device)[self.contrasts.columns]
            midpoints = rows.midpoints.to(states.device)[self.contrasts.columns].flatten()
            directions = erasers.flatten(0, 1)
            scales = (self.contrasts.values - 1).repeat_interleave(erasers.shape[1])
            change = ((states.float() @ directions.T - midpoints) * scales) @ directions
            states = self._changed(depth, states, change)
        return states

    def _changed(self, depth: int, states: Tensor, change: Tensor) -> Tensor:
        """Add a change to all states but the attention sinks."""
        spared = self.backbone.sinks(depth, states)[..., None]
        return torch.where(spared, states, states + change.to(states.dtype))
