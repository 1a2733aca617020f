"""The Concept Layer: project onto concepts, and back. Nothing in it is trained."""

import difflib
import json
import math
from collections import Counter
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Self

import torch
from safetensors import safe_open
from safetensors.torch import save_file
from torch import Tensor, nn

from conceptlayers.errors import InputError
from conceptlayers.files import atomic_path


class ConceptLayer(nn.Module):
    """`l -> centre + decoder @ (vectors @ (l - centre))`, on each token's state."""

    vectors: Tensor  # (concepts, width): the paper's M, with rows of unit length
    decoder: Tensor  # (width, concepts)
    centre: Tensor  # (width,): zero in the paper

    def __init__(
        self, names: Sequence[str], vectors: Tensor, decoder: Tensor, centre: Tensor
    ) -> None:
        super().__init__()
        if len(names) != len(vectors):
            raise InputError(f"There are {len(names)} concept names for {len(vectors)} vectors.")
        if repeated := [name for name, count in Counter(names).items() if count > 1]:
            raise InputError(f"The concept {repeated[0]!r} is named more than once.")
        self.names = list(names)
        for name, tensor in {"vectors": vectors, "decoder": decoder, "centre": centre}.items():
            self.register_buffer(name, tensor.float().contiguous().clone())

    @classmethod
    def pseudo_inverse(cls, names: Sequence[str], vectors: Tensor) -> Self:
        """The paper's layer: the orthogonal projection onto the span of the concepts."""
        # The vectors are float32, so a smaller singular value is rounding and not a direction.
        decoder = torch.linalg.pinv(vectors.double(), rtol=1e-6)
        return cls(names, vectors, decoder, torch.zeros(vectors.shape[1]))

    @classmethod
    def least_squares(
        cls,
        names: Sequence[str],
        vectors: Tensor,
        mean: Tensor,
        covariance: Tensor,
        ridge: float = 1e-5,
    ) -> Self:
        """The best linear guess of a state from its activations: `S M' (M S M')^-1`.

        Concepts are strongly correlated, so `ridge` times their mean variance steadies the inverse.
        """
        cross = vectors.double() @ covariance.double()
        gram = cross @ vectors.double().T
        gram += ridge * gram.diagonal().mean() * torch.eye(len(gram), dtype=gram.dtype)
        return cls(names, vectors, torch.linalg.solve(gram, cross).T, mean)

    def activations(self, states: Tensor) -> Tensor:
        """(..., width) states to (..., concepts)."""
        return (states - self.centre) @ self.vectors.T

    def cosines(self, states: Tensor) -> Tensor:
        """The paper's scores: activations over the state's length."""
        length = (states - self.centre).norm(dim=-1, keepdim=True)
        cosines: Tensor = self.activations(states) / length.clamp(min=1e-12)
        return cosines

    def forward(self, states: Tensor, multiply: Mapping[str, float] | None = None) -> Tensor:
        """Project and reconstruct. `multiply` is the paper's intervention on activations."""
        # The decoder amplifies rounding, so this stays in float32 under autocast.
        with torch.autocast(states.device.type, enabled=False):
            activations = self.activations(states.float())
            if multiply:
                factors = [multiply.get(name, 1.0) for name in self.names]
                activations = activations * activations.new_tensor(factors)
            return self.centre + activations @ self.decoder.T

    def save(self, path: Path) -> None:
        tensors = {name: tensor.cpu() for name, tensor in self.state_dict().items()}
        with atomic_path(path) as draft:
            save_file(tensors, draft, metadata={"names": json.dumps(self.names)})

    @classmethod
    def load(cls, path: Path) -> Self:
        with safe_open(path, "pt") as file:
            tensors = {name: file.get_tensor(name) for name in ("vectors", "decoder", "centre")}
            return cls(json.loads(file.metadata()["names"]), **tensors)


def check_factors(factors: Mapping[str, float], known: Sequence[str]) -> None:
    for name, factor in factors.items():
        if name not in known:
            nearest = ", ".join(difflib.get_close_matches(name, known, cutoff=0))
            raise InputError(f"{name!r} is not a concept of this model. Nearest: {nearest or '-'}.")
        if not (math.isfinite(factor) and factor >= 0):
            raise InputError(f"The factor for {name!r} must be finite and 0 or more, not {factor}.")
