"""Copying a run's results out of the store."""

import shutil
from collections.abc import Sequence
from pathlib import Path

from conceptlayers.errors import InputError
from conceptlayers.io.files import atomic_path
from conceptlayers.studies.registry import FORMS

# Outputs that only some configs make. One left from an earlier run would pass for this run's.
_OPTIONAL = ["figures", "validation.csv", "points"]
# Marks a `tables/` with one that was asked for alone, and so may be from other settings.
MIXED = ".mixed"


def publish(results: Path, report: Path, target: Path) -> None:
    """Replace each of the run's files and folders in `target`, and leave a user's own alone."""
    for item in (*results.glob("[!.]*"), report / "report.html"):
        may_be_filled_in = any(map(item.match, FORMS)) and (target / item.name).exists()
        if not may_be_filled_in:
            _copy(item, target / item.name)
    for name in _OPTIONAL:
        if not (results / name).exists():
            _remove(target / name)


def is_current(table: Path, source: Path) -> bool:
    """Tell whether a run's table is the one in `source`, the folder of the job that makes it."""
    made = source / "tables" / table.name
    return table.is_file() and made.is_file() and table.read_bytes() == made.read_bytes()


def publish_table(table: Path, source: Path) -> None:
    """Copy one table out of the folder of the job that made it."""
    made = source / "tables" / table.name
    if not made.is_file():
        names = ", ".join(file.stem for file in sorted(made.parent.glob("*.md")))
        raise InputError(f"This run makes no table {table.name}. Among its tables are {names}.")
    _copy(made, table)
    (table.parent / MIXED).touch()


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
