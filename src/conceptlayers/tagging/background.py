"""Statistics of the fitted texts, by which concepts can be added and taught without them.

None of it is one text's: each topic and each word comes from several.
"""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np
from numpy.typing import NDArray

from conceptlayers.tagging.arrays import Floats, unit
from conceptlayers.tagging.passages import Passages
from conceptlayers.tagging.protocols import Encoder
from conceptlayers.words import STOP_WORDS, WORD, is_content_word

FEWEST_TEXTS = 5  # that a topic, a word or a token must occur in to be saved
_PASSAGES_A_TOPIC = 20
_MOST_TOPICS = 400
_MOST_WORDS = 2000
_SIMULATED = 2000  # passages
_WORDS_A_TOPIC = 3


@dataclass(frozen=True)
class Examples:
    """Passages from which concepts are learnt."""

    texts: Sequence[str]  # They tell the language better than a passage does.
    rows: NDArray[np.int64]  # (passages,): the place of its text
    strings: Sequence[str]
    embeddings: Floats  # (passages, size), centred
    is_simulated: bool = False


@dataclass(frozen=True, eq=False)
class Background:
    """A passage's *centred embedding* is the unit vector from `centre` to its embedding."""

    centre: Floats  # (size,): the passages' mean embedding
    covariance: Floats  # (size, size): of their centred embeddings
    topics: Floats  # (topics, size): the centroids of small k-means clusters of those
    sizes: Floats  # (topics,): how many passages each cluster has
    words: tuple[str, ...]  # the texts' common words, without proper names
    word_vectors: Floats  # (words, size): their embeddings, centred on their own mean

    @classmethod
    def fit(
        cls, passages: Passages, embeddings: Floats, centre: Floats, encoder: Encoder, language: str
    ) -> Self:
        """Sum up some passages, given their (passages, size) centred embeddings."""
        topics, sizes = _topics(passages, embeddings)
        words = _common_words(passages, language)
        vectors = encoder.embed_names(words)
        vectors = unit(vectors - vectors.mean(0)) if words else vectors
        return cls(centre, np.cov(embeddings.T, dtype=np.float32), topics, sizes, words, vectors)

    def whitening(self, floor: float) -> Floats:
        """The (size, size) map that plays down the directions in which the passages vary most.

        It is the inverse of the covariance, with `floor` times the mean variance added.
        """
        variances, axes = self.principal_axes
        whitening: Floats = (axes / (variances / variances.mean() + floor)) @ axes.T
        return whitening

    @cached_property
    def principal_axes(self) -> tuple[Floats, Floats]:
        """The (size,) variances, the largest last, and their axes as (size, size) columns."""
        variances, axes = np.linalg.eigh(self.covariance)
        return variances.clip(min=1e-12), axes

    @cached_property
    def simulated(self) -> Examples:
        """Stand-ins for the fitted passages: each is a topic plus noise, with the topic's words."""
        random = np.random.default_rng(0)
        variances, axes = self.principal_axes
        noise = unit(random.standard_normal((_SIMULATED, len(axes))) * variances**0.5 @ axes.T)
        if not len(self.topics):
            return Examples([], np.empty(0, np.int64), [], noise.astype(np.float32))
        drawn = random.choice(len(self.topics), _SIMULATED, p=self.sizes / self.sizes.sum())
        means = self.topics[drawn]
        rest = (1 - np.square(means).sum(1, keepdims=True)).clip(min=0) ** 0.5
        nearest = np.argsort(-self.topics @ self.word_vectors.T)[:, :_WORDS_A_TOPIC]
        labels = [", ".join(self.words[word] for word in own) for own in nearest]
        embeddings = unit(means + rest * noise).astype(np.float32)
        return Examples(
            labels, drawn, [labels[topic] for topic in drawn], embeddings, is_simulated=True
        )


def _topics(passages: Passages, embeddings: Floats) -> tuple[Floats, Floats]:
    """Cluster the distinct passages, and keep the clusters that several texts share."""
    from sklearn.cluster import KMeans  # It is slow to import, and only a fit needs it.

    first = list({string: place for place, string in enumerate(passages.strings)}.values())
    embeddings = embeddings[first]
    count = min(_MOST_TOPICS, max(len(first) // _PASSAGES_A_TOPIC, min(30, len(first) // 8), 1))
    labels = KMeans(count, n_init=1, max_iter=20, random_state=0).fit(embeddings).labels_
    sizes = np.bincount(labels, minlength=count).astype(np.float32)
    sums = np.zeros((count, embeddings.shape[1]), np.float32)
    np.add.at(sums, labels, embeddings)
    texts = np.bincount(np.unique([labels, passages.rows[first]], axis=1)[0], minlength=count)
    shared = texts >= FEWEST_TEXTS
    return sums[shared] / sizes[shared, None], sizes[shared]


def _common_words(passages: Passages, language: str) -> tuple[str, ...]:
    """The content words that several texts have in lower case."""
    used = {
        (row, word)
        for row, string in zip(passages.rows.tolist(), passages.strings, strict=True)
        for word in WORD.findall(string)
        if word.islower() or language == "german"
    }
    counts = Counter(word.lower() for _, word in sorted(used))
    common = (word for word, count in counts.most_common() if count >= FEWEST_TEXTS)
    content = [word for word in common if is_content_word(word, STOP_WORDS[language])]
    return tuple(content[:_MOST_WORDS])
