"""The mean and covariance of a corpus's states at a cut, gathered in a stream."""

from dataclasses import dataclass
from pathlib import Path
from typing import Self

import torch
from safetensors.torch import load_file, save_file
from torch import Tensor

from conceptlayers.backbone import masked_mean
from conceptlayers.corpus import Corpus
from conceptlayers.errors import InputError
from conceptlayers.model import ConceptModel


@dataclass(frozen=True)
class Moments:
    """All that search, selection and the decoder need of a corpus. Float64, on the CPU."""

    mean: Tensor  # (width,), over tokens
    token_covariance: Tensor  # (width, width)
    text_covariance: Tensor  # (width, width), of each text's mean state

    @classmethod
    def measure(cls, model: ConceptModel, corpus: Corpus, cut: int) -> Self:
        model.check_cut(cut)
        if len(corpus) < 2:
            raise InputError(f"A variance needs at least 2 texts, but there are {len(corpus)}.")
        tokens, texts = _Sums(model.backbone.width), _Sums(model.backbone.width)
        for _, states, mask in model.stream(corpus, cut):
            tokens.add(states[mask])
            texts.add(masked_mean(states, mask))
        return cls(tokens.mean, tokens.covariance, texts.covariance)

    def variance(self, vectors: Tensor) -> Tensor:
        """The paper's V_T for (concepts, width) unit vectors: their variance over the texts."""
        vectors = vectors.double()
        return ((vectors @ self.text_covariance) * vectors).sum(1)

    def save(self, path: Path) -> None:
        save_file(vars(self), path)

    @classmethod
    def load(cls, path: Path) -> Self:
        return cls(**load_file(path))


class _Sums:
    def __init__(self, width: int) -> None:
        self.count = 0
        self.first = torch.zeros(width, dtype=torch.float64)
        self.second = torch.zeros(width, width, dtype=torch.float64)

    def add(self, rows: Tensor) -> None:
        rows = rows.cpu().double()
        self.count += len(rows)
        self.first += rows.sum(0)
        self.second += rows.T @ rows

    @property
    def mean(self) -> Tensor:
        return self.first / self.count

    @property
    def covariance(self) -> Tensor:
        return self.second / self.count - self.mean.outer(self.mean)
