"""A check with the visitor as its judge: the texts to ask about, and what the answers measure."""

import json
from collections.abc import Mapping
from dataclasses import dataclass
from functools import lru_cache

from conceptlayers.app.revisions import Models, Revisions
from conceptlayers.checking.result import Check

ROUND = 10  # texts that are asked about at a time
_CACHE_SIZE = 16


@dataclass(frozen=True)
class Round:
    """A check as far as it has come. Each text is listed under the name of its answer."""

    asked: dict[str, str]
    answered: dict[str, str]
    check: Check | None
    outdated: int  # answers from before the concept or the texts changed


class Checker:
    """An answer's name holds its concept, the sampling's fingerprint and its text's place.

    So the browser keeps all answers in one form, and each counts only for the check that drew it.
    """

    def __init__(self, models: Models, texts: list[str]) -> None:
        self._models = models
        self._texts = texts
        self._sampling = lru_cache(_CACHE_SIZE)(lambda model, name: model.sampling(name, texts))

    def round(self, revisions: Revisions, concept: str, answers: Mapping[str, str]) -> Round:
        """The next texts that have no answer, and the figures so far."""
        sampling = self._sampling(self._models.revised(revisions), concept)
        rows = sampling.drawn(len(self._texts))
        names = {row: json.dumps([concept, sampling.fingerprint, row]) for row in rows}
        given = {row: answers[name] == "yes" for row, name in names.items() if name in answers}
        waiting = [row for row in rows if row not in given]
        return Round(
            {names[row]: self._texts[row] for row in waiting[:ROUND]},
            {names[row]: self._texts[row] for row in given},
            sampling.check(given) if given else None,
            sum(json.loads(name)[0] == concept for name in answers) - len(given),
        )
