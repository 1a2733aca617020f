"""What tagging needs of a neural model. The implementations, which need torch, are elsewhere."""

from collections.abc import Sequence
from functools import cached_property
from typing import TYPE_CHECKING, Any, Protocol, Self

import model2vec_rs
import numpy as np
import scipy
from tokenizers import Tokenizer

from conceptlayers.tagging.arrays import Floats

if TYPE_CHECKING:
    from conceptlayers.hardware import Precision

DEFAULT_ENCODER = "sentence-transformers/all-MiniLM-L6-v2"


class Vocabulary:
    """A model's tokenizer, without special tokens, padding or truncation. Threads may share it."""

    def __init__(self, definition: str, unknown: str | None) -> None:
        """`definition` is what a tokenizer.json holds, and `unknown` is the unknown token."""
        self._definition = definition
        self.tokenizer = Tokenizer.from_str(definition)
        self.tokenizer.no_padding()
        self.tokenizer.no_truncation()
        self.unknown_id = self.tokenizer.token_to_id(unknown) if unknown else None

    @classmethod
    def of(cls, tokenizer: Any) -> Self:
        """From a fast tokenizer of transformers."""
        return cls(tokenizer.backend_tokenizer.to_str(), tokenizer.unk_token)

    def ids(self, strings: Sequence[str]) -> list[list[int]]:
        """Each string's token ids, as it has them after a space in the middle of a text."""
        spaced = [f" {string}" for string in strings]
        return [each.ids for each in self.tokenizer.encode_batch(spaced, add_special_tokens=False)]

    def counts(self, strings: Sequence[str]) -> "scipy.sparse.csr_array":
        """(strings, vocabulary): a 1 for each of the `ids` but the unknown token's."""
        ids, offsets = self._quick.tokenize([f" {string}" for string in strings])
        shape = len(strings), self.tokenizer.get_vocab_size()
        return scipy.sparse.csr_array((np.ones(len(ids), np.float32), ids, offsets), shape)

    @cached_property
    def _quick(self) -> model2vec_rs.Tokenizer:
        """It gives only ids, and is many times quicker."""
        return model2vec_rs.Tokenizer.from_str(self._definition)

    def __getstate__(self) -> dict[str, Any]:
        return {name: value for name, value in vars(self).items() if name != "_quick"}


class Encoder(Protocol):
    """A sentence encoder. Passages and concepts are compared in its space."""

    @property
    def device(self) -> str:
        """Where it runs, and so where other models should."""

    @property
    def vocabulary(self) -> Vocabulary: ...

    def embed(self, texts: Sequence[str], precision: "Precision" = "float32") -> Floats:
        """The (texts, size) unit embeddings of passages. "auto" takes bf16 where it is native."""

    def embed_names(self, texts: Sequence[str]) -> Floats:
        """The same for words, and for the names and phrases that define concepts."""

    def input_embeddings(self) -> Floats:
        """The (vocabulary, width) vectors with which its first layer starts."""
