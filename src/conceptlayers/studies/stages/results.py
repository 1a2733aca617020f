"""Merge the studies' files into one run's results, with one `metrics.csv` and the config."""

import shutil
from pathlib import Path

import pandas as pd
import yaml

from conceptlayers.studies.config import Config

_KEY = ["study", "recipe", "dataset", "scope", "layers", "variant", "seed", "metric"]
_COLUMNS = [*_KEY, "value", "concept", "factor", "k", "n", "ci_low", "ci_high"]


def run(out: Path, *, config: Config, parts: list[Path]) -> None:
    for part in parts:
        shutil.copytree(part, out, dirs_exist_ok=True, ignore=shutil.ignore_patterns(".*"))
    for name in ("metrics.csv", "validation.csv"):
        if frames := [pd.read_csv(part / name) for part in parts if (part / name).exists()]:
            metrics = pd.concat(frames, ignore_index=True).reindex(columns=_COLUMNS)
            metrics = metrics.astype(dict.fromkeys(["layers", "seed", "k", "n"], "Int64"))
            metrics.round(6).to_csv(out / name, index=False)
    settings = yaml.safe_dump(config.model_dump(mode="json"), sort_keys=False, allow_unicode=True)
    (out / "config.yaml").write_text(settings, encoding="utf-8")
