"""Finding the reference results of `sweep=published`, for a run whose own welds are shortened."""

from pathlib import Path
from typing import Any

import yaml

from conceptlayers.studies.shared.config import Config
from conceptlayers.studies.shared.summary import paper_weld_is_shortened

_SWEEP = Path("sweeps", "laptop_published")


def full_weld_metrics(config: Config, reference: Path) -> Path | None:
    """Return the sweep's `metrics.csv`, if the run is of the same model with a shorter weld."""
    folder = reference / _SWEEP
    if not (folder / "config.yaml").exists():
        return None
    if config.data.source == "demo" or not paper_weld_is_shortened(config):
        return None
    theirs = yaml.safe_load((folder / "config.yaml").read_bytes())
    own = config.model_dump(mode="json")
    doubles = [each["cuts"]["double"] for each in (own, theirs)]
    same_doubles = None in doubles or doubles[0] == doubles[1]
    return folder / "metrics.csv" if same_doubles and _model(own) == _model(theirs) else None


def _model(config: Any) -> list[object]:
    """List the settings that define the paper's model."""
    recipe = config["recipe"].get("paper")
    return [config["model"]["name"], config["concepts"]["count"], config["cuts"]["single"], recipe]
