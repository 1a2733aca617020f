"""Static embeddings: a vector for each token, whose mean approximates a passage's embedding.

Fast reading uses them in place of the encoder, as model2vec does. Each token's vector is a linear
map of its input embedding, fitted on single words. A token that several of the fitted texts have
also gets a correction, from a ridge regression on their passages.
"""

import threading
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np
import scipy
from numpy.typing import NDArray

from conceptlayers.tagging.arrays import Floats, unit
from conceptlayers.tagging.background import FEWEST_TEXTS, Background
from conceptlayers.tagging.passages import Passages
from conceptlayers.tagging.protocols import Encoder

_SAMPLED_WORDS = 600  # of the vocabulary, on which the linear map is fitted
_MAP_RIDGE = 0.3  # times the mean variance of the input embeddings
_CONSTANT = 0.1  # beside a unit embedding, so that the map has an intercept
_MOST_TOKENS = 3000  # with a correction
_RIDGE = 0.2
# A passage's weight is 1 / (1 + this times its share of rare tokens). What the map misses of a rare
# word would otherwise be kept in the corrections of the words around it.
_RARE_DISCOUNT = 10
# A mean of token vectors is only an estimate. Scaled to this length, and not to 1, it finds about
# as many mentions as the encoder does.
_SHRINKAGE = 0.9


@dataclass(frozen=True, eq=False)
class StaticEmbeddings:
    """What is saved of them. The vectors themselves follow from the encoder's input embeddings."""

    projection: Floats  # (width + 1, size): from an input embedding and a constant, to a vector
    tokens: NDArray[np.int64]  # (tokens,): the ids that have a correction
    corrections: Floats  # (tokens, size): what is added to their projections
    shrinkage: Floats  # (): the length that a passage's mean vector is given

    @classmethod
    def general(cls, encoder: Encoder, background: Background) -> Self:
        """The static embeddings that need no texts."""
        tokenizer = encoder.vocabulary.tokenizer
        ids = np.unique(
            np.linspace(0, tokenizer.get_vocab_size() - 1, 2 * _SAMPLED_WORDS, dtype=int)
        )
        decoded = tokenizer.decode_batch(ids[:, None].tolist(), skip_special_tokens=False)
        words = [word for word in map(str.strip, decoded) if word.isalpha()][::-1][:_SAMPLED_WORDS]
        sampled = encoder.embed_names(words)
        # The texts' common words are embedded already.
        targets = np.concatenate([unit(sampled - sampled.mean(0)), background.word_vectors])
        encoded = encoder.vocabulary.ids([*words, *background.words])
        whole = [place for place, own in enumerate(encoded) if len(own) == 1]
        inputs = _inputs(encoder.input_embeddings()[[encoded[place][0] for place in whole]])
        gram = inputs.T @ inputs
        penalty = max(_MAP_RIDGE * gram.diagonal()[:-1].mean(), 1e-6)
        projection = _ridge(gram, inputs.T @ targets[whole], penalty)
        return cls(projection, np.empty(0, np.int64), targets[:0], np.array(1, np.float32))

    @classmethod
    def fit(
        cls, passages: Passages, embeddings: Floats, encoder: Encoder, background: Background
    ) -> Self:
        """Fit them to some passages' (passages, size) centred embeddings."""
        projection = cls.general(encoder, background).projection
        counts = encoder.vocabulary.counts(passages.strings)
        tokens = np.unique(counts.indices).astype(np.int64)
        counts = (counts[:, tokens] * counts.sum(1).clip(1)[:, None] ** -0.5).tocsr()
        counts.sum_duplicates()
        residuals = embeddings - counts @ (_inputs(encoder.input_embeddings()[tokens]) @ projection)

        in_texts = (_by_text(passages.rows, counts) > 0).sum(0)
        commonest = np.argsort(-in_texts, kind="stable")[:_MOST_TOKENS]
        common = np.sort(commonest[in_texts[commonest] >= FEWEST_TEXTS])
        own = counts[:, common]
        rare_shares = 1 - own.sum(1) / counts.sum(1).clip(1e-9)
        weighted = own.T * (
            _capped_weights(passages.rows, own) / (1 + _RARE_DISCOUNT * rare_shares)
        )
        corrections = _ridge((weighted @ own).toarray(), weighted @ residuals, _RIDGE)
        return cls(projection, tokens[common], corrections, np.array(_SHRINKAGE, np.float32))

    def vectors(self, encoder: Encoder, tokens: NDArray[np.integer]) -> Floats:
        """(tokens, size): the vectors of some different token ids."""
        vectors: Floats = _inputs(encoder.input_embeddings()[tokens]) @ self.projection
        _, places, fitted = np.intersect1d(tokens, self.tokens, True, return_indices=True)
        vectors[places] += self.corrections[fitted]
        return vectors


class StaticEncoder:
    """Embeds passages with static embeddings, and says where they can't be trusted.

    A token's vector is worked out when it is first met, so a few texts take little time or memory.
    """

    def __init__(
        self,
        static: StaticEmbeddings,
        encoder: Encoder,
        is_risky: Callable[[Floats], NDArray[np.bool_]],
    ) -> None:
        """`is_risky` tells the (n, size) unit vectors for which an unfitted token isn't trusted."""
        self._static = static
        self._encoder = encoder
        self._is_risky = is_risky
        size = encoder.vocabulary.tokenizer.get_vocab_size()
        # Vectors are kept in the order in which they are met, so the unused end is never touched.
        self._rows = np.full(size, -1, np.int32)  # of each token, in the two arrays below
        self._vectors = np.zeros((size, static.projection.shape[1]), np.float32)
        self._is_distrusted = np.zeros(size, np.float32)
        self._lock = threading.Lock()

    def embed(self, strings: Sequence[str]) -> tuple[Floats, NDArray[np.bool_]]:
        """The (strings, size) centred embeddings, and whether each has a distrusted token."""
        counts = self._encoder.vocabulary.counts(strings)
        with self._lock:
            if len(new := np.unique(counts.indices[self._rows[counts.indices] < 0])):
                self._add(new)
        counts = scipy.sparse.csr_array(
            (counts.data, self._rows[counts.indices], counts.indptr), counts.shape
        )
        embeddings = self._static.shrinkage * unit(counts @ self._vectors)
        return embeddings, counts @ self._is_distrusted > 0

    def _add(self, tokens: NDArray[np.integer]) -> None:
        rows = self._rows.max() + 1 + np.arange(len(tokens))
        self._vectors[rows] = self._static.vectors(self._encoder, tokens)
        unfitted = rows[~np.isin(tokens, self._static.tokens)]
        self._is_distrusted[unfitted] = self._is_risky(unit(self._vectors[unfitted]))
        self._rows[tokens] = rows


def _inputs(embeddings: Floats) -> Floats:
    """(tokens, width + 1): what the linear map takes."""
    return np.column_stack([unit(embeddings), np.full(len(embeddings), _CONSTANT, np.float32)])


def _ridge(gram: Floats, moments: Floats, penalty: float) -> Floats:
    """Solve a ridge regression's normal equations."""
    penalised = gram + penalty * np.eye(len(gram), dtype=np.float32)
    weights: Floats = scipy.linalg.solve(penalised, moments, assume_a="pos").astype(np.float32)
    return weights


def _by_text(rows: NDArray[np.int64], values: "scipy.sparse.csr_array") -> "scipy.sparse.csr_array":
    """(texts, tokens): the sums of (passages, tokens) values over each text's passages."""
    return (
        scipy.sparse.csr_array((np.ones(len(rows), np.float32), (rows, np.arange(len(rows)))))
        @ values
    )


def _capped_weights(rows: NDArray[np.int64], counts: "scipy.sparse.csr_array") -> Floats:
    """(passages,): weights under which no token's correction is determined mainly by one text.

    A text that used a token again and again could otherwise be read off the saved correction.
    """
    influence = _by_text(rows, counts * counts)
    others = influence.sum(0)[influence.indices] - influence.data
    influence.data /= others.clip(1e-9)  # Now it is a text's influence over that of all the others.
    excess = (influence[rows] * (counts > 0)).tocoo()
    largest = np.ones(len(rows), np.float32)
    np.maximum.at(largest, excess.row, excess.data)
    return np.reciprocal(largest)
