"""How concepts are matched with classes, and how an explanation's words are judged."""

from collections.abc import Collection, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from conceptlayers.errors import InputError
from conceptlayers.studies.shared.metrics import Labels
from conceptlayers.words import fold


def commonest_classes(top: Labels, labels: Labels, concepts: int) -> Labels:
    """Give each concept the commonest class of the texts whose `top` concept it is.

    A concept that is no text's top one gets the commonest class of all.
    """
    counts = np.zeros((concepts, labels.max() + 1), np.int64)
    np.add.at(counts, (top, labels), 1)
    classes: Labels = np.where(counts.any(1), counts.argmax(1), counts.sum(0).argmax())
    return classes


def class_names(labels: Sequence[str], given: Sequence[str] | None) -> list[str] | None:
    """Name the classes in the order of their `labels`. Bare numbers have only the names `given`."""
    if given is None:
        if any(label.isdecimal() for label in labels):
            return None
        return [label.replace("_", " ") for label in labels]
    if len(given) != len(labels):
        raise InputError(
            f"The data set has {len(labels)} classes, but `classes` names {len(given)}."
        )
    # Where the labels are these very names, their order in the config doesn't matter.
    spellings = {name.casefold(): name for name in given}
    return [spellings[label] for label in labels] if {*spellings} == {*labels} else list(given)


def is_stop_word(word: str, stop_words: Collection[str]) -> bool:
    """Tell whether a shown word is a stop word. One with a particle is judged by its first part."""
    return fold(word).split()[0] in stop_words


def pooled_share(counts: NDArray[Any]) -> float:
    """Divide the sums of (texts, 2) counts, so that a bootstrap resamples whole texts."""
    part, whole = counts.sum(0)
    return float(part / whole) if whole else float("nan")
