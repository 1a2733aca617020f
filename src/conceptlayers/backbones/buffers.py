"""A base for the parts of a layer that are nothing but named tensors."""

import inspect
from collections.abc import Mapping
from typing import Self

from torch import Tensor, nn


class Buffers(nn.Module):
    """Holds the tensors that a subclass annotates, so that `.to` and `state_dict` reach them."""

    def __init__(self, **tensors: Tensor) -> None:
        super().__init__()
        for name in self.tensor_names():
            tensor = tensors[name].float() if tensors[name].is_floating_point() else tensors[name]
            self.register_buffer(name, tensor.detach().contiguous().clone())

    @classmethod
    def tensor_names(cls) -> list[str]:
        return [name for name, kind in inspect.get_annotations(cls).items() if kind is Tensor]

    @classmethod
    def restored(cls, tensors: Mapping[str, Tensor], prefix: str) -> Self:
        """Rebuild the part from a `state_dict` in which its names start with `prefix`."""
        return cls(**{name: tensors[prefix + name] for name in cls.tensor_names()})
