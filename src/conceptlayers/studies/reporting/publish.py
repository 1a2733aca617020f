"""Copying a run's results out of the store."""

import shutil
from collections.abc import Sequence
from pathlib import Path

from conceptlayers.io.files import atomic_path
from conceptlayers.studies.registry import FORMS

# Outputs that only some configs make. One left from an earlier run would pass for this run's.
_OPTIONAL = ["figures", "validation.csv", "points"]


def publish(results: Path, report: Path, target: Path) -> None:
    """Replace each of the run's files and folders in `target`, and leave a user's own alone."""
    for item in (*results.glob("[!.]*"), report / "report.html"):
        may_be_filled_in = any(map(item.match, FORMS)) and (target / item.name).exists()
        if not may_be_filled_in:
            _copy(item, target / item.name)
    for name in _OPTIONAL:
        if not (results / name).exists():
            _remove(target / name)


def publish_runs(tracked: Sequence[Path], target: Path) -> None:
    """Copy the offline runs that `target` lacks. They add up, as they do on W&B's server."""
    for run in (run for folder in tracked for run in folder.glob("wandb/offline-run-*")):
        # An id is a hash of what the run holds, and after "_" something random.
        content = run.name.rpartition("-")[2].partition("_")[0]
        if not any(target.glob(f"wandb/offline-run-*-{content}_*")):
            _copy(run, target / "wandb" / run.name)


def _remove(item: Path) -> None:
    if item.is_dir():
        shutil.rmtree(item)
    else:
        item.unlink(missing_ok=True)


def _copy(item: Path, target: Path) -> None:
    with atomic_path(target) as draft:
        if item.is_dir():
            shutil.copytree(item, draft, ignore=shutil.ignore_patterns("logs"))
        else:
            shutil.copyfile(item, draft)
