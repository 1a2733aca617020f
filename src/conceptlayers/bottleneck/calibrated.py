"""The `tuned` recipe's layer: a bottleneck that knows how its concepts behave in a corpus."""

import torch
from torch import Tensor
from torch.nn.functional import normalize

from conceptlayers.backbones.batch import Batch
from conceptlayers.bottleneck.calibration import Calibration, ScoreSettings
from conceptlayers.bottleneck.layer import Bottleneck, Evidence
from conceptlayers.edits import Amounts


class CalibratedBottleneck(Bottleneck):
    """Scores are in standard deviations, and an edit touches only texts that have the concept."""

    recipe = "tuned"
    selective = True

    def __init__(
        self,
        plain: Bottleneck,
        calibration: Calibration,
        settings: ScoreSettings = ScoreSettings(),  # noqa: B008 - It is frozen.
    ) -> None:
        super().__init__(plain.names, plain.vectors, plain.decoder, plain.centre)
        self.calibration = calibration
        self.settings = settings
        self.evidence = Evidence(
            settings.text_evidence,
            settings.backing,
            settings.word_evidence,
            settings.shown_words,
            settings.shown_share,
        )

    def attenuated(
        self, activations: Tensor, content: Tensor, factors: Amounts, threshold: float | None
    ) -> Tensor:
        """Scale, in every token of a text, what the words that express a concept say.

        Earlier blocks have spread those words' meaning over the whole text, so editing them alone
        would leave most of it. docs/meaning.md has the formula.
        """
        threshold = self.settings.threshold if threshold is None else threshold
        centred = activations - self.calibration.token_mean
        scores = self.calibration.token_scores(activations)[..., factors.columns]
        shares = (scores - threshold).clamp(0, 1) * content[..., None]  # (batch, length, columns)
        directions = normalize(shares.mT @ centred, dim=-1)  # (batch, columns, concepts)
        weights = (factors.values - 1) * shares.amax(1)
        # Concepts that share words share a direction, which must be removed once and not once each.
        overlap = (directions @ directions.mT).abs() @ (-weights).clamp(min=0)[..., None]
        weights = torch.where(weights < 0, weights / overlap[..., 0].clamp(min=1), weights)
        return activations + (centred @ directions.mT * weights[:, None]) @ directions

    def expressed(self, scores: Tensor, word_scores: Tensor) -> Tensor:
        """The user's own concepts need less evidence: a word on which an edit would act."""
        own = torch.tensor([name in self.own for name in self.names])
        return super().expressed(scores, word_scores) | (
            own & (word_scores > self.settings.threshold).any(0)
        )

    def removable(self, batch: Batch) -> Tensor:
        return (
            (self.token_scores(batch.states) > self.settings.threshold) & batch.content[..., None]
        ).any(1)

    def token_scores(self, states: Tensor) -> Tensor:
        """(..., concepts), in standard deviations above the corpus's tokens."""
        return self.calibration.token_scores(self.activations(states))

    def text_scores(self, batch: Batch) -> Tensor:
        """(batch, concepts), in standard deviations above the corpus's texts."""
        activations = self.activations(batch.states)
        return self.calibration.text_scores(activations, batch.content, self.settings)
