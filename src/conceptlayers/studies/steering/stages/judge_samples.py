"""Judge a base model's samples, with models and rows that had no part in the fit."""

import json
from pathlib import Path

import pandas as pd

from conceptlayers.studies.steering import judges
from conceptlayers.studies.steering.labelled import Labelled, read_rows


def run(
    out: Path,
    *,
    written: list[Path],
    dataset: str,
    data: Labelled,
    encoder: Path,
    judge_rows: int,
    logistic_c: float,
    scorer: Path,
    device: str,
) -> None:
    """Only what the model wrote is judged, never its prompt."""
    samples = pd.concat(pd.read_parquet(folder / "samples.parquet") for folder in written)
    texts = samples["text"].tolist()

    rows = read_rows(data)
    rows["judge"] = rows["judge"].head(judge_rows)
    rows["test"] = rows["test"].head(judge_rows // 2)
    judge = judges.class_judge(encoder, rows["judge"], logistic_c, device)
    samples["on_topic"] = judge.predict(texts) == samples["concept"].to_numpy()
    samples["distinct_bigrams"] = samples["text"].map(judges.distinct_bigrams)
    samples["perplexity"] = judges.perplexities(scorer, samples["opening"].tolist(), texts, device)
    samples.assign(dataset=dataset).to_parquet(out / "samples.parquet", index=False)

    accuracy = judge.score(rows["test"]["text"], rows["test"]["concept"])
    counts = {part: len(own) for part, own in rows.items()}
    summary = {"dataset": dataset, "accuracy": accuracy, "rows": counts}
    (out / "judge.json").write_text(json.dumps(summary), encoding="utf-8")
