"""Finding a batch's clauses from its token ids alone, so that an ONNX graph can do it too.

A text has at most as many clauses as tokens, so tensors over clauses are padded to its length.
"""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, Self

import torch
from torch import Tensor
from torch.nn.functional import pad

from conceptlayers.backbones.batch import Batch
from conceptlayers.backbones.buffers import Buffers

_SENTENCE_MARKS = frozenset(".!?…\n\N{IDEOGRAPHIC FULL STOP}")
_CLAUSE_MARKS = _SENTENCE_MARKS | frozenset(",;:\N{EM DASH}\N{EN DASH}")
_ADDING_WORDS = {"and", "und"}
_TURNING_WORDS = {
    *("but", "although", "though", "however", "yet", "while", "whereas", "except", "despite"),
    *("aber", "jedoch", "obwohl", "sondern", "während"),
}


@dataclass(frozen=True)
class Clauses:
    """The clauses of a batch. Each field is (batch, length)."""

    index: Tensor  # for each token, the number of its clause
    inside: Tensor  # for each token, whether it is in a clause: markers and prompts are not
    size: Tensor  # for each clause, its number of tokens, which is 0 after a text's last
    follows_on: Tensor  # for each clause, whether it goes on with a sentence without a "but"

    def means(self, states: Tensor) -> Tensor:
        """Average (batch, length, width) states over each clause."""
        states = states.float() * self.inside[..., None]
        sums = _sum_by(self.index[..., None].expand_as(states), states)
        return sums / self.size.clamp(min=1)[..., None]

    def texts(self, tokenizer: Any, ids: Tensor) -> list[str]:
        """Decode the clauses, in the order of `means(states)[size > 0]`."""
        tokens = [
            ids[row][self.inside[row] & (self.index[row] == clause)].tolist()
            for row, clause in (self.size > 0).nonzero().tolist()
        ]
        if not tokens:
            return []
        decoded = tokenizer.batch_decode(tokens, clean_up_tokenization_spaces=False)
        return [text.strip() for text in decoded]


class ClauseSplitter(Buffers):
    """What each token of a vocabulary means for clauses. Each table is (vocabulary,) booleans."""

    is_special: Tensor
    is_word: Tensor
    is_number: Tensor
    continues_word: Tensor
    ends_clause: Tensor
    ends_sentence: Tensor
    is_conjunction: Tensor
    is_turn: Tensor

    @classmethod
    def of(cls, tokenizer: Any) -> Self:
        """Classify every token of a WordPiece, byte-level or SentencePiece vocabulary."""
        ids = range(len(tokenizer))
        pieces = [piece or "" for piece in tokenizer.convert_ids_to_tokens(list(ids))]
        decoded = tokenizer.backend_tokenizer.decode_batch([[token] for token in ids], False)
        texts = [text.strip(" ").lower() for text in decoded]
        special = torch.zeros(len(ids), dtype=torch.bool)
        special[[*{*tokenizer.all_special_ids} - {tokenizer.unk_token_id}]] = True

        def table(test: Callable[[str], bool]) -> Tensor:
            return torch.tensor(list(map(test, texts))) & ~special

        is_word = table(lambda text: any(map(str.isalnum, text)))
        # WordPiece marks the pieces that continue a word, and the others those that begin one.
        begins_word = [piece.startswith(("Ġ", "▁")) for piece in pieces]
        goes_on = [piece.startswith("##") for piece in pieces]
        if sum(goes_on) >= sum(begins_word):  # Each kind may have a stray piece of the other's.
            begins_word = [not flag for flag in goes_on]
        continues_word = is_word & ~torch.tensor(begins_word)
        is_turn = table(_TURNING_WORDS.__contains__) & ~continues_word
        is_addition = table(_ADDING_WORDS.__contains__) & ~continues_word
        return cls(
            is_special=special,
            is_word=is_word,
            is_number=table(str.isdigit),
            continues_word=continues_word,
            ends_clause=~table(_CLAUSE_MARKS.isdisjoint) & ~is_word & ~special,
            ends_sentence=~table(_SENTENCE_MARKS.isdisjoint) & ~is_word & ~special,
            is_conjunction=is_turn | is_addition,
            is_turn=is_turn,
        )

    def forward(self, batch: Batch) -> Clauses:
        """Start a clause at each conjunction, and at the first word after a punctuation mark."""
        ids = batch.ids
        inside = batch.body & ~self.is_special[ids]
        is_word = self.is_word[ids] & inside
        is_number = self.is_number[ids]
        can_end = inside & ~(_previous(is_number) & _next(is_number))  # "3.50" has no boundary.
        marker = ~batch.body  # One stands between the parts of a pair.
        after_clause = _first_word_after((self.ends_clause[ids] & can_end) | marker, is_word)
        after_sentence = _first_word_after((self.ends_sentence[ids] & can_end) | marker, is_word)

        # A conjunction is a whole word that leads on: not the start of "Andes", or a last "though".
        leads_on = _next(is_word & ~self.continues_word[ids]) & is_word
        is_first_word = is_word.long().cumsum(1) == 1
        starts = (after_clause | (self.is_conjunction[ids] & leads_on)) & ~is_first_word
        follows_on = starts & ~after_sentence & ~(self.is_turn[ids] & leads_on)

        index = starts.long().cumsum(1)
        size = _sum_by(index, inside.float())
        return Clauses(index, inside, size, follows_on=_sum_by(index, follows_on.float()) > 0)


def _previous(flags: Tensor) -> Tensor:
    return pad(flags.long(), (1, 0))[:, :-1] > 0


def _next(flags: Tensor) -> Tensor:
    return pad(flags.long(), (0, 1))[:, 1:] > 0


def _sum_by(index: Tensor, values: Tensor) -> Tensor:
    return torch.zeros_like(values).scatter_add(1, index, values)


def _first_word_after(is_mark: Tensor, is_word: Tensor) -> Tensor:
    """Flag each word that has a mark between itself and the word before it."""
    words_before = is_word.long().cumsum(1) - is_word.long()
    marks_in_gap = _sum_by(words_before, is_mark.float())
    return is_word & (marks_in_gap.gather(1, words_before) > 0)
