"""What is kept of the fitted texts, so that concepts can be made and taught without them.

None of it is one text's: each topic and each word comes from several.
"""

from collections import Counter
from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np
import torch
from sklearn.cluster import KMeans
from torch import Tensor
from torch.nn.functional import normalize

from conceptlayers.reading.documents import Passages
from conceptlayers.reading.encoder import Encoder
from conceptlayers.words import STOP_WORDS, WORD, is_content_word

FEWEST_TEXTS = 5  # that a topic, a word or a token must occur in to be saved
_PASSAGES_A_TOPIC = 20
_MOST_TOPICS = 400
_MOST_WORDS = 2000


@dataclass(frozen=True, eq=False)
class Background:
    """A passage's *meaning* is the direction from `centre` to its embedding."""

    centre: Tensor  # (size,): the passages' mean embedding
    covariance: Tensor  # (size, size): of their meanings
    topics: Tensor  # (topics, size): the mean meanings of small clusters of them
    sizes: Tensor  # (topics,): how many passages each has
    words: tuple[str, ...]  # the texts' common words, without names
    word_vectors: Tensor  # (words, size): the direction from their mean embedding to each

    @classmethod
    def fit(
        cls, passages: Passages, meanings: Tensor, centre: Tensor, encoder: Encoder, language: str
    ) -> Self:
        """Sum up some passages, given their (passages, size) meanings."""
        topics, sizes = _topics(passages, meanings)
        words = _common_words(passages, language)
        vectors = encoder.embed_names(words)
        vectors = normalize(vectors - vectors.mean(0))
        return cls(centre, meanings.T.cov(), topics, sizes, words, vectors)

    def meanings(self, embeddings: Tensor) -> Tensor:
        """The (passages, size) meanings of as many embeddings."""
        return normalize(embeddings - self.centre)

    def whitening(self, floor: float, power: float) -> Tensor:
        """The (size, size) map that plays down the directions in which the passages vary most.

        It is the covariance to the minus `power`, with `floor` times the mean variance added.
        """
        variances, axes = self._axes
        return (axes * (variances / variances.mean() + floor) ** -power) @ axes.T

    @cached_property
    def _axes(self) -> tuple[Tensor, Tensor]:
        variances, axes = torch.linalg.eigh(self.covariance)
        return variances.clamp(min=1e-12), axes


def _topics(passages: Passages, meanings: Tensor) -> tuple[Tensor, Tensor]:
    """Cluster the different passages, and keep the clusters that several texts share."""
    first = list({string: place for place, string in enumerate(passages.strings)}.values())
    meanings = meanings[first]
    count = min(_MOST_TOPICS, max(len(first) // _PASSAGES_A_TOPIC, min(30, len(first) // 8), 1))
    clusters = KMeans(count, n_init=1, max_iter=20, random_state=0).fit(meanings.numpy())
    labels = torch.from_numpy(clusters.labels_).long()
    sizes = labels.bincount(minlength=count).float()
    sums = meanings.new_zeros(count, meanings.shape[1]).index_add(0, labels, meanings)
    texts = np.bincount(np.unique([labels, passages.rows[first]], axis=1)[0], minlength=count)
    shared = torch.from_numpy(texts >= FEWEST_TEXTS)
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
    return tuple(word for word in common if is_content_word(word, STOP_WORDS[language]))[
        :_MOST_WORDS
    ]
