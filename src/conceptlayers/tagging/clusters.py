"""Finding the directions in which the embeddings of many texts or passages gather."""

import math

import numpy as np
import scipy.linalg
import torch
from scipy import sparse
from sklearn.utils.extmath import randomized_svd
from torch import Tensor
from torch.nn.functional import normalize

NEIGHBOURS = 30
# No concept is the mean of fewer texts than this, so none gives away a text's embedding.
MIN_CLUSTER_SIZE = 3

# A small corpus yields at most one concept for this many texts.
TEXTS_PER_CONCEPT = 5

# Cosines are multiplied by this before a softmax turns them into votes.
SHARPNESS = 10.0

_REFINE_STEPS = 30
_REFINE_RATE = 0.005
_BALANCE_WEIGHT = 2.0


def neighbour_graph(embeddings: Tensor, neighbours: int = NEIGHBOURS) -> sparse.csr_array:
    """Link each of the (texts, size) embeddings to its nearest others, weighted by rank."""
    directions = normalize(embeddings)
    count = len(directions)
    neighbours = min(neighbours, count - 1)
    nearest = []
    for rows in torch.split(torch.arange(count), 1024):
        cosines = directions[rows] @ directions.T
        cosines[torch.arange(len(rows)), rows] = -math.inf
        nearest.append(cosines.topk(neighbours).indices)
    weights = np.tile(np.arange(1, neighbours + 1, dtype=np.float32) ** -0.5, count)
    sources = np.repeat(np.arange(count), neighbours)
    targets = torch.cat(nearest).flatten().numpy()
    graph = sparse.csr_array((weights, (sources, targets)), shape=(count, count))
    return graph + graph.T


def _spectral_labels(graph: sparse.csr_array, count: int) -> Tensor:
    """Cut a graph into `count` parts, by the QR method of Damle, Minden and Ying (2019)."""
    scale = sparse.diags_array(graph.sum(axis=1) ** -0.5)
    # Adding the identity makes all eigenvalues positive, so singular vectors are eigenvectors.
    walk = scale @ graph @ scale + sparse.eye_array(graph.shape[0], dtype=np.float32)
    vectors, _, _ = randomized_svd(walk, count, n_oversamples=50, n_iter=20, random_state=0)
    _, pivots = scipy.linalg.qr(vectors.T, mode="r", pivoting=True)
    rotation, _ = scipy.linalg.polar(vectors[pivots[:count]].T)
    return torch.from_numpy(np.abs(vectors @ rotation).argmax(axis=1))


def average_over_neighbours(graph: sparse.csr_array, values: Tensor) -> Tensor:
    """Replace each row of (texts, columns) by the weighted mean of its neighbours' rows."""
    return torch.from_numpy(graph @ values.detach().numpy() / graph.sum(axis=1)[:, None])


@torch.inference_mode(False)
@torch.enable_grad()
def _refine(vectors: Tensor, directions: Tensor, graph: sparse.csr_array) -> Tensor:
    """Turn the vectors so that neighbours share a top concept, while every concept stays in use.

    This is the loss of SCAN (Van Gansbeke et al. 2020). It moves the borders between concepts to
    where there are few texts, which centroids alone do not.
    """
    directions = directions.clone()  # Autograd refuses a tensor made in inference mode.
    vectors = vectors.clone().requires_grad_()
    optimizer = torch.optim.Adam([vectors], lr=_REFINE_RATE)
    for _ in range(_REFINE_STEPS):
        votes = (directions @ (SHARPNESS * normalize(vectors)).T).softmax(dim=1)
        agreement = (votes * average_over_neighbours(graph, votes)).sum(dim=1)
        usage = votes.mean(dim=0)
        loss = _BALANCE_WEIGHT * (usage * usage.log()).sum() - 2 * agreement.log().mean()
        optimizer.zero_grad()
        torch.autograd.backward(loss)
        optimizer.step()
    return normalize(vectors.detach())


def find_clusters(embeddings: Tensor, count: int) -> Tensor:
    """Find up to `count` clusters in the (texts, size) embeddings, the commonest first.

    The texts must be distinct, and at least ten. The result is (clusters, size).
    """
    directions = normalize(embeddings)
    count = max(2, min(count, len(embeddings) // TEXTS_PER_CONCEPT))
    # Links to more than half a cluster's texts would blur small clusters together.
    half_cluster = max(TEXTS_PER_CONCEPT, len(embeddings) // count // 2)
    graph = neighbour_graph(embeddings, min(NEIGHBOURS, half_cluster))
    labels = _spectral_labels(graph, count)
    sums = directions.new_zeros(count, directions.shape[1]).index_add(0, labels, directions)
    large = torch.bincount(labels, minlength=count) >= MIN_CLUSTER_SIZE
    vectors = _refine(normalize(sums[large]), directions, graph)
    sizes = torch.bincount((directions @ vectors.T).argmax(dim=1), minlength=len(vectors))
    order = sizes.argsort(descending=True, stable=True)
    return vectors[order[sizes[order] >= MIN_CLUSTER_SIZE]]
