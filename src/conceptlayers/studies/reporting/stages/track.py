"""Log finished jobs to Weights & Biases: a run for each model, study and sweep.

An offline run holds all its files, so it can be synced from any machine. That is why it has no
artifacts: W&B would keep their files in the user's home folder, and record only the paths.
"""

import hashlib
import math
import os
import secrets
import shutil
from collections import defaultdict
from pathlib import Path
from typing import Any, Literal, TypedDict

import pandas as pd
import wandb
import yaml

from conceptlayers.formats.manifest import read_manifest
from conceptlayers.studies.registry import QUOTING, STUDIES
from conceptlayers.studies.shared.config import Config, Tracking
from conceptlayers.studies.shared.summary import read_json

_CURVE_POINTS = 500


class RunContext(TypedDict):
    config: Config
    swept: dict[str, str]


class Scored(TypedDict):
    """The folders of a model's heads on one data set, and of their scores."""

    heads: Path
    scores: Path


class TrackedRun(TypedDict, total=False):
    """Finished jobs that become one W&B run."""

    kind: Literal["model", "study", "sweep"]
    label: str  # For a study, this is its name.
    context: RunContext
    folder: Path  # It is None for the original model.
    # Only a model has these three.
    welds: list[Path]
    scores: dict[str, Scored]  # by data set
    columns: dict[str, str | int]
    with_tables: bool  # A study leaves its tables to the run of the sweep, if there is one.


def run(out: Path, *, runs: list[TrackedRun], settings: Tracking, group: str) -> None:
    """Log each run. One that can't be sent is kept offline in `out`."""
    os.environ.setdefault("WANDB_ERROR_REPORTING", "false")
    wandb.Table.MAX_ROWS = wandb.Table.MAX_ARTIFACT_ROWS  # A sweep may pass the default 10,000.
    try:
        for item in runs:
            try:
                _log(out, item, settings, group, settings.mode)
            except Exception as error:  # An outage surfaces as many kinds of error.
                if settings.mode == "offline":
                    raise
                reason = str(error).partition("\n")[0]
                print(f"W&B is out of reach, so this run is kept for `wandb sync`: {reason}")
                wandb.teardown()
                _log(out, item, settings, group, "offline")
    finally:
        wandb.teardown()


def _log(out: Path, item: TrackedRun, settings: Tracking, group: str, mode: Any) -> None:
    kind = item["kind"]
    context = item["context"]
    swept = [f"{key}={value}" for key, value in context["swept"].items()]
    config = context["config"].model_dump(mode="json") | {"job": item.get("columns", {})}
    with wandb.init(
        entity=settings.entity,
        project=settings.project,
        id=_new_id(item, group, _logs_weights(item, settings)),
        name=" ".join([kind, item["label"], *swept]),
        group=group,
        job_type=kind,
        tags=[context["config"].experiment],
        config=config,
        dir=out,
        mode=mode,
        # The job is over, so this process's output and load say nothing of it.
        settings=wandb.Settings(
            silent=True,
            console="off",
            symlink=False,
            disable_git=True,
            x_disable_stats=True,
            x_disable_meta=True,
            x_save_requirements=False,
            init_timeout=settings.timeout_seconds,
            login_timeout=settings.timeout_seconds,
            finish_timeout=settings.timeout_seconds * (60 if settings.models else 6),
            finish_timeout_raises=True,
        ),
    ) as tracked:
        if kind == "model":
            _log_model(tracked, item, _logs_weights(item, settings))
        elif kind == "study":
            _log_study(tracked, item)
        else:
            _log_results(tracked, item["folder"], _sweep_tables(item["folder"]))


def _logs_weights(item: TrackedRun, settings: Tracking) -> bool:
    return settings.models and item["folder"] in item.get("welds", [])


def _new_id(item: TrackedRun, group: str, with_weights: bool) -> str:
    """Make an id that starts with a hash of what is logged, by which a repeat is known.

    Its end is random, because W&B refuses for ever the id of a run that was deleted.
    """
    folders = [item["folder"], *(each["scores"] for each in item.get("scores", {}).values())]
    names = " ".join([group, str(with_weights), *(folder.name for folder in folders if folder)])
    return f"{hashlib.sha256(names.encode()).hexdigest()[:12]}_{secrets.token_hex(3)}"


def _log_model(tracked: wandb.Run, item: TrackedRun, with_weights: bool) -> None:
    """Log a model's concepts, its curves, its scores and, if asked, its saved folder."""
    tracked.define_metric("weld/*", step_metric="weld_step")
    tracked.define_metric("head/*", step_metric="head_epoch")
    folder = item["folder"]
    if folder:
        for layer in read_manifest(folder / "model")["layers"]:
            tracked.summary[f"concepts/cut_{layer['cut']}"] = layer["concepts"]
    for weld in item["welds"]:
        _log_losses(tracked, weld, "weld/loss" if weld == folder else "weld/first_layer_loss")
    _log_scores(tracked, item["scores"])
    if not with_weights:
        return
    if tracked.offline:
        copy = shutil.copytree(folder / "model", Path(tracked.dir, "model"))
        for file in (path for path in copy.rglob("*") if path.is_file()):
            tracked.save(file, base_path=tracked.dir, policy="end", glob=False)
    else:
        tracked.log_artifact(folder / "model", f"model-{folder.name}", "model")


def _log_losses(tracked: wandb.Run, weld: Path, name: str) -> None:
    losses = pd.read_csv(weld / "losses.csv")
    stride = math.ceil(len(losses) / _CURVE_POINTS)
    means = losses.groupby(losses["step"] // stride).agg({"step": "max", "loss": "mean"})
    for step, loss in means.itertuples(index=False):
        tracked.log({name: loss, "weld_step": step})


def _log_scores(tracked: wandb.Run, scored: dict[str, Scored]) -> None:
    """Log each head's validation losses, and each metric on each data set and over them all."""
    by_metric = defaultdict(list)
    for dataset, folders in scored.items():
        curves = read_json(folders["heads"] / "validation_losses.json").values()
        for epoch, losses in pd.DataFrame(map(pd.Series, curves)).T.iterrows():
            row = {f"head/{dataset}/loss_{place}": loss for place, loss in losses.dropna().items()}
            tracked.log(row | {"head_epoch": epoch})
        for split in ("validation", "test"):
            rows = pd.read_csv(folders["scores"] / f"{split}.csv")
            for metric, value in rows.groupby("metric")["value"].mean().items():
                tracked.summary[f"{dataset}/{split}/{metric}"] = value
                by_metric[f"{split}/{metric}"].append(value)
    tracked.summary.update({name: sum(each) / len(each) for name, each in by_metric.items()})


def _log_study(tracked: wandb.Run, item: TrackedRun) -> None:
    folder = item["folder"]
    _log_results(tracked, folder, _tables(folder) if item["with_tables"] else {})
    study = next(study for study in STUDIES if study.name == item["label"])
    tracked.summary.update(study.wandb.summary(pd.read_csv(folder / "metrics.csv")))


def _log_results(tracked: wandb.Run, folder: Path, tables: dict[str, pd.DataFrame]) -> None:
    """Log a study's or a sweep's metrics and figures, with `tables`."""
    frames = {"metrics": pd.read_csv(folder / "metrics.csv")} | tables
    media: dict[str, wandb.Table | wandb.Image] = {}
    for name, frame in frames.items():
        cells = frame.convert_dtypes().astype(object).where(frame.notna(), None)
        table = wandb.Table(dataframe=cells, allow_mixed_types=True)
        # A table that is already one of the run's files doesn't become an artifact.
        table.bind_to_run(tracked, name, tracked.step)  # type: ignore[no-untyped-call]
        media[name] = table
    for file in folder.glob("figures/*.png"):
        media[f"figures/{file.stem}"] = wandb.Image(str(file))
    tracked.log(media)


def _tables(folder: Path) -> dict[str, pd.DataFrame]:
    """Read the tables that quote no data, by their names in W&B."""
    files = sorted(folder.glob("tables/*.csv"))
    return {f"tables/{f.stem}": pd.read_csv(f) for f in files if not any(map(f.match, QUOTING))}


def _sweep_tables(folder: Path) -> dict[str, pd.DataFrame]:
    """Read a sweep's own tables, and stack its points' tables with a column that names each."""
    parts = defaultdict(list)
    for place, swept in yaml.safe_load((folder / "config.yaml").read_bytes())["points"].items():
        point = " ".join(f"{key}={value}" for key, value in swept.items())
        for name, frame in _tables(folder / "points" / str(place)).items():
            parts[name].append(frame.assign(point=point))
    stacked = {name: pd.concat(frames, ignore_index=True) for name, frames in parts.items()}
    return stacked | _tables(folder)
