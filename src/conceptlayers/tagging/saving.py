"""A tagger's folder: its reader, with the sentence encoder as the folder's original model."""

from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

import torch

from conceptlayers.backbones.backbone import alias
from conceptlayers.backbones.loading import cached_revision
from conceptlayers.backbones.tasks import Task
from conceptlayers.errors import InputError
from conceptlayers.formats.hub import is_hub_id
from conceptlayers.formats.writing import Contents, save
from conceptlayers.tagging import storing
from conceptlayers.tagging.encoder import TransformerEncoder
from conceptlayers.tagging.reader import Reader
from conceptlayers.tagging.stored_encoder import StoredEncoder


def reader_contents(reader: Reader) -> tuple[dict[str, Any], dict[str, Any], dict[str, Any]]:
    """A reader's entry for a manifest, the entry that lists its concepts, and its tensors."""
    entry, arrays = storing.stored(reader)
    own = [concept.name for concept in reader.concepts if concept.origin == "user"]
    tensors = {f"reader.{name}": torch.tensor(array) for name, array in arrays.items()}
    return entry, {"concepts": reader.names, "own": own}, tensors


def tagger_saver(reader: Reader, about: dict[str, Any]) -> Callable[[Path], dict[str, Any]]:
    """Check that a reader can be saved alone, and return what writes its folder."""
    encoder = reader.encoder.loaded if isinstance(reader.encoder, StoredEncoder) else reader.encoder
    if type(encoder) is not TransformerEncoder:
        raise InputError("This tagger reads through a model of format 2. Save that whole model.")
    entry, listing, tensors = reader_contents(reader)
    judges, copies = judge_contents(reader, linked=False)
    entries = {"layers": [listing], "tagger": {"reader": entry, "judges": judges}}
    contents = Contents("tagger", encoder.backbone, entries, tensors, judges=copies)
    return partial(save, contents, about)


def judge_contents(reader: Reader, linked: bool) -> tuple[list[dict[str, Any]], dict[int, Task]]:
    """The manifest's entries for the judges that reading needs, and those to copy, by their places.

    A `linked` folder names a judge that came from the hub. No path is ever named.
    """
    entries: list[dict[str, Any]] = []
    copies = {}
    for place, judge in enumerate(reader.judges):
        if linked and is_hub_id(judge.source):
            revision = judge.revision or cached_revision(judge.source)
            entries.append({"name": judge.source, "revision": revision})
        else:
            entries.append({"copied": True})
            copies[place] = alias(judge.model.task).half()
    return entries, copies
