"""From judged samples to the rows of `metrics.csv`, each with its 95% interval."""

from collections.abc import Callable, Iterator
from typing import Any

import numpy as np
import pandas as pd
from scipy.stats import binomtest

from conceptlayers.studies.shared.metrics import Floats, estimate
from conceptlayers.studies.shared.summary import matching

ALL = "all"  # the `concept` of a figure over all classes
Row = dict[str, Any]


def sample_rows(samples: pd.DataFrame, resamples: int, seed: int) -> Iterator[Row]:
    """Measure each method on all of its samples, and its on-topic rate for each class."""
    keys = ["dataset", "scope", "variant", "factor"]
    for values, own in samples.groupby(keys, sort=False):
        key = dict(zip(keys, values, strict=True))
        peers = matching(samples, dataset=key["dataset"], scope=key["scope"])
        for metric, figure in _figures(own, peers, resamples, seed).items():
            yield {**key, "concept": ALL, "metric": metric, **figure}
        for concept, rows in own.groupby("concept", sort=False):
            yield {**key, "concept": concept, "metric": "on_topic", **share(rows["on_topic"])}


def _figures(own: pd.DataFrame, peers: pd.DataFrame, resamples: int, seed: int) -> dict[str, Row]:
    """Measure one method's samples, alone and beside the baselines among their `peers`."""
    figures = {"on_topic": share(own["on_topic"])}
    for column in ("answers", "succeeds"):
        if column in own and own[column].notna().all():
            figures[column] = share(own[column])
    summaries: dict[str, Callable[[Floats], Any]] = {
        "perplexity": np.median,
        "distinct_bigrams": np.mean,
    }
    for column, statistic in summaries.items():
        if column in own and own[column].notna().any():
            figures[column] = estimate(_known(own[column]), resamples, seed, statistic)

    comparisons: dict[str, tuple[str, str, Callable[[Floats, Floats], Any]]] = {
        "perplexity_ratio": ("perplexity", "unsteered", lambda a, b: np.median(a) / np.median(b)),
        "on_topic_ratio": ("on_topic", "unsteered", lambda a, b: a.mean() / (b.mean() or np.nan)),
        "over_prompting": ("on_topic", "prompt", lambda a, b: a.mean() - b.mean()),
        "succeeds_over_prompting": ("succeeds", "prompt", lambda a, b: a.mean() - b.mean()),
    }
    for metric, (column, baseline, comparison) in comparisons.items():
        if column not in figures:
            continue
        ours = _known(own[column])
        theirs = _known(matching(peers, variant=baseline)[column])
        is_baseline = own["variant"].iloc[0] in {baseline, "unsteered"}
        if not is_baseline and len(ours) and theirs.any():
            figures[metric] = compare(ours, theirs, comparison, resamples, seed)
    return figures


def share(flags: "pd.Series[Any]") -> Row:
    """Give the share of true flags with Wilson's interval, which is sound near 0 and 1 too."""
    hits = int(flags.sum())
    low, high = binomtest(hits, len(flags)).proportion_ci(method="wilson")
    return {"value": hits / len(flags), "n": len(flags), "ci_low": low, "ci_high": high}


def compare(
    ours: Floats,
    theirs: Floats,
    statistic: Callable[[Floats, Floats], Any],
    resamples: int,
    seed: int,
) -> Row:
    """Give a statistic of two groups of samples, with an interval from resampling each."""
    rng = np.random.default_rng(seed)
    values = [
        statistic(rng.choice(ours, len(ours)), rng.choice(theirs, len(theirs)))
        for _ in range(resamples)
    ]
    low, high = np.nanquantile(values, [0.025, 0.975])
    value = float(statistic(ours, theirs))
    return {"value": value, "n": len(ours), "ci_low": low, "ci_high": high}


def bottleneck_rows(losses: pd.DataFrame, resamples: int, seed: int) -> Iterator[Row]:
    """Measure each model's perplexity over all held-out tokens. The interval resamples texts."""

    def perplexity(texts: Floats) -> Any:
        loss, tokens = texts.sum(0)
        return np.exp(loss / tokens)

    for (variant, count), own in losses.groupby(["variant", "k"], sort=False, dropna=False):
        figure = estimate(own[["loss", "tokens"]].to_numpy(float), resamples, seed, perplexity)
        yield {"variant": variant, "k": count, "metric": "perplexity", **figure}

    # The ratio of two perplexities is the perplexity of each text's difference in loss.
    for count, own in losses.groupby("k"):
        before = matching(own, variant="no_weld")
        after = matching(own, variant="main")
        changes = after["loss"].to_numpy() - before["loss"].to_numpy()
        figure = estimate(np.column_stack([changes, after["tokens"]]), resamples, seed, perplexity)
        yield {"variant": "main", "k": count, "metric": "perplexity_ratio", **figure}


def _known(values: "pd.Series[Any]") -> Floats:
    return values.dropna().to_numpy(float)
