"""Gather the Concept Layers study's metrics, and render its tables from them."""

import json
from pathlib import Path
from typing import Any

import pandas as pd

from conceptlayers.studies.config import Config
from conceptlayers.studies.layer_tables import LayerTables


def run(
    out: Path,
    *,
    config: Config,
    captions: dict[str, Any],
    data: dict[str, Path],
    ontology: str,
    published: str,
    scores: list[dict[str, Any]],
    concept_sets: dict[str, dict[str, Path]],
    intervention: dict[str, Any] | None,
) -> None:
    """A score, like the intervention, is a `folder` and its `columns` in `metrics.csv`.

    `captions` is the part of `config` that is read here, which only names this job.
    """
    _gather(scores, "validation").to_csv(out / "validation.csv", index=False)
    metrics = _gather([*scores, intervention] if intervention else scores, "test")
    metrics.to_csv(out / "metrics.csv", index=False)

    rows = {name: _read_json(folder / "summary.json")["rows"] for name, folder in data.items()}
    layers = LayerTables(config, metrics, _scale(config, rows))
    sets = {
        task: {recipe: _read_json(folder / "concepts.json") for recipe, folder in folders.items()}
        for task, folders in concept_sets.items()
    }
    tables = [*layers.paper_tables(), layers.intervals(), layers.controls()]
    tables += layers.concept_sets(sets, ontology)
    if intervention:
        tables += layers.intervention(pd.read_parquet(intervention["folder"] / "flips.parquet"))
    for table in tables:
        table.write(out / "tables")


def _gather(parts: list[dict[str, Any]], split: str) -> pd.DataFrame:
    frames = [pd.read_csv(p["folder"] / f"{split}.csv").assign(**p["columns"]) for p in parts]
    return pd.concat(frames, ignore_index=True)


def _scale(config: Config, rows: dict[str, dict[str, int]]) -> str:
    origin = {
        "demo": "demo data (model-written, so no test of the paper)",
        "folder": "data from a folder",
        "hub": "data from the Hugging Face hub",
    }[config.data.source]
    sizes = "; ".join(
        f"{task.title} {rows[name]['train']:,}/{rows[name]['validation']:,}/{rows[name]['test']:,}"
        for name, task in config.data.tasks.items()
    )
    general = config.data.general.name
    welds = "; ".join(f"{name} {_length(config, name)}" for name in config.recipe)
    return (
        f"Ours: experiment {config.experiment}, {origin}, with train/validation/test rows {sizes}, "
        f"and {rows[general]['train']:,} general texts. {Path(config.model.name).name} with "
        f"{config.concepts.count} concepts a layer. Each weld: {welds}."
    )


def _length(config: Config, recipe: str) -> str:
    schedule = config.weld[recipe].schedule
    limits = {"tokens": schedule.tokens, "epochs": schedule.epochs}
    length = " or ".join(f"{limit:,} {unit}" for unit, limit in limits.items() if limit)
    if recipe == "paper" and (schedule.tokens or (schedule.epochs or 0) < 15):
        length += (
            f" with {schedule.warmup_steps} warm-up steps, shortened from the published 15 epochs"
            " with 500"
        )
    return length


def _read_json(path: Path) -> Any:
    return json.loads(path.read_text(encoding="utf-8"))
