"""Choosing a device and a precision by what the machine can do."""

import logging
import os
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache
from typing import Literal, get_args

import torch

from conceptlayers.errors import InputError, first_line

Precision = Literal["auto", "float32", "bfloat16"]

logger = logging.getLogger(__name__)


def pick_device(name: str = "auto") -> torch.device:
    """Return the named device, or for "auto" the first GPU that works, and else the CPU.

    The variable CONCEPTLAYERS_DEVICE says what "auto" is to mean. Asking for the CPU never touches
    a GPU or its driver.
    """
    if name == "auto":
        name = os.environ.get("CONCEPTLAYERS_DEVICE") or name
    if name == "auto":
        return torch.device(_best_device())
    kind, _, index = str(name).partition(":")
    if (index or "0") not in map(str, range(_count(kind))):
        raise InputError(f"The device {name!r} is not available on this machine.")
    failure = None if kind == "cpu" else _failure(name)
    if failure:
        raise InputError(f"The device {name!r} can't compute ({failure}). Choose the device 'cpu'.")
    return torch.device(name)


def _count(kind: str) -> int:
    """Count the devices of a kind. Among them may be cards that torch can't use."""
    if kind == "cuda":
        return torch.cuda.device_count()
    if kind == "mps":
        return int(torch.backends.mps.is_available())
    return int(kind == "cpu")


@cache  # So that a process gives the note once.
def _best_device() -> str:
    failure = None
    for kind in ("cuda", "mps"):
        for index in range(_count(kind)):
            name = f"{kind}:{index}" if index else kind
            failure = _failure(name)
            if not failure:
                return name
    if failure:
        logger.warning("The CPU is used, because the GPU can't compute (%s).", failure)
    return "cpu"


def _failure(name: str) -> str | None:
    """Try an operation on a device, and say why it fails, as on an old driver or an old card."""
    try:
        with warnings.catch_warnings(action="ignore"):  # They say the same at length.
            square = torch.ones(2, 2, device=name)
            (square @ square).sum().item()
    except Exception as error:  # torch has several kinds for this, AssertionError among them.
        return first_line(error) or type(error).__name__
    return None


@contextmanager
def seeded(seed: int, device: torch.device) -> Iterator[None]:
    """Draw from a seed on the CPU and on one device, and then give the caller's state back.

    Left to themselves, `fork_rng` would open every GPU, and `manual_seed` reseed them all.
    """
    gpus = [] if device.type == "cpu" else [device]
    with torch.random.fork_rng(gpus, device_type=device.type if gpus else "cuda"):
        torch.default_generator.manual_seed(seed)
        if device.type == "cuda":
            with torch.cuda.device(device):
                torch.cuda.manual_seed(seed)
        elif device.type == "mps":
            torch.mps.manual_seed(seed)
        yield


def uses_bfloat16(device: torch.device, precision: Precision) -> bool:
    """For "auto", only where bf16 is native: emulated, it is 90 times slower than float32."""
    if precision not in get_args(Precision):
        raise InputError(f"Unknown precision {precision!r}. Choose from {get_args(Precision)}.")
    if precision != "auto":
        return precision == "bfloat16"
    if device.type == "cuda":
        return bool(torch.cuda.is_bf16_supported(including_emulation=False))
    if device.type == "cpu":
        # Every CPU with AMX has this too. The public `get_capabilities` needs a newer torch.
        return torch.cpu._is_avx512_bf16_supported()
    return False


def is_fast(dtype: torch.dtype, device: torch.device) -> bool:
    """Whether a device computes natively in a dtype."""
    if dtype == torch.bfloat16:
        return uses_bfloat16(device, "auto")
    return dtype == torch.float32 or (dtype == torch.float16 and device.type != "cpu")
