"""Why a prediction was made: what removing each concept does to a head's output."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any, Self

import pandas as pd
import torch
from torch import Tensor, nn

from conceptlayers.backbones.batch import Batch
from conceptlayers.backbones.tasks import Inputs, Task
from conceptlayers.backbones.texts import Text
from conceptlayers.backbones.tokens import BATCH_TOKENS
from conceptlayers.errors import InputError, first_line
from conceptlayers.layer.host import Host
from conceptlayers.layer.intervention import Amounts, Edit

# Runs a model on its inputs, to (batch, outputs).
Readout = Callable[[Inputs], Tensor]

_SMALLEST_PROBABILITY = 1e-7


@dataclass(frozen=True)
class Predictor:
    """What makes a prediction for a whole text: a classifier itself, or a head on embeddings."""

    readout: Readout
    labels: list[Any] | None  # if they are known
    exclusive: bool  # whether a text has just one label, if there are several
    is_model: bool  # whether it is the classifier itself

    @classmethod
    def of(cls, task: Task, head: Any, logits: bool) -> Self:
        """`head` is a torch module, a function of arrays, or a scikit-learn classifier."""
        if head is None:
            if task.labels is None or task.answers_each_token:
                raise InputError(f"A {task.title} predicts nothing for a whole text: pass a head.")
            own = task.logits if logits else task.output
            return cls(own, task.labels, task.exclusive_labels, is_model=True)
        call = getattr(head, "predict_proba", None) or getattr(head, "decision_function", head)
        if not callable(call):
            raise InputError(f"A head must be callable, and this is a {type(head).__name__}.")
        classes = getattr(getattr(call, "__self__", None), "classes_", None)

        def apply(embeddings: Tensor) -> Tensor:
            try:
                if isinstance(call, nn.Module):
                    output = call(embeddings.to(next(call.parameters(), embeddings)))
                else:
                    output = call(embeddings.cpu().numpy())
                return torch.as_tensor(output).reshape(len(embeddings), -1)
            except (TypeError, ValueError, RuntimeError) as error:
                raise InputError(
                    f"The head gives no numbers for embeddings of size {embeddings.shape[1]}: "
                    f"{first_line(error)}"
                ) from error

        # Far from its training rows, a kernel's constant margin may pass for a probability.
        gives_margins = getattr(call, "__name__", None) == "decision_function"
        converts = logits and not gives_margins and _gives_probabilities(apply, task)

        def readout(inputs: Inputs) -> Tensor:
            values = apply(task.embed_as_encoded(inputs).float())
            return _as_logits(values) if converts else values

        return cls(readout, None if classes is None else list(classes), True, is_model=False)


@torch.no_grad()
def _gives_probabilities(head: Callable[[Tensor], Tensor], task: Task) -> bool:
    """Whether a head's outputs stay between 0 and 1 even on wild inputs, as no logits would."""
    wild = torch.randn(32, task.dimension, generator=torch.Generator().manual_seed(0))
    values = head(wild.to(task.base.device))
    return bool(((values >= 0) & (values <= 1)).all())


def _as_logits(probabilities: Tensor) -> Tensor:
    """One column as its log odds, and several as logits with a mean of 0."""
    if probabilities.shape[1] == 1:
        return probabilities.logit(_SMALLEST_PROBABILITY)
    logarithms = probabilities.clamp(min=_SMALLEST_PROBABILITY).log()
    return logarithms - logarithms.mean(1, keepdim=True)


@torch.no_grad()
def removals(
    host: Host[Any], batch: Batch, wanted: Tensor, readout: Readout, batch_size: int | None
) -> Iterator[tuple[Tensor, Tensor, Tensor]]:
    """Remove one concept at a time from a batch that has its states at a layer's cut.

    `wanted` is (batch, concepts). This yields the texts' places, the concepts' columns, and the
    (removals, outputs) outputs.
    """
    size = batch_size or max(1, BATCH_TOKENS // batch.ids.shape[1])
    for pairs in filter(len, wanted.nonzero().split(int(size))):
        places, columns = pairs.T
        removed, which = columns.unique(return_inverse=True)
        factors = 1 - nn.functional.one_hot(which).float()
        edit = Edit(Amounts(removed, factors))
        outputs = host.run(readout, batch.take(places.tolist()), {batch.depth: edit})
        yield places.cpu(), columns.cpu(), outputs.cpu()


@torch.no_grad()
def contributions(
    host: Host[Any], batch: Batch, readout: Readout, batch_size: int | None = None
) -> Tensor:
    """(batch, concepts, outputs): each output, less the output without a concept.

    This is exact, not a gradient. A concept whose removal leaves a text as it is contributes 0,
    and costs no pass through the model.
    """
    layer = host.layers[batch.depth]
    before = host.run(readout, batch).cpu()
    effects = before.new_zeros(len(before), len(layer.names), before.shape[1])
    wanted = layer.removable(batch)
    for places, columns, after in removals(host, batch, wanted, readout, batch_size):
        effects[places, columns] = before[places] - after
    return effects


def contribution_tables(
    host: Host[Any],
    texts: Sequence[Text],
    predictor: Predictor,
    cut: int | None,
    batch_size: int | None,
) -> list[pd.DataFrame]:
    """For each text, a row for each concept and a column for each output."""
    cut, layer = host.layer_at(cut)
    labels = predictor.labels if predictor.is_model else None
    tables = {}
    for batch in host.stream(as_encoded(host.task, texts), cut, batch_size):
        found = contributions(host, batch, predictor.readout, batch_size)
        for row, effects in zip(batch.rows, found, strict=True):
            tables[row] = pd.DataFrame(effects.numpy(), layer.names, labels)
    return [tables[row] for row in range(len(texts))]


def as_encoded(task: Task, texts: Sequence[Text]) -> list[Text]:
    """The texts with the prompt that `encode` gives them, since a head was fitted on that.

    Scores are read from `Backbone.prompted`, which differs where a model expects a prompt that its
    `encode` doesn't add, as E5 and most decoders do.
    """
    return [task.default_prompt + text if isinstance(text, str) else text for text in texts]
