"""What the Snakefile sees of a run: its checked config, its jobs, and where they write."""

import re
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from conceptlayers.errors import InputError
from conceptlayers.studies import sources
from conceptlayers.studies.fill_mask.plan import FillMaskPlan
from conceptlayers.studies.plan import LayersPlan
from conceptlayers.studies.runner import execute
from conceptlayers.studies.store import Job, collect

_PLANS: dict[str, type[LayersPlan | FillMaskPlan]] = {
    "layers": LayersPlan,
    "fill_mask": FillMaskPlan,
}


class Pipeline:
    def __init__(self, conf: Path, results: Path, options: Mapping[str, Any]) -> None:
        """`options` is Snakemake's `config`. Any mistake in it is an `InputError`, before work."""
        self.results, self.store = results, results / "store"
        self.config, self.fallback = sources.choose(conf, _overrides(options), results)
        self.folder = results / self.config.run.name
        plans = [
            _PLANS[study](self.config, self.store)
            for study in sorted(set(self.config.studies), reverse=True)
        ]
        parts = [job for plan in plans for job in plan.jobs()]
        self.last = Job("results", self.config.run.name, {"config": self.config, "parts": parts})
        self.jobs = collect(self.last)

    def inputs(self, key: str) -> list[str]:
        """The folders that a job needs.

        A finished job needs no missing one, or Snakemake would redo it on rebuilding that input.
        """
        job = self.jobs[key]
        finished = job.folder(self.store).exists()
        folders = {needed.folder(self.store) for needed in job.inputs}
        return sorted(str(folder) for folder in folders if not finished or folder.exists())

    def execute(self, key: str, log: str, threads: int) -> None:
        execute(self.jobs[key], self.store, Path(log), threads)


def _overrides(options: Mapping[str, Any]) -> list[str]:
    if stray := [key for key in options if key != "overrides"]:
        example = f'--config overrides="{stray[0]}={options[stray[0]]}"'
        raise InputError(f"Settings go inside `overrides`, as in {example}.")
    # Quotes hold a value together, and stay for Hydra to read.
    words = re.findall(
        r"""(?:'[^']*'|"[^"]*"|\[[^\]]*\]|\S)+""", str(options.get("overrides") or "")
    )
    return list(words)
