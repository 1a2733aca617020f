"""Merging a model's adapters, such as LoRA's, into its weights, so that it is saved whole."""

from typing import Any

import torch
from torch import nn

from conceptlayers.backbones.tasks import Task
from conceptlayers.backbones.texts import call_tokenizer
from conceptlayers.errors import InputError

_UNMERGED = (
    "This model's adapter can't be merged into its weights, and so can't be edited or saved."
)


def is_adapted(module: object) -> bool:
    """Whether it is a part from peft, which is imported only where a user's model has one."""
    return type(module).__module__.startswith("peft.")


def without_wrapper(model: Any) -> Any:
    """The transformers model inside a `PeftModel`. Its layers still have their adapters."""
    if model.active_peft_config.is_prompt_learning:
        raise InputError(_UNMERGED)
    return model.get_base_model()


@torch.no_grad()
def merge_adapters(task: Task) -> None:
    """Change the model, which must be a copy, and refuse it if that changes its output."""
    if not any(map(is_adapted, task.modules())):
        return
    task.float().eval()
    inputs = call_tokenizer(task.tokenizer, [task.rules.trial], return_tensors="pt")
    inputs = {name: inputs[name].to(task.base.device) for name in ("input_ids", "attention_mask")}
    expected = task.output(inputs)
    try:
        _merge_inside(task)
    except (NotImplementedError, ValueError):
        raise InputError(_UNMERGED) from None
    task.transformer._hf_peft_config_loaded = False  # Or else it would save only its adapter.
    vars(task.transformer).pop("peft_config", None)
    is_same = (task.output(inputs) - expected).norm() <= 1e-3 * expected.norm()
    if not is_same or any(map(is_adapted, task.modules())):
        raise InputError(_UNMERGED)


def _merge_inside(module: nn.Module) -> None:
    for name, child in list(module.named_children()):
        if is_adapted(child):
            child = _merged(child)
            setattr(module, name, child)
        _merge_inside(child)


def _merged(part: Any) -> Any:
    from peft import PeftModel
    from peft.tuners.tuners_utils import BaseTunerLayer

    if isinstance(part, PeftModel):
        return without_wrapper(part)
    if hasattr(part, "unload_and_optionally_merge_module"):  # as a head that was trained whole has
        return part.unload_and_optionally_merge_module(not part.disable_adapters, False, None)
    if not isinstance(part, BaseTunerLayer):
        return part
    if not (part.disable_adapters or part.merged):
        part.merge()
    return part.get_base_layer()
