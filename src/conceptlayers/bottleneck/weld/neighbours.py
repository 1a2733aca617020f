"""How well embeddings keep a text's nearest neighbours."""

import numpy as np
from numpy.typing import NDArray

Embeddings = NDArray[np.float32]
_NEAREST, _QUERIES, _INDEX = 10, 1000, 10_000


def neighbours_kept(
    queries: tuple[Embeddings, Embeddings], index: tuple[Embeddings, Embeddings]
) -> dict[str, NDArray[np.float64]]:
    """For each query, the share of the original's 10 nearest texts that a new model finds.

    Both arguments hold the original's embeddings and then the new model's. `compat_neighbours`
    searches the index that the original built.
    """
    expected = _nearest(queries[0], index[0])
    found = {"neighbours": index[1], "compat_neighbours": index[0]}
    return {name: overlap(_nearest(queries[1], texts), expected) for name, texts in found.items()}


def overlap(found: NDArray[np.intp], expected: NDArray[np.intp]) -> NDArray[np.float64]:
    """Of each row of (rows, k) `found`, the share that is in the same row of `expected`."""
    shares: NDArray[np.float64] = (found[:, :, None] == expected[:, None]).any(2).mean(1)
    return shares


def _nearest(queries: Embeddings, index: Embeddings) -> NDArray[np.intp]:
    index = index[:_INDEX]
    similarity = queries[:_QUERIES] @ (index / np.linalg.norm(index, axis=1, keepdims=True)).T
    count = min(_NEAREST, len(index))
    return np.argpartition(-similarity, count - 1, axis=1)[:, :count]
