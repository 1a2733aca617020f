"""From each sentence's or word's score to rows of `metrics.csv`. Intervals resample sentences."""

from collections.abc import Iterator

import numpy as np
import pandas as pd
from scipy.stats import spearmanr

from conceptlayers.studies.fill_mask.completions import BASELINES, BERT, FILTERED, FRAMES
from conceptlayers.studies.fill_mask.disputes import normalised
from conceptlayers.studies.shared.metrics import Floats, estimate

KEY = ["recipe", "variant", "metric", "k"]
Row = dict[str, object]


def mean_rows(values: pd.DataFrame, resamples: int, seed: int) -> Iterator[Row]:
    """Average each measure's `value` over the `question`s, and add the gains in coverage."""
    for key, group in pd.concat([values, *_gains(values)]).groupby(KEY, sort=False):
        figure = estimate(group["value"].to_numpy(), resamples, seed)
        yield {**dict(zip(KEY, key, strict=True)), **figure}


def dispute_rows(disputed: pd.DataFrame, resamples: int, seed: int) -> Iterator[Row]:
    """Average over completions, as the paper does, and subtract the lowered from the raised."""
    scores = disputed.assign(normalised=normalised(disputed))
    for scenario, rows in scores.groupby("scenario"):
        for column in ("score",) if scenario == "buffer" else ("score", "normalised"):
            sums = _sums(rows, column)
            if len(sums):
                figure = estimate(sums.to_numpy(), resamples, seed, _pooled_mean)
                yield {"metric": f"{scenario}_{column}", **figure, "n": sums["count"].sum()}

    sides = [_sums(scores[scores["scenario"] == side], "score") for side in ("raised", "lowered")]
    if all(len(side) for side in sides):
        both = pd.concat(sides, axis=1).fillna(0).to_numpy()
        figure = estimate(both, resamples, seed, _pooled_difference)
        yield {"metric": "dispute_gain", **figure, "n": both[:, 1::2].sum()}


def agreement_rows(people: Floats, model: Floats, resamples: int, seed: int) -> Iterator[Row]:
    """Compare two raters' scores of the same items. These intervals resample the items."""
    pairs = np.c_[people, model]
    correlation = estimate(pairs, resamples, seed, lambda rows: spearmanr(*rows.T).statistic)
    yield {"metric": "rater_correlation", **correlation}
    yield {"metric": "rater_leniency", **estimate(model - people, resamples, seed)}
    for score in np.unique(model):
        figure = estimate(people[model == score], resamples, seed)
        yield {"metric": "peoples_score", "factor": score, **figure}


def _gains(values: pd.DataFrame) -> Iterator[pd.DataFrame]:
    """Subtract the baselines' coverage from the others', for each sentence and k."""

    def gain(rows: pd.DataFrame, baseline: "pd.Series[float]", metric: str) -> pd.DataFrame:
        return rows.assign(metric=metric, value=rows["value"] - rows["question"].map(baseline))

    for _, rows in values[values["metric"] == "coverage"].groupby("k"):
        by_system = rows.pivot(index="question", columns=["recipe", "variant"], values="value")
        better = max((by_system[BERT], by_system[FILTERED]), key=lambda column: column.mean())
        yield gain(rows[~rows["recipe"].isin([BERT[0], FILTERED[0]])], better, "coverage_gain")
        yield gain(rows[~rows["recipe"].isin(BASELINES)], by_system[FRAMES], "coverage_over_frames")


def _sums(words: pd.DataFrame, column: str) -> pd.DataFrame:
    """Give each sentence's `sum` and `count` of a column."""
    return words.dropna(subset=column).groupby("question")[column].agg(["sum", "count"])


def _pooled_mean(sums_and_counts: Floats) -> float:
    total, count = sums_and_counts.sum(0)
    return float(total / count) if count else np.nan


def _pooled_difference(both: Floats) -> float:
    return _pooled_mean(both[:, :2]) - _pooled_mean(both[:, 2:])
