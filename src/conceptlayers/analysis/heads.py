"""What makes a prediction for a whole text: a classifier itself, or a user's head on embeddings."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, Self

import torch
from torch import Tensor, nn

from conceptlayers.backbones.tasks import Inputs, Task
from conceptlayers.edits import Readout
from conceptlayers.errors import InputError, first_line

_SMALLEST_PROBABILITY = 1e-7


@dataclass(frozen=True)
class Predictor:
    """A way from a model's inputs to a number for each label."""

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
