"""The texts that a judge is asked about for one concept, and the `Check` that its answers give."""

import hashlib
import json
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np
import pandas as pd

from conceptlayers.backbones.texts import Text
from conceptlayers.checking.result import Check
from conceptlayers.checking.strata import Places, Strata
from conceptlayers.errors import InputError
from conceptlayers.tagging.concepts import NamedConcept
from conceptlayers.tagging.reader import Reader
from conceptlayers.tagging.sample import exact_sample, has_answer
from conceptlayers.tagging.storing import stored

_DIGITS = 8  # of a digest


@dataclass(frozen=True)
class Sampling:
    """The same texts and concept always give the same order, so a check can go on later."""

    concept: str
    texts: Sequence[Text]
    rows: Places  # of the texts that were scored: all that a page counts, or a random sample
    unscored: int  # how many others it counts
    strata: Strata
    fingerprint: str

    @classmethod
    def of(cls, reader: Reader, concept: NamedConcept, texts: Sequence[Text]) -> Self:
        reader = reader.with_concepts([concept])
        sample = exact_sample(texts)
        logits, readable = [], []
        for reading in reader.read([texts[row] for row in sample]):
            logits.append(reading.strongest()[:, 0])
            readable.append(reading.passages.readable)
        is_read = np.concatenate(readable)
        if not is_read.any():
            raise InputError("There is no text to check: all are blank, or can't be read.")
        log_odds = np.concatenate(logits)[is_read].astype(float) / reader.settings.temperature
        others = np.setdiff1d(np.flatnonzero(has_answer(texts)), sample)
        unscored = sum(reader.readable(texts[row] for row in others))
        identity = fingerprint(reader, concept, texts)
        return cls(concept.name, texts, sample[is_read], unscored, Strata.of(log_odds), identity)

    def drawn(self, count: int) -> list[int]:
        """The places among all texts of the first ones to ask about."""
        # A concept that has been taught gets another draw, and not the texts that taught it.
        seed = int.from_bytes(self.fingerprint.encode())
        rows: list[int] = self.rows[self.strata.order(seed)[:count]].tolist()
        return rows

    def check(self, answers: Mapping[int, bool]) -> Check:
        """`answers` says, for some drawn texts' places, whether each mentions the concept."""
        rows = list(answers)
        places = pd.Index(self.rows).get_indexer(pd.Index(rows))
        if (places < 0).any():
            raise InputError(f"Text {rows[places.argmin()] + 1} is not one that a check draws.")
        given = np.array([*answers.values()], bool)
        texts = [self.texts[row] for row in rows]
        tagged = self.strata.is_tagged[places]
        return Check(
            concept=self.concept,
            **self.strata.estimates(places, given, self.unscored),
            tagged_share=float(self.strata.is_tagged.mean()),
            answers=pd.DataFrame({"row": rows, "text": texts, "tagged": tagged, "answer": given}),
            fingerprint=self.fingerprint,
        )


def fingerprint(reader: Reader, concept: NamedConcept, texts: Sequence[Text]) -> str:
    """A digest of the texts, a hyphen, and a digest of all that the concept has learnt."""
    of_texts = hashlib.sha256()
    for text in texts:
        of_texts.update(json.dumps(text).encode())
    _, tensors = stored(reader.with_concepts([concept]))
    of_concept = hashlib.sha256(json.dumps([concept.name, concept.keywords]).encode())
    for name in sorted(tensors):
        if name.startswith("concepts.") or name == "background.centre":
            of_concept.update(tensors[name].astype(np.float32).tobytes())
    return f"{of_texts.hexdigest()[:_DIGITS]}-{of_concept.hexdigest()[:_DIGITS]}"


def check_fingerprint(given: str, wanted: str, what: str) -> None:
    """Refuse answers that were drawn for other texts, or for the concept as it was before."""
    if given.partition("-")[0] != wanted.partition("-")[0]:
        raise InputError(f"{what} is for other texts, or for these in another order or column.")
    if given != wanted:
        raise InputError(
            f"{what} is for another model, or for this one before the concept was changed. Answers "
            "that taught a concept can't also measure it, so draw a new check."
        )
