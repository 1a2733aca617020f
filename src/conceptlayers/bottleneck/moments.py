"""Means and covariances of a corpus's states at a cut, gathered in a stream."""

from dataclasses import dataclass
from pathlib import Path
from typing import Self

import torch
from safetensors.torch import load_file, save_file
from torch import Tensor

from conceptlayers.backbones.batch import masked_mean
from conceptlayers.backbones.corpus import Corpus
from conceptlayers.bottleneck.network import Network
from conceptlayers.errors import InputError

_SAMPLE_TEXTS = 4096


@dataclass(frozen=True)
class Moments:
    """All that vectors, selection and the decoder need of a corpus. Float64, on the CPU."""

    mean: Tensor  # (width,), over tokens
    token_covariance: Tensor  # (width, width)
    text_covariance: Tensor  # (width, width), of each text's mean state
    content_mean: Tensor  # as `mean`, without markers and prompts
    content_covariance: Tensor
    cross_covariance: Tensor  # of content tokens here (rows) and at the original's semantic depth
    sample: Tensor  # (texts, width): the mean content state of the first texts

    @classmethod
    def measure(cls, network: Network, corpus: Corpus, cut: int) -> Self:
        """Read the corpus once, as `network` represents it at `cut`."""
        network.check_cut(cut)
        if len(corpus) < 2:
            raise InputError(f"A variance needs at least 2 texts, but there are {len(corpus)}.")
        width = network.backbone.width
        semantic = network.backbone.semantic_depth
        tokens = _Sums(width, width)
        texts = _Sums(width, width)
        words = _Sums(width, 2 * width)
        sample = torch.zeros(min(len(corpus), _SAMPLE_TEXTS), width, dtype=torch.float64)
        for batch in network.stream(corpus, cut):
            meanings = corpus.states(batch.rows, [semantic])[semantic]
            tokens.add(batch.states[batch.ordinary])
            texts.add(masked_mean(batch.states, batch.ordinary))
            content = batch.content & corpus.teacher.carried(batch, semantic, meanings).content
            words.add(torch.cat([batch.states[content], meanings[content]], 1))
            early = batch.rows < len(sample)
            means = masked_mean(batch.states, batch.content).cpu().double()
            sample[batch.rows[early]] = means[torch.from_numpy(early)]
        if not words.count:
            raise InputError("The texts have no words in them.")
        own, cross = (part.contiguous() for part in words.covariance.split(width, 1))
        return cls(tokens.mean, tokens.covariance, texts.covariance, words.mean, own, cross, sample)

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
    """Running sums of rows, and of their first `width` columns' products with all `columns`."""

    def __init__(self, width: int, columns: int) -> None:
        self.count = 0
        self.width = width
        self.first = torch.zeros(columns, dtype=torch.float64)
        self.second = torch.zeros(width, columns, dtype=torch.float64)

    def add(self, rows: Tensor) -> None:
        rows = rows.cpu().double()
        self.count += len(rows)
        self.first += rows.sum(0)
        self.second += rows[:, : self.width].T @ rows

    @property
    def mean(self) -> Tensor:
        return self.first[: self.width] / self.count

    @property
    def covariance(self) -> Tensor:
        return self.second / self.count - self.mean.outer(self.first / self.count)
