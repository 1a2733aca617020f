"""What decides how a text is read, beside the concepts. It is saved with the model."""

from dataclasses import dataclass
from typing import Any, Literal, Self

import numpy as np
import scipy
from numpy.typing import NDArray


@dataclass(frozen=True)
class ReadingSettings:
    """The numbers are in logits. A passage mentions a concept if its logit is over 0."""

    language: str = "english"  # of the fitted texts, as `STOP_WORDS` names it
    readable: tuple[str, ...] = ("english",)  # the languages that the encoder knows
    temperature: float = 1.5  # Logits are divided by this to give calibrated probabilities.
    keyword_bonus: float = 5.0  # for a passage that has the very words of a concept's name
    # "It was cold" has the logits of the passage before it, less this.
    reference_cost: float = 1.5
    # Static embeddings are unreliable for the words of a concept that had fewer fitted passages
    # than `fast_unfamiliar`. So fast reading hands a passage to the encoder if it has a rare token
    # whose own logit for such a concept is above minus `fast_margin`.
    fast_unfamiliar: float = 10.0
    fast_margin: float = 1.0
    respells: bool = True  # whether a typo of one of the texts' common words is read as that word
    precision: Literal["auto", "float32"] = "auto"  # "auto" embeds in bf16 where that is native.

    def probabilities(self, logits: NDArray[np.float32]) -> NDArray[np.float64]:
        """The probability that people would call each of these a mention."""
        probabilities: NDArray[np.float64] = scipy.special.expit(
            logits.astype(np.float64) / self.temperature
        )
        return probabilities

    @classmethod
    def from_json(cls, saved: dict[str, Any]) -> Self:
        """Format 3 respelt nothing, and read in float32. Its splitter's lists have been mended."""
        kept: dict[str, Any] = {"respells": False, "precision": "float32", **saved}
        kept["readable"] = tuple(saved["readable"])
        kept.pop("grammar", None)
        return cls(**kept)
