"""Moving a concept from its *seed*, the embedding of its name, to where its texts lie."""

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

# A text can pull a concept only if it scores this much for the concept as the user gave it.
_MEMBER_COSINE = 0.1

# Concepts cover a corpus if this share of its texts can pull one.
_COVERING_SHARE = 0.5
# A concept is narrow if its few best texts nearly repeat its name, and score this on average.
_NARROW = 0.5
# A clear match scores this share of that average.
_CLEAR_SHARE = 0.7
_BEST_TEXTS = 5

_TEXTS_WEIGHT = 4.0  # of a concept's texts, beside its seed's weight of 1
_ADAPT_ROUNDS = 4
_SPREAD_STEPS = 5
_SPREAD_SHARE = 0.9  # of a text's vote that its neighbours decide, in each step
_COVARIANCE_WEIGHT = 0.5


def adapt_to_texts(seeds: Tensor, meanings: Tensor) -> Tensor:
    """Move the (concepts, size) seeds towards their texts among the (texts, size) meanings.

    Pass only seeds that texts express. Each text votes for the concepts, or for none, and
    shares its vote with its neighbours. A concept then moves towards the texts that it wins.
    """
    if len(seeds) == 0 or len(meanings) < MIN_CLUSTER_SIZE:
        return seeds
    directions = normalize(meanings)
    graph = neighbour_graph(meanings, min(NEIGHBOURS, math.isqrt(len(meanings))))
    eligible = _eligible(directions @ seeds.T)
    no_concept = directions.new_full((len(directions), 1), _MEMBER_COSINE)
    vectors = seeds
    for _ in range(_ADAPT_ROUNDS):
        scores = torch.cat([directions @ vectors.T, no_concept], dim=1)
        own_votes = (SHARPNESS * scores).softmax(dim=1)[:, :-1]
        votes = own_votes
        for _ in range(_SPREAD_STEPS):
            votes = own_votes.lerp(average_over_neighbours(graph, votes), _SPREAD_SHARE)
        # Dividing by its total keeps a broad name from taking the texts of a narrow one.
        votes = votes / votes.sum(dim=0)
        members = eligible & (votes == votes.amax(dim=1, keepdim=True))
        sizes = members.sum(dim=0)[:, None]
        # Five imaginary texts at the seed keep a few real ones from pulling it far.
        pull = _TEXTS_WEIGHT * sizes / (sizes + 5) * (sizes >= MIN_CLUSTER_SIZE)
        vectors = normalize(seeds + pull * normalize(members.T.to(directions.dtype) @ directions))
    return vectors


def _eligible(scores: Tensor) -> Tensor:
    """Which texts may pull which concept, by their (texts, concepts) scores for the seeds.

    Concepts that cover the corpus between them keep each other in check. A few narrow ones have no
    such rivals and would drift to all that is vaguely like them, so they take only clear matches.
    """
    eligible = scores >= _MEMBER_COSINE
    if eligible.any(1).float().mean() >= _COVERING_SHARE:
        return eligible
    best = scores.topk(min(_BEST_TEXTS, len(scores)), dim=0).values.mean(0)
    return eligible & ((scores >= _CLEAR_SHARE * best) | (best < _NARROW))


def adapt_to_covariance(seeds: Tensor, covariance: Tensor) -> Tensor:
    """Move the (concepts, size) seeds towards what goes with them in the corpus, without texts.

    `covariance` is that of the fitting texts' unit meanings, (size, size).
    """
    return normalize(seeds + _COVARIANCE_WEIGHT * normalize(seeds @ covariance))
