"""Where in a model's states each concept lies, so that steering can move them there."""

from collections.abc import Sequence
from dataclasses import dataclass

import torch
from torch import Tensor
from torch.nn.functional import normalize

from conceptlayers.attachment.contrasts import framed
from conceptlayers.attachment.steering import Pushing, Raising
from conceptlayers.attachment.writing import NEAREST, Writer
from conceptlayers.reading.concepts import WordPairs
from conceptlayers.reading.encoder import Encoder

# Each concept's (concepts, steering depths, width) pushes and probes.
Aims = tuple[Tensor, Tensor]

# A strength of 1 moves an encoder's text by this share of a typical text's distance from the mean.
_PUSH = 0.7
# With fewer texts than this, a named concept's direction comes from passages alone.
_FEWEST_TEXTS = 64
_USUAL_TEXTS = 256  # from which the mean state of the user's texts comes
# A named concept's texts are the nearest of those that score this much, if there are a few.
_MEMBER_SCORE = 0.2
_FEWEST_MEMBERS = 5
_MOST_MEMBERS = 48


@dataclass(frozen=True)
class EncoderAimer:
    """Lifts a concept's (size,) vector from the meaning space to the states."""

    steering: Pushing

    def at_vectors(self, vectors: Tensor) -> Aims:
        directions = normalize(vectors @ self.steering.lift)[:, None]
        pushes = _PUSH * self.steering.spread * directions
        return pushes, directions / (_PUSH * self.steering.spread)

    def at_topics(self, topics: Sequence[str], seeds: Tensor, vectors: Tensor) -> Aims:
        return self.at_vectors(vectors)

    def at_contrast(self, pairs: WordPairs, vector: Tensor) -> Aims:
        return self.at_vectors(vector[None])


@dataclass(frozen=True)
class DecoderAimer:
    """Takes the mean state of texts on a concept, less that of texts in general."""

    steering: Raising
    writer: Writer
    encoder: Encoder
    texts: Sequence[str] = ()
    meanings: Tensor | None = None  # (texts, size)
    self_written: bool = False  # whether the texts are the model's own passages

    def at_vectors(self, vectors: Tensor) -> Aims:
        """For concepts that were found in the texts."""
        usual = self._usual_state()
        differences = usual.new_empty(len(vectors), *usual.shape)
        for row, vector in enumerate(vectors):
            differences[row] = self.writer.mean_of_nearest(self.texts, self._scores(vector)) - usual
        return self._aims(differences)

    def at_topics(self, topics: Sequence[str], seeds: Tensor, vectors: Tensor) -> Aims:
        """For concepts that a user named.

        The user's texts say which sense of a name is meant, and the model's own passages make up
        for texts that don't cover it. Each source is compared with its own mean, so that its style
        cancels out. A text then counts as much as a passage.
        """
        means = [
            self.writer.mean_of_nearest(passages, self.encoder.embed_names(passages) @ seed)
            for passages, seed in zip(self.writer.about(topics), seeds, strict=True)
        ]
        differences = torch.stack(means) - self.steering.mean
        if self.meanings is not None and len(self.texts) >= _FEWEST_TEXTS and not self.self_written:
            for row, vector in enumerate(vectors):
                scores, nearest = self._scores(vector).topk(_MOST_MEMBERS)
                members = [self.texts[place] for place in nearest[scores >= _MEMBER_SCORE]]
                if len(members) >= _FEWEST_MEMBERS:
                    difference = self.writer.mean_state(members) - self._usual_state()
                    differences[row] += len(members) / NEAREST * difference
        return self._aims(differences)

    def at_contrast(self, pairs: WordPairs, vector: Tensor) -> Aims:
        """From the pairs' first words towards their second."""
        first, second = map(self.writer.mean_of_all_tokens, framed(pairs))
        return self._aims((second - first)[None])

    def _scores(self, vector: Tensor) -> Tensor:
        assert self.meanings is not None
        return normalize(self.meanings) @ vector

    def _usual_state(self) -> Tensor:
        return self.writer.mean_state(self.texts[:_USUAL_TEXTS])

    def _aims(self, differences: Tensor) -> Aims:
        """A probe is its push times the inverse covariance, as in linear discriminant analysis.

        It overlooks the ways in which all tokens vary, such as their part of speech, so that
        steering leaves those as they are.
        """
        steering = self.steering
        pushes = normalize(differences, dim=-1) * steering.spread[:, None]
        along_axes = torch.einsum("daw,cdw->cda", steering.axes, pushes) * steering.discounts
        probes = pushes - torch.einsum("cda,daw->cdw", along_axes, steering.axes)
        return pushes, probes / (probes * pushes).sum(-1, keepdim=True).clamp(min=1e-12)


Aimer = EncoderAimer | DecoderAimer
