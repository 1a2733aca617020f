"""Score the other ways to tag a set. They don't depend on the tagger, so they seldom rerun."""

from collections.abc import Callable
from functools import partial
from pathlib import Path

import pandas as pd

from conceptlayers.studies.reading import baselines
from conceptlayers.studies.reading.caching import CachedEncoder
from conceptlayers.studies.reading.config import LabelledSet
from conceptlayers.studies.reading.measures import macro_f1, paired
from conceptlayers.studies.reading.sets import Task, read_tasks
from conceptlayers.studies.shared.metrics import estimate
from conceptlayers.tagging.nli import NliJudge


def run(
    out: Path,
    *,
    model: Path,
    nli: Path,
    files: list[Path],
    labelled: LabelledSet,
    resamples: int,
    seed: int,
    device: str,
) -> None:
    tasks = read_tasks(labelled, files)
    embed = CachedEncoder(str(model), device).embed
    methods: dict[str, Callable[[Task], pd.DataFrame]] = {
        "keywords": baselines.keyword_search,
        "plain_cosine": partial(baselines.plain_cosine, embed=embed),
        "judge_alone": partial(baselines.judge_alone, judge=NliJudge(str(nli), device)),
        "labelled_head": partial(baselines.labelled_head, embed=embed),
    }
    metrics = []
    for variant, method in methods.items():
        rows = paired([method(task) for task in tasks], [task.test for task in tasks])
        metrics.append({"variant": variant, **estimate(rows, resamples, seed, macro_f1)})
    pd.DataFrame(metrics).assign(metric="macro_f1").to_csv(out / "test.csv", index=False)
