"""A study's main figures, each beside that of its strongest baseline."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace
from pathlib import Path

import pandas as pd

from conceptlayers.studies.shared.render import SHOWN_IN, Cell, Number, ResultTable
from conceptlayers.studies.shared.summary import matching, number

# The values that a method's rows of `metrics.csv` have, by column.
Method = Mapping[str, object]

HEADER = ["Question", "Data", "Ours", "Baseline", "Strongest baseline", "Cost", SHOWN_IN]
_CAPTION = (
    "Our figure on held-out rows, beside the best of the baselines that were measured on the same "
    "data. Brackets are 95% intervals."
)
# Doing nothing may well be the strongest baseline, so it competes wherever it was measured.
_DOING_NOTHING: Mapping[str, Method] = {
    "no steering": {"variant": "unsteered"},
    "no edit": {"variant": "unedited"},
}


@dataclass(frozen=True)
class Comparison:
    """A question that one metric answers, for our method and for its baselines."""

    question: str
    metric: str
    ours: Method
    baselines: Mapping[str, Method]  # by the name that a reader sees
    shown_in: str  # the name of the table that has all of them
    lower_is_better: bool = False
    costs: tuple[str, str] | None = None  # a metric of what a method spoils, and its name

    def row(self, data: str, metrics: pd.DataFrame) -> list[Cell] | None:
        """Answer from the metrics of one data set, unless they lack ours or all the baselines."""
        ours = _figure(metrics, self.ours, self.metric)
        methods = {**self.baselines, **_DOING_NOTHING}
        figures = {name: _figure(metrics, m, self.metric) for name, m in methods.items()}
        baselines = {name: figure for name, figure in figures.items() if figure}
        if not (ours and baselines):
            return None
        best = min if self.lower_is_better else max
        name = best(baselines, key=lambda name: baselines[name].value)
        cost = self._cost(metrics, methods[name])
        return [self.question, data, ours, baselines[name], name, cost, self.shown_in]

    def _cost(self, metrics: pd.DataFrame, baseline: Method) -> str | None:
        if not self.costs:
            return None
        metric, name = self.costs
        figures = [_figure(metrics, method, metric) for method in (self.ours, baseline)]
        shown = [str(replace(figure, interval=None)) if figure else "-" for figure in figures]
        return f"{name}: {' against '.join(shown)}"


def write_comparisons(
    folder: Path, study: str, title: str, rows: Iterable[list[Cell] | None], source: str
) -> None:
    """Write the table `comparisons_<study>` from `Comparison.row`'s rows, if there are any."""
    known = [row for row in rows if row]
    if known:
        ResultTable(f"comparisons_{study}", title, _CAPTION, HEADER, known, source).write(folder)


def _figure(metrics: pd.DataFrame, method: Method, metric: str) -> Number | None:
    return number(matching(metrics, **method), metric=metric)
