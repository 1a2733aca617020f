"""Calibrated scores: how unusual a concept's activation is, beside those of a corpus."""

import math
from collections.abc import Iterable
from typing import Self

import torch
from torch import Tensor

from conceptlayers.backbones.buffers import Buffers

# A text's score lies between the mean of its tokens' scores (sharpness 0), which tells its topic,
# and their maximum, which finds a mention.
_SHARPNESS = 0.4
# So many imaginary average tokens join each text, so that one odd word can't give a three-word text
# an extreme score.
_PRIOR_TOKENS = 30


class Calibration(Buffers):
    """Statistics of activations on content tokens, and of their pooled values on texts."""

    token_mean: Tensor  # each (concepts,)
    token_scale: Tensor
    text_mean: Tensor
    text_scale: Tensor
    correlation: Tensor  # (concepts, concepts), over tokens. Unused, but part of format 1

    @classmethod
    def fit(
        cls, mean: Tensor, covariance: Tensor, batches: Iterable[tuple[Tensor, Tensor]]
    ) -> Self:
        """From the activations' moments, and batches of activations with their content masks."""
        scale = covariance.diagonal().clamp(min=1e-12).sqrt()
        tokens = {"token_mean": mean, "token_scale": scale}
        tokens["correlation"] = covariance / scale.outer(scale)
        raw = cls(**tokens, text_mean=torch.zeros_like(mean), text_scale=torch.ones_like(mean))
        pooled = torch.cat([raw.text_scores(a.cpu(), content.cpu()) for a, content in batches])
        return cls(**tokens, text_mean=pooled.mean(0), text_scale=pooled.std(0).clamp(min=1e-6))

    def token_scores(self, activations: Tensor) -> Tensor:
        """(..., concepts), in standard deviations above the corpus's tokens."""
        return (activations - self.token_mean) / self.token_scale

    def text_scores(self, activations: Tensor, content: Tensor) -> Tensor:
        """(batch, length, concepts) to (batch, concepts), in standard deviations of its texts."""
        evidence = (_SHARPNESS * self.token_scores(activations)).clamp(max=80).exp()
        typical = math.exp(_SHARPNESS**2 / 2)  # The mean evidence of a standard normal score.
        total = (evidence * content[..., None]).sum(1) + _PRIOR_TOKENS * typical
        pooled = (total / (content.sum(1, keepdim=True) + _PRIOR_TOKENS)).log() / _SHARPNESS
        return (pooled - self.text_mean) / self.text_scale
