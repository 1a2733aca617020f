"""Tables 1-3 in brief: the means by which the paper's claims of fidelity are judged."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Self

import pandas as pd

from conceptlayers.studies.layers.config import LayersConfig
from conceptlayers.studies.layers.tables import PUBLISHED
from conceptlayers.studies.shared.render import Cell, Number, ResultTable
from conceptlayers.studies.shared.summary import matching, ours

NAME = "fidelity"
_CAPTION = (
    "Means over the paper's data sets, from Tables 1-3. A change is in points. The claims table "
    "judges by these figures."
)


@dataclass(frozen=True)
class Measure:
    """A figure that both the paper and a run have for each data set."""

    title: str
    # From rows of metrics, ours or the paper's, to a figure for each data set that has one.
    figures: Callable[[pd.DataFrame], "pd.Series[float]"]


@dataclass(frozen=True)
class Means:
    """A measure's means over the data sets that both the paper and one recipe's rows have."""

    ours: Number
    theirs: Number
    datasets: list[str]

    @classmethod
    def of(cls, measure: Measure, rows: pd.DataFrame) -> Self | None:
        both = pd.DataFrame({"ours": measure.figures(rows), "theirs": published(measure)}).dropna()
        if both.empty:
            return None
        return cls(Number(both["ours"].mean()), Number(both["theirs"].mean()), list(both.index))


def _percent(
    rows: pd.DataFrame, metric: str, scope: str = "specific", layers: int = 1
) -> "pd.Series[float]":
    """Give one model's metric for each data set, as a mean over head seeds."""
    rows = matching(rows, metric=metric, scope=scope, layers=layers)
    return 100 * rows.groupby("dataset")["value"].mean()


ACCURACY = Measure(
    "The task-specific, single-layer model's change in accuracy",
    lambda rows: _percent(rows, "accuracy") - _percent(rows, "accuracy", "original", layers=0),
)
AGREEMENT = Measure(
    "The task-specific, single-layer model's agreement", lambda rows: _percent(rows, "agreement")
)
COMPATIBILITY = Measure(
    "The task-specific, single-layer model's backward-compatible agreement",
    lambda rows: _percent(rows, "compat_agreement"),
)
SECOND_LAYER = Measure(
    "The change in backward-compatible agreement from the task-specific single model to the "
    "double one",
    lambda rows: _percent(rows, "compat_agreement", layers=2) - _percent(rows, "compat_agreement"),
)
AGNOSTIC = Measure(
    "The task-agnostic, single-layer model's backward-compatible agreement",
    lambda rows: _percent(rows, "compat_agreement", "agnostic"),
)


def published(measure: Measure) -> "pd.Series[float]":
    """The paper's figure for each of its data sets."""
    return measure.figures(pd.read_csv(PUBLISHED / "concept_layers.csv"))


def fidelity_table(config: LayersConfig, metrics: pd.DataFrame, scale: str) -> ResultTable | None:
    """Tabulate each measure that the run has, unless it has none of the paper's data sets."""
    main = matching(metrics, variant="main")
    by_recipe = [main[main["recipe"].isin([recipe, "none"])] for recipe in config.recipe]
    rows: list[list[Cell]] = []
    for measure in (ACCURACY, AGREEMENT, COMPATIBILITY, SECOND_LAYER, AGNOSTIC):
        means = [each for own in by_recipe if (each := Means.of(measure, own))]
        if means:
            titles = ", ".join(config.data.tasks[name].title for name in means[0].datasets)
            rows.append([measure.title, titles, means[0].theirs, *(each.ours for each in means)])
    if not rows:
        return None
    header = ["Measure", "Data sets", "published", *map(ours, config.recipe)]
    return ResultTable(
        NAME, "Fidelity beside the published figures (%)", _CAPTION, header, rows, scale
    )
