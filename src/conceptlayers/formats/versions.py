"""Optimistic locking: a save is refused if it would lose changes that this model hasn't seen."""

import hashlib
import json
from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Self

from conceptlayers.errors import InputError
from conceptlayers.formats.manifest import answers_in

Place = Path | str  # a folder, or a hub id


@dataclass(frozen=True)
class KnownVersions:
    """Only hashes are kept, so that a pickled model names no path."""

    manifests: Mapping[str, str] = field(default_factory=dict)  # by place

    def with_version(self, place: Place, manifest: Mapping[str, Any]) -> Self:
        """These, and that the model was loaded from a place, or saved there, with this manifest."""
        return type(self)({**self.manifests, _key(place): _digest(manifest)})

    def check(self, place: Place, manifest: Mapping[str, Any] | None, answers: int) -> None:
        """Refuse to replace the `manifest` that is at a place now, if another was last seen.

        A model that was never there must have been taught as many `answers` as that one. So a
        script that fits, teaches and saves can run again, but one that only fits loses nothing.
        """
        seen = self.manifests.get(_key(place))
        if seen is None and answers_in(manifest) > answers:
            raise InputError(
                f"{place} holds another model, whose {answers_in(manifest)} taught answers would "
                "be lost. Save this one elsewhere, or pass overwrite=True."
            )
        if manifest and seen not in (None, _digest(manifest)):
            raise InputError(
                f"{place} has changed since this model was loaded or saved there. Load it again "
                "and repeat your change, or pass overwrite=True to discard the other."
            )


def _key(place: Place) -> str:
    return _digest(str(place.resolve()) if isinstance(place, Path) else place.lower())


def _digest(value: Any) -> str:
    return hashlib.sha256(json.dumps(value, sort_keys=True).encode()).hexdigest()
