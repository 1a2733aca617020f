"""Our recipe: ask the model for an example, and cluster by what the words mean. Deterministic."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property
from itertools import islice

import numpy as np
from scipy.special import logsumexp, softmax
from sentence_transformers import SentenceTransformer

from conceptlayers.backbones.loading import quietly
from conceptlayers.fill_mask.masked_lm import MaskedLM
from conceptlayers.fill_mask.sentences import MASK
from conceptlayers.fill_mask.tree import Candidate, Floats, Ranking, cosine_distances, grow
from conceptlayers.fill_mask.words import is_content

# What goes before the sentence and after its mask. A bare sentence draws whatever makes it sound
# like a story; framed as an example, it draws the typical members of a kind, as people name them.
_FRAMES = [
    ("", " or something"),
    ("A common example: ", ""),
    ("For instance, ", ", or whatever"),
    ("For example, ", " or other such things"),
]
# Weights of log-probabilities: each frame's, the bare sentence's, and the paraphrases' mixture's.
_FRAME, _BARE, _PARAPHRASES = 0.3, -0.65, 0.25


@dataclass
class TunedRecipe:
    model: MaskedLM
    top_k: int = 100
    distance: float = 0.75
    encoder_name: str = "sentence-transformers/all-MiniLM-L6-v2"
    encoder_revision: str | None = None
    # Sentences share most of their candidates. It can't outgrow the masked LM's vocabulary.
    _meanings: dict[str, Floats] = field(default_factory=dict, init=False, repr=False)

    def candidates(self, sentence: str, paraphrases: Sequence[str]) -> list[Candidate]:
        """The `top_k` content words, with probabilities that sum to 1."""
        # Some models spell a text's first word with other tokens than the framed sentences need.
        bare = [
            f"So {text}" if text.startswith(MASK) else text for text in (sentence, *paraphrases)
        ]
        framed = [before + bare[0].replace(MASK, MASK + after) for before, after in _FRAMES]
        scores = self.model.log_probabilities([*framed, *bare]).astype(np.float64)
        frames, plain = np.split(scores, [len(framed)])
        score = _FRAME * frames.sum(0) + _BARE * plain[0] + _PARAPHRASES * logsumexp(plain, axis=0)

        best = np.argsort(-score, kind="stable")[: 10 * self.top_k].tolist()
        words = ((self.model.word(token, bare[0]), token) for token in best)
        kept = dict(islice(((w, t) for w, t in words if w and is_content(w)), self.top_k))
        shares = softmax(score[list(kept.values())]) if kept else []
        return [Candidate(word, float(share)) for word, share in zip(kept, shares, strict=True)]

    def rank(self, sentence: str, candidates: Sequence[Candidate]) -> Ranking:
        """A concept weighs its words' summed probability, so that they no longer compete."""
        distances: Floats = np.zeros((len(candidates), len(candidates)))
        if len(candidates) > 1:
            vectors = self._embed([candidate.word for candidate in candidates])
            # What all candidates share is the sentence's topic, which separates none of them.
            distances = cosine_distances(vectors - vectors.mean(0))
        pull = np.array([candidate.probability for candidate in candidates])
        return Ranking(grow(candidates, distances, "average", _total, pull), self.distance)

    def _embed(self, words: list[str]) -> Floats:
        new = [word for word in words if word not in self._meanings]
        if new:
            vectors = self._encoder.encode(new, batch_size=256, show_progress_bar=False)
            self._meanings.update(zip(new, np.asarray(vectors), strict=True))
        return np.stack([self._meanings[word] for word in words])

    @cached_property
    def _encoder(self) -> SentenceTransformer:
        device = str(self.model.model.device)
        with quietly(self.encoder_name):
            return SentenceTransformer(
                self.encoder_name, revision=self.encoder_revision, device=device
            )


def _total(members: Sequence[Candidate]) -> float:
    return sum(member.probability for member in members)
