"""Refusing, as it is loaded, a model that would give other numbers here than in its own library."""

from collections.abc import Callable
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn.functional import normalize

from conceptlayers.backbones.backbone import Backbone
from conceptlayers.backbones.repositories import OWN_CODE, QUANTISED
from conceptlayers.backbones.sentence_encoder import SentenceEncoder
from conceptlayers.backbones.tasks import Classifier, Task
from conceptlayers.errors import InputError, first_line

_LIBRARIES = {"torch", "transformers", "sentence_transformers"}


def check_in_memory(model: nn.Module) -> None:
    """Refuse an object whose weights can't be copied, converted and moved as plain tensors."""
    if getattr(model, "backend", "torch") in ("onnx", "openvino"):
        raise InputError("This model runs outside torch. Load it with backend='torch'.")
    for part in model.modules():
        is_packed = any(
            type(weight) is not nn.Parameter or not weight.is_floating_point()
            for weight in part.parameters(recurse=False)
        )
        is_torchs = type(part).__module__.startswith("torch.ao.")
        if is_packed or is_torchs or getattr(part, "hf_quantizer", None):
            raise InputError(QUANTISED)
    is_spread = any(hasattr(part, "_hf_hook") for part in model.modules())
    if is_spread or any(weight.is_meta for weight in model.parameters()):
        raise InputError(
            "This model's weights are spread over devices, or offloaded. Load it without "
            "`device_map`, and choose its device with `device=`."
        )


def check_own_code(name: str, config: Any, loader: Any) -> None:
    """Refuse a checkpoint that names another class than the one that transformers would take."""
    theirs = (getattr(config, "auto_map", None) or {}).get(loader.__name__)
    known = loader._model_mapping.get(type(config), None)
    if theirs and theirs.rpartition(".")[2] != getattr(known, "__name__", None):
        raise InputError(OWN_CODE.format(name=name, reason="it has its own code"))


def check_loaded(name: str, model: nn.Module) -> None:
    """Refuse a model that transformers has filled up with random weights.

    sentence-transformers hides the report of them. transformers marks each one that it has read.
    """
    for key, weight in model.named_parameters():
        is_unused = key.startswith("pooler.")
        if not (is_unused or getattr(weight, "_is_hf_initialized", False)):
            reason = f"its checkpoint lacks {key}, so it may need its own code"
            raise InputError(OWN_CODE.format(name=name, reason=reason))


def check_savable(task: Task) -> None:
    """Refuse a model that would come back from its folder as a class that computes otherwise."""
    for part in task.model.modules():
        owner = next(kind for kind in type(part).__mro__ if "forward" in vars(kind))
        if owner.__module__.partition(".")[0] not in _LIBRARIES:
            raise InputError(
                f"Can't save this model: its {owner.__name__} has its own code, and a saved model "
                "holds none. It can be pickled."
            )


@torch.no_grad()
def check_outputs(backbone: Backbone) -> None:
    """Try the ways by which texts are read here against the library's own."""
    task = backbone.task
    if isinstance(task, SentenceEncoder):
        _check_encoder(backbone, task)
    elif isinstance(task, Classifier) and not task.answers_each_token:
        batch = backbone.trial()
        alone = [task.model(**batch.take([row]).inputs).logits for row in range(2)]
        if not _is_close(lambda: task.logits(batch.inputs), torch.cat(alone)):
            raise InputError("This classifier's answer depends on the other texts of its batch.")


def _check_encoder(backbone: Backbone, task: SentenceEncoder) -> None:
    texts = [task.rules.trial, task.rules.short_trial]
    has_default = task.default_prompt != task.frame().opening
    method = "encode" if has_default else "encode_document"
    encode = task.own_encode(method, task.preprocess, lambda forward, inputs: forward(inputs))
    try:
        expected = encode(texts, convert_to_tensor=True, show_progress_bar=False)
    except KeyError as error:
        raise InputError(f"This encoder gives no {first_line(error)} for a text.") from None

    def ours() -> Tensor:
        batch = backbone.batch(backbone.tokenize(map(backbone.prompted, texts)), np.arange(2))
        pooled = task.pool(task.token_embeddings(batch.inputs), batch.pooled)
        return normalize(pooled[:, : task.dimension])

    if not _is_close(ours, normalize(expected)):
        raise InputError(
            "This encoder's embedding is no pooling of its last states for a text and its prompt, "
            "so its scores would be wrong."
        )


def _is_close(compute: Callable[[], Tensor], expected: Tensor) -> bool:
    try:
        return bool((compute() - expected).norm() <= 1e-3 * expected.norm())
    except (KeyError, RuntimeError, ValueError):
        return False
