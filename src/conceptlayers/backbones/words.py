"""A text's words, and the tokens that each is made of."""

import unicodedata
from collections.abc import Collection
from dataclasses import dataclass
from typing import Self

import pandas as pd
import torch
from torch import Tensor

from conceptlayers.backbones.backbone import Backbone
from conceptlayers.backbones.rules import Rules
from conceptlayers.backbones.texts import Text, check_offsets, joined, parts_of
from conceptlayers.words import Span, content_words


@dataclass(frozen=True)
class Words:
    """Some words of a text, in order."""

    text: str
    spans: list[Span]
    members: Tensor  # (words, length): the tokens of each word

    def table(self, values: Tensor, columns: list[str]) -> pd.DataFrame:
        """The (words, columns) values, indexed by `word`, `start` and `end`."""
        keys = [(self.text[start:end], start, end) for start, end in self.spans]
        index = pd.MultiIndex.from_tuples(keys, names=["word", "start", "end"])
        return pd.DataFrame(values.tolist(), index, columns, float)

    @property
    def first_tokens(self) -> Tensor:
        """(words,): the place of each word's first token."""
        return self.members.int().argmax(1)


@dataclass(frozen=True)
class Alignment:
    """Where each of a text's tokens lies in it."""

    text: str  # with a pair's parts joined
    spans: Tensor  # (length, 2): each token's start and end, or 0 for special tokens and padding
    owners: list[tuple[int, int]]  # each token's part of the pair, and its word in that part
    unknown: Tensor  # (length,): whether a token is the one for what the tokenizer doesn't know
    read: list[Span]  # of each part of the pair, the stretch that the model read
    rules: Rules

    @classmethod
    def of(cls, backbone: Backbone, text: Text, body: Tensor, prompt: str | None = None) -> Self:
        """Align a text that was read after `prompt`, or else after the model's usual one.

        `body` is the text's row of its batch's `body`.
        """
        tokenizer = backbone.tokenizer
        check_offsets(tokenizer)
        prompt = backbone.prompt_for(text) if prompt is None else prompt
        prompted, moved = backbone.after(prompt, text)
        (encoded,) = next(backbone.encoded([prompted])).encodings
        count = len(encoded.ids)
        # Offsets count the prompt, and start again in a pair's second part.
        shifts = {0: -moved, 1: len(parts_of(text)[0]) + 1, None: 0}
        spans = torch.zeros(len(body), 2, dtype=torch.long)
        spans[:count] = torch.tensor(encoded.offsets).reshape(-1, 2)
        token_shifts = torch.tensor([shifts[part] for part in encoded.sequence_ids]).long()
        spans[:count] += token_shifts[:, None]
        unknown = torch.zeros(len(body), dtype=torch.bool)
        unknown_id = tokenizer.unk_token_id
        unknown[:count] = torch.tensor([token == unknown_id for token in encoded.ids])
        owners = list(zip(encoded.sequence_ids, encoded.word_ids, strict=True))
        spans = spans.clamp(min=0) * body.cpu()[:, None]
        read = []
        for part in range(len(parts_of(text))):
            ends = spans[:count, 1][[owner == part for owner in encoded.sequence_ids]]
            start = shifts[part] if part else 0
            read.append((start, max([start, *ends.tolist()])))
        return cls(joined(text), spans, owners, unknown & body.cpu(), read, backbone.task.rules)

    @property
    def read_text(self) -> str:
        """What the model read of the text."""
        return "\n".join(self.text[start:end] for start, end in self.read)

    def all_words(self) -> Words:
        """The words that the model read, divided at spaces and wherever its tokenizer does.

        Some tokenizers, such as Llama's, take a whole text for one word.
        """
        spans: list[Span] = []
        last_owner = None
        for owner, (start, end) in zip(self.owners, self.spans.tolist(), strict=False):
            piece = self.text[start:end].lstrip()  # Some tokenizers count the space before a word.
            if not piece:
                continue
            start = end - len(piece)
            if owner == last_owner and not self.text[spans[-1][1] : start].isspace():
                start, _ = spans.pop()  # The token goes on with the last word.
            spans.append((start, end))
            last_owner = owner
        return self.words_at(spans)

    def content_words(self, stop_words: Collection[str]) -> Words | None:
        """The content words that the model can read, or `None` if it can't read most of them."""
        spans = []
        for start, end in self.read:
            # The last word that was read may go on a little.
            found = content_words(self.text[start : end + 100], stop_words)
            spans += [(start + first, start + last) for first, last in found if start + first < end]
        words = self.words_at(spans)
        tokens = words.members.sum(1)
        rules = self.rules
        letters = torch.tensor([_letters(self.text[a:b], rules) for a, b in words.spans])
        whole = (tokens <= rules.short_word_tokens) | (letters > rules.shred_letters * tokens)
        readable = (tokens > 0) & whole & ~(words.members & self.unknown).any(1)
        only_unknown = self.unknown.any() and not readable.any()
        if only_unknown or 2 * readable.sum() < len(readable):
            return None
        kept = readable.nonzero()[:, 0].tolist()
        return Words(self.text, [words.spans[place] for place in kept], words.members[kept])

    def words_at(self, spans: list[Span]) -> Words:
        """The words that lie at `spans`, each with the tokens that overlap it."""
        bounds = torch.tensor(spans, dtype=torch.long).reshape(-1, 2)
        members = (self.spans[:, 0] < bounds[:, 1:]) & (self.spans[:, 1] > bounds[:, :1])
        return Words(self.text, spans, members)


def _letters(word: str, rules: Rules) -> int:
    if word.isascii():
        return len(word)
    wide = sum(unicodedata.east_asian_width(character) == "W" for character in word)
    return len(word) + (rules.wide_letters - 1) * wide


def word_spans(backbone: Backbone, text: Text) -> list[Span]:
    """Where all words of a text lie, however long it is."""
    spans = []
    for start, part in backbone.windows(text):
        (batch,) = backbone.batches(backbone.tokenize([backbone.prompted(part)]))
        words = Alignment.of(backbone, part, batch.body[0]).all_words()
        spans += [(start + first, start + last) for first, last in words.spans]
    return spans
