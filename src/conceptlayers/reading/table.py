"""A vector for each token, whose sum over a passage comes near to the passage's meaning.

That is all that fast reading needs in place of the encoder. A token that several of the fitted texts
have gets a vector of its own, by a ridge regression on their passages. Any other gets a linear map of
its input embedding, which is fitted on single words. So the table holds nothing of one text.
"""

from dataclasses import dataclass
from functools import lru_cache
from typing import Self

import numpy as np
import torch
from scipy import sparse
from torch import Tensor
from torch.nn.functional import embedding_bag, normalize

from conceptlayers.backbones.texts import call_tokenizer
from conceptlayers.reading.background import FEWEST_TEXTS, Background
from conceptlayers.reading.documents import Passages
from conceptlayers.reading.encoder import Encoder
from conceptlayers.reading.scoring import looked_up

_SAMPLED_WORDS = 600  # of the vocabulary, on which the linear map is fitted
_MOST_TOKENS = 3000  # with a vector of their own
_RIDGE = 0.1
_MAP_RIDGE = 0.3  # times the mean variance of the input embeddings
_KEPT_WORDS = 2**16
_LONGEST_WORD = 100  # characters


@dataclass(frozen=True, eq=False)
class TokenTable:
    """The table as it is saved."""

    projection: Tensor  # (width + 1, size): from an input embedding and a 1, to a token's vector
    tokens: Tensor  # (tokens,): the ids that have a vector of their own
    corrections: Tensor  # (tokens, size): what is added to their projections
    shrinkage: Tensor  # (): the mean cosine of a sum with the true meaning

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
        encoded = token_ids(encoder, [*words, *background.words])
        whole = [place for place, own in enumerate(encoded) if len(own) == 1]
        inputs = _input_embeddings(encoder)[[encoded[place][0] for place in whole]]
        gram = inputs.T @ inputs
        gram += (_MAP_RIDGE * gram.diagonal()[:-1].mean()).clamp(min=1e-6) * torch.eye(len(gram))
        projection = torch.linalg.solve(gram, inputs.T @ targets[whole])
        nothing = torch.empty(0, dtype=torch.long)
        return cls(projection, nothing, targets[:0], torch.tensor(1.0))

    @classmethod
    def fit(
        cls, passages: Passages, meanings: Tensor, encoder: Encoder, background: Background
    ) -> Self:
        """The table for texts like those of some passages, given their (passages, size) meanings."""
        general = cls.general(encoder, background)
        vectors = general.vectors(encoder)
        encoded = token_ids(encoder, passages.strings)
        lengths = np.array([len(own) for own in encoded])
        places = np.repeat(np.arange(len(encoded)), lengths)
        ids = np.concatenate(encoded).astype(np.int64)
        shape = (len(encoded), len(vectors))
        counts = sparse.csr_array(
            (lengths[places].astype(np.float32) ** -0.5, (places, ids)), shape
        )
        in_texts = np.bincount(np.unique(passages.rows[places] * len(vectors) + ids) % len(vectors))
        common = np.argsort(-in_texts, kind="stable")[
            : min(_MOST_TOKENS, (in_texts >= FEWEST_TEXTS).sum())
        ]

        sums = torch.from_numpy(counts @ vectors.numpy())
        scale = float((sums * meanings).sum() / sums.square().sum().clamp(min=1e-9))
        own = counts[:, common]
        gram = torch.from_numpy((own.T @ own).toarray()) + _RIDGE * torch.eye(len(common))
        residuals = torch.from_numpy(own.T @ (meanings - scale * sums).numpy())
        corrections = torch.cholesky_solve(residuals, torch.linalg.cholesky(gram))
        fitted = normalize(scale * sums + torch.from_numpy(own @ corrections.numpy()))
        shrinkage = (fitted * meanings).sum(1).mean()
        return cls(scale * general.projection, torch.from_numpy(common), corrections, shrinkage)

    def vectors(self, encoder: Encoder) -> Tensor:
        """(vocabulary, size): each token's vector."""
        return (_input_embeddings(encoder) @ self.projection).index_add(
            0, self.tokens, self.corrections
        )


class TableLookup:
    """The table, ready for use. A word is tokenised only the first time that it is met."""

    def __init__(self, table: TokenTable, encoder: Encoder) -> None:
        self._encoder = encoder
        self._vectors = table.vectors(encoder)
        self._shrinkage = table.shrinkage
        self._unfamiliar = torch.ones(len(self._vectors), 1).index_fill(0, table.tokens, 0)
        self._tokens_of_word = lru_cache(_KEPT_WORDS)(self._tokenised)

    def meanings(self, strings: list[str]) -> tuple[Tensor, Tensor]:
        """The (strings, size) meanings, and each string's share of tokens that the fit hardly saw."""
        ids, counts = map(torch.from_numpy, looked_up(strings, self._tokens_of_word))
        offsets = counts.cumsum(0) - counts
        sums = embedding_bag(ids, self._vectors, offsets, mode="sum")
        unfamiliar = embedding_bag(ids, self._unfamiliar, offsets, mode="mean")[:, 0]
        return self._shrinkage * normalize(sums), unfamiliar

    def _tokenised(self, word: str) -> tuple[int, ...]:
        return tuple(token_ids(self._encoder, [word[:_LONGEST_WORD]])[0])


def token_ids(encoder: Encoder, strings: list[str]) -> list[list[int]]:
    """Each string's ids, as it has them in the middle of a text."""
    spaced = [f" {string}" for string in strings]
    options = {"add_special_tokens": False, "return_attention_mask": False, "verbose": False}
    ids: list[list[int]] = call_tokenizer(encoder.tokenizer, spaced, **options)["input_ids"]
    return ids


def _input_embeddings(encoder: Encoder) -> Tensor:
    """(vocabulary, width + 1): each token's input embedding as a unit vector, and a 1."""
    weights = normalize(encoder.backbone.base.get_input_embeddings().weight.detach().float().cpu())
    return torch.column_stack([weights, torch.full((len(weights),), 0.1)])
