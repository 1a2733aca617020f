"""A saved folder's encoder, which imports torch only when it first has to embed something.

Fast reading needs just the tokenizer and the input embeddings, and so starts in a second.
"""

import json
import mmap
import os
import threading
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import TYPE_CHECKING, Any

from safetensors import safe_open

from conceptlayers.formats.folder import ENCODER, ORIGINAL, Folder, damage_reported
from conceptlayers.tagging.arrays import Floats
from conceptlayers.tagging.protocols import Encoder, Vocabulary

if TYPE_CHECKING:
    from conceptlayers.hardware import Precision
    from conceptlayers.tagging.encoder import TransformerEncoder

_WEIGHTS = "model.safetensors"


def saved_encoder(folder: Folder, device: str) -> Encoder:
    """It is loaded at once if it is linked, is of an unusual kind, or must go to a named GPU."""
    with damage_reported(folder.path):
        part = ENCODER if _borrowed(folder) else ORIGINAL
        is_usual = all(
            (folder.path / part / name).is_file() for name in (_WEIGHTS, "tokenizer.json")
        )
        if is_usual and device in ("auto", "cpu"):
            with safe_open(folder.path / part / _WEIGHTS, "numpy") as weights:
                names = weights.keys()
                inputs = [name for name in names if name.endswith("word_embeddings.weight")]
                if len(inputs) == 1 and weights.get_slice(inputs[0]).get_dtype() == "F32":
                    return StoredEncoder(folder, part, weights.get_tensor(inputs[0]), device)
    return _load(folder, device)


class StoredEncoder:
    """It holds on to its files, as the folder may be gone before it needs them."""

    def __init__(self, folder: Folder, part: str, inputs: Floats, device: str) -> None:
        self.device = device
        config = json.loads((folder.path / part / "tokenizer_config.json").read_bytes())
        definition = (folder.path / part / "tokenizer.json").read_text("utf-8")
        self.vocabulary = Vocabulary(definition, config.get("unk_token"))
        self._inputs = inputs
        self._folder = folder
        names = [name for name in folder.manifest["files"] if name.startswith(f"{part}/")]
        self._files = {name: _held(folder.path / name) for name in names}
        self._loaded: TransformerEncoder | None = None
        self._lock = threading.Lock()

    @property
    def loaded(self) -> "TransformerEncoder":
        with self._lock:
            if self._loaded is None:
                with TemporaryDirectory(ignore_cleanup_errors=True) as scratch:
                    for name, content in self._files.items():
                        Path(scratch, name).parent.mkdir(parents=True, exist_ok=True)
                        Path(scratch, name).write_bytes(content)
                    copy = replace(self._folder, path=Path(scratch))
                    copy.check_files(self._files, self._folder.path)
                    self._loaded = _load(copy, self.device)
                self._files = {}
            return self._loaded

    def embed(self, texts: Sequence[str], precision: "Precision" = "float32") -> Floats:
        return self.loaded.embed(texts, precision)

    def embed_names(self, texts: Sequence[str]) -> Floats:
        return self.loaded.embed_names(texts)

    def input_embeddings(self) -> Floats:
        return self._inputs

    def __reduce__(self) -> Any:
        """A pickle or a deep copy is of the loaded encoder."""
        return type(self.loaded), (self.loaded.backbone,)


def _borrowed(folder: Folder) -> Any:
    """The entry of the second model, if the folder's own model is not what reads passages."""
    return folder.manifest[folder.manifest["form"]].get("encoder")


def _load(folder: Folder, device: str) -> "TransformerEncoder":
    from conceptlayers.tagging.encoder import TransformerEncoder  # It imports torch.

    entry = _borrowed(folder)
    return TransformerEncoder(
        folder.encoder(entry, device) if entry else folder.original(device, None)
    )


def _held(path: Path) -> bytes | mmap.mmap:
    """Mapped weights cost no memory and outlive their file, but Windows couldn't replace that."""
    if path.name != _WEIGHTS or os.name != "posix":
        return path.read_bytes()
    with path.open("rb") as file:
        return mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ)
