"""Adapting a concept's vector, which starts as its name's embedding, to the user's corpus."""

import math

import torch
from torch import Tensor
from torch.nn.functional import normalize

from conceptlayers.tagging.clusters import (
    MIN_CLUSTER_SIZE,
    NEIGHBOURS,
    SHARPNESS,
    average_over_neighbours,
    neighbour_graph,
)

# A text can be assigned to a concept only if it has this cosine with the initial vector.
_MEMBER_COSINE = 0.1

# Concepts cover a corpus if this share of its texts can be assigned to one.
_COVERING_SHARE = 0.5
# A concept is narrow if its few best texts nearly repeat its name, and score this on average.
_NARROW = 0.5
# A clear match scores this share of that average.
_CLEAR_SHARE = 0.7
_BEST_TEXTS = 5

_CENTROID_WEIGHT = 4.0  # of a concept's texts, beside its initial vector's weight of 1
_PRIOR_TEXTS = 5  # That weight is halved for a concept with so few texts.
_ADAPT_ROUNDS = 4
_PROPAGATION_STEPS = 5
_NEIGHBOUR_SHARE = 0.9  # of a text's soft label that comes from its neighbours, in each step
_COVARIANCE_WEIGHT = 0.5


def adapt_to_texts(initial: Tensor, centred: Tensor) -> Tensor:
    """Move (concepts, size) vectors towards their texts, of (texts, size) centred embeddings.

    Pass only concepts that the texts mention. Each text gets a soft label over the concepts and
    "none", which label propagation smooths over the graph of nearest neighbours. Each vector then
    moves towards the centroid of its texts, as in Rocchio's relevance feedback.
    """
    if len(initial) == 0 or len(centred) < MIN_CLUSTER_SIZE:
        return initial
    directions = normalize(centred)
    graph = neighbour_graph(centred, min(NEIGHBOURS, math.isqrt(len(centred))))
    eligible = _eligible(directions @ initial.T)
    no_concept = directions.new_full((len(directions), 1), _MEMBER_COSINE)
    vectors = initial
    for _ in range(_ADAPT_ROUNDS):
        scores = torch.cat([directions @ vectors.T, no_concept], dim=1)
        own_labels = (SHARPNESS * scores).softmax(dim=1)[:, :-1]
        labels = own_labels
        for _ in range(_PROPAGATION_STEPS):
            labels = own_labels.lerp(average_over_neighbours(graph, labels), _NEIGHBOUR_SHARE)
        # Dividing by its total keeps a broad name from taking the texts of a narrow one.
        labels = labels / labels.sum(dim=0)
        members = eligible & (labels == labels.amax(dim=1, keepdim=True))
        sizes = members.sum(dim=0)[:, None]
        weights = _CENTROID_WEIGHT * sizes / (sizes + _PRIOR_TEXTS) * (sizes >= MIN_CLUSTER_SIZE)
        centroids = normalize(members.T.to(directions.dtype) @ directions)
        vectors = normalize(initial + weights * centroids)
    return vectors


def _eligible(scores: Tensor) -> Tensor:
    """Which texts may be assigned to which concept, by their initial (texts, concepts) cosines.

    Concepts that cover the corpus between them compete for its texts. A few narrow ones have no
    competitors and would drift to all that is vaguely like them, so they take only clear matches.
    """
    eligible = scores >= _MEMBER_COSINE
    if eligible.any(1).float().mean() >= _COVERING_SHARE:
        return eligible
    best = scores.topk(min(_BEST_TEXTS, len(scores)), dim=0).values.mean(0)
    return eligible & ((scores >= _CLEAR_SHARE * best) | (best < _NARROW))


def adapt_to_covariance(initial: Tensor, covariance: Tensor) -> Tensor:
    """Without texts, move (concepts, size) vectors towards what correlates with them in the corpus.

    `covariance` is that of the fitted texts' centred embeddings at unit length, (size, size).
    """
    return normalize(initial + _COVARIANCE_WEIGHT * normalize(initial @ covariance))
