"""Discover a corpus's themes, draw passages to rate their names by, and compare with people's."""

from pathlib import Path

import numpy as np
import pandas as pd

from conceptlayers.attachment.attach import attach
from conceptlayers.studies.shared.metrics import estimate
from conceptlayers.studies.themes import baselines
from conceptlayers.studies.themes.measures import as_aspects, false_alarms, matthews, read_splits


def run(
    out: Path,
    *,
    model: Path,
    files: list[Path],
    aspects: list[str],
    rows: int,
    concepts: int,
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
    train, test = read_splits(files, aspects, rows, seed)
    texts = train["text"].tolist(), test["text"].tolist()
    attached = attach(model, texts[0], concepts, seed=seed, device=device)
    mentions = attached.mentions(texts[0])
    tags = pd.crosstab(mentions["row"], mentions["concept"])
    tags = tags.reindex(index=train.index, columns=attached.concepts, fill_value=0) > 0

    drawn = mentions.sample(frac=1, random_state=seed).groupby("concept").head(passages_a_name)
    commonest = tags.mean().nlargest(names).rename("share").rename_axis("concept").reset_index()
    commonest.merge(drawn[["concept", "passage"]]).to_parquet(out / "names.parquet", index=False)

    alarms = false_alarms(tags, groups, trials, seed)
    metrics = [{"variant": "main", "metric": "false_alarms", **estimate(alarms, resamples, seed)}]
    if aspects:
        embedded = attached.encode(texts[0]), attached.encode(texts[1])
        variants = {
            "main": (tags.to_numpy(), attached.tag(texts[1]).to_numpy()),
            "whole_texts": baselines.whole_texts(*embedded, concepts, seed),
            "passages": baselines.passages(attached, *texts, concepts, seed),
        }
        if with_bertopic:
            variants["bertopic"] = baselines.bertopic(texts, embedded, concepts, seed)
        known, truth = ((split[aspects] != "").to_numpy() for split in (train, test))
        for variant, (fitted, unseen) in variants.items():
            found = as_aspects(fitted, known, unseen, themes_an_aspect)
            figure = estimate(np.stack([found, truth], 1).astype(float), resamples, seed, matthews)
            metrics.append({"variant": variant, "metric": "matthews", **figure})
    pd.DataFrame(metrics).to_csv(out / "test.csv", index=False)
