"""A vector for each token, whose sum over a passage comes near to the passage's meaning.

That is all that fast reading needs in place of the encoder. Each token gets a linear map of its
input embedding, which is fitted on single words. One that several of the fitted texts have also
gets a correction, by a ridge regression on their passages. No one text has much say in that.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Self

import numpy as np
import torch
from numpy.typing import NDArray
from scipy import sparse
from torch import Tensor
from torch.nn.functional import embedding_bag, normalize

from conceptlayers.reading.background import FEWEST_TEXTS, Background
from conceptlayers.reading.documents import Passages
from conceptlayers.reading.encoder import Encoder
from conceptlayers.reading.word_cache import WordNumbers, token_ids

_SAMPLED_WORDS = 600  # of the vocabulary, on which the linear map is fitted
_MAP_RIDGE = 0.3  # times the mean variance of the input embeddings
_CONSTANT = 0.1  # beside a unit embedding, so that the map has an intercept
_MOST_TOKENS = 3000  # with a correction
_RIDGE = 0.2
# A passage's weight is 1 / (1 + this times its share of rare tokens). What the map misses of a rare
# word would otherwise be kept in the corrections of the words around it.
_RARE_DISCOUNT = 10
# A sum only comes near to a meaning. At this length it finds about as many mentions as are right.
_SHRINKAGE = 0.9
_TOKENS_AT_ONCE = 2**13


@dataclass(frozen=True, eq=False)
class TokenTable:
    """The table as it is saved."""

    projection: Tensor  # (width + 1, size): from an input embedding and a constant, to a vector
    tokens: Tensor  # (tokens,): the ids that have a correction
    corrections: Tensor  # (tokens, size): what is added to their projections
    shrinkage: Tensor  # (): the length that a passage's sum is given

    @classmethod
    def general(cls, encoder: Encoder, background: Background) -> Self:
        """The table that needs no texts."""
        tokenizer = encoder.tokenizer
        ids = torch.linspace(0, len(tokenizer) - 1, 2 * _SAMPLED_WORDS).long().unique().tolist()
        words = [word.strip() for word in tokenizer.batch_decode([[each] for each in ids])]
        words = [word for word in words if word.isalpha()][::-1][:_SAMPLED_WORDS]
        sampled = encoder.embed_names(words)
        # The texts' common words are embedded already.
        targets = torch.cat([normalize(sampled - sampled.mean(0)), background.word_vectors])
        encoded = token_ids(tokenizer, [*words, *background.words])
        whole = [place for place, own in enumerate(encoded) if len(own) == 1]
        inputs = _inputs(_embeddings(encoder)[[encoded[place][0] for place in whole]])
        gram = inputs.T @ inputs
        gram += (_MAP_RIDGE * gram.diagonal()[:-1].mean()).clamp(min=1e-6) * torch.eye(len(gram))
        projection = torch.linalg.solve(gram, inputs.T @ targets[whole])
        nothing = torch.empty(0, dtype=torch.long)
        return cls(projection, nothing, targets[:0], torch.tensor(1.0))

    @classmethod
    def fit(
        cls, passages: Passages, meanings: Tensor, encoder: Encoder, background: Background
    ) -> Self:
        """The table for texts like these passages', given their (passages, size) meanings."""
        projection = cls.general(encoder, background).projection
        ids, lengths = _tokenizing(encoder).look_up(passages.strings)
        tokens, columns = np.unique(ids.astype(np.int64), return_inverse=True)
        places = np.repeat(np.arange(len(passages)), lengths)
        counts = sparse.csr_array(
            (lengths[places].astype(np.float32) ** -0.5, (places, columns)),
            (len(passages), len(tokens)),
        )
        projected = _inputs(_embeddings(encoder)[tokens]) @ projection
        residuals = meanings.numpy() - counts @ projected.numpy()

        in_texts = (_by_text(passages.rows, counts) > 0).sum(0)
        commonest = np.argsort(-in_texts, kind="stable")[:_MOST_TOKENS]
        common = np.sort(commonest[in_texts[commonest] >= FEWEST_TEXTS])
        own = counts[:, common]
        rare_shares = 1 - own.sum(1) / counts.sum(1).clip(1e-9)
        weights = _fair_weights(passages.rows, own) / (1 + _RARE_DISCOUNT * rare_shares)
        weighted = own.T * weights
        gram = torch.from_numpy((weighted @ own).toarray()) + _RIDGE * torch.eye(len(common))
        corrections = torch.cholesky_solve(
            torch.from_numpy(weighted @ residuals), torch.linalg.cholesky(gram)
        )
        return cls(
            projection, torch.from_numpy(tokens[common]), corrections, torch.tensor(_SHRINKAGE)
        )

    def vectors(self, encoder: Encoder) -> Tensor:
        """(vocabulary, size): each token's vector."""
        embeddings = _embeddings(encoder)
        vectors = torch.empty(len(embeddings), self.projection.shape[1])
        for start in range(0, len(vectors), _TOKENS_AT_ONCE):  # A vocabulary may be huge.
            part = slice(start, start + _TOKENS_AT_ONCE)
            vectors[part] = _inputs(embeddings[part]) @ self.projection
        return vectors.index_add_(0, self.tokens, self.corrections)


class TableLookup:
    """The table, ready for use."""

    def __init__(
        self, table: TokenTable, encoder: Encoder, is_doubtful: Callable[[Tensor], Tensor]
    ) -> None:
        """`is_doubtful` tells the (n, size) meanings for which a rare token isn't trusted."""
        self._tokens = _tokenizing(encoder)
        self._vectors = table.vectors(encoder)
        self._shrinkage = table.shrinkage
        parts = self._vectors.split(_TOKENS_AT_ONCE)
        doubtful = torch.cat([is_doubtful(normalize(part)) for part in parts])
        self._doubtful = doubtful.index_fill(0, table.tokens, False).float()[:, None]

    def meanings(self, strings: Sequence[str]) -> tuple[Tensor, Tensor]:
        """The (strings, size) meanings, and whether each string has a doubtful token."""
        ids, counts = map(torch.from_numpy, self._tokens.look_up(strings))
        offsets = counts.cumsum(0, dtype=ids.dtype) - counts
        sums = embedding_bag(ids, self._vectors, offsets, mode="sum")
        sums *= self._shrinkage / sums.norm(dim=1, keepdim=True).clamp(min=1e-12)
        return sums, embedding_bag(ids, self._doubtful, offsets, mode="sum")[:, 0] > 0


def _tokenizing(encoder: Encoder) -> WordNumbers:
    return WordNumbers(partial(token_ids, encoder.tokenizer))


def _embeddings(encoder: Encoder) -> Tensor:
    """(vocabulary, width): each token's input embedding."""
    weights: Tensor = encoder.backbone.base.get_input_embeddings().weight.detach()
    return weights


def _inputs(embeddings: Tensor) -> Tensor:
    """(tokens, width + 1): what the linear map takes."""
    units = normalize(embeddings.float().cpu())
    return torch.column_stack([units, torch.full((len(units),), _CONSTANT)])


def _by_text(rows: NDArray[np.int64], values: sparse.csr_array) -> sparse.csr_array:
    """(texts, tokens): the sums of (passages, tokens) values over each text's passages."""
    return sparse.csr_array((np.ones(len(rows), np.float32), (rows, np.arange(len(rows))))) @ values


def _fair_weights(rows: NDArray[np.int64], counts: sparse.csr_array) -> NDArray[np.float32]:
    """(passages,): weights under which no text has most of the say in any token's correction.

    A text that used a token again and again could otherwise be read off that correction.
    """
    says = _by_text(rows, counts * counts)
    others = says.sum(0)[says.indices] - says.data
    says.data /= others.clip(1e-9)  # Now each is a text's say over that of all the others.
    excess = (says[rows] * (counts > 0)).tocoo()
    largest = np.ones(len(rows), np.float32)
    np.maximum.at(largest, excess.row, excess.data)
    return np.reciprocal(largest)
