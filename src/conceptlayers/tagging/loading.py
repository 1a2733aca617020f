"""The reader of a saved folder. Unless it has statements, loading it imports no torch."""

from typing import Any

from conceptlayers.formats.folder import JUDGES, Folder, damage_reported
from conceptlayers.tagging import storing
from conceptlayers.tagging.nli import NliJudge
from conceptlayers.tagging.reader import Reader
from conceptlayers.tagging.stored_encoder import saved_encoder


def load_judges(folder: Folder, device: str) -> list[NliJudge]:
    """They are loaded at once: later, the folder and its hub token may be gone."""
    judges = []
    for place, entry in enumerate(folder.manifest[folder.manifest["form"]].get("judges", [])):
        from conceptlayers.tagging.text_classifier import TextClassifier  # It imports torch.

        source = entry.get("name") or str(folder.path / JUDGES / str(place))
        judge = NliJudge(source, device, entry.get("revision"))
        judge.model = TextClassifier(
            source, device, revision=judge.revision, token=folder.token, safetensors_only=True
        )
        judges.append(judge)
    return judges


def reads_alone(manifest: dict[str, Any]) -> bool:
    """Whether a folder's reader needs only a sentence encoder. Format 2's needs its model."""
    if manifest["format_version"] == 2:
        return False
    return not (manifest[manifest["form"]].get("encoder") or {}).get("mapped")


def load_reader(folder: Folder, device: str) -> Reader:
    """Load the reader of a tagger or of an attached model, and no model but its encoder."""
    encoder = saved_encoder(folder, device)
    with damage_reported(folder.path):
        entry = folder.manifest[folder.manifest["form"]]
        arrays = folder.tensors("numpy", "reader.")
        judges = load_judges(folder, device)
        return storing.restored(entry["reader"], arrays, encoder, judges)
