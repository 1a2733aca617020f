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
        if original.task.embeds_sentences:  # It was trained to pool all of a text's tokens.
            means = _mean_states(Network(original), framed, original.semantic_depth)
        else:
            means = _name_states(original, framed, template)
        states, background = means.tensor_split([len(texts)])
        total += normalize(states - background.mean(0), dim=1)
    return _merged(total, owners)


def ground(directions: Tensor, moments: Moments, original: Backbone) -> Tensor:
    """The unit vectors that best read `directions` off the corpus's states at the moments' cut.

    This is a ridge regression over the corpus's tokens, from the cut to the semantic depth.
    """
    covariance, cross = moments.content_covariance, moments.cross_covariance
    ridge = _RIDGE * covariance.diagonal().mean() * torch.eye(len(covariance))
    if not original.task.embeds_sentences:
        # The semantic depth lies many blocks away, and a corpus says nothing of the words that it
        # lacks. Blocks only add to a state, so the best guess is that their directions are kept.
        cross = cross + ridge * cross.trace() / covariance.trace()
    carry = torch.linalg.solve(covariance + ridge, cross).float()
    return normalize(directions @ carry.T, dim=1)


def _name_states(original: Backbone, framed: Sequence[str], template: str) -> Tensor:
    """Each framed text's mean state over the tokens of its name alone.

    The frame's tokens have a larger share in the mean of a shorter name. Where their states are
    unlike a word's, as in ModernBERT, a direction would then tell only how long the name is.
    """
    before, after = template.split("{}")
    first = len(original.plain_ids(before.rstrip()))
    following = len(original.plain_ids(f"a{after}")) - len(original.plain_ids("a"))
    means = torch.empty(len(framed), original.width)
    for batch in Network(original).stream(framed, original.semantic_depth):
        places = batch.body.cumsum(1)
        named = (places > first) & (places <= places[:, -1:] - following)
        means[batch.rows] = masked_mean(batch.states, named & batch.content).cpu()
    return means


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
