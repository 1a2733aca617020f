"""Writing the saved format, which docs/format.md describes."""

import json
import shutil
from collections.abc import Mapping
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Any

from safetensors.torch import save_file
from torch import Tensor

from conceptlayers.backbones.backbone import Backbone
from conceptlayers.backbones.checks import check_savable
from conceptlayers.backbones.tasks import Task
from conceptlayers.formats.card import earlier_in, model_card
from conceptlayers.formats.folder import (
    ENCODER,
    JUDGES,
    MODELS,
    ORIGINAL,
    WEIGHTS,
    check_holds_no_code,
    checksum,
)
from conceptlayers.formats.manifest import (
    CARD,
    MANIFEST,
    VERSION,
    check_target,
    manifest_checksum,
    writing,
)
from conceptlayers.formats.paths import last_name, remove_paths
from conceptlayers.io.files import atomic_path, link_or_copy


@dataclass(frozen=True)
class Contents:
    """What one form of model puts into a folder."""

    form: str
    original: Backbone
    entries: dict[str, Any]  # of the manifest
    tensors: dict[str, Tensor]
    encoder: Backbone | None = None  # a second model that it needs
    judges: Mapping[int, Task] = field(default_factory=dict)  # to copy, by their places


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
    with writing(folder), atomic_path(folder) as draft:
        draft.mkdir()
        save_file(tensors, draft / WEIGHTS)
        if original:
            hidden = shutil.ignore_patterns(".*")
            shutil.copytree(original, draft / ORIGINAL, ignore=hidden, copy_function=link_or_copy)
        elif not linked:
            _save_model(contents.original.task, draft / ORIGINAL)
        if contents.encoder:
            _save_model(contents.encoder.task, draft / ENCODER)
        for place, judge in contents.judges.items():
            _save_model(judge, draft / JUDGES / str(place))
        for part in MODELS:  # What could never be loaded is refused now.
            check_holds_no_code(draft / part)
        files = sorted(path for path in draft.rglob("*") if path.is_file())
        manifest = {
            "format_version": VERSION,
            "form": contents.form,
            "kind": contents.original.task.kind,
            "about": {**about, "original": last_name(about["original"])},
            "linked": linked,
            "rules": asdict(contents.original.task.rules),
            **contents.entries,
            "files": {path.relative_to(draft).as_posix(): checksum(path) for path in files},
        }
        manifest["checksum"] = manifest_checksum(manifest)
        (draft / MANIFEST).write_text(json.dumps(manifest, indent=1), encoding="utf-8")
        for path in files:  # safetensors makes its files private, whatever the umask says.
            shutil.copymode(draft / MANIFEST, path)
        # These come last, as the user may have written into the folder meanwhile.
        check_target(folder)
        (draft / CARD).write_bytes(model_card(manifest, earlier=earlier_in(folder)))
    return manifest


def _save_model(task: Task, folder: Path) -> None:
    check_savable(task)
    task.save(folder)
    remove_paths(folder)
