"""What the studies' tables share: gathering metrics, reading one figure, and naming the scale."""

import json
from collections.abc import Sequence
from pathlib import Path
from typing import Any, TypedDict

import pandas as pd

from conceptlayers.studies.shared.config import Config, TaskSource
from conceptlayers.studies.shared.render import Number

# Metrics whose names end like this are no share. They are shown as they are, with so many digits.
_PLAIN_DIGITS = {"loss": 4, "cosine": 4, "auroc": 3, "shift": 2, "threshold": 1, "ari": 2}
_PLAIN_DIGITS |= {"gap": 3, "ratio": 2}

_KEY = ["study", "recipe", "dataset", "scope", "layers", "variant", "seed", "metric"]
COLUMNS = [*_KEY, "value", "concept", "factor", "k", "n", "ci_low", "ci_high"]


class MetricsPart(TypedDict):
    """A job's folder with `test.csv` and perhaps `validation.csv`, and the columns they lack."""

    folder: Path
    columns: dict[str, Any]


class CorpusPart(MetricsPart):
    title: str  # of the corpus


def tidy(metrics: pd.DataFrame) -> pd.DataFrame:
    """Give rows the columns of `metrics.csv`, in its order and with its rounding."""
    whole = dict.fromkeys(["layers", "seed", "k", "n"], "Int64")
    return metrics.reindex(columns=COLUMNS).astype(whole).round(6)


def gather(parts: Sequence[MetricsPart], out: Path) -> pd.DataFrame:
    """Join the parts' rows into `metrics.csv` and `validation.csv`, and return the former."""
    validation = _read_parts(parts, "validation.csv")
    if validation:
        pd.concat(validation, ignore_index=True).to_csv(out / "validation.csv", index=False)
    metrics = pd.concat(_read_parts(parts, "test.csv"), ignore_index=True)
    metrics.to_csv(out / "metrics.csv", index=False)
    return metrics


def _read_parts(parts: Sequence[MetricsPart], name: str) -> list[pd.DataFrame]:
    present = [part for part in parts if (part["folder"] / name).exists()]
    return [pd.read_csv(part["folder"] / name).assign(**part["columns"]) for part in present]


def matching(rows: pd.DataFrame, **columns: object) -> pd.DataFrame:
    """Keep the rows that have all the given values, as in `matching(rows, metric="f1")`."""
    if not columns:
        return rows
    equal = rows.reindex(columns=list(columns)) == pd.Series(columns)
    return rows[equal.all(axis=1)]


def number(rows: pd.DataFrame, **columns: object) -> Number | None:
    """Summarise the matching rows as a table's cell, in the unit that suits their metric."""
    rows = matching(rows, **columns)
    if rows.empty:
        return None
    ending = rows["metric"].iloc[0].rpartition("_")[2]
    return summarise(rows, _PLAIN_DIGITS.get(ending))


def summarise(rows: pd.DataFrame, digits: int | None = None) -> Number | None:
    """Give several rows' mean and standard deviation, or one row's value and interval.

    Without `digits` the values are shares, and are shown in % with two digits.
    """
    if rows.empty:
        return None
    factor = 100 if digits is None else 1
    digits = 2 if digits is None else digits
    values = factor * rows["value"]
    if len(rows) > 1:
        return Number(values.mean(), digits, sd=values.std())
    row = rows.iloc[0]
    if pd.isna(row.get("ci_low")):
        return Number(values.mean(), digits)
    return Number(values.mean(), digits, interval=(factor * row.ci_low, factor * row.ci_high))


def ours(recipe: str) -> str:
    """Name a recipe for a reader, who would take "paper" alone for the published figure."""
    return f"our {recipe} recipe"


def describe_scale(config: Config, data: dict[str, Path]) -> str:
    """Write the sentences that say which data and schedule made a table."""
    rows = {name: read_json(folder / "summary.json")["rows"] for name, folder in data.items()}
    origin = {
        "demo": "demo data (model-written, so no test of the paper)",
        "folder": "data from a folder",
        "hub": "data from the Hugging Face hub",
    }[config.data.source]
    sizes = "; ".join(_describe_task(task, rows[name]) for name, task in config.data.tasks.items())
    general = "There is no general corpus."
    if config.data.general:
        general = f"The general corpus has {rows[config.data.general.name]['train']:,} texts."
    welds = [
        f"A weld of {ours(name)} lasts {_describe_weld(config, name)}." for name in config.recipe
    ]
    return (
        f"Experiment {config.experiment}, on {origin}. The training/validation/test rows are "
        f"{sizes}. {general} The model is "
        f"{Path(config.model.name).name}, with {config.concepts.count} concepts in a layer. "
        f"{' '.join(welds)}"
    )


def _describe_task(task: TaskSource, rows: dict[str, int]) -> str:
    """Name a task and its sizes, and its origin if that isn't the run's `data.source`."""
    origin = ""
    if task.path:
        origin = f" (from {Path(task.path).name})"
    elif task.hub and not task.follows_source:
        origin = f" (from {task.hub})"
    return f"{task.title}{origin} {rows['train']:,}/{rows['validation']:,}/{rows['test']:,}"


def paper_weld_is_shortened(config: Config) -> bool:
    """Tell whether the `paper` recipe's weld is shorter than the published 15 epochs."""
    schedule = config.weld["paper"].schedule
    return bool(schedule.tokens or (schedule.epochs or 0) < 15)


def _describe_weld(config: Config, recipe: str) -> str:
    schedule = config.weld[recipe].schedule
    limits = {"tokens": schedule.tokens, "epochs": schedule.epochs}
    length = " or ".join(f"{limit:,} {unit}" for unit, limit in limits.items() if limit)
    if recipe == "paper" and paper_weld_is_shortened(config):
        length += (
            f" with {schedule.warmup_steps} warm-up steps, shortened from the published 15 epochs"
            " with 500"
        )
    return length


def read_json(path: Path) -> Any:
    return json.loads(path.read_text(encoding="utf-8"))
