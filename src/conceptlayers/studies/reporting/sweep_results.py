"""A sweep's summary table and plots, from its `metrics.csv`."""

from dataclasses import dataclass
from pathlib import Path

import pandas as pd
from matplotlib.axes import Axes

from conceptlayers.studies.registry import STUDIES
from conceptlayers.studies.shared.plotting import panels, save_figure
from conceptlayers.studies.shared.render import Cell, ResultTable
from conceptlayers.studies.shared.summary import matching, summarise

_HEADLINES = {metric: each for study in STUDIES for metric, each in study.headlines.items()}
_MODEL = ["dataset", "recipe", "scope", "layers"]
_SEEDS = ["weld_seed", "config.seed"]
_MAX_LEGEND_LINES = 12


@dataclass(frozen=True)
class SweepResults:
    """A sweep's metrics, in which each of the `swept` keys is a column."""

    metrics: pd.DataFrame
    swept: list[str]
    source: str

    def table(self) -> ResultTable:
        """Make a row for each model at each point, with a column for each headline metric."""
        title = f"Sweep over {', '.join(self.swept)}"
        caption = (
            "Each study's main measures, for each model at each point. They are on test rows, and "
            "means over head seeds. Shares are in %, and brackets are 95% intervals."
        )
        return self._tabulate("sweep", title, caption, self._headlines(), self.swept)

    def spread(self) -> ResultTable | None:
        """If the sweep is over seeds, give each figure's mean and spread over them."""
        seeds = [key for key in self.swept if key in _SEEDS]
        if not seeds:
            return None
        names = " and ".join(key.removeprefix("config.") for key in seeds)
        others = [key for key in self.swept if key not in seeds]
        by_point = [*self.swept, *_MODEL, "metric"]
        rows = self._headlines().groupby(by_point, sort=False, dropna=False)["value"].mean()
        caption = (
            f"The mean ± standard deviation over {len(self.metrics.groupby(seeds))} values of "
            f"{names}, on test rows. Each value is itself a mean over head seeds. Shares are in %."
        )
        title = f"How much the figures vary with {names}"
        return self._tabulate("sweep_spread", title, caption, rows.reset_index(), others)

    def _tabulate(
        self, name: str, title: str, caption: str, rows: pd.DataFrame, keys: list[str]
    ) -> ResultTable:
        shown = [metric for metric in _HEADLINES if metric in set(rows["metric"])]
        cells: list[list[Cell]] = []
        for key, own in rows.groupby([*keys, *_MODEL], sort=False, dropna=False):
            figures = [
                summarise(matching(own, metric=metric), _HEADLINES[metric].digits)
                for metric in shown
            ]
            cells.append([*map(_text, key), *figures])
        header = [*keys, *_MODEL, *(_HEADLINES[metric].title for metric in shown)]
        return ResultTable(name, title, caption, header, cells, self.source)

    def draw(self, folder: Path) -> None:
        """Plot against each swept key: the headline metrics, and then all of each study's."""
        main = matching(self.metrics, variant="main")
        for key in self.swept:
            name = "".join(c if c.isalnum() else "_" for c in key)
            self._figure(folder / f"sweep_{name}.png", self._headlines(), key, "The main measures")
            for study, rows in main.groupby("study"):
                self._figure(
                    folder / f"sweep_{name}_{study}.png",
                    rows,
                    key,
                    f"All metrics of the {study} study",
                )

    def _headlines(self) -> pd.DataFrame:
        """Return the rows that the studies name as their headlines, in their original order."""
        main = matching(self.metrics, variant="main")
        chosen: list[int] = []
        for study in STUDIES:
            for metric, headline in study.headlines.items():
                rows = matching(main, study=study.name, metric=metric)
                if not rows.empty:
                    chosen.extend(headline.rows(rows).index)
        return main[main.index.isin(chosen)]

    def _figure(self, path: Path, rows: pd.DataFrame, key: str, title: str) -> None:
        """Save a figure with a panel for each metric in `rows`."""
        by_metric = list(rows.groupby("metric", sort=False))
        if not by_metric:
            return
        axes = panels(len(by_metric), height=2.7, width=3.3)
        for axis, (metric, own) in zip(axes, by_metric, strict=True):
            self._panel(axis, own, key)
            headline = _HEADLINES.get(str(metric))
            axis.set_title(headline.title if headline else str(metric), fontsize=9)
        caption = (
            f"Each panel follows one metric on test rows as {key} changes, on a scale of its own. "
            "Shares run from 0 to 1, and bands are 95% intervals."
        )
        save_figure(axes, path, f"{title}, by {key}", caption, self.source)

    def _panel(self, axis: Axes, rows: pd.DataFrame, key: str) -> None:
        """Plot one metric against `key`, with a line for each combination of what else varies."""
        values = pd.Series(self.metrics[key].unique())
        places = pd.to_numeric(values, errors="coerce")
        if places.isna().any():
            places = pd.Series(range(len(values)))
        elif 0 < 10 * places.min() <= places.max():
            axis.set_xscale("log")
            axis.minorticks_off()
        rows = rows.assign(place=rows[key].map(dict(zip(values, places, strict=True))))
        others = [*_MODEL, "concept", "factor", "k", *(k for k in self.swept if k != key)]
        varying = [column for column in others if rows[column].nunique(dropna=False) > 1]
        lines = list(rows.groupby(varying or ["metric"], dropna=False, sort=False))
        for line, own in lines:
            means = own.groupby("place")[["value", "ci_low", "ci_high"]].mean()
            label = " ".join(filter(None, map(_text, line)))
            (drawn,) = axis.plot(means["value"], marker="o", markersize=4, label=label)
            band = (means.index, means["ci_low"], means["ci_high"])
            axis.fill_between(*band, color=drawn.get_color(), alpha=0.15, linewidth=0)
        axis.set_xticks(places, values, fontsize=8, parse_math=False)
        axis.set_xlabel(key, parse_math=False)
        if 1 < len(lines) <= _MAX_LEGEND_LINES:
            for text in axis.legend(fontsize=7).get_texts():
                text.set_parse_math(False)


def _text(value: object) -> str:
    if isinstance(value, float):
        return "" if pd.isna(value) else f"{value:g}"
    return str(value)
