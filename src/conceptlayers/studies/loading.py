"""Models and corpora, to and from their folders in the store."""

from pathlib import Path
from typing import TypedDict

from safetensors.torch import load_file, save_file

from conceptlayers.backbone import Backbone
from conceptlayers.corpus import Corpus, StateCache
from conceptlayers.hardware import Precision
from conceptlayers.layer import ConceptLayer
from conceptlayers.model import ConceptModel
from conceptlayers.tokens import Tokens


class Encoder(TypedDict):
    folder: Path
    device: str
    precision: Precision


class Texts(TypedDict):
    tokens: Path
    states: Path


def load_backbone(encoder: Encoder) -> Backbone:
    return Backbone.load(
        str(encoder["folder"]), device=encoder["device"], precision=encoder["precision"]
    )


def load_corpus(teacher: Backbone, texts: Texts, split: str) -> Corpus:
    cache = StateCache.open(texts["states"] / split)
    return Corpus(teacher, Tokens.load(texts["tokens"] / split), cache)


def save_model(model: ConceptModel, folder: Path) -> None:
    """Only what may differ from the original: the layers, and the blocks after the first cut."""
    for cut, layer in model.layers.items():
        layer.save(folder / f"layer-{cut}.safetensors")
    suffix = model.backbone.blocks[model.cuts[0] :].state_dict()
    save_file({name: value.cpu() for name, value in suffix.items()}, folder / "suffix.safetensors")


def load_model(teacher: Backbone, folder: Path | None) -> ConceptModel:
    """The model that `save_model` wrote or, with no folder, the original."""
    if folder is None:
        return ConceptModel(teacher)
    files = folder.glob("layer-*.safetensors")
    layers = {int(file.stem.removeprefix("layer-")): ConceptLayer.load(file) for file in files}
    backbone = teacher.fork(min(layers))
    backbone.blocks[min(layers) :].load_state_dict(load_file(folder / "suffix.safetensors"))
    return ConceptModel(backbone, layers)
