"""Calibrated scores: how unusual a concept's activation is, beside those of a corpus."""

import math
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Self

import torch
from torch import Tensor

from conceptlayers.backbones.buffers import Buffers


@dataclass(frozen=True)
class ScoreSettings:
    """All that a calibrated layer's scores and edits depend on. It is saved with the model."""

    # A text's score lies between the mean of its tokens' scores (sharpness 0), which tells its
    # topic, and their maximum, which finds a mention.
    sharpness: float = 0.4
    # So many imaginary average tokens join each text, so that one odd word can't give a three-word
    # text an extreme score.
    prior_tokens: int = 30
    threshold: float = 2.5  # An edit starts to act at this token score, and acts fully one higher.
    text_evidence: float = 2.0  # These five are as in `Evidence`.
    backing: float = 4.0
    word_evidence: float = 6.5
    shown_words: int = 5
    shown_share: float = 0.75


class Calibration(Buffers):
    """Statistics of activations on content tokens, and of their pooled values on texts."""

    token_mean: Tensor  # each (concepts,)
    token_scale: Tensor
    text_mean: Tensor
    text_scale: Tensor

    @classmethod
    def fit(
        cls, mean: Tensor, covariance: Tensor, batches: Iterable[tuple[Tensor, Tensor]]
    ) -> Self:
        """From the activations' moments, and batches of activations with their content masks."""
        scale = covariance.diagonal().clamp(min=1e-12).sqrt()
        tokens = {"token_mean": mean, "token_scale": scale}
        raw = cls(**tokens, text_mean=torch.zeros_like(mean), text_scale=torch.ones_like(mean))
        pooled = torch.cat(
            [raw.text_scores(a.cpu(), content.cpu(), ScoreSettings()) for a, content in batches]
        )
        return cls(**tokens, text_mean=pooled.mean(0), text_scale=pooled.std(0).clamp(min=1e-6))

    def token_scores(self, activations: Tensor) -> Tensor:
        """(..., concepts), in standard deviations above the corpus's tokens."""
        return (activations - self.token_mean) / self.token_scale

    def text_scores(self, activations: Tensor, content: Tensor, settings: ScoreSettings) -> Tensor:
        """(batch, length, concepts) to (batch, concepts), in standard deviations of its texts."""
        evidence = (settings.sharpness * self.token_scores(activations)).clamp(max=80).exp()
        # The mean evidence of a standard normal score.
        typical = math.exp(settings.sharpness**2 / 2)
        total = (evidence * content[..., None]).sum(1) + settings.prior_tokens * typical
        tokens = content.sum(1, keepdim=True) + settings.prior_tokens
        pooled = (total / tokens).log() / settings.sharpness
        return (pooled - self.text_mean) / self.text_scale
