"""Gather the metrics of the study of reading, add their means over the sets, and render them."""

from pathlib import Path

import pandas as pd

from conceptlayers.studies.reading.tables import (
    MEAN,
    ReadingTables,
    drawn_passages,
    rated_names,
    rating_key,
)
from conceptlayers.studies.shared.comparisons import write_comparisons
from conceptlayers.studies.shared.summary import CorpusPart, gather, matching


def run(out: Path, *, parts: list[CorpusPart], ratings: Path, answers: int, is_demo: bool) -> None:
    metrics = gather(parts, out)
    scores = matching(metrics, metric="macro_f1")
    # A method that ran on only some sets has no mean to compare.
    on_all = (
        scores.groupby("variant")["dataset"].transform("nunique") == scores["dataset"].nunique()
    )
    averaged = pd.concat([scores[on_all], matching(metrics, variant="check")])
    keys = ["study", "recipe", "variant", "metric"]
    means = averaged.groupby(keys, as_index=False)[["value"]].mean()
    metrics = pd.concat([metrics, means.assign(dataset=MEAN)], ignore_index=True)
    metrics.to_csv(out / "metrics.csv", index=False)

    source = "The texts and people's labels are from a data folder, which docs/results.md credits."
    if is_demo:
        source = "The texts are demo data: a model-written, model-labelled stand-in."
    titles = {part["columns"]["dataset"]: part["title"] for part in parts}
    reading = ReadingTables(metrics, titles, answers, source)
    tables = [reading.themes()]
    if len(scores):
        tables += [reading.tags(), reading.checks(), reading.each_concept()]
    named = [
        pd.read_parquet(file).assign(title=part["title"], dataset=part["columns"]["dataset"])
        for part in parts
        if (file := part["folder"] / "names.parquet").exists()
    ]
    if named:
        passages = pd.concat(named, ignore_index=True)
        passages["key"] = list(map(rating_key, passages["kind"], passages["concept"]))
        passages = passages.merge(pd.read_csv(ratings, keep_default_na=False), how="left")
        tables += [rated_names(passages, source), drawn_passages(passages, source)]
    for table in tables:
        if table.rows:
            table.write(out / "tables")
    write_comparisons(out / "tables", "reading", "Reading", reading.comparisons(), source)
