"""Measure every edit's outcomes with intervals, and render the study's tables."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any, TypedDict

import pandas as pd

from conceptlayers.studies.counterfactuals import fairness, pairs, tables
from conceptlayers.studies.counterfactuals.config import Counterfactuals
from conceptlayers.studies.counterfactuals.figures import draw_flips
from conceptlayers.studies.shared.comparisons import write_comparisons
from conceptlayers.studies.shared.sentences import SENTENCES
from conceptlayers.studies.shared.summary import read_json

# The `recipe` of each variant that has one. The others edit the original.
_RECIPES = dict.fromkeys(["main", "words", "unrelated", "planted", "unplanted"], "attach")
_RECIPES |= dict.fromkeys(["bottleneck", "multiply"], "tuned")
_NAMES = {"cebab": "reviews", "bios": "biographies"}


class Removals(TypedDict):
    """The folders with one model's outcomes on CEBaB."""

    title: str
    folders: list[Path]


def run(
    out: Path,
    *,
    settings: Counterfactuals,
    reviews: Path | None,
    removals: dict[str, Removals],
    complaints: Path | None,
    shortcuts: Path | None,
    bios: Path | None,
    encoder: str,
    origins: dict[str, str],
    resamples: int,
    seed: int,
) -> None:
    """Write the study's results. `origins` says in a sentence whose each data set is."""
    rows: list[dict[str, Any]] = []
    for scope, model in removals.items():
        outcomes = pd.concat(map(_outcomes, model["folders"]), ignore_index=True)
        key = {"dataset": "cebab", "scope": scope}
        rows += [key | row for row in _aspect_rows(outcomes, resamples, seed)]
    if complaints:
        figures: Any = pd.read_csv(complaints / "test.csv").to_dict("records")
        rows += [{"dataset": SENTENCES, "scope": "encoder"} | row for row in figures]
    if shortcuts and settings.shortcuts:
        rows += _shortcut_rows(_outcomes(shortcuts), settings.shortcuts.top)
    if bios:
        for variant, own in _outcomes(bios).groupby("variant", sort=False):
            key = {"dataset": "bios", "scope": "encoder", "variant": str(variant)}
            rows += [key | row for row in fairness.measure(own, resamples, seed)]
    metrics = pd.DataFrame(rows).assign(study="counterfactuals")
    metrics["recipe"] = metrics["variant"].map(_RECIPES).fillna("none")
    metrics.to_csv(out / "metrics.csv", index=False)

    titles = {scope: model["title"] for scope, model in removals.items()}
    scales = []
    if reviews:
        fitted = len(pd.read_parquet(reviews / "train.parquet"))
        scale = f"Edits of aspects are fitted on {fitted:,} training reviews. {origins['cebab']}"
        tables.aspects(metrics, settings, titles, scale).write(out / "tables")
        tables.each_aspect(metrics, settings, titles, scale).write(out / "tables")
        draw_flips(out / "figures" / "counterfactual_flips.png", metrics, titles, scale)
        scales.append(scale)
    if complaints and settings.complaints:
        table = tables.complaints(metrics, settings.complaints, encoder, origins["sentences"])
        table.write(out / "tables")
    if shortcuts and settings.shortcuts:
        table = tables.shortcuts(
            _outcomes(shortcuts), settings.shortcuts, encoder, origins["cebab"]
        )
        table.write(out / "tables")
    if bios and settings.bios:
        counts = read_json(bios / "rows.json")
        scale = (
            f"{encoder} is attached on {counts['attached']:,} biographies. Its logistic heads have "
            f"{counts['train']:,} training rows, and {counts['test']:,} test rows. "
            f"{origins['bios']}"
        )
        tables.attribute(metrics, settings.bios, scale).write(out / "tables")
        scales.append(scale)
    names = {
        name: f"Model-written {_NAMES[name]}"
        if origin == tables.STAND_IN
        else _NAMES[name].capitalize()
        for name, origin in origins.items()
        if name in _NAMES
    }
    compared = tables.comparisons(metrics, titles, names)
    write_comparisons(
        out / "tables", "counterfactuals", "Counterfactuals", compared, " ".join(scales)
    )


def _outcomes(folder: Path) -> pd.DataFrame:
    return pd.read_parquet(folder / "outcomes.parquet")


def _shortcut_rows(outcomes: pd.DataFrame, top: int) -> Iterator[dict[str, Any]]:
    """For each list, the share of its topics that lead the audit, with the shortcut and without."""
    key = {"dataset": "cebab", "scope": "encoder", "metric": "shortcuts_found"}
    for name, own in outcomes.groupby("list", sort=False):
        for variant in ("planted", "unplanted"):
            found = (own[variant] <= top).mean()
            yield key | {"variant": variant, "concept": name, "value": found, "n": len(own)}


def _aspect_rows(outcomes: pd.DataFrame, resamples: int, seed: int) -> Iterator[dict[str, Any]]:
    """Measure each variant on all of its cases, and on those of each aspect."""
    for variant, cases in outcomes.groupby("variant", sort=False):
        for concept, own in [(tables.ALL, cases), *cases.groupby("aspect", sort=False)]:
            for row in pairs.measure(own, resamples, seed):
                yield {"variant": variant, "concept": concept, **row}
