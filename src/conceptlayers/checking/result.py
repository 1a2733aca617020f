"""`Check`: how right a concept is on some texts."""

import math
from dataclasses import dataclass

import pandas as pd

from conceptlayers.io.escaping import terminal

_PRINTED_MISTAKES = 5  # of each kind
_PRINTED_CHARACTERS = 90


@dataclass(frozen=True, repr=False, eq=False)
class Check:
    """What `check` measured. Each `_low` and `_high` is an end of a 95% interval.

    A figure with nothing to measure, such as the precision of a concept that tags no text, is NaN.
    """

    concept: str
    share: float  # of the texts that truly mention it, by the judge
    share_low: float
    share_high: float
    precision: float  # the share of the tagged texts that truly mention it
    precision_low: float
    precision_high: float
    recall: float  # the share of the texts that truly mention it that are tagged
    recall_low: float
    recall_high: float
    tagged_share: float  # the tagger's own count, as a share
    answers: pd.DataFrame  # the judged texts: `row`, `text`, `tagged` and `answer`
    fingerprint: str  # of the texts, and of the concept as it then was

    @property
    def mistakes(self) -> pd.DataFrame:
        """The rows of `answers` on which the tagger was wrong."""
        return self.answers[self.answers["tagged"] != self.answers["answer"]]

    @property
    def missed(self) -> list[str]:
        """The texts that should have been tagged. `teach` takes them as `yes`."""
        return self.mistakes["text"][self.mistakes["answer"]].tolist()

    @property
    def wrongly_tagged(self) -> list[str]:
        """The texts that should not have been tagged. `teach` takes them as `no`."""
        return self.mistakes["text"][~self.mistakes["answer"]].tolist()

    def figure(self, name: str) -> str:
        """The share, precision or recall with its interval, in words."""
        value, low, high = (getattr(self, name + end) for end in ("", "_low", "_high"))
        return "unknown" if math.isnan(value) else f"{value:.1%} ({low:.1%} to {high:.1%})"

    def __repr__(self) -> str:
        lines = [
            f"Check of {self.concept!r} by {len(self.answers)} answers, with 95% intervals",
            f"share      {self.figure('share')}; the tagger counts {self.tagged_share:.1%}",
            f"precision  {self.figure('precision')}",
            f"recall     {self.figure('recall')}",
        ]
        for title, texts in {"Missed": self.missed, "Wrongly tagged": self.wrongly_tagged}.items():
            lines += [f"{title}: {len(texts)}"] if texts else []
            for text in texts[:_PRINTED_MISTAKES]:
                lines.append(f"  {terminal(str(text))[:_PRINTED_CHARACTERS]}")
        return "\n".join(lines)
