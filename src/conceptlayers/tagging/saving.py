"""A tagger's folder: its reader, with the sentence encoder as the folder's original model."""

from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

import torch

from conceptlayers.errors import InputError
from conceptlayers.formats.folder import Folder, damage_reported
from conceptlayers.formats.writing import Contents, save
from conceptlayers.tagging import storing
from conceptlayers.tagging.encoder import TransformerEncoder
from conceptlayers.tagging.reader import Reader


def reader_contents(reader: Reader) -> tuple[dict[str, Any], dict[str, Any], dict[str, Any]]:
    """A reader's entry for a manifest, the entry that lists its concepts, and its tensors."""
    entry, arrays = storing.stored(reader)
    own = [concept.name for concept in reader.concepts if concept.origin == "user"]
    tensors = {f"reader.{name}": torch.tensor(array) for name, array in arrays.items()}
    return entry, {"concepts": reader.names, "own": own}, tensors


def tagger_saver(reader: Reader, about: dict[str, Any]) -> Callable[[Path], dict[str, Any]]:
    """Check that a reader can be saved alone, and return what writes its folder."""
    encoder = reader.encoder
    if type(encoder) is not TransformerEncoder:
        raise InputError("This tagger reads through a model of format 2. Save that whole model.")
    entry, listing, tensors = reader_contents(reader)
    entries = {"layers": [listing], "tagger": {"reader": entry}}
    return partial(save, Contents("tagger", encoder.backbone, entries, tensors), about)


def reads_alone(manifest: dict[str, Any]) -> bool:
    """Whether a folder's reader needs only a sentence encoder. Format 2's needs its model."""
    if manifest["format_version"] == 2:
        return False
    return not (manifest[manifest["form"]].get("encoder") or {}).get("mapped")


def load_reader(folder: Folder, device: str) -> Reader:
    """Load the reader of a tagger or of an attached model, and no model but its encoder."""
    with damage_reported(folder.path):
        entry = folder.manifest[folder.manifest["form"]]
        borrowed = entry.get("encoder")
    backbone = folder.encoder(borrowed, device) if borrowed else folder.original(device, None)
    with damage_reported(folder.path):
        arrays = folder.tensors("numpy", "reader.")
        return storing.restored(entry["reader"], arrays, TransformerEncoder(backbone))
