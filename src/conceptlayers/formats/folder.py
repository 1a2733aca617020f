"""Opening the saved format, which docs/format.md describes. Nothing is unpickled or executed."""

import copy
import hashlib
import json
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING, Any, Self

from safetensors import safe_open

from conceptlayers.backbones.rules import Rules
from conceptlayers.errors import InputError, first_line
from conceptlayers.formats.manifest import MANIFEST, files_in, read_manifest
from conceptlayers.formats.tensors import under

if TYPE_CHECKING:
    from conceptlayers.backbones.backbone import Backbone
    from conceptlayers.hardware import Precision

ORIGINAL, ENCODER, JUDGES = "original", "encoder", "judges"
MODELS = (ORIGINAL, ENCODER, JUDGES)
WEIGHTS = "concepts.safetensors"
# All that a model's own folder may hold: its libraries would unpickle or import other files.
_DATA = {".json", ".safetensors", ".txt", ".model", ".jinja"}


@dataclass(frozen=True)
class Folder:
    """A saved model's folder, in which every file is as it was saved."""

    path: Path
    manifest: dict[str, Any]
    token: str | None = field(default=None, repr=False)  # for the models that it names on the hub

    @classmethod
    def open(cls, path: Path, token: str | None = None) -> Self:
        manifest = read_manifest(path)
        folder = cls(path, manifest, token)
        folder.check_files(manifest["files"], path)
        for part in MODELS:
            check_holds_no_code(path / part)
            for file in files_in(path / part):  # A model's library may act on any file there.
                name = file.relative_to(path).as_posix()
                if name not in manifest["files"]:
                    raise InputError(
                        f"{path} holds {name}, which was not saved with it. Remove it."
                    )
        return folder

    def check_files(self, names: Iterable[str], origin: Path) -> None:
        """Refuse files that aren't as they were saved. This folder may be a copy of `origin`."""
        for name in names:
            file = self.path / name
            if not file.is_file() or checksum(file) != self.manifest["files"][name]:
                raise InputError(f"{origin} is damaged: {name} is missing or has changed.")

    @property
    def linked(self) -> bool:
        return bool(self.manifest.get("linked"))

    def tensors(self, framework: str = "torch", prefix: str = "") -> dict[str, Any]:
        """The tensors whose names start with `prefix`, by the rest of their names.

        They are copies, since Windows can't replace a folder while one of its files is mapped.
        """
        with safe_open(self.path / WEIGHTS, framework) as saved:
            names = saved.keys()
            tensors = {name: saved.get_tensor(name) for name in names if name.startswith(prefix)}
            return copy.deepcopy(under(prefix, tensors))

    def original(self, device: str, precision: "Precision | None") -> "Backbone":
        """Load the model without its concepts."""
        from conceptlayers.backbones.loading import TASKS, load_backbone  # These import torch.

        if self.manifest["kind"] not in TASKS:
            raise InputError(f"{self.path} is damaged: {MANIFEST} has no valid 'kind'.")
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

    def encoder(self, entry: Mapping[str, Any], device: str) -> "Backbone":
        """Load the second model. Its `entry` has its rules, and its hub id unless it is a copy."""
        from conceptlayers.backbones.loading import load_backbone

        return load_backbone(
            entry.get("name") or self.path / ENCODER,
            kind="sentence_encoder",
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
    except (AttributeError, LookupError, TypeError, ValueError, RuntimeError) as error:
        reason = f"it lacks {error}" if isinstance(error, KeyError) else first_line(error)
        raise InputError(f"{folder} is damaged: {MANIFEST} doesn't fit: {reason}") from None


def check_holds_no_code(original: Path) -> None:
    """Refuse any file that would run code. Checksums can't: the folder's maker made them too."""
    for path in files_in(original):
        if path.suffix not in _DATA:
            raise InputError(f"Refusing {path.name}: a saved model holds no pickle or code.")
    # A sentence encoder names its modules, which would be imported from wherever it says.
    if (listing := original / "modules.json").exists():
        for module in json.loads(listing.read_bytes()):
            inside = (original / module["path"]).resolve().is_relative_to(original.resolve())
            if not (inside and module["type"].startswith("sentence_transformers.")):
                raise InputError(
                    f"Refusing the module {module['type']!r}: it would run other code."
                )


def checksum(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()
