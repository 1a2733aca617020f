"""Finding a concept's words in a decoder's and an encoder's vocabularies, and their tokens.

The encoder would need a quarter of a minute to read every word. So the search expands a set of
candidates: the two models' input embeddings, which cost nothing to look up, give the nearest
neighbours of the best words so far, and the encoder embeds only those.
"""

from bisect import bisect_left
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cache, cached_property
from itertools import islice
from operator import itemgetter
from typing import Self

import torch
from torch import Tensor
from torch.nn.functional import normalize

from conceptlayers.attachment.word_lists import LONGEST, TokenIds, WordList
from conceptlayers.backbones.backbone import Backbone
from conceptlayers.backbones.texts import call_tokenizer
from conceptlayers.ontology.kinds import kinds_of
from conceptlayers.tagging.encoder import TransformerEncoder
from conceptlayers.tagging.wordings import plain_word
from conceptlayers.words import STOP_WORDS, WORD

_PROPOSED = (40, 120, 200)  # new candidates from each model, in each round
_TYPICAL = 80  # The centroid of so many best words is averaged with the concept's vector.
# A word's weight rises from 0 to 1 between these shares of the mean score of the best few.
_LOWEST = 0.35
_HIGHEST = 0.9
_BEST = 16
_WORD_MARKS = "Ġ▁"  # with which byte-level BPE and SentencePiece start a word


@dataclass(frozen=True)
class _InputEmbeddings:
    """The words that are one token of a model, with their input embeddings."""

    tokens: dict[str, int]  # by the word in lower case
    embeddings: Tensor  # (all of the model's tokens, width)

    @classmethod
    def of(cls, model: Backbone) -> Self:
        embeddings = model.base.get_input_embeddings().weight
        backend = model.tokenizer.backend_tokenizer
        pieces = backend.get_vocab(with_added_tokens=False)
        marked = {piece[1:]: token for piece, token in pieces.items() if piece[0] in _WORD_MARKS}
        tokens: dict[str, int] = {}
        # WordPiece marks the pieces inside a word instead, and those are no plain letters.
        for piece, token in sorted((marked or pieces).items(), key=itemgetter(1)):
            word = (piece if piece.isascii() else backend.decode([token]).strip()).lower()
            if word.isalpha() and token < len(embeddings):
                tokens.setdefault(word, token)
        return cls(tokens, embeddings)

    def neighbours(self, words: Sequence[str]) -> Iterator[str]:
        """Yield all words, the nearest to the mean of some first."""
        if known := [self.tokens[word] for word in words if word in self.tokens]:
            listed, tokens, centre, lengths = self._listed
            query = normalize(self.embeddings[known] - centre).mean(0)
            nearness = (self.embeddings @ query - centre @ query)[tokens] / lengths
            yield from (listed[place] for place in nearness.argsort(descending=True).tolist())

    @cached_property
    def _listed(self) -> tuple[list[str], Tensor, Tensor, Tensor]:
        """The words, their tokens, the mean embedding, and the length of each one's."""
        tokens = torch.tensor([*self.tokens.values()], device=self.embeddings.device)
        lengths = self.embeddings.norm(dim=1)[tokens].clamp(min=1e-6)
        return [*self.tokens], tokens, self.embeddings.mean(0), lengths


@dataclass
class WordFinder:
    """Finds the words of a decoder's concepts. The encoder embeds no word twice."""

    model: Backbone
    encoder: TransformerEncoder
    _directions: dict[str, Tensor] = field(default_factory=dict)

    @torch.no_grad()
    def words(self, phrases: Sequence[str], vector: Tensor) -> dict[str, float]:
        """The words near a concept's (size,) vector, the best first, with weights up to 1.

        The search starts from the words of its `phrases`, and of a category's kinds.
        """
        starts = " ".join([*phrases, *(kind for phrase in phrases for kind in kinds_of(phrase))])
        words = list(filter(_has_content, dict.fromkeys(WORD.findall(starts.lower()))))
        words = words or self._evenly_spaced
        for count in _PROPOSED:
            scores = self.embed(words) @ vector
            best = [words[place] for place in scores.topk(max(1, len(words) // 4)).indices.tolist()]
            for vocabulary in self._vocabularies:
                seen = set(words)
                near = vocabulary.neighbours(best)
                new = (w for w in near if w not in seen and _has_content(w))
                words = [*words, *islice(new, count)]
            if len(words) < count:  # Neither vocabulary has any of them.
                words += self._evenly_spaced
        directions = self.embed(words)
        typical = directions[(directions @ vector).argsort(descending=True)[:_TYPICAL]].mean(0)
        scores, order = (directions @ (vector + normalize(typical, dim=0))).sort(descending=True)
        weights = (scores / scores[:_BEST].mean() - _LOWEST) / (_HIGHEST - _LOWEST)
        ranked = zip(order.tolist(), weights.clamp(max=1).tolist(), strict=True)
        return {words[place]: weight for place, weight in ranked if weight > 0}

    def tokenised(self, words: Mapping[str, float]) -> WordList:
        """The words as the decoder writes them: in a sentence, with a capital, and on a new line.

        A word of several tokens is listed up to the token from which it can hardly become another:
        " sp" may start anything, but " sp" and "ag" start only "spaghetti".
        """
        tokenizer = self.model.tokenizer
        # Each follows a letter, as a text's first word may be split in another way.
        forms = [
            (word, f"a{form}")
            for word in words
            for form in (f" {word}", f" {word.title()}", f" {word.upper()}", f"\n{word.title()}")
        ]
        texts = ["a", "a\n", *(form for _, form in forms)]
        letter, line, *encoded = call_tokenizer(
            tokenizer, texts, add_special_tokens=False
        ).input_ids
        own = sorted(words)

        @cache
        def share(start: TokenIds) -> float:
            """The mean weight of all known words that start with these tokens."""
            letters = tokenizer.backend_tokenizer.decode(start).strip().lower()
            known = len(_starting(self._alphabetical, letters))
            return sum(words[word] for word in _starting(own, letters)) / max(known, 1)

        weights: dict[TokenIds, float] = {}
        for (word, form), ids in zip(forms, encoded, strict=True):
            whole = tuple(ids[len(line if "\n" in form else letter) :])
            starts = (whole[:length] for length in range(1, min(len(whole), LONGEST) + 1))
            distinct = (each for each in starts if each == whole or share(each) >= words[word] / 2)
            if form[2:].isupper() and len(whole) > 1:  # Only the likes of "NBA" are written so.
                continue
            if prefix := next(distinct, None):
                weights.setdefault(prefix, words[word])
        return WordList(weights)

    def embed(self, words: Sequence[str]) -> Tensor:
        """(words, size): their embeddings, less that of an average word, at unit length."""
        new = [word for word in dict.fromkeys(words) if word not in self._directions]
        directions = normalize(
            torch.from_numpy(self.encoder.embed_names(new) - plain_word(self.encoder))
        )
        self._directions.update(zip(new, directions, strict=True))
        return torch.stack([self._directions[word] for word in words])

    @cached_property
    def _vocabularies(self) -> list[_InputEmbeddings]:
        return [_InputEmbeddings.of(self.model), _InputEmbeddings.of(self.encoder.backbone)]

    @cached_property
    def _alphabetical(self) -> list[str]:
        return sorted({word for each in self._vocabularies for word in each.tokens})

    @property
    def _evenly_spaced(self) -> list[str]:
        """Words from all over the alphabet, for a search that has no other start."""
        known = self._alphabetical
        return known[:: max(1, len(known) // _PROPOSED[-1])]


def _has_content(word: str) -> bool:
    return len(word) > 2 and word not in STOP_WORDS["english"]


def _starting(alphabetical: list[str], letters: str) -> list[str]:
    """Those of some sorted words that start with the letters."""
    first, last = (bisect_left(alphabetical, letters + end) for end in ("", "\U0010ffff"))
    return alphabetical[first:last]
