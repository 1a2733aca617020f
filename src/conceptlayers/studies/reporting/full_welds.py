"""Finding the reference results of `sweep=published`, for a run whose own welds are shortened."""

from pathlib import Path
from typing import Any

import yaml

from conceptlayers.studies.shared.config import Config
from conceptlayers.studies.shared.summary import paper_weld_is_shortened

_SWEEPS = "sweeps/laptop_published*/config.yaml"  # Its welds are long, so it may be run in parts.


def full_weld_metrics(config: Config, reference: Path) -> list[Path]:
    """List each part's `metrics.csv`, if the run is of the same model with a shorter weld."""
    if config.data.source == "demo" or not paper_weld_is_shortened(config):
        return []
    own = config.model_dump(mode="json")
    return [
        file.with_name("metrics.csv")
        for file in sorted(reference.glob(_SWEEPS))
        if _is_same_model(own, yaml.safe_load(file.read_bytes()))
    ]


def _is_same_model(own: Any, theirs: Any) -> bool:
    doubles = [each["cuts"]["double"] for each in (own, theirs)]
    return (None in doubles or doubles[0] == doubles[1]) and _model(own) == _model(theirs)


def _model(config: Any) -> list[object]:
    """List the settings that define the paper's model."""
    recipe = config["recipe"].get("paper")
    return [config["model"]["name"], config["concepts"]["count"], config["cuts"]["single"], recipe]
