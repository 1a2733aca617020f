"""Merge a sweep's points into one tidy table, and plot each metric against the swept keys."""

import shutil
from pathlib import Path
from typing import Any, TypedDict

import pandas as pd
import yaml

from conceptlayers.studies.reporting.sweep_results import SweepResults
from conceptlayers.studies.shared.summary import COLUMNS


class FinishedPoint(TypedDict):
    swept: dict[str, str]
    folder: Path  # of its results


def run(out: Path, *, points: list[FinishedPoint]) -> None:
    """Copy each point's results to `points/<n>/`, and write the sweep's own beside them."""
    # A key such as `seed` or `recipe` is also a column that each point has.
    keys = {key: f"config.{key}" if key in COLUMNS else key for key in points[0]["swept"]}
    for place, point in enumerate(points, 1):
        hidden = shutil.ignore_patterns(".*")
        shutil.copytree(point["folder"], out / "points" / str(place), ignore=hidden)
    for name in ("validation.csv", "metrics.csv"):
        frames = [
            pd.read_csv(point["folder"] / name, dtype=str, keep_default_na=False).assign(
                **{keys[key]: value for key, value in point["swept"].items()}
            )
            for point in points
            if (point["folder"] / name).exists()
        ]
        if frames:
            pd.concat(frames).to_csv(out / name, index=False)

    config = yaml.safe_load((points[0]["folder"] / "config.yaml").read_bytes())
    config["points"] = {place: point["swept"] for place, point in enumerate(points, 1)}
    settings = yaml.safe_dump(config, sort_keys=False, allow_unicode=True)
    (out / "config.yaml").write_text(settings, encoding="utf-8")

    swept = list(keys.values())
    metrics = pd.read_csv(out / "metrics.csv", converters=dict.fromkeys(swept, str))
    results = SweepResults(metrics, swept, _source(config))
    for table in filter(None, [results.table(), results.spread()]):
        table.write(out / "tables")
    results.draw(out / "figures")


def _source(config: Any) -> str:
    """Say what made the first point, from its `config.yaml`."""
    data = config["data"]
    count = config["concepts"]["count"]
    sizes = " and ".join(f"{data[f'{s}_rows'] or 'all'} {s}" for s in ("train", "test"))
    welds = ", ".join(
        f"{r} {config['weld'][r]['schedule']['tokens'] or 'all'}" for r in config["recipe"]
    )
    return (
        f"Experiment {config['experiment']}, on {data['source']} data. At the first point: "
        f"{Path(config['model']['name']).name}, {count} concepts, at most {sizes} rows, and a "
        f"weld's tokens {welds}."
    )
