"""Copying a run's results to `results/reference/`, which is committed and so is public."""

import shutil
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import yaml

from conceptlayers.io.files import atomic_path
from conceptlayers.studies.registry import FORMS, QUOTING
from conceptlayers.studies.reporting.stages import report


def publish_reference(results: Path, target: Path, page: Mapping[str, Any] | None) -> None:
    """Replace `target` with a run's figures, less what quotes data. Its `sweeps/` stay.

    `page` holds the arguments of the run's report, if the reference is to have one.
    """
    private = shutil.ignore_patterns(*QUOTING, *FORMS, ".*", "points")
    with atomic_path(target) as draft:
        shutil.copytree(results, draft, ignore=private)
        _hide_paths(draft / "config.yaml")
        if page:
            # Made anew from the copy, so that it can show nothing that the copy leaves out.
            arguments: dict[str, Any] = {**page, "results": draft, "fallback": None}
            report.run(draft, **arguments)
        if (target / "sweeps").exists():
            shutil.copytree(target / "sweeps", draft / "sweeps")


def _hide_paths(file: Path) -> None:
    """Rewrite a config without the places of this machine's files."""
    config = yaml.safe_load(file.read_bytes())
    if config["data"]["root"]:
        config["data"]["root"] = "DIR"
    settings = yaml.safe_dump(_last_names(config), sort_keys=False, allow_unicode=True)
    file.write_text(settings, encoding="utf-8")


def _last_names(value: Any) -> Any:
    """Copy nested settings, with each path that leads out of the project cut to its last name."""
    if isinstance(value, dict):
        return {key: _last_names(item) for key, item in value.items()}
    if isinstance(value, list):
        return [_last_names(item) for item in value]
    if isinstance(value, str) and value.startswith(("/", "~", "../")):
        return Path(value).name
    return value
