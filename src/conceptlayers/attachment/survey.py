"""One pass of a model over the user's texts, from which its scores and steering are regressed."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Self

import torch
from torch import Tensor
from torch.nn.functional import normalize

from conceptlayers.attachment.scores import MappedMeanings, OwnMeanings, TextMeanings, pool_words
from conceptlayers.attachment.state import TextSpread
from conceptlayers.attachment.steering import Pushing
from conceptlayers.backbones.backbone import Backbone
from conceptlayers.backbones.batch import masked_mean
from conceptlayers.backbones.texts import Text, joined
from conceptlayers.backbones.tokens import Tokens
from conceptlayers.backbones.words import Alignment
from conceptlayers.tagging.encoder import TransformerEncoder
from conceptlayers.words import STOP_WORDS, Span, language_of

# Words are many, so the first tokens are enough to learn how to read them.
_WORD_TOKENS = 8_000
_RIDGE = 0.3  # times the mean variance of a regression's inputs
_WORD_WEIGHT = 0.15  # of a word's row in the regression, beside a text's weight of 1


@dataclass(frozen=True)
class Survey:
    """What a model, and the sentence encoder whose space it uses, make of some texts."""

    model: Backbone
    encoder: TransformerEncoder
    texts: Sequence[Text]
    tokens: Tokens
    embeddings: Tensor  # (texts, size), of unit length
    states: Tensor  # (texts, width): each text's mean state at the model's semantic depth
    features: Tensor | None  # (texts, features), for the map into a borrowed space

    @classmethod
    @torch.no_grad()
    def take(cls, model: Backbone, encoder: TransformerEncoder, texts: Sequence[Text]) -> Self:
        """Run the model once over the texts, and a borrowed encoder too."""
        tokens = model.tokenize(map(model.prompted, texts))
        texts = [model.clipped(text) for text in texts]
        borrows = encoder.source is not model
        uncentred = OwnMeanings(centre=torch.zeros(()))
        depth = model.semantic_depth
        depths = {depth, *(MappedMeanings if borrows else OwnMeanings).depths(model.depth)}
        rows, states, readings = [], [], []
        for batch in model.batches(tokens):
            found = model.states(batch, depths)
            ordinary = model.carried(batch, depth, found[depth]).ordinary
            rows.append(torch.from_numpy(batch.rows))
            states.append(masked_mean(found[depth].float(), ordinary).cpu())
            if borrows:
                readings.append(
                    masked_mean(MappedMeanings.features(model, found), batch.body).cpu()
                )
            else:
                readings.append(uncentred.forward(model, batch, found).texts)
        order = torch.cat(rows).argsort()
        read = torch.cat(readings)[order]
        embeddings = torch.from_numpy(encoder.embed(list(map(joined, texts)))) if borrows else read
        features = read if borrows else None
        return cls(model, encoder, texts, tokens, embeddings, torch.cat(states)[order], features)

    @cached_property
    def strings(self) -> list[str]:
        """The texts, with each pair as one."""
        return list(map(joined, self.texts))

    @cached_property
    def centre(self) -> Tensor:
        return self.embeddings.mean(0)

    @cached_property
    def meanings(self) -> Tensor:
        """(texts, size)."""
        return self.embeddings - self.centre

    def text_meanings(self) -> TextMeanings:
        """The way from the model's states to meanings.

        A borrowed space is reached by a regression on texts and on words. The words teach it to
        score words, and let it learn from few texts.
        """
        if self.features is None:
            return OwnMeanings(centre=self.centre)
        mean = self.features.mean(0)
        word_features, word_embeddings = self._words
        inputs = torch.cat([self.features - mean, _WORD_WEIGHT * (word_features - mean)])
        targets = torch.cat([self.meanings, _WORD_WEIGHT * (word_embeddings - self.centre)])
        return MappedMeanings(mean=mean, weight=_ridge(inputs, targets))

    def spread(self) -> TextSpread:
        return TextSpread(centre=self.centre, covariance=normalize(self.meanings).T.cov())

    def pushing(self) -> Pushing:
        """An encoder's steering, by a regression from meanings back to states."""
        centred = self.states - self.states.mean(0)
        # Where the texts say nothing of a direction, a sentence encoder's own is the best guess.
        guess = torch.zeros(self.meanings.shape[1], centred.shape[1])
        if self.features is None and guess.shape[0] == guess.shape[1]:
            guess = self.states.norm(dim=1).mean() * torch.eye(len(guess))
        return Pushing(
            mean=self.states.mean(0, keepdim=True),
            spread=centred.norm(dim=1).median()[None],
            lift=guess + _ridge(self.meanings, centred - self.meanings @ guess),
        )

    @cached_property
    @torch.no_grad()
    def _words(self) -> tuple[Tensor, Tensor]:
        """The content words of the first texts: the model's features, and the embeddings."""
        assert self.features is not None
        model = self.model
        tokens = self.tokens.head(max(1, self.tokens.rows_within(_WORD_TOKENS)))
        read = _content_words(self.encoder.backbone, self.strings[: len(tokens)])
        known = {row: (spans, embeddings) for row, spans, embeddings in read}
        features = [self.features[:0]]
        embeddings = [self.embeddings[:0]]
        for batch in model.batches(tokens):
            found = MappedMeanings.features(
                model, model.states(batch, MappedMeanings.depths(model.depth))
            )
            for row, text_features, body in zip(batch.rows, found.cpu(), batch.body, strict=True):
                if row in known:
                    spans, theirs = known[row]
                    members = Alignment.of(model, self.texts[row], body).words_at(spans).members
                    features.append(pool_words(text_features, members)[members.any(1)])
                    embeddings.append(theirs[members.any(1)])
        return torch.cat(features), torch.cat(embeddings)


def _ridge(inputs: Tensor, targets: Tensor) -> Tensor:
    """The (inputs, targets) weights of a ridge regression on centred rows."""
    gram = (inputs.T @ inputs).double()
    gram += (_RIDGE * gram.diagonal().mean()).clamp(min=1e-9) * torch.eye(len(gram))
    weight: Tensor = torch.linalg.solve(gram, (inputs.T @ targets).double())
    return weight.float()


def _content_words(encoder: Backbone, texts: list[str]) -> Iterator[tuple[int, list[Span], Tensor]]:
    """Each text's place, and the spans and (words, size) embeddings of its content words."""
    stop_words = STOP_WORDS[language_of(texts)]
    uncentred = OwnMeanings(centre=torch.zeros(()))
    for batch in encoder.batches(encoder.tokenize(map(encoder.prompted, texts))):
        meanings = uncentred.forward(encoder, batch, encoder.states(batch, [encoder.depth]))
        for place, row in enumerate(batch.rows.tolist()):
            words = Alignment.of(encoder, texts[row], batch.body[place]).content_words(stop_words)
            if words and words.spans:
                yield row, words.spans, meanings.words(place, words.members)
