"""The time and memory of a Python program in a process of its own, on Linux."""

import os
import subprocess
import sys
from pathlib import Path
from typing import NamedTuple

COMMAND = "import sys; from conceptlayers.cli import main; sys.exit(main())"
# Linux's `ru_maxrss` starts from the parent's, so the child reports its own high-water mark.
_PEAK = "import atexit; atexit.register(lambda: print(open('/proc/self/status').read())); "


class Cost(NamedTuple):
    seconds: float  # of CPU time
    megabytes: int  # at the peak


def cost_of(code: str, *arguments: str, folder: Path | None = None) -> Cost:
    """Run the code in a working `folder`. If it fails, its error is printed and raised."""
    before = sum(os.times()[2:4])
    # As for an installed command, nothing is imported from the working folder.
    command = [sys.executable, "-P", "-c", _PEAK + code, *arguments]
    done = subprocess.run(command, capture_output=True, text=True, cwd=folder, check=False)
    if done.returncode:
        raise RuntimeError(f"{arguments} failed: {done.stderr}")
    kilobytes = int(done.stdout.partition("VmHWM:")[2].split()[0])
    return Cost(sum(os.times()[2:4]) - before, kilobytes // 1024)
