"""Does the discovered concept with a text's highest score tell the text's class?"""

from pathlib import Path

import pandas as pd
from sklearn.cluster import KMeans

from conceptlayers.attachment.attach import attach
from conceptlayers.studies.reading.config import LabelledSet
from conceptlayers.studies.reading.sets import read_splits
from conceptlayers.studies.shared.metrics import estimate


def run(
    out: Path,
    *,
    model: Path,
    nli: Path,
    files: list[Path],
    labelled: LabelledSet,
    class_concepts: int,
    resamples: int,
    seed: int,
    device: str,
) -> None:
    """A concept stands for the commonest class of the training texts whose top concept it is."""
    label = str(labelled.label)
    train, test = read_splits(labelled, files, [label])
    attached = attach(model, train["text"], class_concepts, judge=nli, seed=seed, device=device)
    embedded = [attached.encode(rows["text"].tolist()) for rows in (train, test)]
    clusters = KMeans(len(attached.concepts), n_init=3, random_state=seed).fit(embedded[0])
    tops = {
        "main": [attached.concept_scores(rows["text"]).idxmax(axis=1) for rows in (train, test)],
        "whole_texts": [pd.Series(clusters.predict(each)) for each in embedded],
    }
    metrics = []
    for variant, (fitted, unseen) in tops.items():
        classes = pd.crosstab(fitted, train[label]).idxmax(axis=1)
        is_right = (unseen.map(classes) == test[label]).to_numpy()
        metrics.append({"variant": variant, **estimate(is_right, resamples, seed)})
    pd.DataFrame(metrics).assign(metric="class_from_top").to_csv(out / "test.csv", index=False)
