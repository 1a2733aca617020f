"""An edit: a model with some of its concepts changed, and running texts through it."""

import math
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from numbers import Real

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor, nn

from conceptlayers.backbones.backbone import Backbone, Result
from conceptlayers.backbones.batch import Batch
from conceptlayers.backbones.blocks import Route
from conceptlayers.backbones.tasks import Inputs
from conceptlayers.backbones.texts import Text
from conceptlayers.backbones.words import Alignment
from conceptlayers.errors import InputError
from conceptlayers.ontology.descriptions import find_name
from conceptlayers.words import Span

Factors = Mapping[str, float]
Readout = Callable[[Inputs], Tensor]  # runs a model on its inputs, to (batch, outputs)

# The lowest and the highest number for each kind of change, and the one that changes nothing.
_RANGES = {"attenuate": (0, 1000, 1), "multiply": (0, 1000, 1), "steer": (-10, 10, 0)}


@dataclass(frozen=True)
class Amounts:
    """A number for each of some concepts."""

    columns: Tensor  # (concepts,)
    values: Tensor  # (concepts,), or (batch, concepts) for other numbers in each text

    @classmethod
    def of(cls, numbers: Factors, names: Sequence[str], device: torch.device) -> "Amounts | None":
        """The numbers whose concepts are among `names`, if any are."""
        own = {names.index(name): float(value) for name, value in numbers.items() if name in names}
        if not own:
            return None
        return cls(
            torch.tensor([*own], device=device), torch.tensor([*own.values()], device=device)
        )


@dataclass(frozen=True)
class Rewritten:
    """A text as an edit hands it to the model."""

    text: Text
    kept: tuple[Span, ...] | None = None  # the stretches of the given text that it is made of
    weights: tuple[tuple[Span, float], ...] = ()  # of attention, for stretches of the new text
    emptied: bool = False  # whether the edit left nothing of it, or of one part of a pair

    def source(self, place: int) -> int:
        """Where the character at a place of the new text stood in the given one."""
        for start, end in self.kept or ():
            if place < end - start:
                return start + place
            place -= end - start
        return place


class Edit:
    """This class changes nothing. Each form of model has a subclass that does.

    An edit acts in two places: `rewrite` changes the texts, and `route` the states between blocks.
    """

    def __init__(self, backbone: Backbone) -> None:
        self.backbone = backbone

    @property
    def module(self) -> nn.Module:
        """All that must move to another device with the model."""
        return self.backbone

    def rewrite(self, texts: Sequence[Text]) -> list[Rewritten]:
        """The texts that the model gets."""
        return [Rewritten(text) for text in texts]

    def route(self, batch: Batch) -> Route:
        """What happens to a batch between the model's blocks."""
        return self.backbone.route(batch)

    def run_and_score(
        self, call: Callable[[Inputs], Result], batch: Batch
    ) -> tuple[Result, Tensor]:
        """Do `run`, and give the (batch, concepts) scores of the same pass."""
        raise NotImplementedError

    def run(
        self, call: Callable[[Inputs], Result], batch: Batch, only: Tensor | None = None
    ) -> Result:
        """Call one of the task's methods, such as `embed`. `only` is as for `Backbone.run`."""
        return self.backbone.run(call, batch, self.route(batch), only)

    def weighted(self, batch: Batch, texts: Sequence[Rewritten], prompt: str = "") -> Batch:
        """The batch of these texts, each read after `prompt`, with the weights of its tokens."""
        if not any(text.weights for text in texts):
            return batch
        weights = torch.ones(batch.ids.shape)
        for place, text in enumerate(texts):
            if text.weights:
                alignment = Alignment.of(self.backbone, text.text, batch.body[place], prompt)
                spans, factors = zip(*text.weights, strict=True)
                members = alignment.words_at(list(spans)).members
                weights[place] = torch.where(members, torch.tensor(factors)[:, None], 1.0).prod(0)
        return replace(batch, weights=weights.to(batch.ids.device))

    def batches(self, texts: Sequence[Rewritten], batch_size: int | None = None) -> Iterator[Batch]:
        """Batches that cover the texts, with the prompt that `encode` gives them."""
        backbone = self.backbone
        tokens = backbone.tokenize(backbone.as_encoded(text.text) for text in texts)
        for batch in backbone.batches(tokens, batch_size):
            own = [texts[row] for row in batch.rows]
            yield self.weighted(batch, own, backbone.task.default_prompt)

    def outputs(
        self, readout: Readout, texts: Sequence[Text], batch_size: int | None = None
    ) -> NDArray[np.float32]:
        """The (texts, outputs) values of a readout. There must be a text."""
        return self._outputs(readout, self.rewrite(texts), batch_size)

    def predicted(
        self, readout: Readout, texts: Sequence[Rewritten], batch_size: int | None = None
    ) -> NDArray[np.float32]:
        """As `outputs`, but NaN for an emptied text, since a model's label for it is arbitrary."""
        values = self._outputs(readout, texts, batch_size)
        values[[text.emptied for text in texts]] = np.nan
        return values

    @torch.no_grad()
    def _outputs(
        self, readout: Readout, texts: Sequence[Rewritten], batch_size: int | None
    ) -> NDArray[np.float32]:
        rows = []
        values = []
        for batch in self.batches(texts, batch_size):
            rows.append(batch.rows)
            values.append(self.run(readout, batch).float().cpu().numpy())
        return np.concatenate(values)[np.concatenate(rows).argsort()]


def check_amounts(kind: str, given: Factors | None, known: Sequence[str]) -> dict[str, float]:
    """Check the concepts and numbers for one kind of change, and return those that change any."""
    if given is None:
        return {}
    lowest, highest, neutral = _RANGES[kind]
    noun = "strength" if kind == "steer" else "factor"
    if not isinstance(given, Mapping):
        raise InputError(
            f'Expected concepts with their {noun}s, as in {{"price": {1.0 - neutral}}}.'
        )
    numbers: dict[str, float] = {}
    for name, number in given.items():
        concept = find_name(name, known)
        if concept in numbers:
            raise InputError(f"The concept {concept!r} has two {noun}s.")
        if not (isinstance(number, Real) and math.isfinite(number)):
            raise InputError(f"The {noun} for {name!r} must be finite, not {number!r}.")
        if not lowest <= number <= highest:
            raise InputError(
                f"The {noun} for {name!r} must be {lowest} or more, "
                f"and at most {highest}, not {number}."
            )
        numbers[concept] = float(number)
    return {name: number for name, number in numbers.items() if number != neutral}
