"""Models and corpora, to and from their folders in the store."""

from pathlib import Path
from typing import TypedDict

from conceptlayers.backbones.backbone import Backbone
from conceptlayers.backbones.corpus import Corpus, StateCache
from conceptlayers.backbones.loading import load_backbone
from conceptlayers.backbones.tokens import Tokens
from conceptlayers.bottleneck import saving
from conceptlayers.bottleneck.network import Network
from conceptlayers.formats.folder import Folder
from conceptlayers.formats.manifest import read_manifest
from conceptlayers.formats.writing import save
from conceptlayers.hardware import Precision


class Encoder(TypedDict):
    """The original model in the store, and how to run it."""

    name: str
    folder: Path
    device: str
    precision: Precision


class Texts(TypedDict):
    """A data set's folders: its tokens, and the original's states for them."""

    tokens: Path
    states: Path


def load_original(encoder: Encoder) -> Backbone:
    return load_backbone(
        encoder["folder"], device=encoder["device"], precision=encoder["precision"]
    )


def load_corpus(network: Network, texts: Texts, split: str) -> Corpus:
    cache = StateCache.open(texts["states"] / split)
    return Corpus(network.original, Tokens.load(texts["tokens"] / split), cache)


def save_network(network: Network, encoder: Encoder, folder: Path) -> None:
    """As `save_pretrained` does, in `model/`, with hard links to the original's files."""
    _, layer = network.layer_at(None)
    about = {"original": Path(encoder["name"]).name, "recipe": layer.recipe}
    save(saving.contents(network), about, folder / "model", original=encoder["folder"])


def load_network(encoder: Encoder, folder: Path | None) -> Network:
    """What `save_network` wrote or, with no folder, the original."""
    original = load_original(encoder)
    if folder is None:
        return Network(original)
    saved = Folder(folder / "model", read_manifest(folder / "model"))
    return saving.restore(original, saved.manifest, saved.tensors())
