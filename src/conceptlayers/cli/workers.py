"""Tagging batches of texts, in this process or in one for each core.

This uses the standard library's pool and not `joblib.Parallel`, which reads its input without
waiting for its results to be used, and whose workers outlive a parent that is killed.
"""

import multiprocessing
import os
import signal
import threading
from collections import deque
from collections.abc import Iterator
from concurrent.futures import ProcessPoolExecutor
from concurrent.futures.process import BrokenProcessPool
from dataclasses import dataclass
from functools import cached_property
from itertools import islice
from pathlib import Path
from typing import TYPE_CHECKING

import pyarrow

import conceptlayers
from conceptlayers.cli import resuming
from conceptlayers.cli.memory import available_memory
from conceptlayers.cli.tables import as_table
from conceptlayers.errors import InputError
from conceptlayers.formats.hub import locate
from conceptlayers.formats.manifest import MANIFEST, files_in, read_manifest
from conceptlayers.io.batches import Batch
from conceptlayers.io.progress import silenced

if TYPE_CHECKING:
    from conceptlayers.tagger.tagger import Tagger

_WORKER_BYTES = 10**9  # of memory, beside the weights

# A batch's tags or mentions, and whether an earlier run had saved them.
Result = tuple[pyarrow.Table, bool]


@dataclass(frozen=True)
class TaggingJob:
    """What to find in texts. Each process loads the tagger when it first needs it."""

    source: str
    revision: str | None
    digest: str | None  # of the model's manifest, which has the checksums of its other files
    device: str
    fast: bool
    mentions: bool

    def __call__(self, texts: list[str]) -> pyarrow.Table:
        """The texts' tags or mentions. `unreadable_in` tells how many could not be read."""
        with silenced():
            if self.mentions:
                rows = self._tagger.mentions(texts, fast=self.fast)
                found = set(rows["row"].tolist())
            else:
                rows = self._tagger.tag(texts, fast=self.fast)
                found = set(rows.index[rows.any(axis="columns")])
        others = [text for row, text in enumerate(texts) if row not in found]
        unreadable = self._tagger.readable(others).count(False)
        return as_table(rows).replace_schema_metadata({"unreadable": str(unreadable)})

    def result(self, texts: list[str], file: Path | None) -> Result:
        """Load a batch's table from its `file`, or else compute it and save it there."""
        if file and (table := resuming.saved(file)) is not None:
            return table, True
        table = self(texts)
        if file:
            resuming.save(table, file)
        return table, False

    @cached_property
    def _tagger(self) -> "Tagger":
        tagger = conceptlayers.Tagger.from_pretrained(
            self.source, revision=self.revision, device=self.device
        )
        if resuming.digest_of(locate(self.source, self.revision) / MANIFEST) != self.digest:
            raise InputError(f"{self.source} was changed while it was being loaded.")
        return tagger


def unreadable_in(table: pyarrow.Table) -> int:
    return int(table.schema.metadata[b"unreadable"])


def affordable_workers(folder: Path, device: str) -> int:
    """One for each core, as far as the memory holds a tagger for each. A GPU needs only one."""
    import joblib

    from conceptlayers.formats.folder import ORIGINAL
    from conceptlayers.tagging.loading import reads_alone

    if device != "cpu":
        from conceptlayers.hardware import pick_device  # It imports torch.

        if pick_device(device).type != "cpu":
            return 1
    loaded = set(files_in(folder))
    manifest = read_manifest(folder)
    if reads_alone(manifest) and manifest[manifest["form"]].get("encoder"):
        loaded -= set(files_in(folder / ORIGINAL))  # The tagger has an encoder of its own.
    needed = _WORKER_BYTES + sum(file.stat().st_size for file in loaded)
    return max(1, min(int(joblib.cpu_count()), available_memory() // needed))


def in_order(
    job: TaggingJob, tasks: Iterator[tuple[Batch, Path | None]], workers: int
) -> Iterator[tuple[Batch, Result]]:
    """Yield each batch with its result. Two are read ahead for each worker, to bound the memory."""
    if workers == 1:
        yield from ((batch, job.result(batch.texts, file)) for batch, file in tasks)
        return
    # Not forked: a fork of a process with threads may hang, and Windows has none.
    pool = ProcessPoolExecutor(workers, multiprocessing.get_context("spawn"), _start, (job,))
    submitted = ((batch, pool.submit(_work, batch.texts, file)) for batch, file in tasks)
    try:
        pending = deque(islice(submitted, 2 * workers))
        while pending:
            pending.extend(islice(submitted, 1))
            batch, future = pending.popleft()
            yield batch, future.result()
    except BrokenProcessPool:
        raise InputError(
            "A worker was killed, perhaps for lack of memory. Go on with fewer --jobs."
        ) from None
    finally:
        pool.shutdown(cancel_futures=True)


_job: TaggingJob  # in a worker's process


def _start(job: TaggingJob) -> None:
    global _job
    _job = job
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # Ctrl-C is the parent's to handle.
    threading.Thread(target=_end_with_parent, daemon=True).start()
    os.environ["TOKENIZERS_PARALLELISM"] = "false"
    os.environ["OMP_NUM_THREADS"] = os.environ["MKL_NUM_THREADS"] = "1"  # for torch, if it comes


def _end_with_parent() -> None:
    """A worker would otherwise wait for ever if its parent were killed."""
    if parent := multiprocessing.parent_process():
        parent.join()
        os._exit(1)


def _work(texts: list[str], file: Path | None) -> Result:
    return _job.result(texts, file)
