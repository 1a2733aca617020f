"""Merge the studies' files into one run's results, with one `metrics.csv` and the config."""

import shutil
from pathlib import Path

import pandas as pd
import yaml

from conceptlayers.studies.reporting.claims import claims_table
from conceptlayers.studies.shared.config import Config
from conceptlayers.studies.shared.summary import tidy


def run(out: Path, *, config: Config, parts: list[Path]) -> None:
    """Copy every part's files into `out`, join their metrics, and judge the claims by them."""
    for part in parts:
        shutil.copytree(part, out, dirs_exist_ok=True, ignore=shutil.ignore_patterns(".*"))
    for name in ("metrics.csv", "validation.csv"):
        frames = [pd.read_csv(part / name) for part in parts if (part / name).exists()]
        if frames:
            tidy(pd.concat(frames, ignore_index=True)).to_csv(out / name, index=False)
    conclude(out, config)


def conclude(out: Path, config: Config) -> None:
    """Judge the claims by the folder's `metrics.csv`, and write the config beside it."""
    claims_table(config, pd.read_csv(out / "metrics.csv")).write(out / "tables")
    settings = yaml.safe_dump(config.model_dump(mode="json"), sort_keys=False, allow_unicode=True)
    (out / "config.yaml").write_text(settings, encoding="utf-8")
