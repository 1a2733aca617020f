"""What a hub id or a folder holds, by its small files alone. No weights are fetched."""

import json
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from sentence_transformers.util import load_file_path
from transformers import AutoConfig
from transformers.utils.hub import has_file

from conceptlayers.errors import InputError, first_line

OWN_CODE = (
    "Can't load the model {name!r}: {reason}, and conceptlayers runs no code from a repository. "
    "If you trust it, load it yourself with trust_remote_code=True, and pass the object."
)
QUANTISED = "This model's weights are quantised, and its states can't be edited. Load it in full."


@dataclass(frozen=True)
class Repository:
    name: str
    revision: str | None = None
    token: str | None = None

    @property
    def options(self) -> dict[str, Any]:
        """For any `from_pretrained`."""
        return {"revision": self.revision, "token": self.token, "trust_remote_code": False}

    def file(self, name: str) -> Path | None:
        path = load_file_path(self.name, name, revision=self.revision, token=self.token)
        return Path(path) if path else None

    def has_concepts(self) -> bool:
        """Whether it holds a saved model with concepts, and not a plain one."""
        # A plain model's config is found in the cache even offline.
        return not self.file("config.json") and self.file("conceptlayers.json") is not None

    def family(self) -> str | None:
        """The class of sentence-transformers that saved it, if one did."""
        if not self.file("modules.json"):
            return None
        config = self.file("config_sentence_transformers.json")
        named = json.loads(config.read_bytes()).get("model_type") if config else None
        return str(named or "SentenceTransformer")

    def config(self) -> Any:
        """Its transformers config. A model that can't be loaded as it was saved is refused."""
        try:
            config = AutoConfig.from_pretrained(self.name, **self.options)
        except (OSError, ValueError) as error:  # It has no config.json, or one of its own kind.
            if "trust_remote_code" in str(error):
                reason = "it has its own code"
                raise InputError(OWN_CODE.format(name=self.name, reason=reason)) from None
            if isinstance(error, ValueError) or Path(self.name).is_dir():
                self._check_plain()
            raise
        if Path(self.name).is_dir():
            self._check_plain()
        if getattr(config, "quantization_config", None):
            raise InputError(QUANTISED)
        return config

    def _check_plain(self) -> None:
        if self.has_concepts():
            if self._is_tagger():
                raise InputError(
                    f"{self.name} holds a tagger, and no model to give concepts to. Name a plain "
                    "model, such as its encoder in original/. A tagger is loaded with "
                    "Tagger.from_pretrained, and `conceptlayers add` gives it more concepts."
                )
            raise InputError(
                f"{self.name} is a saved model with concepts. Load it with "
                "ConceptModel.from_pretrained, or name its folder original/ to start again."
            )
        if self.file("adapter_config.json"):
            raise InputError(
                f"{self.name} is an adapter. Load it onto its model yourself, and pass the object."
            )

    def _is_tagger(self) -> bool:
        manifest = self.file("conceptlayers.json")
        try:
            return manifest is not None and json.loads(manifest.read_bytes())["form"] == "tagger"
        except (ValueError, LookupError, TypeError):  # It is damaged, or older than taggers.
            return False


def check_linkable(hub_id: str, revision: str | None = None) -> None:
    """Refuse a model that a saved folder could name, but never load, as nothing is unpickled."""
    names = ("model.safetensors", "model.safetensors.index.json")
    try:
        found = any(has_file(hub_id, name, revision, local_files_only=True) for name in names)
        found = found or any(has_file(hub_id, name, revision) for name in names)
    except OSError as error:
        raise InputError(f"Can't link to {hub_id}: {first_line(error)}") from None
    if not found:
        raise InputError(
            f"Can't link to {hub_id}: its weights aren't in safetensors. Save a copy of it."
        )
