"""What a study tells the workflow about itself. Each study's `study.py` makes one `Study`."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import Generic, TypeVar

import pandas as pd

from conceptlayers.studies.engine.store import Job
from conceptlayers.studies.shared.claims import Claim
from conceptlayers.studies.shared.config import Config
from conceptlayers.studies.shared.models import ModelJobs

StudyConfig = TypeVar("StudyConfig", bound=Config)


@dataclass(frozen=True)
class PlanContext:
    """What a study's plan may use besides its config."""

    config: Config
    store: Path
    first_cut: int  # the earliest cut of any point of the sweep

    @cached_property
    def models(self) -> ModelJobs:
        """The shared jobs for data sets, models and heads. Their settings are checked on use."""
        return ModelJobs(self.config, self.store, self.first_cut)


@dataclass(frozen=True)
class ReportSection:
    """A section of `report.html`, with the tables and figures whose names match a pattern.

    They come in the order of the patterns.
    """

    id: str
    title: str
    patterns: Sequence[str]
    introduction: str = ""  # Markdown: the question, and the terms that a newcomer needs
    folded: Sequence[str] = ()  # patterns of those that follow, each behind its title


@dataclass(frozen=True)
class Headline:
    """A metric that a sweep's summary table shows."""

    title: str
    digits: int | None = None  # for a metric that is no share, and so is not shown in %
    # Chooses among the metric's rows, if it has several for one model.
    rows: Callable[[pd.DataFrame], pd.DataFrame] = lambda rows: rows


@dataclass(frozen=True)
class Evaluation:
    """A job that scores a model's heads on one data set. The scores join that model's W&B run."""

    scores: Job
    heads: Job
    columns: Mapping[str, str | int]  # with `dataset` and `variant`
    model: Job | None = None  # None is the original


@dataclass(frozen=True)
class Panel:
    """A plot of a logged metric: a bar for each run, or a point against a key of the config."""

    title: str
    metric: str
    against: str | None = None


@dataclass(frozen=True)
class WandbDetails:
    """What W&B gets beyond the one run that holds a study's metrics, tables and figures."""

    # From the study's tables job, the evaluations that it reads.
    evaluations: Callable[[Job], Iterable[Evaluation]] = lambda tables: ()
    # From the study's rows of `metrics.csv`, the figures for its run's summary.
    summary: Callable[[pd.DataFrame], dict[str, float]] = lambda metrics: {}
    panels: Mapping[str, Sequence[Panel]] = field(default_factory=dict)  # by dashboard section
    figures: Sequence[str] = ()  # the names of those that the dashboard shows


@dataclass(frozen=True)
class Study(Generic[StudyConfig]):
    """A study. Its `name` is that of its folder, of its rule file and of its rows' `study`."""

    name: str
    config: type[StudyConfig]  # `Config`, with the study's own keys added
    # Describes the jobs whose files are the study's results. The first writes its `metrics.csv`.
    plan: Callable[[StudyConfig, PlanContext], list[Job]]
    sections: Sequence[ReportSection]
    claims: Callable[[StudyConfig], Iterable[Claim]] = lambda config: ()
    baselines: Sequence[str] = ()  # values of `recipe` that claims compare with, and don't judge
    headlines: Mapping[str, Headline] = field(default_factory=dict)  # by metric
    quoting: Sequence[str] = ()  # patterns of tables that quote data: never committed or uploaded
    forms: Sequence[str] = ()  # patterns of files that people fill in: never overwritten
    wandb: WandbDetails = field(default_factory=WandbDetails)

    @property
    def patterns(self) -> list[str]:
        """Patterns for the names of all its tables and figures."""
        shown = [each for part in self.sections for each in (*part.patterns, *part.folded)]
        return [*shown, f"comparisons_{self.name}.*"]
