"""What makes a prediction for a whole text: a classifier itself, or a user's head on embeddings."""

import copy
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
import pandas as pd
import torch
from torch import Tensor, nn

from conceptlayers.auditing.estimators import Estimator, Scale
from conceptlayers.backbones.tasks import Inputs, Task
from conceptlayers.backbones.texts import Text
from conceptlayers.edits import Edit, Readout
from conceptlayers.errors import InputError, first_line

_SMALLEST_PROBABILITY = 1e-7
_TRIAL_TEXTS = 4


@dataclass(frozen=True)
class Predictor:
    """A way from a model's inputs to a number for each label."""

    readout: Readout
    columns: list[Any] | None  # the outputs' names, if they are known
    labels: list[Any] | None  # the same, but that a single output decides between two labels
    exclusive: bool  # whether a text has just one label, if there are several
    may_overlap: bool = False  # whether `exclusive` is only assumed, as it is of bare logits

    @classmethod
    def of(cls, unedited: Edit, head: Any, texts: Sequence[Text], logits: bool) -> Self:
        """`head` is a torch module, a function of arrays, or a scikit-learn classifier.

        It is tried on the first few `texts`, to learn what its outputs are.
        """
        task = unedited.backbone.task
        if head is None:
            if task.labels is None or task.answers_each_token:
                raise InputError(f"A {task.title} predicts nothing for a whole text: pass a head.")
            labels = task.labels if len(task.labels) > 1 else None
            own = task.logits if logits else task.output
            return cls(own, task.labels, labels, task.exclusive_labels)

        trial = torch.from_numpy(unedited.outputs(task.embed_as_encoded, texts[:_TRIAL_TEXTS]))
        try:
            return cls._of_head(task, head, trial, logits)
        except InputError:
            raise
        except (TypeError, ValueError, RuntimeError) as error:
            raise InputError(
                f"The head gives no numbers for embeddings of size {trial.shape[1]}: "
                f"{first_line(error)}"
            ) from error

    @classmethod
    @torch.no_grad()
    def _of_head(cls, task: Task, head: Any, trial: Tensor, logits: bool) -> Self:
        estimator = Estimator.of(head, trial.numpy())
        call = _with_arrays(estimator.outputs) if estimator else _callable(head)
        apply = _on_tensors(call)
        width = _check_repeatable(apply, trial)
        columns: list[Any] | None
        if estimator:
            scale, exclusive = estimator.scale, estimator.exclusive
            columns, labels = estimator.columns, estimator.labels
        else:
            scale, exclusive = _infer_scale(apply, trial.shape[1])
            columns, labels = _names(head, call(trial.clone()), width)

        def readout(inputs: Inputs) -> Tensor:
            values = apply(task.embed_as_encoded(inputs).float())
            return _as_logits(values, scale, exclusive) if logits else values

        return cls(readout, columns, labels, exclusive, not estimator and scale == "logit")


def _infer_scale(apply: Callable[[Tensor], Tensor], size: int) -> tuple[Scale, bool]:
    """Whether a head gives probabilities or logits, and whether its labels are exclusive."""
    # No logits would stay between 0 and 1 on random inputs, and only exclusive labels add up to 1.
    outputs = apply(torch.randn(32, size, generator=torch.Generator().manual_seed(0)))
    if not ((outputs >= 0) & (outputs <= 1)).all():
        return "logit", True
    return "probability", bool(((outputs.sum(1) - 1).abs() < 0.02).all())


def _as_logits(values: Tensor, scale: Scale, exclusive: bool) -> Tensor:
    """Exclusive labels as logits with a mean of 0, and others each as its own log odds."""
    if scale == "logit":
        return values
    probabilities = (values.exp() if scale == "logarithm" else values).double()
    if probabilities.shape[1] == 1 or not exclusive:
        return probabilities.logit(_SMALLEST_PROBABILITY)
    logarithms = probabilities.clamp(min=_SMALLEST_PROBABILITY).log()
    return logarithms - logarithms.mean(1, keepdim=True)


def _callable(head: Any) -> Callable[[Tensor], Any]:
    """A torch module, one of its methods, or a function of arrays, as a function of tensors."""
    module = getattr(head, "__self__", head)
    if not isinstance(module, nn.Module):
        call = getattr(head, "predict_proba", None) or getattr(head, "decision_function", head)
        if not callable(call):
            raise InputError(f"A head must be callable, and this is a {type(head).__name__}.")
        return _with_arrays(call)
    # In training mode dropout is random, and batch norm would learn from our texts.
    in_training = any(part.training for part in module.modules())
    frozen = copy.deepcopy(module).eval() if in_training else module
    method = frozen if module is head else getattr(frozen, head.__name__)
    return lambda embeddings: method(embeddings.to(next(frozen.parameters(), embeddings)))


def _with_arrays(call: Callable[[Any], Any]) -> Callable[[Tensor], Any]:
    return lambda embeddings: call(embeddings.cpu().numpy())


def _on_tensors(call: Callable[[Tensor], Any]) -> Callable[[Tensor], Tensor]:
    """Give what a head returns as one (texts, outputs) tensor of floats."""

    def apply(embeddings: Tensor) -> Tensor:
        output = call(embeddings.clone())  # A head may work in place.
        if isinstance(output, Mapping) and "logits" in output:
            output = output["logits"]
        if isinstance(output, list) and all(np.ndim(part) == 2 for part in output):
            if any(part.shape[1] != 2 for part in output):
                raise InputError("The head gives several tables. Pass the classifier itself.")
            output = np.column_stack([part[:, 1] for part in output])  # Each has a no and a yes.
        values = output if isinstance(output, Tensor) else torch.tensor(np.array(output, float))
        if values.shape[:1] != embeddings.shape[:1] and len(embeddings) > 1:
            raise InputError(
                f"The head must give a row for each text, but gave {tuple(values.shape)} for "
                f"{len(embeddings)} texts."
            )
        return values.reshape(len(embeddings), -1).cpu().double()  # MPS has no float64.

    return apply


def _check_repeatable(apply: Callable[[Tensor], Tensor], trial: Tensor) -> int:
    """Refuse a head that answers at random, and return the number of its outputs."""
    many = trial.repeat(8, 1)
    first, second = apply(many), apply(many)
    if first.isnan().any():
        raise InputError("The head gives NaN.")
    if not torch.allclose(first, second, atol=1e-5):
        raise InputError(
            "The head gives other numbers each time. If it calls a torch module, pass the module "
            "itself, or call its .eval() first."
        )
    return first.shape[1]


def _names(head: Any, output: Any, width: int) -> tuple[list[Any] | None, list[Any] | None]:
    """The names of the outputs and of the labels, from a data frame or from `classes_`."""
    known = getattr(getattr(head, "__self__", head), "classes_", ())
    names = pd.Index(output.columns if isinstance(output, pd.DataFrame) else known).tolist()
    if width == 1 and len(names) == 2:
        return names[1:], names
    return (names, names if width > 1 else None) if len(names) == width else (None, None)
