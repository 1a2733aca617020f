"""The arrays that tagging computes with. It uses NumPy, so that fast reading needs no torch."""

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float32]


def unit(vectors: Floats) -> Floats:
    """Scale each vector along the last axis to a length of 1. A zero vector stays zero."""
    lengths = np.sqrt(np.einsum("...i,...i", vectors, vectors))[..., None]
    units: Floats = vectors / np.maximum(lengths, 1e-12)
    return units
