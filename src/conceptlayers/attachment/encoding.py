"""One pass of a model over the user's texts, and the regressions that are fitted on it."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Self

import torch
from torch import Tensor
from torch.nn.functional import normalize

from conceptlayers.attachment.scores import Embedder, LinearEmbedder, PoolingEmbedder, pool_words
from conceptlayers.attachment.state import CorpusStatistics
from conceptlayers.attachment.steering import AdditiveSteering
from conceptlayers.backbones.backbone import Backbone
from conceptlayers.backbones.batch import masked_mean
from conceptlayers.backbones.texts import Text, joined
from conceptlayers.backbones.tokens import Tokens
from conceptlayers.backbones.words import Alignment
from conceptlayers.tagging.encoder import TransformerEncoder
from conceptlayers.words import STOP_WORDS, Span, language_of

# Each word is a row of the regression, so the corpus's first tokens give enough of them.
_WORD_TOKENS = 8_000
_RIDGE = 0.3  # times the mean variance of a regression's inputs
_WORD_WEIGHT = 0.15  # of a word's row in the regression, beside a text's weight of 1


@dataclass(frozen=True)
class EncodedCorpus:
    """Some texts, with a model's hidden states and a sentence encoder's embeddings for them."""

    model: Backbone
    encoder: TransformerEncoder
    texts: Sequence[Text]
    tokens: Tokens
    embeddings: Tensor  # (texts, size), of unit length
    states: Tensor  # (texts, width): each text's mean state at the model's semantic depth
    features: Tensor | None  # (texts, features), for the map into a borrowed space

    @classmethod
    @torch.no_grad()
    def of(cls, model: Backbone, encoder: TransformerEncoder, texts: Sequence[Text]) -> Self:
        """Run the model once over the texts, and a borrowed encoder too."""
        tokens = model.tokenize(map(model.prompted, texts))
        texts = [model.clipped(text) for text in texts]
        borrows = encoder.source is not model
        uncentred = PoolingEmbedder(centre=torch.zeros(()))
        depth = model.semantic_depth
        depths = {depth, *(LinearEmbedder if borrows else PoolingEmbedder).depths(model.depth)}
        rows, states, pooled = [], [], []
        for batch in model.batches(tokens):
            found = model.states(batch, depths)
            ordinary = model.carried(batch, depth, found[depth]).ordinary
            rows.append(torch.from_numpy(batch.rows))
            states.append(masked_mean(found[depth].float(), ordinary).cpu())
            if borrows:
                pooled.append(masked_mean(LinearEmbedder.features(model, found), batch.body).cpu())
            else:
                pooled.append(uncentred.forward(model, batch, found).texts)
        order = torch.cat(rows).argsort()
        read = torch.cat(pooled)[order]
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
    def centred(self) -> Tensor:
        """The (texts, size) centred embeddings."""
        return self.embeddings - self.centre

    def fit_embedder(self) -> Embedder:
        """Fit the map from the model's states to centred embeddings.

        For a borrowed encoder it is a ridge regression on texts and on words. The words teach it to
        score words, and let it learn from few texts.
        """
        if self.features is None:
            return PoolingEmbedder(centre=self.centre)
        mean = self.features.mean(0)
        word_features, word_embeddings = self._words
        inputs = torch.cat([self.features - mean, _WORD_WEIGHT * (word_features - mean)])
        targets = torch.cat([self.centred, _WORD_WEIGHT * (word_embeddings - self.centre)])
        return LinearEmbedder(mean=mean, weight=_ridge(inputs, targets))

    def statistics(self) -> CorpusStatistics:
        return CorpusStatistics(centre=self.centre, covariance=normalize(self.centred).T.cov())

    def fit_steering(self) -> AdditiveSteering:
        """Fit an encoder's steering, by a ridge regression from centred embeddings to states."""
        states = self.states - self.states.mean(0)
        # A sentence encoder's embeddings are pooled states, so its map shrinks to the identity.
        prior = torch.zeros(self.centred.shape[1], states.shape[1])
        if self.features is None and prior.shape[0] == prior.shape[1]:
            prior = self.states.norm(dim=1).mean() * torch.eye(len(prior))
        return AdditiveSteering(
            mean=self.states.mean(0, keepdim=True),
            spread=states.norm(dim=1).median()[None],
            to_states=prior + _ridge(self.centred, states - self.centred @ prior),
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
            found = LinearEmbedder.features(
                model, model.states(batch, LinearEmbedder.depths(model.depth))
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
    uncentred = PoolingEmbedder(centre=torch.zeros(()))
    for batch in encoder.batches(encoder.tokenize(map(encoder.prompted, texts))):
        found = uncentred.forward(encoder, batch, encoder.states(batch, [encoder.depth]))
        for place, row in enumerate(batch.rows.tolist()):
            words = Alignment.of(encoder, texts[row], batch.body[place]).content_words(stop_words)
            if words and words.spans:
                yield row, words.spans, found.words(place, words.members)
