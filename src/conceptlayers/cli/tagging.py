"""The command `tag`: from a file of any size to its texts' concepts, in the order of its rows."""

import json
from argparse import Namespace
from collections import Counter, deque
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, nullcontext
from pathlib import Path

import pyarrow
import pyarrow.compute

from conceptlayers.cli import output, resuming, tables
from conceptlayers.cli.inputs import batches_of, check_attached
from conceptlayers.cli.workers import Submit, Tagger, affordable_workers, unreadable_in, working
from conceptlayers.errors import InputError
from conceptlayers.formats.manifest import MANIFEST, read_manifest
from conceptlayers.io.batches import Batch, count_rows
from conceptlayers.io.decoding import look_ahead
from conceptlayers.io.progress import progress_bar

MENTION_COLUMNS = ("row", "concept", "start", "end", "passage", "probability")
# The most rows and characters of a batch. It takes a few seconds at most, which a kill may lose.
_FAST_BATCH = (8192, 1_000_000)
_EXACT_BATCH = (1024, 50_000)

_Tagged = tuple[Batch, pyarrow.Table]


def tag(options: Namespace) -> None:
    output.check_path(options.out, options.file, tables.SUFFIXES)
    check_attached(options)
    (layer,) = read_manifest(options.model)["layers"]
    tables.check_names(options.keep, MENTION_COLUMNS if options.mentions else layer["concepts"])
    suffix = tables.suffix_for(options.out, options.json)
    batches = batches_of(options, suffix, *(_FAST_BATCH if options.fast else _EXACT_BATCH))
    digest = resuming.digest_of(options.model / MANIFEST)
    tagger = Tagger(
        options.source, options.revision, digest, options.device, options.fast, options.mentions
    )
    counts = Counter(rows=0, unreadable=0, resumed=0)
    with _checkpoint(options, tagger) as checkpoint:
        first, batches = look_ahead(
            batches, options.jobs or affordable_workers(options.model, options.device)
        )
        workers = len(first)  # A small file needs no more than it has batches.
        with working(tagger, workers) as submit:
            tagged = _Queue(submit, checkpoint, counts).results(batches, 2 * workers)
            rows = _rows(tagged, options, suffix, counts)
            tables.write(rows, checkpoint.draft if checkpoint else None, suffix)
    _report(options, counts)


def _checkpoint(
    options: Namespace, tagger: Tagger
) -> AbstractContextManager[resuming.Checkpoint | None]:
    if not options.out:
        return nullcontext()
    job = {
        "input": resuming.digest_of(options.file),
        "model": tagger.digest,
        "option --fast": tagger.fast,
        "option --mentions": tagger.mentions,
    }
    return resuming.resumed(options.out, job)


class _Queue:
    """The batches that are under way, in order. With a checkpoint, none is computed twice."""

    def __init__(
        self, submit: Submit, checkpoint: resuming.Checkpoint | None, counts: Counter[str]
    ) -> None:
        self._submit = submit
        self._checkpoint = checkpoint
        self._counts = counts
        self._waiting: deque[tuple[Batch, Callable[[], pyarrow.Table], Path | None]] = deque()

    def results(self, batches: Iterator[Batch], ahead: int) -> Iterator[_Tagged]:
        """Yield each batch with its table. Only so many are read `ahead`, to bound the memory."""
        number = 0
        while True:
            try:
                batch = next(batches, None)
            except InputError as error:
                yield from self._finished()
                raise self._after_bad_row(error) from None
            if batch is None:
                break
            self._add(number, batch)
            number += 1
            yield from self._finished(leaving=ahead)
        yield from self._finished()

    def _add(self, number: int, batch: Batch) -> None:
        place = self._checkpoint.place_of(number, batch.texts) if self._checkpoint else None
        table = resuming.saved(place) if place else None
        if table is None:
            self._waiting.append((batch, self._submit(batch.texts), place))
        else:
            self._waiting.append((batch, lambda: table, None))
            self._counts["resumed"] += len(batch.texts)

    def _finished(self, leaving: int = 0) -> Iterator[_Tagged]:
        while len(self._waiting) > leaving:
            batch, wait, place = self._waiting.popleft()
            table = wait()
            if place:
                resuming.save(table, place)
            yield batch, table

    def _after_bad_row(self, error: InputError) -> InputError:
        if not self._checkpoint:
            return error
        self._checkpoint.allow_mended_input()
        return InputError(
            f"{error}. The work on the {self._counts['rows']:,} rows before it is kept in "
            f"{self._checkpoint.folder}: mend the row, and run the same command."
        )


def _rows(
    tagged: Iterator[_Tagged], options: Namespace, suffix: str, counts: Counter[str]
) -> Iterator[pyarrow.Table]:
    """Yield the output's rows, and count the texts."""
    with progress_bar("tagging", count_rows(options.file), "text") as bar:
        for batch, table in tagged:
            kept = batch.kept
            counts["unreadable"] += unreadable_in(table)
            if options.mentions:
                kept = kept.take(table["row"].combine_chunks()) if options.keep else kept
                in_file = pyarrow.compute.add(table["row"], counts["rows"])
                table = table.set_column(0, "row", in_file)
                counts["mentions"] += len(table)
            yield tables.beside(kept, table, suffix)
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
