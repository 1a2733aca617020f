"""From passages' centred embeddings and words to the logit that they mention each concept."""

from collections.abc import Callable, Iterator, Sequence
from functools import lru_cache, partial, reduce
from itertools import accumulate, chain, pairwise
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from conceptlayers.tagging.arrays import Floats
from conceptlayers.tagging.concepts import Judging, LinearClassifier, NamedConcept
from conceptlayers.tagging.settings import ReadingSettings
from conceptlayers.words import CACHED_WORDS, WORD, fold, stem

NEVER = -20.0  # the logit of a concept that has no classifier
_DENIAL = -8.0  # the log odds of a judge's plain "no"


class Scorer:
    """All concepts' classifiers and keywords side by side, so that one product scores a batch."""

    def __init__(
        self, concepts: Sequence[NamedConcept], settings: ReadingSettings, size: int
    ) -> None:
        self.settings = settings
        self.concepts = concepts
        self.nodes = list(_parts_first(concepts))
        never = LinearClassifier(np.zeros(size, np.float32), NEVER)
        own = [(*node.classifiers, never) for node in self.nodes]
        self._columns = [range(*ends) for ends in pairwise(accumulate(map(len, own), initial=0))]
        self._weights = np.array([each.weights for each in chain(*own)]).reshape(-1, size).T
        self._biases = np.array([each.bias for each in chain(*own)], np.float32)

        keywords = [
            (place, each) for place, node in enumerate(self.nodes) for each in node.keywords if each
        ]
        stems = sorted({each for _, keyword in keywords for each in keyword})
        self.stems = {each: place for place, each in enumerate(stems)}
        self._keyword_stems = np.zeros((len(stems), len(keywords)), np.float32)
        self._keyword_owners = np.zeros((len(keywords), len(self.nodes)), np.float32)
        for row, (place, keyword) in enumerate(keywords):
            self._keyword_stems[[self.stems[each] for each in keyword], row] = 1
            self._keyword_owners[row, place] = 1
        self.stems_of_word = lru_cache(CACHED_WORDS)(self._stems_of_word)

    def score(
        self, embeddings: Floats, strings: Sequence[str] = (), texts: Sequence[str] = ()
    ) -> Floats:
        """The (passages, concepts) logits.

        Without the passages' `strings`, no keyword counts. Without each one's whole text, by which
        its language is told, no judge is asked.
        """
        if not self.concepts:
            return np.empty((len(embeddings), 0), np.float32)
        has_stem = np.zeros((len(embeddings), len(self.stems)), np.float32)
        if self.stems:
            for place, word in self._keywords_in(strings):
                for column in self.stems_of_word(word):
                    has_stem[place, column] = 1
        logits: Floats = self.forward(
            np, embeddings, has_stem, partial(self.judged, strings, texts)
        )
        return logits

    def forward(
        self, xp: Any, embeddings: Any, has_stem: Any, ask: Callable[..., Floats] | None = None
    ) -> Any:
        """The (..., concepts) logits of (..., size) embeddings and (..., stems) ones and zeros.

        `xp` is the arrays' library: NumPy, or torch for an ONNX graph.
        """
        classified = embeddings @ xp.asarray(self._weights) + xp.asarray(self._biases)
        keyword_stems = xp.asarray(self._keyword_stems)
        has_keyword = xp.clip(has_stem @ keyword_stems - keyword_stems.sum(0) + 1, 0, 1)
        keywords = xp.clip(has_keyword @ xp.asarray(self._keyword_owners), 0, 1)

        logits: dict[NamedConcept, Any] = {}
        for place, node in enumerate(self.nodes):
            if node.parts:
                logit = reduce(xp.maximum, (logits[part] for part in node.parts))
            else:
                logit = reduce(xp.maximum, (classified[..., at] for at in self._columns[place]))
                logit = logit + self.settings.keyword_bonus * keywords[..., place]
            if node.judging:
                logit = logit.clip(max=node.judging.ceiling)
            untaught = logit
            if node.lesson:
                weights = xp.asarray(node.lesson.weights)
                logit = logit + embeddings @ weights[:-2] + logit * weights[-2] + weights[-1]
            if node.judging and ask:
                # A lesson counts on the judge's answers, so it only adds to what is asked.
                candidate = xp.maximum(untaught, logit)
                logit = logit + node.judging.weight * ask(node.judging, candidate)
            logits[node] = logit
        return xp.stack([logits[concept] for concept in self.concepts], -1)

    def judged(
        self, strings: Sequence[str], texts: Sequence[str], judging: Judging, logits: Floats
    ) -> Floats:
        """The judge's log odds for each passage. They are 0 in a language that it doesn't know."""
        if not texts:
            return np.zeros_like(logits)
        odds = np.full_like(logits, _DENIAL)
        if len(asked := np.flatnonzero(logits > judging.lowest)):
            odds[asked] = 0
            judge = judging.judge
            wholes = [texts[at] for at in asked.tolist()]
            known = asked[judge.readable(wholes, self.settings.language)].tolist()
            odds[known] = judge.is_about(judging.wordings, [strings[at] for at in known])
        return odds

    def _keywords_in(self, strings: Sequence[str]) -> Iterator[tuple[int, str]]:
        """Each word that has one of the `stems`, after the place of its string.

        Arrow splits the strings, so that Python looks only at the different words.
        """
        split = pc.utf8_split_whitespace(pa.array(strings, pa.string()))
        encoded = split.flatten().dictionary_encode()
        words, uses = encoded.dictionary.to_pylist(), encoded.indices.to_numpy()
        is_keyword = np.array([bool(self.stems_of_word(word)) for word in words], bool)[uses]
        places = split.value_parent_indices().to_numpy()[is_keyword]
        return zip(places.tolist(), [words[use] for use in uses[is_keyword].tolist()], strict=True)

    def _stems_of_word(self, spaced: str) -> tuple[int, ...]:
        """The places in `stems` of those that a string without spaces has."""
        places = []
        for word in WORD.findall(spaced):
            for part in {word, *word.split("-")}:
                if (found := stem(fold(part), self.settings.language)) in self.stems:
                    places.append(self.stems[found])
        return tuple(places)


def _parts_first(concepts: Sequence[NamedConcept]) -> Iterator[NamedConcept]:
    for concept in concepts:
        yield from _parts_first(concept.parts)
        yield concept
