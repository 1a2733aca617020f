"""The saved format, which docs/format.md describes. Nothing in it is pickled or executed."""

import hashlib
import json
import os
import re
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

from safetensors.torch import load_file, save_file
from torch import Tensor

from conceptlayers.backbones.backbone import Backbone
from conceptlayers.backbones.loading import TASKS, load_backbone
from conceptlayers.bottleneck.calibrated import bottleneck_from
from conceptlayers.bottleneck.network import Network
from conceptlayers.errors import InputError, first_line
from conceptlayers.formats.card import model_card
from conceptlayers.formats.manifest import CARD, MANIFEST, check_target, files_in, read_manifest
from conceptlayers.hardware import Precision
from conceptlayers.io.files import atomic_path
from conceptlayers.layer.attached import AttachedNetwork
from conceptlayers.layer.attachment import Attachment, Setup
from conceptlayers.layer.host import Host
from conceptlayers.words import STOP_WORDS

_WEIGHTS, _ORIGINAL = "concepts.safetensors", "original"
# All that the original's folder may hold: its libraries would unpickle or import other files.
_DATA = {".json", ".safetensors", ".txt", ".model", ".jinja"}


@dataclass(frozen=True)
class Saved:
    network: Host[Any]
    about: dict[str, Any]  # the original's name, the recipe, and the fidelity if it was measured
    linked: bool = False  # whether the folder only names its original, which is on the hub

    def __post_init__(self) -> None:
        if self.linked and not self.about.get("source"):
            raise InputError(
                "Only a model that `attach` loaded by its hub id, and that is no sentence encoder, "
                "can be saved without its original."
            )


def save(saved: Saved, folder: Path, original: Path | None = None) -> None:
    """Write a model's folder. If a folder `original` holds the original, its files are shared."""
    network = saved.network
    folder = folder.resolve()
    check_target(folder)
    tensors = {}
    if isinstance(network, AttachedNetwork):
        form = {"format_version": 2, "attachment": asdict(network.attachment.setup)}
    else:
        form = {"format_version": 1}
        tensors = _prefixed("suffix.", network.backbone.blocks[network.cuts[0] :].state_dict())
    for cut, layer in network.layers.items():
        tensors |= _prefixed(f"layers.{cut}.", layer.state_dict())
    with _failure_reported(folder), atomic_path(folder) as draft:
        draft.mkdir()
        save_file({name: value.cpu() for name, value in tensors.items()}, draft / _WEIGHTS)
        if original:
            hidden = shutil.ignore_patterns(".*")
            shutil.copytree(original, draft / _ORIGINAL, ignore=hidden, copy_function=_link)
        elif not saved.linked:
            network.original.task.save(draft / _ORIGINAL)
        _check_files(draft / _ORIGINAL)  # What could never be loaded is refused now.
        _check_modules(draft / _ORIGINAL)
        files = sorted(path for path in draft.rglob("*") if path.is_file())
        manifest = {
            **form,
            "kind": network.task.kind,
            "about": saved.about,
            "linked": saved.linked,
            "layers": [
                {"cut": cut, "concepts": layer.names, "own": layer.own}
                for cut, layer in network.layers.items()
            ],
            "files": {path.relative_to(draft).as_posix(): _digest(path) for path in files},
        }
        (draft / MANIFEST).write_text(json.dumps(manifest, indent=1), encoding="utf-8")
        (draft / CARD).write_text(model_card(manifest), encoding="utf-8")
        for path in files:  # safetensors makes its files private, whatever the umask says.
            shutil.copymode(draft / MANIFEST, path)


def load(folder: Path, *, device: str = "auto", precision: Precision | None = None) -> Saved:
    """Check a saved model's folder, and load it."""
    manifest = read_manifest(folder)
    for name, digest in manifest["files"].items():
        if not (folder / name).is_file() or _digest(folder / name) != digest:
            raise InputError(f"{folder} is damaged: {name} is missing or has changed.")
    _check_files(folder / _ORIGINAL)
    for path in files_in(folder / _ORIGINAL):  # The original's library may act on any file there.
        name = path.relative_to(folder).as_posix()
        if name not in manifest["files"]:
            raise InputError(f"{folder} holds {name}, which was not saved with it. Remove it.")
    _check_modules(folder / _ORIGINAL)
    if manifest["kind"] not in TASKS:
        raise InputError(f"{folder} is damaged: {MANIFEST} has no valid 'kind'.")
    attached = manifest["format_version"] > 1
    linked = bool(manifest.get("linked"))
    with _damage_reported(folder):
        source = manifest["about"]["source"]["hub"] if linked else folder / _ORIGINAL
        revision = manifest["about"]["source"]["revision"] if linked else None
    original = load_backbone(
        source,
        kind=manifest["kind"],
        revision=revision,
        device=device,
        precision=precision or "float32",
        safetensors_only=linked,
        keep_dtype=attached and precision != "float32",
    )
    rebuild = restore_attached if attached else restore
    return Saved(rebuild(original, folder), manifest["about"], linked)


def restore(original: Backbone, folder: Path) -> Network:
    """The saved layers and welded blocks, on an original that is already in memory."""
    manifest = read_manifest(folder)
    tensors = load_file(folder / _WEIGHTS)
    with _damage_reported(folder):
        layers = {
            entry["cut"]: bottleneck_from(
                entry["concepts"], _under(f"layers.{entry['cut']}.", tensors)
            )
            for entry in manifest["layers"]
        }
        for entry in manifest["layers"]:
            layers[entry["cut"]].own = list(entry.get("own", []))
        stored = {key.split(".")[1] for key in tensors if key.startswith("layers.")}
        if stored != set(map(str, layers)):
            raise InputError("it lists other layers than it has")
        backbone = original.fork(min(layers))
        backbone.blocks[min(layers) :].load_state_dict(_under("suffix.", tensors))
    return Network(original, layers, backbone)


def restore_attached(original: Backbone, folder: Path) -> AttachedNetwork:
    """The saved attachment, on an original that is already in memory."""
    manifest = read_manifest(folder)
    with _damage_reported(folder):
        (entry,) = manifest["layers"]
        tensors = _under(f"layers.{entry['cut']}.", load_file(folder / _WEIGHTS))
        setup = Setup(**manifest["attachment"])
        attachment = Attachment.restored(entry["concepts"], entry["own"], setup, tensors)
        if attachment.language not in STOP_WORDS:
            raise InputError(f"it names the language {attachment.language!r}")
        return AttachedNetwork(original, entry["cut"], attachment)


@contextmanager
def _damage_reported(folder: Path) -> Iterator[None]:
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


def _link(source: str, target: str) -> None:
    try:
        os.link(source, target)
    except OSError:  # Not every file system has hard links.
        shutil.copyfile(source, target)


def _digest(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def _prefixed(prefix: str, tensors: dict[str, Tensor]) -> dict[str, Tensor]:
    return {prefix + name: value for name, value in tensors.items()}


def _under(prefix: str, tensors: dict[str, Tensor]) -> dict[str, Tensor]:
    return {k.removeprefix(prefix): value for k, value in tensors.items() if k.startswith(prefix)}
