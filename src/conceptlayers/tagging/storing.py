"""A reader as JSON and named tensors, for a model's folder."""

from collections.abc import Mapping, Sequence
from dataclasses import asdict, fields
from typing import Any

import numpy as np
from numpy.typing import NDArray

from conceptlayers.errors import InputError
from conceptlayers.formats.tensors import under
from conceptlayers.tagging.background import Background
from conceptlayers.tagging.concepts import Judging, Lesson, LinearClassifier, NamedConcept
from conceptlayers.tagging.nli import NliJudge
from conceptlayers.tagging.protocols import Encoder
from conceptlayers.tagging.reader import Reader
from conceptlayers.tagging.settings import ReadingSettings
from conceptlayers.tagging.static import StaticEmbeddings
from conceptlayers.words import STOP_WORDS


def stored(reader: Reader) -> tuple[dict[str, Any], dict[str, NDArray[Any]]]:
    """All of a reader but its encoder and its judges, which it names by their places."""
    tensors = _tensors_of(reader.background, "background.")
    if reader.static:
        tensors |= _tensors_of(reader.static, "table.")
    entry = {
        "settings": asdict(reader.settings),
        "words": reader.background.words,
        "concepts": [
            _stored_concept(concept, f"concepts.{place}.", tensors, reader.judges)
            for place, concept in enumerate(reader.concepts)
        ],
    }
    return entry, tensors


def restored(
    entry: Mapping[str, Any],
    tensors: Mapping[str, NDArray[Any]],
    encoder: Encoder,
    judges: Sequence[NliJudge],
) -> Reader:
    """The reader that `stored` gave these for."""
    settings = ReadingSettings.from_json(entry["settings"])
    if settings.language not in STOP_WORDS:
        raise InputError(f"it names the language {settings.language!r}")
    background = Background(words=tuple(entry["words"]), **under("background.", tensors))
    static = under("table.", tensors)
    concepts = tuple(
        _restored_concept(concept, under(f"concepts.{place}.", tensors), judges)
        for place, concept in enumerate(entry["concepts"])
    )
    return Reader(
        encoder, settings, background, concepts, StaticEmbeddings(**static) if static else None
    )


def _stored_concept(
    concept: NamedConcept, prefix: str, tensors: dict[str, NDArray[Any]], judges: Sequence[NliJudge]
) -> dict[str, Any]:
    """A concept's entry. Its tensors are added to `tensors`."""
    if concept.classifiers:
        tensors[f"{prefix}weights"] = np.stack([each.weights for each in concept.classifiers])
        tensors[f"{prefix}biases"] = np.array(
            [each.bias for each in concept.classifiers], np.float32
        )
    if concept.lesson:
        tensors |= _tensors_of(concept.lesson, f"{prefix}lesson.")
    judging = concept.judging
    return {
        "name": concept.name,
        "origin": concept.origin,
        "phrases": concept.phrases,
        "pairs": concept.pairs,
        "keywords": concept.keywords,
        "answers": concept.answers,
        "judging": judging and vars(judging) | {"judge": judges.index(judging.judge)},
        "parts": [
            _stored_concept(part, f"{prefix}parts.{place}.", tensors, judges)
            for place, part in enumerate(concept.parts)
        ],
    }


def _restored_concept(
    entry: Mapping[str, Any], tensors: Mapping[str, NDArray[Any]], judges: Sequence[NliJudge]
) -> NamedConcept:
    rows = zip(tensors.get("weights", ()), tensors.get("biases", ()), strict=True)
    # Format 3 also has a lesson's precision, which gave its texts away and is not needed.
    lesson = tensors.get("lesson.weights")
    if judging := entry.get("judging"):
        linked = {"judge": judges[judging["judge"]], "wordings": tuple(judging["wordings"])}
        judging = Judging(**judging | linked)
    return NamedConcept(
        name=entry["name"],
        origin=entry["origin"],
        phrases=tuple(entry["phrases"]),
        pairs=tuple((first, second) for first, second in entry["pairs"]),
        keywords=tuple(map(tuple, entry["keywords"])),
        classifiers=tuple(LinearClassifier(weights, float(bias)) for weights, bias in rows),
        parts=tuple(
            _restored_concept(part, under(f"parts.{place}.", tensors), judges)
            for place, part in enumerate(entry["parts"])
        ),
        lesson=None if lesson is None else Lesson(lesson, entry["answers"]),
        judging=judging,
    )


def _tensors_of(record: Any, prefix: str) -> dict[str, NDArray[Any]]:
    values = {each.name: getattr(record, each.name) for each in fields(record)}
    return {prefix + name: value for name, value in values.items() if isinstance(value, np.ndarray)}
