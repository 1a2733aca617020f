"""Tagging batches of texts, in this process or in one for each core."""

import multiprocessing
import os
import signal
import threading
from collections.abc import Callable, Iterator
from concurrent.futures import ProcessPoolExecutor
from concurrent.futures.process import BrokenProcessPool
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cached_property, partial
from pathlib import Path
from typing import TYPE_CHECKING, cast

import pyarrow

import conceptlayers
from conceptlayers.cli.resuming import digest_of
from conceptlayers.cli.tables import as_table
from conceptlayers.errors import InputError
from conceptlayers.formats.hub import locate
from conceptlayers.formats.manifest import MANIFEST, files_in
from conceptlayers.io.progress import silenced

if TYPE_CHECKING:
    from conceptlayers.attachment.model import AttachedModel

_WORKER_BYTES = 10**9  # of memory, beside the model's weights

# It takes a batch of texts, and returns a function that waits for their table.
Submit = Callable[[list[str]], Callable[[], pyarrow.Table]]


@dataclass(frozen=True)
class Tagger:
    """What to find in texts. Each process loads the model when it first needs it."""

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
                rows = self._model.mentions(texts, fast=self.fast)
                found = set(rows["row"].tolist())
            else:
                rows = self._model.tag(texts, fast=self.fast)
                found = set(rows.index[rows.any(axis="columns")])
        others = [text for row, text in enumerate(texts) if row not in found]
        unreadable = self._model.readable(others).count(False)
        return as_table(rows).replace_schema_metadata({"unreadable": str(unreadable)})

    @cached_property
    def _model(self) -> "AttachedModel":
        model = conceptlayers.ConceptModel.from_pretrained(
            self.source, revision=self.revision, device=self.device
        )
        if digest_of(locate(self.source, self.revision) / MANIFEST) != self.digest:
            raise InputError(f"{self.source} was changed while it was being loaded.")
        return cast("AttachedModel", model)


def unreadable_in(table: pyarrow.Table) -> int:
    return int(table.schema.metadata[b"unreadable"])


def affordable_workers(folder: Path, device: str) -> int:
    """One for each core, as far as the memory holds a model for each. A GPU needs only one."""
    import joblib
    import psutil

    from conceptlayers.hardware import pick_device

    if pick_device(device).type != "cpu":
        return 1
    needed = _WORKER_BYTES + sum(file.stat().st_size for file in files_in(folder))
    return max(1, min(int(joblib.cpu_count()), psutil.virtual_memory().available // needed))


@contextmanager
def working(tagger: Tagger, workers: int) -> Iterator[Submit]:
    """Yield the function that hands a batch to one of so many processes."""
    if workers == 1:
        yield lambda texts: partial(tagger, texts)
        return
    # Not forked: a fork of a process with threads may hang, and Windows has none.
    pool = ProcessPoolExecutor(workers, multiprocessing.get_context("spawn"), _start, (tagger,))
    try:
        yield lambda texts: pool.submit(_work, texts).result
    except BrokenProcessPool:
        raise InputError(
            "A worker was killed, perhaps for lack of memory. Go on with fewer --jobs."
        ) from None
    finally:
        pool.shutdown(cancel_futures=True)


_tagger: Tagger  # in a worker's process


def _start(tagger: Tagger) -> None:
    global _tagger
    _tagger = tagger
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # Ctrl-C is the parent's to handle.
    threading.Thread(target=_end_with_parent, daemon=True).start()
    os.environ["TOKENIZERS_PARALLELISM"] = "false"
    import torch

    torch.set_num_threads(1)


def _end_with_parent() -> None:
    """A worker would otherwise wait for ever if its parent were killed."""
    if parent := multiprocessing.parent_process():
        parent.join()
        os._exit(1)


def _work(texts: list[str]) -> pyarrow.Table:
    return _tagger(texts)
