"""What can be known of a saved model's folder without loading it, and so without torch."""

import hashlib
import json
import os
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path, PurePosixPath
from typing import Any

from conceptlayers.errors import InputError
from conceptlayers.io.files import locked, read_whole

VERSION = 4
FORMS = ("bottleneck", "attachment", "tagger")
MANIFEST, CARD = "conceptlayers.json", "README.md"
# What file managers leave in any folder that they have shown.
_SYSTEM_FILES = {".DS_Store", "Thumbs.db", "desktop.ini"}
_FIELDS = {"format_version": int, "kind": str, "about": dict, "layers": list, "files": dict}


def read_manifest(folder: Path) -> dict[str, Any]:
    return read_whole(folder, lambda: _manifest(folder))


def saved_manifest(folder: Path) -> dict[str, Any] | None:
    """The manifest of the model that a save to `folder` would replace, if there is one."""
    return read_manifest(folder) if (folder / MANIFEST).exists() else None


def answers_in(entry: object) -> int:
    """How many answers people have taught the concepts of a manifest, or of a part of one."""
    if isinstance(entry, dict):
        return int(entry.get("answers") or 0) + answers_in([*entry.values()])
    return sum(map(answers_in, entry)) if isinstance(entry, list) else 0


def manifest_checksum(manifest: Mapping[str, Any]) -> str:
    """The SHA-256 of a manifest's other fields, however its JSON is laid out."""
    fields = json.loads(json.dumps({key: manifest[key] for key in manifest if key != "checksum"}))
    return hashlib.sha256(json.dumps(fields, sort_keys=True).encode()).hexdigest()


def _manifest(folder: Path) -> dict[str, Any]:
    if not folder.is_dir():
        raise InputError(f"There is no folder {folder}.")
    try:
        manifest: dict[str, Any] = dict(json.loads((folder / MANIFEST).read_bytes()))
    except FileNotFoundError:
        raise InputError(f"{folder} is no conceptualized model: it has no {MANIFEST}.") from None
    except (TypeError, ValueError) as error:
        raise InputError(f"{folder} is damaged: {MANIFEST} is no JSON object ({error}).") from None
    version = manifest.get("format_version")
    if isinstance(version, int) and version > VERSION:
        raise InputError(
            f"{folder} has format version {version}, and this conceptlayers reads up to "
            f"{VERSION}. Upgrade it."
        )
    if "checksum" in manifest and manifest["checksum"] != manifest_checksum(manifest):
        raise InputError(
            f"{folder} is damaged: {MANIFEST} has changed since it was saved. Restore it, and "
            "change concepts with `rename`, `drop` or `add`."
        )
    # These had no field for the form: 1 was a bottleneck, and 2 an attachment.
    if version in (1, 2):
        manifest["form"] = FORMS[int(version) - 1]
    if manifest.get("form") not in FORMS:
        raise InputError(f"{folder} is damaged: {MANIFEST} has no valid 'form'.")
    for field, kind in _FIELDS.items():
        if not (isinstance(manifest.get(field), kind) and manifest[field]):
            raise InputError(f"{folder} is damaged: {MANIFEST} has no valid {field!r}.")
    if not isinstance(manifest["about"].get("original"), str):
        raise InputError(f"{folder} is damaged: {MANIFEST} has no valid 'original'.")
    if not _lists_its_concepts(manifest):
        raise InputError(f"{folder} is damaged: {MANIFEST} has no valid list of concepts.")
    for path in map(PurePosixPath, manifest["files"]):
        if path.is_absolute() or ".." in path.parts:
            raise InputError(f"{folder} is damaged: {MANIFEST} names a file outside it.")
    return manifest


def _lists_its_concepts(manifest: dict[str, Any]) -> bool:
    """Older formats have no checksum. But a tagger's concepts are listed twice from format 3."""
    try:
        names = [name for layer in manifest["layers"] for name in layer["concepts"]]
        if manifest["form"] == "bottleneck" or manifest["format_version"] == 2:
            return all(isinstance(name, str) for name in names)
        return names == [each["name"] for each in manifest[manifest["form"]]["reader"]["concepts"]]
    except (KeyError, TypeError):
        return False


@contextmanager
def writing(folder: Path) -> Iterator[None]:
    """Be the only writer of a model's folder. A place that can't take one is refused first."""
    check_target(folder)
    with locked(folder.resolve()):
        yield


def check_target(folder: Path) -> None:
    """Saving replaces a folder whole, so it may hold a saved model and nothing else."""
    read_whole(folder, lambda: _check_target(folder))


def _check_target(folder: Path) -> None:
    if folder.is_file():
        raise InputError(f"Can't save to {folder}: it is a file.")
    if folder.resolve() == Path.cwd():
        raise InputError("Can't save over the working directory. Name a folder inside it.")
    check_writable(folder)
    if os.path.ismount(folder):
        raise InputError(f"Can't replace {folder}: it is a mount point. Name a folder inside it.")
    if folder.exists() and not os.access(folder, os.W_OK):
        raise InputError(f"Can't save to {folder}: it isn't writable.")
    manifest = saved_manifest(folder)
    ours = {MANIFEST, CARD, *manifest["files"]} if manifest else set()
    for path in folder.rglob("*"):
        name = path.relative_to(folder).as_posix()
        if (
            (path.is_symlink() or not path.is_dir())
            and name not in ours
            and path.name not in _SYSTEM_FILES
        ):
            raise InputError(f"Won't save over {folder}: it holds {name}, which isn't a model's.")


def check_writable(target: Path) -> None:
    """Refuse a place at which no file or folder can be made."""
    holder = target.resolve().parent
    while not holder.exists():
        holder = holder.parent
    if not holder.is_dir():
        raise InputError(f"Can't save to {target}: {holder} is a file.")
    if not os.access(holder, os.W_OK):
        raise InputError(f"Can't save to {target}: the folder that would hold it isn't writable.")


def files_in(folder: Path) -> list[Path]:
    """The files in a folder, at any depth, without those that are hidden or a file manager's."""
    return sorted(
        path for path in folder.rglob("[!.]*") if path.is_file() and path.name not in _SYSTEM_FILES
    )
