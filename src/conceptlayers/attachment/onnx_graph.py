"""An attached model as an ONNX graph, which gets token ids alone and so needs a reader inside.

That reader is the fast one, which averages static embeddings. Token ids don't keep a text's spaces
and line breaks, so `TokenPassages` splits it by punctuation and by the grammar's lists of words.
"""

from collections.abc import Callable
from dataclasses import replace

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn.functional import normalize, pad

from conceptlayers.attachment.editing import AttachedEdit
from conceptlayers.attachment.state import Attachment
from conceptlayers.backbones.batch import Batch
from conceptlayers.edits import Amounts
from conceptlayers.errors import InputError
from conceptlayers.formats.onnx import Graph
from conceptlayers.tagging.splitting import GRAMMAR, REFERRING_WORDS
from conceptlayers.tagging.static import StaticEmbeddings

_STOPS = frozenset(".!?…;\n")
_PAUSES = frozenset(",:()\u2013\u2014")


class TokenPassages:
    """Splits token ids into passages, by a (vocabulary,) lookup table for each class of word."""

    def __init__(self, words: list[str], continues: Tensor) -> None:
        def table(test: Callable[[str], bool]) -> Tensor:
            return torch.tensor(list(map(test, words)))

        def listed(entries: frozenset[str]) -> Tensor:
            return table(entries.__contains__) & ~continues

        self.continues = continues
        self.is_word = table(lambda word: any(map(str.isalnum, word)))
        self.is_digit = table(str.isdigit)
        self.is_stop = ~table(_STOPS.isdisjoint) & ~self.is_word
        self.is_contrastive = listed(GRAMMAR.turns)
        self.is_pause = (~table(_PAUSES.isdisjoint) & ~self.is_word) | listed(GRAMMAR.additions)
        self.is_abbreviation = listed(GRAMMAR.abbreviations) | (
            table(lambda word: len(word) == 1 and word.isalpha()) & ~continues
        )
        self.is_subject = listed(GRAMMAR.subjects)
        self.is_verb = listed(GRAMMAR.copulas | GRAMMAR.verbs)
        self.is_adjective = listed(GRAMMAR.adjectives)
        self.is_pronoun = listed(GRAMMAR.pronouns)
        self.may_be_noun = (
            self.is_word & ~continues & ~listed(GRAMMAR.function_words | GRAMMAR.adjectives)
        )

    def forward(self, ids: Tensor, body: Tensor) -> tuple[Tensor, Tensor, Tensor, Tensor]:
        """For each token of (batch, length): the number of its passage and of its sentence, whether
        it only joins passages, and whether it opens one that refers back."""
        in_number = _previous(self.is_digit[ids]) & _next(self.is_digit[ids])
        stops = (self.is_stop[ids] & ~in_number & ~_previous(self.is_abbreviation[ids])) | ~body
        is_whole = ~_next(self.continues[ids])
        turns = self.is_contrastive[ids] & is_whole
        joins = stops | turns | (self.is_pause[ids] & is_whole & ~in_number)
        opens = ~joins & _previous(joins)
        pieces = opens.long().cumsum(1)

        def anywhere(flags: Tensor, groups: Tensor) -> Tensor:
            return _sum_by(groups, flags.float()).gather(1, groups) > 0

        gaps = (~joins).long().cumsum(1) - (~joins).long()
        has_subject = anywhere(self.is_verb[ids] & ~opens & ~joins, pieces) | self.is_subject[ids]
        has_subject |= self.is_adjective[ids] & _next(self.may_be_noun[ids])
        starts = opens & (anywhere(stops | turns, gaps) | has_subject)
        refers_back = starts & (self.is_pronoun[ids] | (anywhere(turns, gaps) & ~has_subject))
        # A comma or a "but" goes with the passage that follows it.
        passages = starts.long().cumsum(1) + (joins & ~stops & anywhere(starts, gaps)).long()
        sentences = (opens & anywhere(stops, gaps)).long().cumsum(1)
        between = joins & (stops | anywhere(starts, gaps))
        return passages, sentences, between, refers_back


class AttachedGraph(Graph):
    """As `AttachedEdit`: a factor of 0 leaves a passage's tokens out, and any other weighs them."""

    def __init__(self, attachment: Attachment) -> None:
        backbone = attachment.backbone
        super().__init__(backbone)
        if not backbone.weighs_tokens:
            raise InputError(
                "An ONNX graph takes any factors to attenuate by, and a "
                f"{backbone.base.config.model_type!r} model's attention takes no weights."
            )
        self.attachment = attachment
        reader = attachment.reader
        if statements := [concept.name for concept in reader.concepts if concept.judges]:
            raise InputError(
                f"An ONNX graph holds no judge, so it can't tell {statements} from their denials. "
                "Drop these concepts before the export."
            )
        tokenizer = backbone.tokenizer
        pieces = [
            piece or "" for piece in tokenizer.convert_ids_to_tokens(list(range(len(tokenizer))))
        ]
        decoded = tokenizer.backend_tokenizer.decode_batch([[each] for each in range(len(pieces))])
        words = [word.removeprefix("##").strip(" ").lower() for word in decoded]
        self.passages = TokenPassages(words, _continuing(pieces, words))

        static = reader.static or StaticEmbeddings.general(reader.encoder, reader.background)
        known = reader.encoder.vocabulary.tokenizer.get_vocab()
        vectors = torch.from_numpy(static.vectors(reader.encoder, np.arange(len(known))))
        retokenised = reader.encoder.vocabulary.ids(words)
        own = [
            [known[piece]] if piece in known else ids
            for piece, ids in zip(pieces, retokenised, strict=True)
        ]
        self.vectors = torch.stack([vectors[ids].sum(0) for ids in own]).half()
        self.shrinkage = float(static.shrinkage)
        # Each token's keyword stem, counted from 1.
        self.stems = torch.tensor(
            [(*reader.scorer.stems_of_word(word), -1)[0] + 1 for word in words]
        )
        self.stems[self.passages.continues] = 0
        special = {*tokenizer.all_special_ids} - {tokenizer.unk_token_id}  # That one is a word.
        self.is_special = torch.tensor([token in special for token in range(len(words))])
        self.contrasts = torch.tensor(
            [place for place, each in enumerate(reader.concepts) if each.pairs]
        )

    def edited(self, batch: Batch, factors: Tensor) -> tuple[Tensor, Tensor]:
        weights = self._token_weights(batch, factors)
        stays = batch.mask & (weights != 0)
        # The tokens that stay move to the front, and the others become padding behind them.
        kept = stays.long().cumsum(1)
        places = torch.where(stays, kept, kept[:, -1:] + (~stays).long().cumsum(1)) - 1
        inputs = batch.inputs | {"attention_mask": stays.long()}
        inputs = {
            name: torch.zeros_like(each).scatter(1, places, each) for name, each in inputs.items()
        }
        moved = torch.ones_like(weights).scatter(1, places, torch.where(stays, weights, 1.0))

        edit = AttachedEdit(self.attachment)
        if len(self.contrasts):
            edit.contrasts = Amounts(self.contrasts, factors[self.contrasts])
        shortened = replace(self.backbone.batch_of(inputs), weights=moved)
        output, scores = edit.run_and_score(self.backbone.task.output, shortened)
        if output.ndim == 3:  # A row for each token goes back to where the token stood.
            output = output.gather(1, places[..., None].expand_as(output))
        elif self.backbone.task.kind == "classifier":  # As in `predict`, an emptied text gets NaN.
            is_word = batch.body & ~self.is_special[batch.ids]
            emptied = (is_word.long().sum(1) > 0) & ((is_word & stays).long().sum(1) == 0)
            output = torch.where(emptied[:, None], torch.nan, output)
        return output, scores

    def _token_weights(self, batch: Batch, factors: Tensor) -> Tensor:
        """(batch, length): each token's factor. A text has at most as many passages as tokens."""
        ids = batch.ids
        reader = self.attachment.reader
        passages, sentences, between, refers_back = self.passages.forward(ids, batch.body)
        inside = batch.body & ~between & ~self.is_special[ids]
        vectors = nn.functional.embedding(ids, self.vectors).float() * inside[..., None]
        embeddings = self.shrinkage * normalize(
            _sum_by(passages[..., None].expand_as(vectors), vectors), dim=-1
        )
        stems = (self.stems[ids] * inside)[..., None] == torch.arange(
            1, len(reader.scorer.stems) + 2
        )
        has_stems = _sum_by(passages[..., None].expand_as(stems), stems.float()).clamp(max=1)
        logits = reader.scorer.forward(torch, embeddings, has_stems[..., :-1])
        inherited = pad(logits, (0, 0, 1, 0), value=-1)[:, :-1] - reader.settings.reference_cost
        words = _sum_by(passages, (inside & ~self.passages.continues[ids]).float())
        refers = _sum_by(passages, (refers_back & (passages > 1)).float()) > 0
        inherits = (refers & (words <= REFERRING_WORDS))[..., None]
        is_mention = (logits > 0) | (inherits & (inherited > 0))
        weights = torch.where(is_mention, factors, 1.0).prod(-1).gather(1, passages)

        # What joins two passages stays if some of its sentence stays before it. A "but" also needs
        # the passage that it leads to.
        stays = (inside & (weights != 0)).float()
        in_sentence = _sum_by(sentences, stays)
        earlier = stays.cumsum(1) > (in_sentence.cumsum(1) - in_sentence).gather(1, sentences)
        has_words = _sum_by(sentences, inside.float()).gather(1, sentences) > 0
        joins_on = (earlier & (self.passages.is_stop[ids] | (weights != 0))) | ~has_words
        return torch.where(inside, weights, (joins_on | ~between | ~batch.body).float())


def _continuing(pieces: list[str], words: list[str]) -> Tensor:
    """(vocabulary,): whether a token continues a word.

    WordPiece marks the pieces that do, and other tokenizers mark those that begin a word.
    """
    begins = torch.tensor([piece.startswith(("Ġ", "▁")) for piece in pieces])
    goes_on = torch.tensor([piece.startswith("##") for piece in pieces])
    return torch.tensor([word.isalnum() for word in words]) & (
        goes_on if goes_on.sum() >= begins.sum() else ~begins
    )


def _previous(flags: Tensor) -> Tensor:
    return pad(flags.long(), (1, 0))[:, :-1] > 0


def _next(flags: Tensor) -> Tensor:
    return pad(flags.long(), (0, 1))[:, 1:] > 0


def _sum_by(index: Tensor, values: Tensor) -> Tensor:
    return torch.zeros_like(values).scatter_add(1, index, values)
