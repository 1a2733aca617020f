"""A run's models under readable names, each with its heads, for `results/<run>/models/`."""

import shutil
from collections.abc import Collection, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from conceptlayers.io.files import atomic_path, link_or_copy
from conceptlayers.studies.engine.store import Job, collect

_STAMP = ".snakemake_timestamp"  # Snakemake puts it into each folder that a rule made.


@dataclass
class NamedModel:
    """The job that made a model, and those that trained its heads, by data set."""

    model: Job
    heads: dict[str, Job] = field(default_factory=dict)

    @property
    def jobs(self) -> list[Job]:
        return [self.model, *self.heads.values()]


def named_models(points: Sequence[Job]) -> dict[str, NamedModel]:
    """Find the original and each welded model that has heads, given each point's results.

    In a sweep, a name starts with the point's number.
    """
    models: dict[str, NamedModel] = {}
    for place, results in enumerate(points, 1):
        prefix = f"point-{place}-" if len(points) > 1 else ""
        all_heads = [job for job in collect(results).values() if job.stage == "heads"]
        # The original has two sets of heads. Those with the lower seeds are the tables' reference.
        for heads in sorted(all_heads, key=lambda job: job.arguments["seeds"]):
            encoding = heads.arguments["embeddings"].arguments
            model = encoding["model"]
            if model is None:
                name, model = "original", encoding["encoder"]["folder"]
            elif model.stage == "weld":
                name = _folder_name(model.label)
            else:
                continue
            named = models.setdefault(prefix + name, NamedModel(model))
            named.heads.setdefault(heads.arguments["data"].label, heads)
    return dict(sorted(models.items()))


def publish_model(named: NamedModel, store: Path, target: Path) -> None:
    """Copy a model and its heads out of the store. The original's large files are shared."""
    folder = named.model.folder(store)
    with atomic_path(target) as draft:
        if named.model.stage == "weld":
            shutil.copytree(folder / "model", draft, ignore=shutil.ignore_patterns("original"))
            _share(folder / "model" / "original", draft / "original")
        else:
            _share(folder, draft)
        for dataset, heads in named.heads.items():
            others = shutil.ignore_patterns(".*", "*.json")
            shutil.copytree(heads.folder(store), draft / "heads" / dataset, ignore=others)


def remove_other_models(folder: Path, names: Collection[str]) -> None:
    """Remove the models of an earlier config, which would pass for this run's. A user's stay."""
    for stamp in list(folder.glob(f"*/{_STAMP}")):
        if stamp.parent.name not in names:
            shutil.rmtree(stamp.parent)


def _share(source: Path, target: Path) -> None:
    def copy(file: str, new: str) -> None:
        (link_or_copy if file.endswith(".safetensors") else shutil.copyfile)(file, new)

    shutil.copytree(source, target, ignore=shutil.ignore_patterns(".*"), copy_function=copy)


def _folder_name(label: str) -> str:
    """Turn a label such as "paper ag_news single" into "paper-ag_news-single"."""
    return "".join(letter if letter.isalnum() or letter in "_." else "-" for letter in label)
