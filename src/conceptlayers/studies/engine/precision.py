"""What `compute.precision=auto` comes to. It is settled in planning, so that keys can tell."""

import shutil
from functools import cache
from pathlib import Path

from conceptlayers.studies.engine.runner import has_native_bfloat16

_CPU_INFO = Path("/proc/cpuinfo")


def settled_precision(
    precision: str, device: str, local: bool, preload: tuple[str, ...] = ()
) -> str:
    """Return "bfloat16" or "float32". For "auto" it is the first only where that is native.

    On a cluster it is float32, since every node plans the run again and must find the same keys.
    """
    if precision != "auto":
        return precision
    return "bfloat16" if local and _is_native(device, preload) else "float32"


@cache
def _is_native(device: str, preload: tuple[str, ...]) -> bool:
    """Only torch knows whether a GPU works. It is slow to import, so a CPU is asked itself."""
    if device != "cpu" and any(map(shutil.which, ("nvidia-smi", "rocm-smi"))):
        return has_native_bfloat16(device, preload)
    return _CPU_INFO.exists() and b"avx512_bf16" in _CPU_INFO.read_bytes().split()
