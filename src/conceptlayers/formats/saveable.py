"""`save_pretrained` and `push_to_hub`, which models and taggers share."""

import os
from abc import ABC, abstractmethod
from collections.abc import Callable
from pathlib import Path
from typing import Any, ClassVar

from conceptlayers.errors import InputError
from conceptlayers.formats import hub
from conceptlayers.formats.folder import Folder
from conceptlayers.formats.manifest import saved_manifest, writing
from conceptlayers.formats.versions import KnownVersions
from conceptlayers.io.files import output_path


class Saveable(ABC):
    form: ClassVar[str]  # "tagger", "attachment" or "bottleneck"

    def __init__(self, about: dict[str, Any]) -> None:
        self._about = about
        self._linked = False
        self._seen = KnownVersions()

    @property
    def fidelity(self) -> dict[str, float]:
        """What the fit measured on held-out texts: closeness to the original, or `coverage`."""
        return dict(self._about.get("fidelity", {}))

    def save_pretrained(
        self,
        folder: str | os.PathLike[str],
        *,
        link_original: bool | None = None,
        overwrite: bool = False,
    ) -> None:
        """Write a folder, atomically. It may replace a saved model, but nothing else.

        With `link_original`, the folder names the original's hub id and commit instead of holding
        a copy. A model that was loaded from such a folder is saved so by default.

        Your edits to the README are kept. It takes `overwrite` to replace another model that was
        taught more answers, or that was saved there since this one was loaded or saved there.
        """
        path = output_path(folder)
        write = self._saver(link_original)
        with writing(path):
            if not overwrite:
                self._check_replaceable(path, saved_manifest(path))
            manifest = write(path)
            self._seen = self._seen.with_version(path, manifest)

    def push_to_hub(
        self,
        repo_id: str,
        *,
        private: bool = True,
        link_original: bool | None = None,
        commit_message: str | None = None,
        token: str | None = None,
        overwrite: bool = False,
    ) -> str:
        """Upload what `save_pretrained` writes, and return the commit, which is a `revision`.

        A model holds words of your texts: its discovered names and, if it is attached, the words
        that many texts share. So a public repository is refused unless `private` is false.
        `overwrite` is as for `save_pretrained`.
        """
        write = self._saver(link_original)
        check = None if overwrite else self._check_replaceable
        pushed = hub.upload(write, repo_id, check, private, commit_message, token)
        self._seen = self._seen.with_version(pushed.repo_id, pushed.manifest)
        return pushed.commit

    @abstractmethod
    def _saver(self, link_original: bool | None) -> Callable[[Path], dict[str, Any]]:
        """Check that it can be saved. Return what writes a folder, and gives its manifest."""

    @property
    def _answers(self) -> int:
        """How many answers people have taught it."""
        return 0

    def _loaded_from(self, source: str | os.PathLike[str], folder: Folder) -> None:
        self._linked = folder.linked
        place = str(source) if hub.is_hub_id(source) else folder.path
        self._seen = KnownVersions().with_version(place, folder.manifest)

    def _check_replaceable(self, place: Path | str, manifest: dict[str, Any] | None) -> None:
        """Refuse to save over what this doesn't hold, given the manifest that is at a place."""
        self._seen.check(place, manifest, self._answers)
        if manifest and self.form == "tagger" != manifest["form"]:
            raise InputError(
                f"{place} holds a whole model, and a tagger would replace it. Save the tagger "
                "elsewhere, or pass overwrite=True."
            )
