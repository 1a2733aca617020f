"""Discover a set's themes, draw passages to rate their names by, and compare with people's."""

from pathlib import Path

import numpy as np
import pandas as pd

from conceptlayers.studies.reading import clusterings
from conceptlayers.studies.reading.config import LabelledSet
from conceptlayers.studies.reading.measures import as_aspects, false_alarms, matthews
from conceptlayers.studies.reading.sets import read_tasks
from conceptlayers.studies.shared.metrics import estimate
from conceptlayers.tagger.tagger import Tagger


def run(
    out: Path,
    *,
    model: Path,
    files: list[Path],
    labelled: LabelledSet,
    themes: int,
    themes_an_aspect: int,
    names: int,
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
    tagger = Tagger.fit(texts[0], themes, encoder=model, seed=seed, device=device)
    tags = tagger.tag(texts[0])

    mentions = tagger.mentions(texts[0])
    drawn = mentions.sample(frac=1, random_state=seed).groupby("concept").head(passages_a_name)
    commonest = tags.mean().nlargest(names).rename("share").rename_axis("concept").reset_index()
    commonest.merge(drawn[["concept", "passage"]]).to_parquet(out / "names.parquet", index=False)

    alarms = false_alarms(tags, groups, trials, seed)
    metrics = [{"variant": "main", "metric": "false_alarms", **estimate(alarms, resamples, seed)}]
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
            found = as_aspects(fitted, task.train.to_numpy(bool), unseen, themes_an_aspect)
            figure = estimate(np.stack([found, task.test], 1), resamples, seed, matthews)
            metrics.append({"variant": variant, "metric": "matthews", **figure})
    pd.DataFrame(metrics).to_csv(out / "test.csv", index=False)
