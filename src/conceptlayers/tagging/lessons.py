"""How answers correct a concept: a logistic regression that is added to its logit.

The regression sees a passage only along the main axes of the fitted texts. That keeps it smooth,
and keeps any one passage's embedding out of the saved weights.
"""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np
import scipy
from numpy.typing import NDArray

from conceptlayers.tagging.arrays import Floats
from conceptlayers.tagging.background import Background
from conceptlayers.tagging.concepts import Lesson, NamedConcept

_AXES = 128  # or a third of all, if that is fewer
_AXIS_POWER = 0.75  # A weight's prior variance is its axis's variance to this power.


@dataclass(frozen=True)
class Prior:
    """A Gaussian over the correction. The variances are in log odds."""

    passage: float  # of a typical passage's correction
    intercept: float
    judge: float = 0.0  # of the factor on the judge's log odds, for a concept that it reads
    information: float = 0.0  # that earlier answers gave, which narrows the first two


@dataclass(frozen=True)
class Answers:
    """What was said of some texts. A text is as likely a mention as its likeliest passage."""

    embeddings: Floats  # (passages, size), centred
    log_odds: Floats  # (passages,): by the concept as it stands
    judged: Floats  # (passages,): the judge's part in that, before its factor
    rows: NDArray[np.int64]  # (passages,): the place of its text, ascending and without gaps
    targets: Floats  # (texts,): from 0 for no to 1 for yes
    weights: Floats  # (texts,)

    @classmethod
    def of_passages(
        cls, embeddings: Floats, log_odds: Floats, targets: Floats, weight: float = 1
    ) -> Self:
        """Answers about single passages, in whose log odds no judge has a part."""
        weights = np.full_like(log_odds, weight)
        return cls(embeddings, log_odds, 0 * weights, np.arange(len(weights)), targets, weights)

    def about(self, places: NDArray[np.intp], targets: Floats) -> Self:
        """New answers about some of these passages, each on its own."""
        answers = self.of_passages(self.embeddings[places], self.log_odds[places], targets)
        return replace(answers, judged=self.judged[places])

    def __add__(self, other: Self) -> Self:
        other = replace(other, rows=other.rows + len(self.targets))
        pairs = zip(vars(self).values(), vars(other).values(), strict=True)
        return type(self)(*map(np.concatenate, pairs))


@dataclass(frozen=True)
class Correction:
    """It adds `x @ weights + bias + judge * judged` to a passage's log odds."""

    weights: Floats  # (size,)
    bias: float
    judge: float = 0.0

    @classmethod
    def fit(cls, answers: Answers, prior: Prior, background: Background) -> Self:
        """The likeliest one, given the answers."""
        variances, axes = background.principal_axes
        count = min(_AXES, len(variances) // 3)
        variances, axes = variances[-count:], axes[:, -count:]
        spread = variances**_AXIS_POWER
        spread = np.append(spread * prior.passage / (spread @ variances), prior.intercept)
        spread /= 1 + prior.information * spread * np.append(variances, 1)
        scales = np.sqrt(np.append(spread, prior.judge))
        ones = np.ones(len(answers.rows))
        features = scales * np.column_stack([answers.embeddings @ axes, ones, answers.judged])
        last = np.cumsum(np.bincount(answers.rows)) - 1

        def loss(fitted: NDArray[np.float64]) -> tuple[float, NDArray[np.float64]]:
            log_odds = answers.log_odds + features @ fitted
            likeliest = np.lexsort([log_odds, answers.rows])[last]
            of_texts = log_odds[likeliest]
            losses = np.logaddexp(0, of_texts) - answers.targets * of_texts
            errors = answers.weights * (scipy.special.expit(of_texts) - answers.targets)
            total = answers.weights @ losses + fitted @ fitted / 2
            return total, errors @ features[likeliest] + fitted

        fitted = (
            scales
            * scipy.optimize.minimize(loss, np.zeros(len(scales)), jac=True, method="L-BFGS-B").x
        )
        return cls((axes @ fitted[:-2]).astype(np.float32), float(fitted[-2]), float(fitted[-1]))

    def of(self, embeddings: Floats, judged: Floats | float = 0.0) -> Floats:
        return np.asarray(embeddings @ self.weights + self.bias + self.judge * judged, np.float32)

    def added_to(self, concept: NamedConcept, temperature: float, answers: int = 0) -> NamedConcept:
        """The corrected concept, whose logits are log odds times the `temperature`."""
        weights = temperature * np.append(self.weights, [0, self.bias]).astype(np.float32)
        if concept.lesson:
            weights += concept.lesson.weights
        judging = concept.judging
        if judging:
            judging = replace(judging, weight=max(0, judging.weight + temperature * self.judge))
        return replace(concept, lesson=Lesson(weights, concept.answers + answers), judging=judging)
