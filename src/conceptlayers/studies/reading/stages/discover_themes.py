"""Discover a set's themes, draw passages to rate their names by, and compare with people's."""

from itertools import cycle
from pathlib import Path

import numpy as np
import pandas as pd

from conceptlayers.studies.reading import clusterings
from conceptlayers.studies.reading.config import LabelledSet
from conceptlayers.studies.reading.measures import as_aspects, false_alarms, matthews
from conceptlayers.studies.reading.sets import read_tasks
from conceptlayers.studies.shared.metrics import estimate
from conceptlayers.tagger.tagger import Tagger
from conceptlayers.themes.request import Request
from conceptlayers.themes.summary import summarise


def run(
    out: Path,
    *,
    model: Path,
    nli: Path,
    files: list[Path],
    labelled: LabelledSet,
    themes: int,
    themes_an_aspect: int,
    names: int,
    points: int,
    planted: list[str],
    passages_a_name: int,
    trials: int,
    groups: int,
    with_bertopic: bool,
    resamples: int,
    seed: int,
    device: str,
) -> None:
    (task,) = read_tasks(labelled, files)
    texts = list(task.train.index), list(task.test.index)
    tagger = Tagger.fit(texts[0], themes, judge=nli, encoder=model, seed=seed, device=device)
    tally = Request(texts[0], None, str(nli)).tally(tagger._reader)
    page = summarise(tally, None)
    tags = pd.DataFrame(tally.occurs, columns=tally.names)

    drawn = page.quotes.sample(frac=1, random_state=seed)
    complaints = page.points[page.points["tone"] == "complaint"].rename(
        columns={"point": "concept"}
    )
    rated = {"name": page.table.reset_index()[:names], "point": complaints[:points]}
    passages = [
        commonest[["concept", "share"]]
        .merge(drawn[(drawn["kind"] == "point") == (kind == "point")][["concept", "passage"]])
        .groupby("concept")
        .head(passages_a_name)
        .assign(kind=kind)
        for kind, commonest in rated.items()
    ]
    pd.concat(passages).to_parquet(out / "names.parquet", index=False)

    figures = {
        "false_alarms": false_alarms(tally, groups, trials, seed),
        "coverage": tagger.tag(texts[1]).any(axis=1).to_numpy(),
    }
    metrics = [
        {"variant": "main", "metric": metric, **estimate(values, resamples, seed)}
        for metric, values in figures.items()
    ]
    if planted:
        found = _planted_share(tagger, texts[1], planted, nli)
        metrics.append({"variant": "main", "metric": "planted", "value": found})
    if task.names:
        reader = tagger._reader
        embedded = reader.encoder.embed(texts[0]), reader.encoder.embed(texts[1])
        variants = {
            "main": (tags.to_numpy(), tagger.tag(texts[1]).to_numpy()),
            "whole_texts": clusterings.whole_texts(*embedded, themes, seed),
            "passages": clusterings.passages(reader, *texts, themes, seed),
        }
        if with_bertopic:
            variants["bertopic"] = clusterings.bertopic(texts, embedded, themes, seed)
        for variant, (fitted, unseen) in variants.items():
            aspects = as_aspects(fitted, task.train.to_numpy(bool), unseen, themes_an_aspect)
            figure = estimate(np.stack([aspects, task.test], 1), resamples, seed, matthews)
            metrics.append({"variant": variant, "metric": "matthews", **figure})
    pd.DataFrame(metrics).to_csv(out / "test.csv", index=False)


def _planted_share(tagger: Tagger, texts: list[str], wordings: list[str], nli: Path) -> float:
    """End every twentieth text with a complaint. What share of them does one point count?"""
    added = dict(zip(range(0, len(texts), 20), cycle(wordings)))
    planted = [f"{text} {added.get(row, '')}".strip() for row, text in enumerate(texts)]
    page = tagger.themes(planted, sentiment=nli)
    quotes = page.quotes[page.quotes["kind"] == "point"]
    is_planted = quotes["passage"].map(lambda each: any(each in whole for whole in wordings))
    if not is_planted.any():
        return 0.0
    point = quotes["concept"][is_planted].mode()[0]
    return float(page.points["texts"][page.points["point"] == point].item() / len(added))
