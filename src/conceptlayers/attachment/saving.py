"""An attachment's part of a saved folder: its reader, its rows, and the encoder that it borrows."""

from dataclasses import asdict
from pathlib import Path
from typing import Any

from conceptlayers.attachment.migration import MappedEncoder, from_format_2
from conceptlayers.attachment.scores import MappedMeanings, OwnMeanings
from conceptlayers.attachment.state import Attachment, ConceptRows, EditSettings, TextSpread
from conceptlayers.attachment.steering import Pushing, Raising
from conceptlayers.backbones.backbone import Backbone
from conceptlayers.backbones.loading import cached_revision
from conceptlayers.errors import InputError
from conceptlayers.formats.folder import Folder
from conceptlayers.formats.hub import is_hub_id
from conceptlayers.formats.tensors import prefixed, under
from conceptlayers.formats.writing import Contents
from conceptlayers.tagging import storing
from conceptlayers.tagging.encoder import TransformerEncoder
from conceptlayers.tagging.saving import reader_contents


def contents(attachment: Attachment, linked: bool) -> Contents:
    """A borrowed encoder is copied into the folder. A `linked` folder names one from the hub."""
    reader, listing, tensors = reader_contents(attachment.reader)
    for name in ("rows", "meanings", "spread", "steering"):
        tensors |= prefixed(f"{name}.", getattr(attachment, name).state_dict())
    borrowed, copied = _borrowed(attachment, linked)
    if borrowed and (copied or not borrowed["mapped"]):
        borrowed["rules"] = asdict(attachment.encoder.backbone.task.rules)
    entries = {
        "layers": [{"cut": attachment.settings.cut, **listing}],
        "attachment": {
            "settings": asdict(attachment.settings),
            "encoder": borrowed,
            "reader": reader,
        },
    }
    return Contents("attachment", attachment.backbone, entries, tensors, copied)


def restore(original: Backbone, folder: Folder) -> Attachment:
    """The saved attachment, on its original."""
    entry, tensors = folder.manifest["attachment"], folder.tensors()
    if folder.manifest["format_version"] == 2:
        entry, tensors = from_format_2(folder.manifest, tensors, original)
    borrowed = entry["encoder"]
    meanings = (MappedMeanings if borrowed else OwnMeanings).restored(tensors, "meanings.")
    spread = TextSpread.restored(tensors, "spread.")
    encoder = TransformerEncoder(original)
    if isinstance(meanings, MappedMeanings):
        source: Backbone | str = borrowed.get("name", "")
        if borrowed.get("copied"):  # It is loaded now, as the folder may be gone when it is needed.
            source = folder.encoder(borrowed, str(original.device))
        if borrowed.get("mapped"):
            encoder = MappedEncoder(source, original, meanings, spread.centre)
        else:
            encoder = TransformerEncoder(source, borrowed.get("revision"), str(original.device))
            if not borrowed.get("copied"):  # And this one, as only the folder knows the token.
                encoder.backbone = folder.encoder(borrowed, str(original.device))
    arrays = {name: tensor.numpy() for name, tensor in under("reader.", tensors).items()}
    reader = storing.restored(entry["reader"], arrays, encoder)
    rows = ConceptRows.restored(tensors, "rows.")
    if len(rows.vectors) != len(reader.concepts):
        raise InputError(
            f"There are {len(reader.concepts)} concept names for {len(rows.vectors)} vectors."
        )
    steering = (Raising if original.task.generates else Pushing).restored(tensors, "steering.")
    settings = EditSettings.restored(entry["settings"])
    return Attachment(original, reader, rows, meanings, spread, steering, settings)


def _borrowed(
    attachment: Attachment, linked: bool
) -> tuple[dict[str, Any] | None, Backbone | None]:
    """The manifest's entry for a borrowed encoder, and the model to copy. No path is ever named."""
    encoder = attachment.encoder
    source = encoder.source
    if source is attachment.backbone:
        return None, None
    mapped = isinstance(encoder, MappedEncoder)
    if isinstance(source, str) and is_hub_id(source) and (linked or mapped):
        revision = encoder.revision or (None if mapped else cached_revision(source))
        return {"name": source, "revision": revision, "mapped": mapped}, None
    if mapped and isinstance(source, str) and not (source and Path(source).is_dir()):
        return {"mapped": True}, None  # Its folder is gone, and only `add` would need it.
    return {"copied": True, "mapped": mapped}, encoder.backbone
