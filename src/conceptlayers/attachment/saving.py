"""An attachment's part of a saved folder: its reader, its rows, and the encoder that it borrows."""

from collections.abc import Mapping
from dataclasses import asdict
from typing import Any

from conceptlayers.attachment import migration
from conceptlayers.attachment.scores import LinearEmbedder, PoolingEmbedder
from conceptlayers.attachment.state import Attachment, ConceptRows, CorpusStatistics, EditSettings
from conceptlayers.attachment.steering import AdditiveSteering, ClampingSteering, DecoderSettings
from conceptlayers.backbones.backbone import Backbone
from conceptlayers.backbones.loading import cached_revision
from conceptlayers.errors import InputError
from conceptlayers.formats.folder import Folder
from conceptlayers.formats.hub import is_hub_id
from conceptlayers.formats.tensors import prefixed, under
from conceptlayers.formats.writing import Contents
from conceptlayers.tagging import storing
from conceptlayers.tagging.encoder import TransformerEncoder
from conceptlayers.tagging.loading import load_judges
from conceptlayers.tagging.saving import judge_contents, reader_contents

# The names in saved folders, which never change, by the names in the code. First come the prefixes
# of an attachment's parts, and then the tensors and decoder settings whose two names differ.
_SAVED_PREFIXES = {
    "rows": "rows.",
    "embedder": "meanings.",
    "statistics": "spread.",
    "steering": "steering.",
}
_SAVED_NAMES = {
    "steering_vectors": "pushes",
    "word_tokens": "spellings",
    "to_states": "lift",
    "components": "axes",
    "shrinkage": "discounts",
    "baseline": "any_topic",
    "floor_only_depths": "unlowered_depths",
    "recovery_tokens": "memory",
    "first_control_share": "first_push",
    "later_control_share": "later_push",
}
_CODE_NAMES = {saved: name for name, saved in _SAVED_NAMES.items()}


def contents(attachment: Attachment, linked: bool) -> Contents:
    """A borrowed encoder is copied into the folder. A `linked` folder names one from the hub."""
    reader, listing, tensors = reader_contents(attachment.reader)
    for part, prefix in _SAVED_PREFIXES.items():
        tensors |= prefixed(prefix, _renamed(getattr(attachment, part).state_dict(), _SAVED_NAMES))
    settings = asdict(attachment.settings)
    settings["decoder"] = settings["decoder"] and _renamed(settings["decoder"], _SAVED_NAMES)
    borrowed, copied = migration.saved_encoder(attachment) or _saved_encoder(attachment, linked)
    judges, copies = judge_contents(attachment.reader, linked)
    entries = {
        "layers": [{"cut": attachment.settings.cut, **listing}],
        "attachment": {
            "settings": settings,
            "encoder": borrowed,
            "reader": reader,
            "judges": judges,
        },
    }
    return Contents("attachment", attachment.backbone, entries, tensors, copied, copies)


def restore(original: Backbone, folder: Folder) -> Attachment:
    """The saved attachment, on its original."""
    entry, tensors = migration.upgraded(folder, original)
    parts = {
        part: _renamed(under(prefix, tensors), _CODE_NAMES)
        for part, prefix in _SAVED_PREFIXES.items()
    }
    borrowed = entry["encoder"]
    rows = ConceptRows(**parts["rows"])
    embedder = (LinearEmbedder if borrowed else PoolingEmbedder)(**parts["embedder"])
    statistics = CorpusStatistics(**parts["statistics"])
    steering_class = ClampingSteering if original.task.generates else AdditiveSteering
    steering = steering_class(**parts["steering"])

    migrated = migration.restored_encoder(original, folder, borrowed, embedder, statistics.centre)
    encoder = migrated or _restored_encoder(original, folder, borrowed)
    arrays = {name: tensor.numpy() for name, tensor in under("reader.", tensors).items()}
    judges = load_judges(folder, str(original.device))
    reader = storing.restored(entry["reader"], arrays, encoder, judges)
    if len(rows.vectors) != len(reader.concepts):
        raise InputError(
            f"There are {len(reader.concepts)} concept names for {len(rows.vectors)} vectors."
        )
    saved = entry["settings"]
    decoder = saved["decoder"] and DecoderSettings(**_renamed(saved["decoder"], _CODE_NAMES))
    settings = EditSettings(saved["cut"], saved["steering_depths"], decoder)
    return Attachment(original, reader, rows, embedder, statistics, steering, settings)


def _renamed(values: Mapping[str, Any], names: Mapping[str, str]) -> dict[str, Any]:
    return {names.get(name, name): value for name, value in values.items()}


def _saved_encoder(
    attachment: Attachment, linked: bool
) -> tuple[dict[str, Any] | None, Backbone | None]:
    """The manifest's entry for a borrowed encoder, and the model to copy. No path is ever named."""
    encoder = attachment.encoder
    source = encoder.source
    if source is attachment.backbone:
        return None, None
    rules = asdict(encoder.backbone.task.rules)
    if linked and isinstance(source, str) and is_hub_id(source):
        revision = encoder.revision or cached_revision(source)
        return {"name": source, "revision": revision, "rules": rules}, None
    return {"copied": True, "rules": rules}, encoder.backbone


def _restored_encoder(
    original: Backbone, folder: Folder, borrowed: Mapping[str, Any] | None
) -> TransformerEncoder:
    """A borrowed one is loaded at once: later, the folder and its hub token may be gone."""
    if not borrowed:
        return TransformerEncoder(original)
    device = str(original.device)
    backbone = folder.encoder(borrowed, device)
    encoder = TransformerEncoder(borrowed.get("name", backbone), borrowed.get("revision"), device)
    encoder.backbone = backbone
    return encoder
