"""Concept vectors, from a concept's name, definition or example texts."""

from collections.abc import Sequence

import torch
from torch import Tensor
from torch.nn.functional import normalize

from conceptlayers.backbones.backbone import Backbone
from conceptlayers.backbones.batch import masked_mean
from conceptlayers.bottleneck.moments import Moments
from conceptlayers.bottleneck.network import Network
from conceptlayers.errors import InputError
from conceptlayers.ontology.descriptions import Described, GivenConcepts, describe
from conceptlayers.ontology.edges import general_ontology

# A bare name is unlike any text of a corpus. In a sentence, it stands for its topic.
_TEMPLATES = ("This text is about {}.", "A report on {}", "The {} was as we expected.")
# Times the mean variance of a state's coordinates.
_RIDGE = 1.5


def plain_vectors(network: Network, concepts: GivenConcepts, cut: int) -> Tensor:
    """The paper's (concepts, width) unit vectors: the mean state of a concept's texts at `cut`."""
    texts, owners = _flat(describe(concepts))
    return _merged(_mean_states(network, texts, cut), owners)


def directions(original: Backbone, concepts: GivenConcepts) -> Tensor:
    """The (concepts, width) directions from any topic to each concept, at the semantic depth.

    They depend on no corpus and no cut.
    """
    texts, owners = _flat(describe(concepts))
    any_topic = sorted(general_ontology())[::16]
    total = torch.zeros(len(texts), original.width)
    for template in _TEMPLATES:
        framed = [original.task.prompts[0] + template.format(text) for text in (*texts, *any_topic)]
        means = _mean_states(Network(original), framed, original.semantic_depth)
        states, background = means.tensor_split([len(texts)])
        total += normalize(states - background.mean(0), dim=1)
    return _merged(total, owners)


def ground(directions: Tensor, moments: Moments) -> Tensor:
    """The unit vectors that best read `directions` off the corpus's states at the moments' cut.

    This is a ridge regression over the corpus's tokens, from the cut to the semantic depth.
    """
    covariance = moments.content_covariance
    ridge = _RIDGE * covariance.diagonal().mean() * torch.eye(len(covariance))
    carry = torch.linalg.solve(covariance + ridge, moments.cross_covariance).float()
    return normalize(directions @ carry.T, dim=1)


def _flat(described: Described) -> tuple[list[str], Tensor]:
    """All concepts' texts in one list, and the concept that owns each."""
    if not described:
        raise InputError("There are no concepts.")
    owners = [i for i, texts in enumerate(described.values()) for _ in texts]
    return [text for texts in described.values() for text in texts], torch.tensor(owners)


def _mean_states(network: Network, texts: Sequence[str], depth: int) -> Tensor:
    means = torch.empty(len(texts), network.backbone.width)
    for batch in network.stream(texts, depth):
        means[batch.rows] = masked_mean(batch.states, batch.ordinary).cpu()
    return means


def _merged(vectors: Tensor, owners: Tensor) -> Tensor:
    """One unit vector for each concept, from those of its texts."""
    sums = torch.zeros(int(owners[-1]) + 1, vectors.shape[1]).index_add_(0, owners, vectors)
    return normalize(sums, dim=1)
