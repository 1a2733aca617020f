"""A reader as JSON and named tensors, for a model's folder."""

from collections.abc import Mapping
from dataclasses import fields
from typing import Any

import torch
from torch import Tensor

from conceptlayers.backbones.buffers import under
from conceptlayers.errors import InputError
from conceptlayers.reading.background import Background
from conceptlayers.reading.concepts import Concept, Detector, Lesson
from conceptlayers.reading.encoder import Encoder
from conceptlayers.reading.reader import Reader
from conceptlayers.reading.settings import ReadingSettings
from conceptlayers.reading.table import TokenTable
from conceptlayers.words import STOP_WORDS


def stored(reader: Reader) -> tuple[dict[str, Any], dict[str, Tensor]]:
    """All of a reader but its encoder."""
    tensors = _tensors_of(reader.background, "background.")
    if reader.table:
        tensors |= _tensors_of(reader.table, "table.")
    entry = {
        "settings": reader.settings.to_json(),
        "words": reader.background.words,
        "concepts": [
            _stored_concept(concept, f"concepts.{place}.", tensors)
            for place, concept in enumerate(reader.concepts)
        ],
    }
    return entry, tensors


def restored(entry: Mapping[str, Any], tensors: Mapping[str, Tensor], encoder: Encoder) -> Reader:
    """The reader that `stored` gave these for."""
    settings = ReadingSettings.from_json(entry["settings"])
    if settings.language not in STOP_WORDS:
        raise InputError(f"it names the language {settings.language!r}")
    background = Background(words=tuple(entry["words"]), **under("background.", tensors))
    table = under("table.", tensors)
    concepts = tuple(
        _restored_concept(concept, under(f"concepts.{place}.", tensors))
        for place, concept in enumerate(entry["concepts"])
    )
    return Reader(encoder, settings, background, concepts, TokenTable(**table) if table else None)


def _stored_concept(concept: Concept, prefix: str, tensors: dict[str, Tensor]) -> dict[str, Any]:
    """A concept's entry. Its tensors are added to `tensors`."""
    if concept.detectors:
        tensors[f"{prefix}weights"] = torch.stack([each.weights for each in concept.detectors])
        tensors[f"{prefix}biases"] = torch.tensor([each.bias for each in concept.detectors])
    if concept.lesson:
        tensors |= _tensors_of(concept.lesson, f"{prefix}lesson.")
    return {
        "name": concept.name,
        "origin": concept.origin,
        "phrases": concept.phrases,
        "pairs": concept.pairs,
        "keywords": concept.keywords,
        "answers": concept.lesson.answers if concept.lesson else 0,
        "parts": [
            _stored_concept(part, f"{prefix}parts.{place}.", tensors)
            for place, part in enumerate(concept.parts)
        ],
    }


def _restored_concept(entry: Mapping[str, Any], tensors: Mapping[str, Tensor]) -> Concept:
    rows = zip(tensors.get("weights", ()), tensors.get("biases", ()), strict=True)
    lesson = under("lesson.", tensors)
    return Concept(
        name=entry["name"],
        origin=entry["origin"],
        phrases=tuple(entry["phrases"]),
        pairs=tuple((first, second) for first, second in entry["pairs"]),
        keywords=tuple(map(tuple, entry["keywords"])),
        detectors=tuple(Detector(weights, float(bias)) for weights, bias in rows),
        parts=tuple(
            _restored_concept(part, under(f"parts.{place}.", tensors))
            for place, part in enumerate(entry["parts"])
        ),
        lesson=Lesson(**lesson, answers=entry["answers"]) if lesson else None,
    )


def _tensors_of(record: Any, prefix: str) -> dict[str, Tensor]:
    values = {each.name: getattr(record, each.name) for each in fields(record)}
    return {prefix + name: value for name, value in values.items() if isinstance(value, Tensor)}
