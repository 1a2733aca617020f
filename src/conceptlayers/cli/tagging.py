"""The command `tag`: from a file of any size to its texts' concepts, in the order of its rows."""

import json
from argparse import Namespace
from collections import Counter
from collections.abc import Generator, Iterator
from contextlib import AbstractContextManager, closing, nullcontext
from pathlib import Path

import pyarrow
import pyarrow.compute

from conceptlayers.cli import output, resuming, tables
from conceptlayers.cli.inputs import batches_of
from conceptlayers.cli.workers import (
    Result,
    TaggingJob,
    affordable_workers,
    in_order,
    unreadable_in,
)
from conceptlayers.errors import InputError
from conceptlayers.formats.manifest import MANIFEST, read_manifest
from conceptlayers.io.batches import Batch, count_rows
from conceptlayers.io.decoding import look_ahead
from conceptlayers.io.progress import progress_bar

MENTION_COLUMNS = ("row", "concept", "start", "end", "passage", "probability")
# A batch's limits in rows and characters. They keep the work that a kill loses to a few seconds.
_FAST_BATCH = (8192, 1_000_000)
_EXACT_BATCH = (1024, 50_000)


def tag(options: Namespace) -> None:
    output.check_path(options.out, options.file, tables.SUFFIXES)
    manifest = read_manifest(options.model)
    (layer,) = manifest["layers"]
    if options.fast and options.device == "auto" and not manifest[manifest["form"]].get("judges"):
        options.device = "cpu"  # Hardly any passage goes to a model, so a GPU has nothing to do.
    tables.check_names(options.keep, MENTION_COLUMNS if options.mentions else layer["concepts"])
    suffix = tables.suffix_for(options.out, options.json)
    batches = batches_of(options, suffix, *(_FAST_BATCH if options.fast else _EXACT_BATCH))
    digest = resuming.digest_of(options.model / MANIFEST)
    job = TaggingJob(
        options.source, options.revision, digest, options.device, options.fast, options.mentions
    )
    counts = Counter(rows=0, unreadable=0, resumed=0)
    with _checkpoint(options, digest) as checkpoint:
        first, batches = look_ahead(batches, 2)
        if len(first) > 1:
            most = options.jobs or affordable_workers(options.model, options.device)
            first, batches = look_ahead(batches, most)
        workers = len(first)  # A small file needs no more than it has batches.
        with closing(_tagged(job, batches, workers, checkpoint, counts)) as tagged:
            rows = _rows(tagged, options, counts)
            tables.write(rows, checkpoint.draft if checkpoint else None, suffix)
    _report(options, counts)


def _checkpoint(
    options: Namespace, model_digest: str | None
) -> AbstractContextManager[resuming.Checkpoint | None]:
    if not options.out:
        return nullcontext()
    unchanging = {
        "input": resuming.digest_of(options.file),
        "model": model_digest,
        "option --fast": options.fast,
        "option --mentions": options.mentions,
    }
    return resuming.resumed(options.out, unchanging)


def _tagged(
    job: TaggingJob,
    batches: Iterator[Batch],
    workers: int,
    checkpoint: resuming.Checkpoint | None,
    counts: Counter[str],
) -> Generator[tuple[Batch, Result], None, None]:
    """Yield each batch with its result. A bad row is reported after all that come before it."""
    bad_row = None

    def tasks() -> Iterator[tuple[Batch, Path | None]]:
        nonlocal bad_row
        try:
            for number, batch in enumerate(batches):
                yield batch, checkpoint.file_for(number, batch.texts) if checkpoint else None
        except InputError as error:
            bad_row = error

    yield from in_order(job, tasks(), workers)
    if bad_row and checkpoint:
        checkpoint.allow_changed_input()
        raise InputError(
            f"{bad_row}. The work on the {counts['rows']:,} rows before it is kept in "
            f"{checkpoint.folder}: mend the row, and run the same command."
        )
    if bad_row:
        raise bad_row


def _rows(
    tagged: Iterator[tuple[Batch, Result]], options: Namespace, counts: Counter[str]
) -> Iterator[pyarrow.Table]:
    """Yield the output's rows, and count the texts."""
    with progress_bar("tagging", count_rows(options.file), "text") as bar:
        for batch, (table, was_saved) in tagged:
            kept = batch.kept
            counts["resumed"] += len(batch.texts) if was_saved else 0
            counts["unreadable"] += unreadable_in(table)
            if options.mentions:
                kept = kept.take(table["row"].combine_chunks()) if options.keep else kept
                in_file = pyarrow.compute.add(table["row"], counts["rows"])
                table = table.set_column(0, "row", in_file)
                counts["mentions"] += len(table)
            yield tables.beside(kept, table)
            counts["rows"] += len(batch.texts)
            bar.update(len(batch.texts))


def _report(options: Namespace, counts: Counter[str]) -> None:
    if counts["unreadable"]:
        from conceptlayers.tagging.languages import report_unreadable

        report_unreadable(counts["unreadable"], counts["rows"])
    if options.out and options.json:
        print(json.dumps({"out": str(options.out), **counts}))
    elif options.out:
        what = f"{counts['mentions']:,} mentions" if options.mentions else "the tags"
        earlier = f" An earlier run had done {counts['resumed']:,}." * bool(counts["resumed"])
        print(f"Wrote {what} of {counts['rows']:,} texts to {options.out}.{earlier}")
