"""Where in a model's states each concept lies, so that steering can move them there."""

from collections.abc import Sequence
from dataclasses import dataclass

import torch
from torch import Tensor
from torch.nn.functional import normalize

from conceptlayers.attachment.contrasts import framed
from conceptlayers.attachment.steering import DecoderSettings, Pushing, Raising
from conceptlayers.attachment.vocabulary import WordFinder
from conceptlayers.attachment.word_lists import WordList
from conceptlayers.attachment.writing import general, general_topic_sentences, topic_sentences
from conceptlayers.backbones.backbone import Backbone
from conceptlayers.io.progress import progress
from conceptlayers.tagging.concepts import NamedConcept, WordPairs

# A strength of 1 moves an encoder's text by this share of a typical text's distance from the mean.
_PUSH = 0.7
# The depths at which a decoder is steered, as shares of its own. Earlier ones cost more fluency.
_DEPTHS = (0.7, 0.8, 0.9)
_AXES = 64


@dataclass(frozen=True)
class Aim:
    """What steers a model by one concept. `ConceptRows` explains the parts."""

    push: Tensor  # (steering depths, width)
    probe: Tensor
    words: tuple[Tensor, Tensor]


@dataclass(frozen=True)
class EncoderAimer:
    """Lifts a concept's (size,) vector from the meaning space to the states."""

    steering: Pushing

    def at_topics(self, concepts: Sequence[NamedConcept], vectors: Tensor) -> list[Aim]:
        size = _PUSH * self.steering.spread
        directions = normalize(vectors @ self.steering.lift)[:, None]
        return [Aim(size * each, each / size, WordList({}).packed(0)) for each in directions]

    def at_contrast(self, pairs: WordPairs, vector: Tensor) -> Aim:
        return self.at_topics([], vector[None])[0]


@dataclass(frozen=True)
class DecoderAimer:
    """Finds a concept's words, and the states of sentences that are full of them."""

    steering: Raising
    depths: Sequence[int]
    settings: DecoderSettings
    finder: WordFinder

    def at_topics(self, concepts: Sequence[NamedConcept], vectors: Tensor) -> list[Aim]:
        """From topics in general towards each concept, which lies at a row of `vectors`."""
        aims = []
        for concept, vector in zip(progress(concepts, "aiming"), vectors, strict=True):
            words = self.finder.words([concept.name, *concept.phrases], vector)
            sentences = topic_sentences(concept.phrases or [concept.name], [*words])
            difference = self._mean_state(sentences) - self.steering.any_topic
            aims.append(self._aim(difference, self.finder.spelled(words)))
        return aims

    def at_contrast(self, pairs: WordPairs, vector: Tensor) -> Aim:
        """From the pairs' first words towards their second. It is no topic, and has no words."""
        first, second = map(self._mean_state, framed(pairs))
        return self._aim(second - first, WordList({}))

    def _aim(self, difference: Tensor, words: WordList) -> Aim:
        return Aim(*self.steering.along(difference), words.packed(self.settings.words))

    def _mean_state(self, texts: Sequence[str]) -> Tensor:
        return token_states(self.finder.model, self.depths, texts).mean(0)


Aimer = EncoderAimer | DecoderAimer


def steering_depths(blocks: int) -> list[int]:
    """Where a decoder of so many blocks is steered."""
    return sorted({min(round(share * blocks), blocks - 1) for share in _DEPTHS})


def fit_raising(model: Backbone, depths: Sequence[int]) -> Raising:
    """The statistics of a decoder's states on general texts."""
    states = token_states(model, depths, general().sentences)
    centred = (states - states.mean(0)).transpose(0, 1)
    _, singular_values, axes = torch.linalg.svd(centred, full_matrices=False)
    variances = singular_values.square()
    count = min(_AXES, model.width // 2)
    elsewhere = variances[:, count:].sum(1, keepdim=True) / (model.width - count)
    return Raising(
        mean=states.mean(0),
        spread=centred.norm(dim=-1).median(1).values,
        axes=axes[:, :count],
        discounts=1 - elsewhere / variances[:, :count],
        any_topic=any_topic_state(model, depths),
    )


def any_topic_state(model: Backbone, depths: Sequence[int]) -> Tensor:
    """The (depths, width) state with which a concept's is compared."""
    return token_states(model, depths, general_topic_sentences()).mean(0)


@torch.no_grad()
def token_states(model: Backbone, depths: Sequence[int], texts: Sequence[str]) -> Tensor:
    """The (tokens, depths, width) states of texts, without their first tokens and other sinks."""
    found = []
    for batch in model.batches(model.tokenize(texts)):
        states = model.states(batch, depths)
        sinks = torch.stack([model.sinks(depth, states[depth]) for depth in depths]).any(0)
        sinks[:, 0] = True
        stacked = torch.stack([states[depth].float() for depth in depths], 2)
        found.append(stacked[batch.mask & ~sinks].cpu())
    return torch.cat(found)
