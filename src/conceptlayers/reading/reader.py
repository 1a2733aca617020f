"""The one reader: from texts to their passages, and to the concepts that each passage mentions."""

from collections.abc import Iterable, Iterator, Sequence, Sized
from dataclasses import dataclass, fields, replace
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from torch import Tensor
from torch.nn.functional import normalize

from conceptlayers.backbones.texts import Text, joined
from conceptlayers.io.progress import progress_bar, silenced
from conceptlayers.ontology.descriptions import find_name
from conceptlayers.reading.background import Background
from conceptlayers.reading.concepts import Concept
from conceptlayers.reading.documents import Passages
from conceptlayers.reading.encoder import Encoder
from conceptlayers.reading.languages import LanguageCheck
from conceptlayers.reading.scoring import NEVER, Scorer
from conceptlayers.reading.settings import ReadingSettings
from conceptlayers.reading.table import TableLookup, TokenTable

# Texts are read in batches of about so many characters, which bounds the memory.
_BATCH_CHARACTERS = 200_000


@dataclass(frozen=True)
class Reading:
    """What the reader found in a batch of texts."""

    first_row: int  # the place of the batch's first text in the whole input
    passages: Passages
    meanings: Tensor  # (passages, size)
    settings: ReadingSettings
    names: list[str]
    logits: NDArray[np.float32]  # (passages, concepts): the log odds of a mention

    def strongest(self) -> NDArray[np.float32]:
        """(texts, concepts): the highest log odds among each text's passages."""
        highest = np.full((len(self.passages.texts), len(self.names)), NEVER, np.float32)
        rows, starts = np.unique(self.passages.rows, return_index=True)
        if len(rows):
            highest[rows] = np.maximum.reduceat(self.logits, starts)
        return highest

    def mentions(self) -> pd.DataFrame:
        """A row for each passage and each concept that it mentions."""
        return self.table(*np.nonzero(self.logits > 0))

    def table(self, places: NDArray[np.intp], columns: NDArray[np.intp]) -> pd.DataFrame:
        """A row for each of some passages, with the concept at the same place in `columns`."""
        passages = self.passages
        return pd.DataFrame(
            {
                "row": self.first_row + passages.rows[places],
                "concept": pd.array(np.array(self.names, object)[columns], "str"),
                "start": passages.starts[places],
                "end": passages.ends[places],
                "passage": pd.array(passages.quotes(places), "str"),
                "probability": self.settings.probabilities(self.logits[places, columns]),
            }
        )


@dataclass(frozen=True, eq=False)
class Reader:
    """It never changes. Adding or teaching a concept makes another reader."""

    encoder: Encoder
    settings: ReadingSettings
    background: Background
    concepts: tuple[Concept, ...]
    table: TokenTable | None = None  # without one, fast reading is exact reading

    @cached_property
    def names(self) -> list[str]:
        return [concept.name for concept in self.concepts]

    def concept(self, name: str) -> Concept:
        """The concept that a name means, in any letter case."""
        return self.concepts[self.names.index(find_name(name, self.names))]

    def read(
        self, texts: Iterable[Text], fast: bool = False, total: int | None = None
    ) -> Iterator[Reading]:
        """Yield what is in the texts, in their order, in one batch or more."""
        first_row = 0
        total = len(texts) if isinstance(texts, Sized) else total
        with progress_bar("reading", total, "text") as bar:
            for batch in _batches(texts):
                with silenced():
                    reading = self.read_passages(self.split(batch), fast)
                yield replace(reading, first_row=first_row)
                first_row += len(batch)
                bar.update(len(batch))

    def readable(self, texts: Iterable[Text]) -> list[bool]:
        """Whether each text is in a language that the encoder knows."""
        return [
            each
            for batch in _batches(texts)
            for each in self._languages.readable(list(map(joined, batch)))
        ]

    def split(self, texts: Sequence[Text]) -> Passages:
        """The passages of those texts that the encoder can read."""
        return Passages.of(texts, self.settings.grammar, self.readable(texts))

    def meanings(self, strings: Sequence[str]) -> Tensor:
        """The (strings, size) meanings of passages or words."""
        return self.background.meanings(self.encoder.embed(strings))

    def read_passages(self, passages: Passages, fast: bool = False) -> Reading:
        """Find the passages' concepts. `fast` asks the encoder only where the table is unsure."""
        if not (fast and self.table):
            return self.scored(passages, self.meanings(passages.strings))
        meanings, is_doubtful = self._lookup.meanings(passages.strings)
        if doubtful := is_doubtful.nonzero()[:, 0].tolist():
            meanings[doubtful] = self.meanings([passages.strings[place] for place in doubtful])
        return self.scored(passages, meanings)

    def scored(self, passages: Passages, meanings: Tensor) -> Reading:
        """Find the concepts of passages whose (passages, size) meanings are known."""
        logits = self.scorer.forward(meanings, self.scorer.stems_in(passages.strings))
        found = logits.numpy()
        # A passage such as "It was cold" has the concepts of the one before.
        later = np.flatnonzero(passages.refers_back)
        found[later] = np.maximum(found[later], found[later - 1] - self.settings.reference_cost)
        return Reading(0, passages, meanings, self.settings, self.names, found)

    @cached_property
    def scorer(self) -> Scorer:
        return Scorer(self.concepts, self.settings, len(self.background.centre))

    def __getstate__(self) -> dict[str, Any]:
        """Caches are left out of a pickle."""
        return {each.name: getattr(self, each.name) for each in fields(self)}

    @cached_property
    def _languages(self) -> LanguageCheck:
        return LanguageCheck(self.encoder.tokenizer, self.settings.readable)

    @cached_property
    def _lookup(self) -> TableLookup:
        assert self.table
        scorer = replace(self, concepts=self._unfamiliar_concepts()).scorer
        lowest = -self.settings.fast_margin
        return TableLookup(
            self.table,
            self.encoder,
            lambda tokens: (scorer.without_keywords(tokens) > lowest).any(1),
        )

    def _unfamiliar_concepts(self) -> tuple[Concept, ...]:
        """The named concepts, and parts of merged ones, that the fitted texts hardly mention."""
        named = tuple(node for node in self.scorer.nodes if node.origin != "texts")
        topics = normalize(self.background.topics)
        is_about = replace(self, concepts=named).scorer.without_keywords(topics) > 0
        counts = (self.background.sizes @ is_about.float()).tolist()
        fewest = self.settings.fast_unfamiliar
        return tuple(each for each, count in zip(named, counts, strict=True) if count < fewest)


def _batches(texts: Iterable[Text]) -> Iterator[list[Text]]:
    batch: list[Text] = []
    size = 0
    for text in texts:
        if size >= _BATCH_CHARACTERS:
            yield batch
            batch, size = [], 0
        batch.append(text)
        size += len(joined(text)) + 20  # An empty text needs memory too.
    yield batch
