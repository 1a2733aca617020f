"""Copying a run's results out of the store."""

import shutil
from pathlib import Path

from conceptlayers.files import atomic_path


def publish(source: Path, target: Path) -> None:
    """Replace each of `source`'s files and folders in `target`, and leave the rest alone."""
    for item in source.glob("[!.]*"):
        with atomic_path(target / item.name) as draft:
            (shutil.copytree if item.is_dir() else shutil.copyfile)(item, draft)


def publish_reference(source: Path, target: Path) -> None:
    """Figures only: the data sets' texts are not ours to commit."""
    with atomic_path(target) as draft:
        shutil.copytree(source, draft, ignore=shutil.ignore_patterns("*_reviews.*", ".*"))
