"""Copying a run's results out of the store."""

import shutil
from pathlib import Path

from conceptlayers.files import atomic_path

# Outputs that only some configs make. One left from an earlier run would pass for this run's.
_OPTIONAL = ["figures", "validation.csv"]
_SHEETS = "rating_sheet_*"


def publish(source: Path, target: Path) -> None:
    """Replace each of `source`'s files and folders in `target`, and leave a user's own alone."""
    for item in source.glob("[!.]*"):
        if item.match(_SHEETS) and (target / item.name).exists():
            continue  # Its name is a hash of its rows, and someone may have filled it in.
        with atomic_path(target / item.name) as draft:
            (shutil.copytree if item.is_dir() else shutil.copyfile)(item, draft)
    for name in _OPTIONAL:
        if (stale := target / name).exists() and not (source / name).exists():
            shutil.rmtree(stale) if stale.is_dir() else stale.unlink()


def publish_reference(source: Path, target: Path) -> None:
    """Figures only: the data sets' texts are not ours to commit."""
    with atomic_path(target) as draft:
        shutil.copytree(source, draft, ignore=shutil.ignore_patterns("*_reviews.*", _SHEETS, ".*"))
