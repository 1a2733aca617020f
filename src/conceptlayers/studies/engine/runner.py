"""Running a job in a process of its own, without paying for imports each time.

Importing torch and transformers takes longer than most jobs. So jobs are forked from a server that
has imported them once. It is shared when Snakemake starts rules from threads, as it does
locally. On a cluster each job starts its own, and only the saving is lost.

Only Linux gets that server. On macOS, importing transformers asks whether there is a GPU, after
which a forked process crashes or hangs on it. Windows can't fork. There each job starts afresh.
"""

import gc
import importlib
import io
import multiprocessing
import os
import re
import shutil
import sys
import threading
import time
import traceback
from collections.abc import Sequence
from concurrent.futures import ProcessPoolExecutor
from dataclasses import dataclass
from multiprocessing.connection import wait
from pathlib import Path
from typing import Any, TextIO

from threadpoolctl import threadpool_limits

from conceptlayers.errors import InputError
from conceptlayers.studies.engine.store import Arguments, Job

_ENVIRONMENT = {
    "HF_HUB_DISABLE_PROGRESS_BARS": "1",
    "TOKENIZERS_PARALLELISM": "false",
    # By default glibc hands large tensors back to the kernel, and each batch faults them in again.
    "MALLOC_MMAP_THRESHOLD_": str(2**25),
    "MALLOC_TRIM_THRESHOLD_": str(2**28),
}
# `start` polls the other threads' processes, and an exit status can be read only once.
_POLLING = threading.Lock()


class JobError(RuntimeError):
    """A job's process failed. Its log says why."""


@dataclass(frozen=True)
class _Call:
    """All that a job's process needs to know."""

    module: str
    arguments: Arguments
    scratch: Path
    out: Path
    log: Path
    label: str
    threads: int
    gpu: bool


def execute(
    job: Job, store: Path, threads: int, preload: Sequence[str] = (), gpu: bool = True
) -> None:
    """Fill a job's folder in the store. It appears whole, or not at all.

    The first call starts the server, which imports the modules named in `preload`. Without `gpu`,
    the job sees no CUDA card.
    """
    call = _Call(
        module=job.module,
        arguments=job.resolved(store),
        scratch=job.scratch(store),
        out=job.folder(store),
        log=job.log(store),
        label=f"{job.stage} {job.label}",
        threads=threads,
        gpu=gpu,
    )
    process = _context(preload).Process(target=_work, args=(call,))
    with _POLLING:
        process.start()
    wait([process.sentinel])
    with _POLLING:
        process.join()
    if process.exitcode:
        raise JobError(f"{call.label} ended with status {process.exitcode}. See {call.log}.")


def is_working_gpu(device: str, preload: Sequence[str] = ()) -> bool:
    """Tell whether jobs would compute on a GPU, and refuse a named device that doesn't work.

    The device is tried in a process of its own, which leaves nothing behind on the card.
    """
    with ProcessPoolExecutor(1, _context(preload)) as pool:
        return pool.submit(_kind_of, device).result() != "cpu"


def has_native_bfloat16(device: str, preload: Sequence[str] = ()) -> bool:
    """Tell whether jobs would compute natively in bf16. It is tried as in `is_working_gpu`."""
    with ProcessPoolExecutor(1, _context(preload)) as pool:
        return pool.submit(_has_bfloat16, device).result()


def _has_bfloat16(device: str) -> bool:
    from conceptlayers.hardware import pick_device, uses_bfloat16

    return uses_bfloat16(pick_device(device), "auto")


def _kind_of(device: str) -> str:
    from conceptlayers.hardware import pick_device

    return pick_device(device).type


def _context(preload: Sequence[str]) -> Any:
    """Return the multiprocessing context that starts a job's process on this platform."""
    for name, value in _ENVIRONMENT.items():
        os.environ.setdefault(name, value)
    if sys.platform != "linux":
        return multiprocessing.get_context("spawn")
    context = multiprocessing.get_context("forkserver")
    context.set_forkserver_preload([__name__, *preload])
    return context


def _work(call: _Call) -> None:
    """Run a stage in a draft folder, and move that into the store if it succeeds."""
    if not call.gpu:  # Even on the CPU, an optimiser's step would open a context on the card.
        os.environ["CUDA_VISIBLE_DEVICES"] = "-1"
    import torch

    threading.Thread(target=_die_with_parent, daemon=True).start()
    gc.freeze()  # A collection would visit, and so copy, all of the server's memory.
    torch.set_num_threads(call.threads)
    started = time.monotonic()
    draft = call.scratch / "draft"
    with call.log.open("w", encoding="utf-8", buffering=1) as file:
        console = sys.stderr
        sys.stdout = sys.stderr = _Log(call.label, file, console)
        try:
            run = importlib.import_module(call.module).run
            shutil.rmtree(draft, ignore_errors=True)  # A killed job's.
            draft.mkdir(parents=True)
            with threadpool_limits(call.threads):
                run(draft, **call.arguments)
            call.out.parent.mkdir(parents=True, exist_ok=True)
            draft.rename(call.out)
            shutil.rmtree(call.scratch)
            print(f"done in {time.monotonic() - started:.1f} s")
        except Exception as error:
            shutil.rmtree(draft, ignore_errors=True)  # It may be what filled the disk.
            traceback.print_exc(file=file)
            print("Error:", error if isinstance(error, InputError) else repr(error))
            sys.exit(1)
        finally:
            sys.stdout = sys.stderr = console


def _die_with_parent() -> None:
    """If Snakemake alone is killed, its jobs must not run on beside those of the next command."""
    parent = multiprocessing.parent_process()
    if parent:
        parent.join()
        os._exit(1)


class _Log(io.TextIOBase):
    """Writes whole lines that name their job, since jobs share a terminal."""

    def __init__(self, label: str, *streams: TextIO) -> None:
        self.label = label
        self.streams = streams
        self.pending = ""

    def write(self, text: str) -> int:
        *lines, self.pending = re.split(r"[\r\n]", self.pending + text)
        for line in filter(str.strip, lines):
            for stream in self.streams:
                stream.write(f"[{self.label}] {line}\n")
                stream.flush()
        return len(text)

    def flush(self) -> None:
        if self.pending:  # A progress bar never ends its line.
            self.write("\n")
