"""What the Snakefile sees of a run: its checked config, its jobs, and where they write."""

from collections.abc import Mapping
from functools import cache
from pathlib import Path

from conceptlayers.errors import InputError
from conceptlayers.studies.composing import load_config
from conceptlayers.studies.engine.precision import settled_precision
from conceptlayers.studies.engine.reasons import explain_reruns, record
from conceptlayers.studies.engine.runner import execute, is_working_gpu
from conceptlayers.studies.engine.store import Job, Unkeyed, collect, content_digest, unfinished
from conceptlayers.studies.engine.sweeps import Point, expand, split_overrides
from conceptlayers.studies.fallback import fallback_notice, settle_source
from conceptlayers.studies.registry import STUDIES
from conceptlayers.studies.reporting.forecast import weld_forecast
from conceptlayers.studies.reporting.models import named_models
from conceptlayers.studies.reporting.tracking import PlannedPoint, tracking_jobs
from conceptlayers.studies.shared.config import Config
from conceptlayers.studies.shared.sources import crawl_forecasts
from conceptlayers.studies.shared.study import PlanContext

_TEMPLATES = sorted(Path(__file__).parent.glob("reporting/templates/*.*"))
# The fork server imports these once, so that no job has to.
_PRELOAD = [
    "conceptlayers.studies.registry",
    "conceptlayers.studies.shared.loading",
    "snakemake.cli",
    "torch._dynamo",
    "transformers.models.bert.modeling_bert",
]


class Pipeline:
    """All the jobs of one run. Planning them runs none, and doesn't import torch."""

    def __init__(
        self, conf: Path, results: Path, options: Mapping[str, object], local: bool = True
    ) -> None:
        """`options` is Snakemake's `config`. Any mistake in it is an `InputError`, before work.

        A run is `local` if this machine runs all its jobs.
        """
        self.store = results / "store"
        # Hydra is slow, and the first point's config is wanted twice.
        load = cache(lambda *overrides: load_config(conf, overrides))
        points = expand(_overrides(options), lambda overrides: load(*overrides).grid)
        settled = [settle_source(load, point.overrides, results) for point in points]
        configs = [_with_precision(each.config, local) for each in settled]
        self.config = configs[0]
        self.fallback = settled[0].fallback
        name = self.config.run.name
        if any(config.run.name != name for config in configs):
            raise InputError("A sweep is one run, so give it one run.name.")
        self.folder = results / name

        # All points share one cache of the original's states, from the earliest of their cuts.
        first_cut = min(config.cuts.earliest for config in configs)
        planned = [
            self._plan(point, config, first_cut)
            for point, config in zip(points, configs, strict=True)
        ]
        self.sweep = None
        if len(planned) > 1:
            parts = [{"swept": point.swept, "folder": point.results} for point in planned]
            self.sweep = Job("sweep", name, {"points": parts})
        self.is_sweep = bool(self.sweep or self.config.grid)  # A grid may have one point.
        self.results = self.sweep or planned[0].results
        self.report = self._report()
        self.tracking = tracking_jobs(planned, self.sweep)
        self.jobs = collect(self.report, *self.tracking)
        self.models = named_models([point.results for point in planned])
        self._study_tables = {} if self.sweep else planned[0].tables
        self.gpu_stages: set[str] = set()  # The rules say which stages may use a GPU.

    def folders(self, *jobs: Job) -> list[str]:
        return [str(job.folder(self.store)) for job in jobs]

    def notices(self, cores: int) -> list[str]:
        """Say what a user should know before the run: its data, its time, and why jobs rerun."""
        models = [job for named in self.models.values() for job in named.jobs]
        pending = unfinished([self.results, self.report, *self.tracking, *models], self.store)
        notices = [
            self.fallback and fallback_notice(self.fallback),
            *crawl_forecasts(pending),
            weld_forecast(pending, self.config, cores),
            *explain_reruns(pending, self.store),
        ]
        return [notice for notice in notices if notice]

    def maker_of(self, table: str) -> Job:
        """Find the first job whose folder has a table, so that no other study need run for it."""
        for study in STUDIES:
            if study.name in self._study_tables and any(map(Path(table).match, study.patterns)):
                return self._study_tables[study.name]
        return self.results

    def execute(self, key: str, threads: int) -> None:
        """Run one job, in a process of its own."""
        job = self.jobs[key]
        execute(job, self.store, threads, _PRELOAD, gpu=job.stage in self.gpu_stages)
        record(job, self.store)

    def has_gpu(self) -> bool:
        """Try `compute.device` on this machine, and tell whether it is a GPU."""
        return is_working_gpu(self.config.compute.device, _PRELOAD)

    def _plan(self, point: Point, config: Config, first_cut: int) -> PlannedPoint:
        """Ask each chosen study for its jobs, and add the job that merges their files."""
        context = PlanContext(config, self.store, first_cut)
        chosen = [study for study in STUDIES if study.name in config.studies]
        jobs = {study.name: study.plan(config, context) for study in chosen}
        parts = [job for own in jobs.values() for job in own]
        results = Job("results", config.run.name, {"config": config, "parts": parts})
        tables = {name: own[0] for name, own in jobs.items()}
        return PlannedPoint(point.swept, config, results, tables)

    def _report(self) -> Job:
        jobs = collect(self.results).values()
        arguments = {
            "name": self.config.run.name,
            "results": self.results,
            "fallback": Unkeyed(self.fallback),  # The hub's answer may differ from try to try.
            "logs": Unkeyed([(job.stage, job.log(self.store)) for job in jobs]),
            "fingerprints": Unkeyed(sorted({item for job in jobs for item in job.fingerprints})),
        }
        identity = [content_digest(_TEMPLATES), bool(self.fallback)]
        return Job("report", self.config.run.name, arguments, identity)


def _with_precision(config: Config, local: bool) -> Config:
    compute = config.compute
    precision = settled_precision(compute.precision, compute.device, local, tuple(_PRELOAD))
    return config.model_copy(
        update={"compute": compute.model_copy(update={"precision": precision})}
    )


def _overrides(options: Mapping[str, object]) -> list[str]:
    for key, value in options.items():
        if key != "overrides":
            example = f'--config overrides="{key}={value}"'
            raise InputError(f"Settings go inside `overrides`, as in {example}.")
    return split_overrides(str(options.get("overrides") or ""))
