"""From passages' meanings and words to the log odds that they mention each concept."""

from collections.abc import Iterator, Sequence

import numpy as np
import torch
from torch import Tensor

from conceptlayers.reading.concepts import Concept
from conceptlayers.reading.settings import ReadingSettings
from conceptlayers.reading.word_cache import WordNumbers
from conceptlayers.words import WORD, fold, stem

NEVER = -20.0  # the log odds of a concept that has no detector


class Scorer:
    """All concepts' detectors and keywords side by side, so that one product scores a batch."""

    def __init__(self, concepts: Sequence[Concept], settings: ReadingSettings, size: int) -> None:
        self.settings = settings
        self.nodes = list(_parts_first(concepts))
        self.columns = [self.nodes.index(concept) for concept in concepts]
        detectors = [
            (place, each) for place, node in enumerate(self.nodes) for each in node.detectors
        ]
        self.weights = torch.column_stack(
            [torch.empty(size, 0), *(each.weights for _, each in detectors)]
        )
        self.biases = torch.tensor([each.bias for _, each in detectors])
        self.owners = torch.tensor([place for place, _ in detectors], dtype=torch.long)

        keywords = [
            (place, each) for place, node in enumerate(self.nodes) for each in node.keywords if each
        ]
        stems = sorted({each for _, keyword in keywords for each in keyword})
        self.stems = {each: place for place, each in enumerate(stems)}
        self.keyword_stems = torch.zeros(len(stems), len(keywords))
        self.keyword_owners = torch.zeros(len(keywords), len(self.nodes))
        for row, (place, keyword) in enumerate(keywords):
            self.keyword_stems[[self.stems[each] for each in keyword], row] = 1
            self.keyword_owners[row, place] = 1
        self._stems = WordNumbers(lambda words: map(self.stems_of_word, words))

    def stems_in(self, strings: Sequence[str]) -> Tensor:
        """(strings, stems): 1 where a string has a stem of some keyword, and else 0."""
        has = torch.zeros(len(strings), len(self.stems))
        if self.stems:
            stems, counts = self._stems.look_up(strings)
            has.numpy()[np.repeat(np.arange(len(strings)), counts), stems] = 1
        return has

    def forward(self, meanings: Tensor, stems: Tensor) -> Tensor:
        """The (..., concepts) log odds, given (..., size) meanings and their `stems_in`."""
        found = meanings @ self.weights + self.biases
        logits = found.new_full((*found.shape[:-1], len(self.nodes)), NEVER)
        logits = logits.scatter_reduce(-1, self.owners.expand_as(found), found, "amax")
        is_complete = stems @ self.keyword_stems == self.keyword_stems.sum(0)
        logits += self.settings.keyword_bonus * (is_complete.float() @ self.keyword_owners > 0)
        for place, node in enumerate(self.nodes):
            if node.parts:
                logits[..., place] = logits[
                    ..., [self.nodes.index(part) for part in node.parts]
                ].amax(-1)
            if node.lesson:
                logits[..., place] += (
                    lesson_features(meanings, logits[..., place]) @ node.lesson.weights
                )
        return logits[..., self.columns]

    def without_keywords(self, meanings: Tensor) -> Tensor:
        """The (meanings, concepts) log odds of (meanings, size) meanings that have no words."""
        return self.forward(meanings, torch.zeros(len(meanings), len(self.stems)))

    def stems_of_word(self, spaced: str) -> tuple[int, ...]:
        """The places in `stems` of those that a string without spaces has."""
        words = (part for word in WORD.findall(spaced) for part in {word, *word.split("-")})
        stems = (stem(fold(word), self.settings.language) for word in words)
        return tuple(self.stems[each] for each in stems if each in self.stems)


def lesson_features(meanings: Tensor, untaught: Tensor) -> Tensor:
    """(..., size + 2): what a lesson's weights apply to."""
    return torch.cat([meanings, torch.stack([untaught, torch.ones_like(untaught)], -1)], -1)


def _parts_first(concepts: Sequence[Concept]) -> Iterator[Concept]:
    for concept in concepts:
        yield from _parts_first(concept.parts)
        yield concept
