"""Fit a tagger by its concepts' names, and compare its tags with people's, untaught and taught."""

import copy
from collections import defaultdict
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from conceptlayers.io.progress import silenced
from conceptlayers.studies.reading import baselines, measures
from conceptlayers.studies.reading.caching import CachedJudge
from conceptlayers.studies.reading.checks import simulated_checks
from conceptlayers.studies.reading.config import LabelledSet
from conceptlayers.studies.reading.sets import read_tasks
from conceptlayers.studies.reading.tagging import probabilities, taught
from conceptlayers.studies.shared.metrics import estimate
from conceptlayers.tagger.tagger import Tagger


def run(
    out: Path,
    *,
    model: Path,
    nli: Path,
    files: list[Path],
    labelled: LabelledSet,
    answers: int,
    answers_a_round: int,
    check_answers: int,
    check_trials: int,
    with_setfit: bool,
    resamples: int,
    seed: int,
    device: str,
) -> None:
    tasks = read_tasks(labelled, files)
    judge = CachedJudge(str(nli), device)  # Each round of teaching reads the same texts.
    found = defaultdict(list)
    for task in tasks:
        texts = task.test.index
        tagger = Tagger.fit(
            task.train.index, task.names, judge=judge, encoder=model, seed=seed, device=device
        )
        found["main"].append(probabilities(tagger, texts))
        found["fast"].append(tagger.tag(texts, fast=True))
        # `add` gets no texts, so it learns from what the fit kept of them.
        unrelated = copy.copy(tagger).rename({name: f"old {name}" for name in task.names})
        added = unrelated.add(task.names, judge=judge).drop(unrelated.concepts[: len(task.names)])
        found["added"].append(probabilities(added, texts))
        if answers:
            with silenced():
                learner, given = taught(tagger, task.train, answers, answers_a_round)
            found["taught"].append(probabilities(learner, texts))
            if with_setfit:
                found["setfit"].append(baselines.setfit(task, given, model))

    truth = [task.test for task in tasks]
    figures = {"macro_f1": measures.macro_f1, "share_error": measures.share_error}
    figures["calibration_error"] = measures.calibration_error
    metrics: list[dict[str, Any]] = []
    for variant, tables in found.items():
        rows = measures.paired(tables, truth)
        for metric, measure in figures.items():
            figure = estimate(rows, resamples, seed, measure)
            metrics.append({"variant": variant, "metric": metric, **figure})

    checked = [
        (ours[name][people[name].notna().to_numpy()], people[name].dropna().astype(bool))
        for ours, people in zip(found["main"], truth, strict=True)
        for name in people
    ]
    for place, (ours, labels) in enumerate(checked):
        if len(labels) > check_answers and labels.any():
            means = simulated_checks(
                ours.to_numpy(), labels.to_numpy(), check_answers, check_trials
            )
            for metric, value in zip(map(str, means.index), means, strict=True):
                metrics.append(
                    {"variant": "check", "metric": metric, "concept": f"#{place}", "value": value}
                )

    if not labelled.paired:  # A paired set's concepts are quotes from it.
        rows = measures.paired(found["main"], truth)
        by_concept = {"f1": measures.f1_scores(rows), "share": (rows[:, 0] > 0.5).mean(0)}
        by_concept["true_share"] = np.nanmean(rows[:, 1], axis=0)
        for metric, values in by_concept.items():
            for name, value in zip(tasks[0].names, values, strict=True):
                metrics.append(
                    {"variant": "main", "metric": metric, "concept": name, "value": value}
                )
    pd.DataFrame(metrics).to_csv(out / "test.csv", index=False)
