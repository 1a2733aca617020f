"""Concept-BERT as Shani, Vreeken and Shahaf published it."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field

import numpy as np
from sklearn.decomposition import PCA
from sklearn.manifold import TSNE

from conceptlayers.fill_mask.masked_lm import MaskedLM
from conceptlayers.fill_mask.tree import Candidate, Floats, Ranking, cosine_distances, grow


@dataclass
class PaperRecipe:
    model: MaskedLM
    top_k: int = 100
    distance: float = 0.45
    alpha: float = 0.7
    linkage: str = "complete"
    normalise: bool = True  # distances over the largest, as in the authors' code
    seed: int = 0
    # The last sentence's embeddings: each costs a pass through the model.
    _known: tuple[str, dict[str, Floats]] = field(default=("", {}), init=False, repr=False)

    def candidates(self, sentence: str, paraphrases: Sequence[str]) -> list[Candidate]:
        """The words among the top completions of at least half of the sentences."""
        sentences = [sentence, *paraphrases]
        counts, best = Counter[str](), dict[str, float]()
        for text, scores in zip(sentences, self.model.log_probabilities(sentences), strict=True):
            for token in np.argsort(-scores, kind="stable")[: self.top_k]:
                word = self.model.word(int(token), text)
                if word and self.model.token(word, sentence) is not None:
                    counts[word] += 1
                    best[word] = max(best.get(word, 0.0), float(np.exp(scores[token])))
        shares = {word: count / len(sentences) for word, count in counts.items()}
        return [
            Candidate(word, best[word], share) for word, share in shares.items() if share >= 0.5
        ]

    def rank(self, sentence: str, candidates: Sequence[Candidate]) -> Ranking:
        distances: Floats = np.zeros((len(candidates), len(candidates)))
        if len(candidates) > 1:
            states = self._embed(sentence, [candidate.word for candidate in candidates])
            distances = cosine_distances(reduce(states, self.seed))
            if self.normalise:
                distances /= max(distances.max(), 1e-12)
        return Ranking(grow(candidates, distances, self.linkage, self._weigh), self.distance)

    def _weigh(self, members: Sequence[Candidate]) -> float:
        probability = max(member.probability for member in members)
        repetition = max(member.repetition for member in members)
        return self.alpha * probability + (1 - self.alpha) * repetition

    def _embed(self, sentence: str, words: list[str]) -> Floats:
        known = self._known[1] if self._known[0] == sentence else {}
        tokens = {word: self.model.token(word, sentence) for word in words if word not in known}
        ids = [token for token in tokens.values() if token is not None]
        known |= dict(zip(tokens, self.model.contextual(sentence, ids), strict=True))
        self._known = (sentence, known)
        return np.stack([known[word] for word in words])


def reduce(states: Floats, seed: int) -> Floats:
    """PCA to 100 dimensions, then t-SNE to 10, each capped by the number of words."""
    count = len(states)
    components = PCA(min(100, *states.shape), svd_solver="full").fit_transform(states)
    tsne = TSNE(
        min(10, count), perplexity=min(10, count - 1), init="pca", method="exact", random_state=seed
    )
    reduced: Floats = tsne.fit_transform(components)
    return reduced
