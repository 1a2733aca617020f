"""One reading of a user's texts, from which all of an attachment's maps are regressed."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Self

import torch
from sklearn.cluster import KMeans
from torch import Tensor
from torch.nn.functional import normalize

from conceptlayers.attachment.meanings import MappedReader, OwnReader, Reader, pool_words
from conceptlayers.attachment.steering import Pushing
from conceptlayers.backbones.backbone import Backbone
from conceptlayers.backbones.batch import masked_mean
from conceptlayers.backbones.texts import Text, joined
from conceptlayers.backbones.tokens import Tokens
from conceptlayers.backbones.words import Alignment
from conceptlayers.layer.attachment import Background, ClauseReader
from conceptlayers.layer.clauses import ClauseSplitter
from conceptlayers.reading.space import MeaningSpace
from conceptlayers.words import STOP_WORDS, language_of

# A survey reads the first texts, up to so many of them and so many tokens.
MAX_SURVEYED = 10_000
MAX_TOKENS = 600_000
# Words and clauses are many, so the first tokens are enough to learn how to read them.
_WORD_TOKENS = 8_000
_CLAUSE_TOKENS = 25_000
_BORROWED_CLAUSE_TOKENS = 50_000  # Another model's states are harder to map.

_RIDGE = 0.3  # times the mean variance of a regression's inputs
_WORD_WEIGHT = 0.15  # of a word's row in the regression, beside a text's weight of 1
_MAX_TOPICS = 100
_TOPIC_CLAUSES = 5  # A topic is the mean of at least so many, so that no user's text is saved.


@dataclass(frozen=True)
class Survey:
    """What a model, and the sentence encoder whose space it uses, make of some texts."""

    model: Backbone
    space: MeaningSpace
    texts: Sequence[Text]
    tokens: Tokens
    embeddings: Tensor  # (texts, size), of unit length
    states: Tensor  # (texts, width): each text's mean state at the model's semantic depth
    features: Tensor | None  # (texts, features), for the map into a borrowed space
    _clauses_by_cut: dict[int, tuple[ClauseReader, Tensor]] = field(default_factory=dict)

    @classmethod
    @torch.no_grad()
    def take(cls, model: Backbone, space: MeaningSpace, texts: Sequence[Text]) -> Self:
        """Run the model once over the texts, and a borrowed encoder too."""
        tokens = model.tokenize(map(model.prompted, texts[:MAX_SURVEYED]), MAX_TOKENS)
        texts = [model.clipped(text) for text in texts[: len(tokens)]]
        borrows = space.encoder is not model
        own_reader = OwnReader(centre=torch.zeros(())).to(model.device)
        depth = model.semantic_depth
        depths = {depth, *(MappedReader if borrows else OwnReader).depths(model.depth)}
        rows, states, readings = [], [], []
        for batch in model.batches(tokens):
            found = model.states(batch, depths)
            ordinary = model.carried(batch, depth, found[depth]).ordinary
            rows.append(torch.from_numpy(batch.rows))
            states.append(masked_mean(found[depth].float(), ordinary).cpu())
            if borrows:
                readings.append(masked_mean(MappedReader.features(model, found), batch.body).cpu())
            else:
                readings.append(own_reader.forward(model, batch, found).texts.cpu())
        order = torch.cat(rows).argsort()
        read = torch.cat(readings)[order]
        embeddings = space.embed(list(map(joined, texts))) if borrows else read
        features = read if borrows else None
        return cls(model, space, texts, tokens, embeddings, torch.cat(states)[order], features)

    @cached_property
    def strings(self) -> list[str]:
        """The texts, with each pair as one."""
        return list(map(joined, self.texts))

    @cached_property
    def language(self) -> str:
        return language_of(self.strings[:1000])

    @cached_property
    def centre(self) -> Tensor:
        return self.embeddings.mean(0)

    @cached_property
    def meanings(self) -> Tensor:
        """(texts, size)."""
        return self.embeddings - self.centre

    def reader(self) -> Reader:
        """The way from the model's states to meanings.

        A borrowed space is reached by a regression on texts and on words. The words teach it to
        score words, and let it learn from few texts.
        """
        if self.features is None:
            return OwnReader(centre=self.centre)
        mean = self.features.mean(0)
        word_features, word_embeddings = self._words
        inputs = torch.cat([self.features - mean, _WORD_WEIGHT * (word_features - mean)])
        targets = torch.cat([self.meanings, _WORD_WEIGHT * (word_embeddings - self.centre)])
        return MappedReader(mean=mean, weight=_ridge(inputs, targets))

    def clauses(self, splitter: ClauseSplitter, cut: int) -> tuple[ClauseReader, Tensor]:
        """The map from a clause's state at the cut to its meaning, and the clauses' topics.

        They are fitted once for each cut, so that several attachments can share a survey.
        """
        if cut not in self._clauses_by_cut:
            self._clauses_by_cut[cut] = self._fit_clauses(splitter, cut)
        return self._clauses_by_cut[cut]

    @torch.no_grad()
    def _fit_clauses(self, splitter: ClauseSplitter, cut: int) -> tuple[ClauseReader, Tensor]:
        model = self.model
        means, texts = [], []
        budget = _CLAUSE_TOKENS if self.features is None else _BORROWED_CLAUSE_TOKENS
        for batch in model.batches(self._first(budget if model.weighs_tokens else 0)):
            clauses = splitter.forward(batch)
            means.append(clauses.means(model.states(batch, [cut])[cut])[clauses.size > 0].cpu())
            texts += clauses.texts(model.tokenizer, batch.ids)
        places = {text: place for place, text in enumerate(dict.fromkeys(texts))}
        meanings = self.space.embed(list(places))
        meanings -= meanings.mean(0)
        states = torch.cat(means)
        targets = meanings[[places[text] for text in texts]]
        weight = _ridge(states - states.mean(0), targets - targets.mean(0))
        return ClauseReader(weight=weight, bias=-states.mean(0) @ weight), _topics(meanings)

    def background(self, topics: Tensor) -> Background:
        """The statistics with which concepts are made, now and when one is added later."""
        bare_word = self.space.plain_word() - self.centre
        return Background(
            centre=self.centre,
            covariance=normalize(self.meanings).T.cov(),
            topics=topics,
            bare_word=normalize(bare_word, dim=0),
        )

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

    def _first(self, budget: int) -> Tokens:
        return self.tokens.head(max(1, self.tokens.rows_within(budget)))

    @cached_property
    @torch.no_grad()
    def _words(self) -> tuple[Tensor, Tensor]:
        """The content words of the first texts: the model's features, and the embeddings."""
        assert self.features is not None
        model = self.model
        tokens = self._first(_WORD_TOKENS)
        read = self.space.content_words(self.strings[: len(tokens)], STOP_WORDS[self.language])
        known = {row: (spans, embeddings) for row, spans, embeddings in read}
        features = [self.features[:0]]
        embeddings = [self.embeddings[:0]]
        for batch in model.batches(tokens):
            found = MappedReader.features(
                model, model.states(batch, MappedReader.depths(model.depth))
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


def _topics(meanings: Tensor) -> Tensor:
    """The unit centroids of clusters of distinct clauses' (clauses, size) meanings."""
    count = max(1, min(_MAX_TOPICS, len(meanings) // (2 * _TOPIC_CLAUSES)))
    clusters = KMeans(count, n_init=1, random_state=0).fit(normalize(meanings).numpy())
    sizes = torch.from_numpy(clusters.labels_).bincount(minlength=count)
    return normalize(torch.from_numpy(clusters.cluster_centers_)[sizes >= _TOPIC_CLAUSES])
