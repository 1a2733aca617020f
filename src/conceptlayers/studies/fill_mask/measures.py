"""One sentence's measures for one system. NaN means that there is nothing to measure."""

from collections.abc import Callable, Iterator, Mapping, Sequence

import numpy as np
from sklearn.metrics import adjusted_rand_score

from conceptlayers.studies.fill_mask.answers import Question
from conceptlayers.studies.fill_mask.completions import Answer
from conceptlayers.studies.shared.metrics import Floats

TOP = 10
# A question and a completion, to a score from 0 to 1, or NaN if nobody rated it.
Judge = Callable[[Question, str], float]


def measure(
    question: Question, answer: Answer, judge: Judge, vectors: Mapping[str, Floats]
) -> Iterator[tuple[str, int | None, float]]:
    """Measure one answer, and yield each metric's name, its k and its value."""
    top = answer.concepts[:TOP]
    scores = [np.array([judge(question, word) for word in words]) for words in top]
    scores = [judged[~np.isnan(judged)] for judged in scores]
    for k in range(1, TOP + 1):
        judged = [concept for concept in scores[:k] if len(concept)]
        yield "precision", k, _mean([score for concept in judged for score in concept])
        yield "good_words", k, _mean([score > 0 for concept in judged for score in concept])
        yield "one_good", k, _mean([(concept > 0).sum() >= 1 for concept in judged])
        yield "two_good", k, _mean([(concept > 0).sum() >= 2 for concept in judged])
        yield "coverage", k, question.coverage([words[0] for words in top[:k]])
    yield "concept_size", TOP, _mean([len(words) for words in top])
    if len(answer.groups) > 1:
        human = [question.words[word] for word in answer.groups]
        yield "ari", None, float(adjusted_rand_score(human, list(answer.groups.values())))
    within, between = coherence(top, vectors)
    yield "coherence_within", TOP, within
    yield "coherence_between", TOP, between


def coherence(concepts: list[list[str]], vectors: Mapping[str, Floats]) -> tuple[float, float]:
    """Return the mean cosine of two words of one concept, and that of two of different ones."""
    known = [(i, vectors[w]) for i, words in enumerate(concepts) for w in words if w in vectors]
    if len(known) < 2:
        return np.nan, np.nan
    owners = np.array([owner for owner, _ in known])
    points = np.array([vector for _, vector in known])
    points /= np.maximum(np.linalg.norm(points, axis=1, keepdims=True), 1e-12)
    first, second = np.triu_indices(len(known), 1)
    cosines = (points @ points.T)[first, second]
    together = owners[first] == owners[second]
    return _mean(cosines[together].tolist()), _mean(cosines[~together].tolist())


def _mean(values: Sequence[float]) -> float:
    return float(np.mean(values)) if values else np.nan
