"""Nested names for the tensors of one safetensors file."""

from collections.abc import Mapping
from typing import TypeVar

Array = TypeVar("Array")  # of torch or of NumPy


def prefixed(prefix: str, tensors: Mapping[str, Array]) -> dict[str, Array]:
    """The tensors, with `prefix` before each name."""
    return {prefix + name: value for name, value in tensors.items()}


def under(prefix: str, tensors: Mapping[str, Array]) -> dict[str, Array]:
    """The tensors whose names start with `prefix`, by the rest of their names."""
    return {k.removeprefix(prefix): value for k, value in tensors.items() if k.startswith(prefix)}
