"""The one reader: from texts to their passages, and to the concepts that each passage mentions."""

from collections.abc import Iterable, Iterator, Mapping, Sequence, Sized
from dataclasses import dataclass, field, fields, replace
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from conceptlayers.backbones.texts import Text, joined
from conceptlayers.io.progress import progress_bar, silenced
from conceptlayers.ontology.descriptions import find_name
from conceptlayers.tagging.arrays import Floats, unit
from conceptlayers.tagging.background import Background
from conceptlayers.tagging.concepts import NamedConcept
from conceptlayers.tagging.languages import LanguageCheck
from conceptlayers.tagging.nli import NliJudge
from conceptlayers.tagging.passages import Passages
from conceptlayers.tagging.protocols import Encoder
from conceptlayers.tagging.scoring import NEVER, Scorer
from conceptlayers.tagging.settings import ReadingSettings
from conceptlayers.tagging.spelling import Speller
from conceptlayers.tagging.static import StaticEmbeddings, StaticEncoder

# Texts are read in batches of about so many characters, which bounds the memory.
_BATCH_CHARACTERS = 200_000
# Fast reading hands the encoder few passages, so it needs larger batches to keep that efficient.
_FAST_BATCH_CHARACTERS = 1_000_000
_MOST_REMEMBERED = 40_000  # passages


@dataclass(frozen=True)
class Reading:
    """What the reader found in a batch of texts."""

    first_row: int  # the place of the batch's first text in the whole input
    passages: Passages
    settings: ReadingSettings
    names: list[str]
    logits: Floats  # (passages, concepts): a mention is a logit over 0

    def strongest(self) -> Floats:
        """(texts, concepts): the highest logit among each text's passages."""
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
    """All that a `Tagger` holds. It never changes: adding or teaching a concept makes another."""

    encoder: Encoder
    settings: ReadingSettings
    background: Background
    concepts: tuple[NamedConcept, ...]
    static: StaticEmbeddings | None = None  # Without them, fast reading is exact reading.
    # The fitted passages' embeddings, since the same texts are often tagged next. They are neither
    # saved nor pickled.
    embedded: Mapping[str, Floats] = field(default_factory=dict)

    @cached_property
    def names(self) -> list[str]:
        return [concept.name for concept in self.concepts]

    @cached_property
    def judges(self) -> list[NliJudge]:
        """The different judges that reading needs."""
        return list(dict.fromkeys(judge for each in self.concepts for judge in each.judges))

    def concept(self, name: str) -> NamedConcept:
        """The concept that a name means, in any letter case."""
        return self.concepts[self.names.index(find_name(name, self.names))]

    def with_concepts(self, concepts: Iterable[NamedConcept]) -> "Reader":
        return replace(self, concepts=tuple(concepts))

    def read(
        self, texts: Iterable[Text], fast: bool = False, total: int | None = None
    ) -> Iterator[Reading]:
        """Yield what is in the texts, in their order, in one batch or more."""
        first_row = 0
        total = len(texts) if isinstance(texts, Sized) else total
        with progress_bar("reading", total, "text") as bar:
            for batch in _batches(texts, _FAST_BATCH_CHARACTERS if fast else _BATCH_CHARACTERS):
                with silenced():
                    passages = self.split(batch)
                    reading = self.score(passages, self.embed(passages.strings, fast))
                yield replace(reading, first_row=first_row)
                first_row += len(batch)
                bar.update(len(batch))

    def readable(self, texts: Iterable[Text]) -> list[bool]:
        """Whether each text is in a language that the encoder knows."""
        check = self._languages
        return [each for batch in _batches(texts) for each in check.readable([*map(joined, batch)])]

    def split(self, texts: Sequence[Text]) -> Passages:
        """The passages of those texts that the encoder can read."""
        return Passages.of(texts, self.readable(texts))

    def embed(self, strings: Sequence[str], fast: bool = False) -> Floats:
        """The (strings, size) centred embeddings. `fast` takes static ones where it trusts them."""
        if fast and self.static:
            embeddings, is_distrusted = self._static_encoder.embed(strings)
            if len(places := np.flatnonzero(is_distrusted)):
                embeddings[places] = self.embed([strings[place] for place in places.tolist()])
            return embeddings
        return unit(self._uncentred(self._respelt(strings)) - self.background.centre)

    def remembering(self, texts: Sequence[Text]) -> "Reader":
        """The same reader, with the embeddings of some texts that are to be read several times."""
        strings = self._respelt(self.split(texts).strings[:_MOST_REMEMBERED])
        return replace(self, embedded=dict(zip(strings, self._uncentred(strings), strict=True)))

    def score(self, passages: Passages, embeddings: Floats) -> Reading:
        """Find the concepts of passages, given their (passages, size) centred embeddings."""
        wholes = passages.wholes() if self.judges else ()
        logits = self.scorer.score(embeddings, passages.strings, wholes)
        # A passage such as "It was cold" has the topics of the one before, but not its statements.
        later = np.flatnonzero(passages.refers_back)
        costs = [np.inf if each.judges else self.settings.reference_cost for each in self.concepts]
        logits[later] = np.maximum(logits[later], logits[later - 1] - costs)
        return Reading(0, passages, self.settings, self.names, logits)

    @cached_property
    def scorer(self) -> Scorer:
        return Scorer(self.concepts, self.settings, len(self.background.centre))

    def __getstate__(self) -> dict[str, Any]:
        """Caches are left out of a pickle."""
        return {each.name: getattr(self, each.name) for each in fields(self)} | {"embedded": {}}

    def _uncentred(self, strings: Sequence[str]) -> Floats:
        """The encoder's (strings, size) embeddings, of which it makes only the unknown ones."""
        known, precision = self.embedded, self.settings.precision
        if not any(string in known for string in strings):
            return self.encoder.embed(strings, precision)
        new = [string for string in strings if string not in known]
        made = iter(self.encoder.embed(new, precision) if new else ())
        return np.stack([known[string] if string in known else next(made) for string in strings])

    def _respelt(self, strings: Sequence[str]) -> Sequence[str]:
        if self.settings.respells and self.settings.language == "english":
            return list(map(self._speller.respelt, strings))
        return strings

    @cached_property
    def _languages(self) -> LanguageCheck:
        return LanguageCheck(self.encoder.vocabulary, self.settings.readable)

    @cached_property
    def _speller(self) -> Speller:
        return Speller(self.background.words)

    @cached_property
    def _static_encoder(self) -> StaticEncoder:
        assert self.static
        scorer = self.with_concepts(self._unfamiliar_concepts()).scorer
        lowest = -self.settings.fast_margin
        return StaticEncoder(
            self.static, self.encoder, lambda tokens: np.any(scorer.score(tokens) > lowest, axis=1)
        )

    def _unfamiliar_concepts(self) -> list[NamedConcept]:
        """The named concepts, and parts of merged ones, that the fitted texts hardly mention."""
        named = [node for node in self.scorer.nodes if node.origin != "texts"]
        is_about = self.with_concepts(named).scorer.score(unit(self.background.topics)) > 0
        counts = self.background.sizes @ is_about
        fewest = self.settings.fast_unfamiliar
        return [each for each, count in zip(named, counts, strict=True) if count < fewest]


def _batches(texts: Iterable[Text], characters: int = _BATCH_CHARACTERS) -> Iterator[list[Text]]:
    batch: list[Text] = []
    size = 0
    for text in texts:
        if size >= characters:
            yield batch
            batch, size = [], 0
        batch.append(text)
        size += len(joined(text)) + 20  # An empty text needs memory too.
    yield batch
