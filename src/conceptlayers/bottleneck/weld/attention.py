"""Attention in float32 while a CPU trains in bf16.

PyTorch's fused CPU attention has a slow backward pass in bf16, which took 30 to 40% of a weld's
time. In float32 it is several times as fast, and no less exact.
"""

from collections.abc import Callable
from typing import Any

import torch
from torch import Tensor
from torch.nn.functional import scaled_dot_product_attention
from torch.overrides import TorchFunctionMode


class Float32Attention(TorchFunctionMode):
    """Within `with`, this thread's CPU attention runs in float32 wherever it needs gradients."""

    def __torch_function__(
        self, func: Callable[..., Any], types: Any, args: Any = (), kwargs: Any = None
    ) -> Any:
        kwargs = kwargs or {}
        if func is scaled_dot_product_attention and args:
            query = args[0]
            if query.is_cpu and query.requires_grad:
                options = {name: _widened(value) for name, value in kwargs.items()}
                with torch.autocast("cpu", enabled=False):
                    return func(*map(_widened, args), **options)
        return func(*args, **kwargs)


def _widened(value: Any) -> Any:
    is_bfloat16 = isinstance(value, Tensor) and value.dtype == torch.bfloat16
    return value.float() if is_bfloat16 else value
