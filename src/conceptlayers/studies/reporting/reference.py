"""Copying a run's results to `results/reference/`, which is committed and so is public."""

import shutil
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import pandas as pd
import yaml

from conceptlayers.errors import InputError
from conceptlayers.io.files import atomic_path
from conceptlayers.studies.registry import FORMS, QUOTING, STUDIES
from conceptlayers.studies.reporting.stages import report
from conceptlayers.studies.reporting.stages.results import conclude
from conceptlayers.studies.shared.config import Config, TaskSource
from conceptlayers.studies.shared.summary import tidy

_PRIVATE = shutil.ignore_patterns(*QUOTING, *FORMS, ".*", "points")


def publish_reference(results: Path, target: Path, config: Config, page: Mapping[str, Any]) -> None:
    """Put a run's figures into `target`, less what quotes data, and make their report.

    Its `sweeps/` stay, and so do its results of the same experiment from studies that weren't run.
    `page` holds the arguments of the run's report.
    """
    with atomic_path(target) as draft:
        shutil.copytree(results, draft, ignore=_PRIVATE)
        old = _read_config(target)
        if kept := _kept_studies(old, config):
            _check_same_models(old, config, kept)
            _carry_over(target, draft, kept)
            conclude(draft, _widened(config, old, kept))
            # A kept study's figures came from its old settings, whatever they are in this run.
            _write_config(draft, _read_config(draft) | {n: old[n] for n in kept if n in old})
        _hide_paths(draft)
        # Made anew from the copy, so that it can show nothing that the copy leaves out.
        arguments: dict[str, Any] = {**page, "results": draft, "fallback": None, "kept": kept}
        report.run(draft, **arguments)
        if (target / "sweeps").exists():
            shutil.copytree(target / "sweeps", draft / "sweeps")


def publish_sweep(results: Path, target: Path) -> None:
    """Replace `target` with a sweep's figures, less what quotes data."""
    with atomic_path(target) as draft:
        shutil.copytree(results, draft, ignore=_PRIVATE)
        _hide_paths(draft)


def _read_config(folder: Path) -> Any:
    file = folder / "config.yaml"
    return yaml.safe_load(file.read_bytes()) if file.exists() else None


def _write_config(folder: Path, config: Any) -> None:
    settings = yaml.safe_dump(config, sort_keys=False, allow_unicode=True)
    (folder / "config.yaml").write_text(settings, encoding="utf-8")


def _kept_studies(old: Any, config: Config) -> list[str]:
    if old is None:
        return []
    if (old["experiment"], old["data"]["source"]) != (config.experiment, config.data.source):
        raise InputError(
            "The reference has another `experiment` or `data.source` than this run. Delete "
            "results/reference/config.yaml to replace all of its results."
        )
    known = {study.name for study in STUDIES} - {*config.studies}
    return [name for name in old["studies"] if name in known]


def _check_same_models(old: Any, config: Config, kept: list[str]) -> None:
    """Claims are judged again, by this run's settings, so those must be the kept results' too."""
    new = config.model_dump(mode="json")
    with_claims = [each.name for each in STUDIES if each.name in kept and any(each.claims(config))]
    for key in ("model", "concepts", "cuts", "weld"):
        if with_claims and old[key] != new[key]:
            raise InputError(
                f"The reference's results of {with_claims[0]} have another `{key}` than this run. "
                "Run that study too, or delete results/reference/config.yaml to replace them all."
            )


def _widened(config: Config, old: Any, kept: list[str]) -> Config:
    """The config with the kept studies and their data sets, on all of which claims are judged."""
    studies = [study.name for study in STUDIES if study.name in {*config.studies, *kept}]
    tasks = {name: TaskSource.model_validate(task) for name, task in old["data"]["tasks"].items()}
    data = config.data.model_copy(update={"tasks": tasks | dict(config.data.tasks)})
    return config.model_copy(update={"studies": studies, "data": data})


def _carry_over(old: Path, new: Path, names: list[str]) -> None:
    """Copy some studies' tables, figures and rows of metrics."""
    patterns = [each for study in STUDIES if study.name in names for each in study.patterns]
    for folder in ("tables", "figures"):
        (new / folder).mkdir(exist_ok=True)
        files = list(old.glob(f"{folder}/*"))
        stems = {file.stem for file in files if any(map(file.match, patterns))}
        for file in (file for file in files if file.stem in stems):
            shutil.copy(file, new / folder)
    for name in ("metrics.csv", "validation.csv"):
        frames = [pd.read_csv(file) for file in [new / name] if file.exists()]
        if (old / name).exists():
            rows = pd.read_csv(old / name)
            frames.insert(0, rows[rows["study"].isin(names)])
            tidy(pd.concat(frames, ignore_index=True)).to_csv(new / name, index=False)


def _hide_paths(folder: Path) -> None:
    """Rewrite a folder's config without the places of this machine's files."""
    config = _read_config(folder)
    if config["data"]["root"]:
        config["data"]["root"] = "DIR"
    _write_config(folder, _last_names(config))


def _last_names(value: Any) -> Any:
    """Copy nested settings, with each path that leads out of the project cut to its last name."""
    if isinstance(value, dict):
        return {key: _last_names(item) for key, item in value.items()}
    if isinstance(value, list):
        return [_last_names(item) for item in value]
    if isinstance(value, str) and value.startswith(("/", "~", "../")):
        return Path(value).name
    return value
