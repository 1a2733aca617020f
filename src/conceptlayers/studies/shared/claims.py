"""A published claim, with the rule by which a run's metrics decide it."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from enum import StrEnum

import pandas as pd

CONCEPT_LAYERS_PAPER = (
    "Concept Layers: Enhancing Interpretability and Intervenability via LLM Conceptualization "
    "(Bidusa and Markovitch, 2025)"
)


class Verdict(StrEnum):
    REPRODUCED = "reproduced"
    INCONCLUSIVE = "inconclusive"
    NOT_REPRODUCED = "not reproduced"
    NOT_TESTABLE = "not testable with this data"

    @classmethod
    def of(cls, passes: bool, fails: bool) -> "Verdict":
        """Evidence that neither passes nor fails a rule is inconclusive."""
        if passes:
            return cls.REPRODUCED
        return cls.NOT_REPRODUCED if fails else cls.INCONCLUSIVE


@dataclass(frozen=True)
class Outcome:
    """Our figure, written as in the tables that the claim links to, and the rule's verdict."""

    figure: str
    verdict: Verdict
    basis: str = ""  # sentences on what the verdict rests on, where the rule doesn't say it all


@dataclass(frozen=True)
class Claim:
    """One row of the claims table.

    `test` gets the study's rows of `metrics.csv` for one recipe and for the study's baselines. It
    returns `None` if they lack the figure.
    """

    text: str
    paper: str  # its title and authors
    theirs: str  # the published figure
    rule: str
    test: Callable[[pd.DataFrame], Outcome | None]
    needs: str = "its figure"  # what a run lacks if `test` settles nothing
    needs_full_weld: bool = False  # A weld shorter than the published one can't settle it.
    all_variants: bool = False  # `test` gets the controls' rows too.
    shown_in: Sequence[str] = ()  # the names of the tables and figures that have our figure
