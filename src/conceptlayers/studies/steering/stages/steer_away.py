"""Continue the first words of test texts, unsteered and away from their own class."""

from pathlib import Path

import pandas as pd

from conceptlayers.studies.steering import writing
from conceptlayers.studies.steering.labelled import Labelled, read_rows


def run(
    out: Path,
    *,
    model: Path,
    data: Labelled,
    words: int,
    per_class: int,
    sampling: writing.SamplingOptions,
    seed: int,
    device: str,
) -> None:
    attachment = writing.load_attached(model, device)
    test = read_rows(data)["test"]
    items = test[test["concept"].isin(attachment.names)].groupby("concept").head(per_class)
    openings = [" ".join(text.split()[:words]) for text in items["text"]]
    concepts = items["concept"].tolist()
    cases = pd.DataFrame({"concept": concepts, "opening": openings, "scope": "away"})

    options = writing.continuation_options(sampling)
    samples = []
    for variant, strength in {"unsteered": 0.0, "main": -1.0}.items():
        texts = writing.write(attachment, openings, concepts, strength, options, seed)
        samples.append(cases.assign(variant=variant, factor=strength, text=texts))
    pd.concat(samples).to_parquet(out / "samples.parquet", index=False)
