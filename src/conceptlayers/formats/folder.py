"""The saved format, which docs/format.md describes. Nothing in it is pickled or executed."""

import hashlib
import json
import os
import re
import shutil
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Any, Self

from safetensors.torch import load_file, save_file
from torch import Tensor

from conceptlayers.backbones.backbone import Backbone
from conceptlayers.backbones.checks import check_savable
from conceptlayers.backbones.loading import TASKS, load_backbone
from conceptlayers.backbones.rules import Rules
from conceptlayers.backbones.sentence_encoder import SentenceEncoder
from conceptlayers.errors import InputError, first_line
from conceptlayers.formats.card import earlier_in, model_card
from conceptlayers.formats.manifest import (
    CARD,
    MANIFEST,
    VERSION,
    check_target,
    files_in,
    read_manifest,
    writing,
)
from conceptlayers.formats.paths import last_name, remove_paths
from conceptlayers.hardware import Precision
from conceptlayers.io.files import atomic_path, link_or_copy

ORIGINAL, ENCODER = "original", "encoder"
_WEIGHTS = "concepts.safetensors"
# All that a model's own folder may hold: its libraries would unpickle or import other files.
_DATA = {".json", ".safetensors", ".txt", ".model", ".jinja"}


@dataclass(frozen=True)
class Contents:
    """What one form of model puts into a folder."""

    form: str
    original: Backbone
    entries: dict[str, Any]  # of the manifest
    tensors: dict[str, Tensor]
    encoder: Backbone | None = None  # a second model that it needs


def save(
    contents: Contents,
    about: Mapping[str, Any],
    folder: Path,
    linked: bool = False,
    original: Path | None = None,
) -> dict[str, Any]:
    """Write a model's folder, and return its manifest.

    One that is `linked` only names its original, which is on the hub. If a folder `original` holds
    the original already, its files are shared.
    """
    folder = folder.resolve()
    tensors = {name: value.cpu().contiguous().clone() for name, value in contents.tensors.items()}
    with writing(folder), _failure_reported(folder), atomic_path(folder) as draft:
        draft.mkdir()
        save_file(tensors, draft / _WEIGHTS)
        if original:
            hidden = shutil.ignore_patterns(".*")
            shutil.copytree(original, draft / ORIGINAL, ignore=hidden, copy_function=link_or_copy)
        elif not linked:
            _save_model(contents.original, draft / ORIGINAL)
        if contents.encoder:
            _save_model(contents.encoder, draft / ENCODER)
        for part in (ORIGINAL, ENCODER):  # What could never be loaded is refused now.
            _check_files(draft / part)
            _check_modules(draft / part)
        files = sorted(path for path in draft.rglob("*") if path.is_file())
        manifest = {
            "format_version": VERSION,
            "form": contents.form,
            "kind": contents.original.task.kind,
            "about": {**about, "original": last_name(about["original"])},
            "linked": linked,
            "rules": asdict(contents.original.task.rules),
            **contents.entries,
            "files": {path.relative_to(draft).as_posix(): _digest(path) for path in files},
        }
        (draft / MANIFEST).write_text(json.dumps(manifest, indent=1), encoding="utf-8")
        for path in files:  # safetensors makes its files private, whatever the umask says.
            shutil.copymode(draft / MANIFEST, path)
        # These come last, as the user may have written into the folder meanwhile.
        check_target(folder)
        (draft / CARD).write_bytes(model_card(manifest, earlier=earlier_in(folder)))
    return manifest


def _save_model(backbone: Backbone, folder: Path) -> None:
    check_savable(backbone.task)
    backbone.task.save(folder)
    remove_paths(folder)


@dataclass(frozen=True)
class Folder:
    """A saved model's folder, in which every file is as it was saved."""

    path: Path
    manifest: dict[str, Any]
    token: str | None = field(default=None, repr=False)  # for the models that it names on the hub

    @classmethod
    def open(cls, path: Path, token: str | None = None) -> Self:
        manifest = read_manifest(path)
        for name, digest in manifest["files"].items():
            if not (path / name).is_file() or _digest(path / name) != digest:
                raise InputError(f"{path} is damaged: {name} is missing or has changed.")
        for part in (ORIGINAL, ENCODER):
            _check_files(path / part)
            for file in files_in(path / part):  # A model's library may act on any file there.
                name = file.relative_to(path).as_posix()
                if name not in manifest["files"]:
                    raise InputError(
                        f"{path} holds {name}, which was not saved with it. Remove it."
                    )
            _check_modules(path / part)
        if manifest["kind"] not in TASKS:
            raise InputError(f"{path} is damaged: {MANIFEST} has no valid 'kind'.")
        return cls(path, manifest, token)

    @property
    def linked(self) -> bool:
        return bool(self.manifest.get("linked"))

    def tensors(self) -> dict[str, Tensor]:
        """Copies, since Windows can't replace a folder while one of its files is mapped."""
        return {name: value.clone() for name, value in load_file(self.path / _WEIGHTS).items()}

    def original(self, device: str, precision: Precision | None) -> Backbone:
        """Load the model without its concepts."""
        with damage_reported(self.path):
            source = (
                self.manifest["about"]["source"]["hub"] if self.linked else self.path / ORIGINAL
            )
            revision = self.manifest["about"]["source"]["revision"] if self.linked else None
            rules = _rules(self.manifest, TASKS[self.manifest["kind"]].generates)
        return load_backbone(
            source,
            kind=self.manifest["kind"],
            revision=revision,
            device=device,
            precision=precision or "float32",
            safetensors_only=self.linked,
            keep_dtype=self.manifest["form"] == "attachment" and precision != "float32",
            token=self.token,
            rules=rules,
        )

    def encoder(self, entry: Mapping[str, Any], device: str) -> Backbone:
        """Load the second model. Its `entry` has its rules, and its hub id unless it is a copy."""
        return load_backbone(
            entry.get("name") or self.path / ENCODER,
            kind=SentenceEncoder.kind,
            revision=entry.get("revision"),
            device=device,
            precision="float32",
            safetensors_only=True,
            token=self.token,
            rules=_rules(entry, generates=False),
        )


def _rules(entry: Mapping[str, Any], generates: bool) -> Rules:
    return Rules(**entry["rules"]) if "rules" in entry else Rules.unsaved(generates)


@contextmanager
def damage_reported(folder: Path) -> Iterator[None]:
    """Report what goes wrong in rebuilding a model as damage to its folder."""
    try:
        yield
    except (KeyError, TypeError, ValueError, RuntimeError) as error:
        reason = first_line(error)
        raise InputError(f"{folder} is damaged: {MANIFEST} doesn't fit: {reason}") from None


@contextmanager
def _failure_reported(folder: Path) -> Iterator[None]:
    """Turn a failed write, as on a full disk, into an `OSError` that names the folder."""
    try:
        yield
    except Exception as error:
        # safetensors and tokenizers write in Rust, and have the error's number only in its text.
        in_text = re.search(r"\(os error (\d+)\)", str(error))
        number = int(in_text[1]) if in_text else getattr(error, "errno", None)
        if number is None:
            raise
        raise OSError(number, f"Can't save to {folder}: {os.strerror(number)}.") from None


def _check_files(original: Path) -> None:
    """Refuse any file that would run code. Checksums can't: the folder's maker made them too."""
    for path in files_in(original):
        if path.suffix not in _DATA:
            raise InputError(f"Refusing {path.name}: a saved model holds no pickle or code.")


def _check_modules(original: Path) -> None:
    """Refuse a sentence encoder's module that would be imported from elsewhere."""
    if (listing := original / "modules.json").exists():
        for module in json.loads(listing.read_bytes()):
            inside = (original / module["path"]).resolve().is_relative_to(original.resolve())
            if not (inside and module["type"].startswith("sentence_transformers.")):
                raise InputError(
                    f"Refusing the module {module['type']!r}: it would run other code."
                )


def _digest(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()
