"""Optimistic locking: a save is refused if the folder or repository changed since it was read."""

import hashlib
import json
from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Self

from conceptlayers.errors import InputError

Place = Path | str  # a folder, or a hub id


@dataclass(frozen=True)
class KnownVersions:
    """Only hashes are kept, so that a pickled model names no path."""

    manifests: Mapping[str, str] = field(default_factory=dict)  # by place

    def with_version(self, place: Place, manifest: Mapping[str, Any]) -> Self:
        """These, and that the model was loaded from a place, or saved there, with this manifest."""
        return type(self)({**self.manifests, _key(place): _digest(manifest)})

    def check(self, place: Place, manifest: Mapping[str, Any] | None) -> None:
        """Refuse to replace the `manifest` that is at a place now, if another was last seen."""
        if manifest and self.manifests.get(_key(place)) not in (None, _digest(manifest)):
            raise InputError(
                f"{place} has changed since this model was loaded or saved there. Load it again "
                "and repeat your change, or pass overwrite=True to discard the other."
            )


def _key(place: Place) -> str:
    return _digest(str(place.resolve()) if isinstance(place, Path) else place.lower())


def _digest(value: Any) -> str:
    return hashlib.sha256(json.dumps(value, sort_keys=True).encode()).hexdigest()
