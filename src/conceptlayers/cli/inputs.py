"""What the commands read: first their texts, and then a model or tagger, which is slow to load."""

from argparse import Namespace
from collections.abc import Iterator
from itertools import chain, islice
from typing import TYPE_CHECKING, TypeVar

import conceptlayers
from conceptlayers.cli.tables import check_kept
from conceptlayers.errors import InputError
from conceptlayers.formats.manifest import read_manifest
from conceptlayers.io.batches import Batch, kept_schema, read_batches
from conceptlayers.io.columns import MissingColumn, has_columns
from conceptlayers.io.reading import read_texts

if TYPE_CHECKING:
    from conceptlayers.model import ConceptModel
    from conceptlayers.tagger.tagger import Tagger

T = TypeVar("T")


def texts_of(source: str, options: Namespace) -> Iterator[str]:
    """A file's texts, with the first one read now, so that a wrong file or column fails early."""
    return _started(read_texts(source, options.column, options.encoding))


def batches_of(options: Namespace, suffix: str, size: int, characters: int) -> Iterator[Batch]:
    """Likewise a file's batches, with the columns to --keep in an output of some format."""
    file, keep = options.file, options.keep
    batches = read_batches(
        file, options.column, keep, options.encoding, size=size, characters=characters
    )
    try:
        check_kept(kept_schema(file, keep), suffix)
        return _started(batches)
    except MissingColumn as error:
        if keep and has_columns(error.names, [options.column]):
            raise InputError(f"--keep: {error}") from error
        raise


def _started(items: Iterator[T]) -> Iterator[T]:
    first = list(islice(items, 1))
    if not first:
        raise InputError("The input has no texts.")
    return chain(first, items)


def form_of(options: Namespace) -> str:
    """What the command's folder holds: "tagger", "attachment" or "bottleneck"."""
    return str(read_manifest(options.model)["form"])


def load_model(options: Namespace) -> "ConceptModel":
    """Load the saved model. A command without --device works on the CPU."""
    return conceptlayers.ConceptModel.from_pretrained(
        options.source, revision=options.revision, device=getattr(options, "device", "cpu")
    )


def load_tagger(options: Namespace) -> "Tagger":
    """Load the saved tagger, without any model that it is attached to."""
    return conceptlayers.Tagger.from_pretrained(
        options.source, revision=options.revision, device=options.device
    )


def load_whole(options: Namespace) -> "ConceptModel | Tagger":
    """Load all that the folder holds, so that saving it again loses nothing."""
    return load_tagger(options) if form_of(options) == "tagger" else load_model(options)
