"""Score the systems on CLAIRE and the cloze norms, and the model's ratings against people's."""

from pathlib import Path

import pandas as pd

from conceptlayers.studies.fill_mask.completions import CLAIRE, CLOZE, RATER
from conceptlayers.studies.fill_mask.disputes import classify
from conceptlayers.studies.fill_mask.estimates import Row, agreement_rows, dispute_rows, mean_rows
from conceptlayers.studies.fill_mask.norms import read_claire
from conceptlayers.studies.fill_mask.ratings import read_ratings


def run(
    out: Path,
    *,
    claire: dict[str, Path],
    cloze: Path | None,
    rater: dict[str, Path],
    buffer: float,
    resamples: int,
    seed: int,
) -> None:
    """Write `test.csv`. `claire` is by recipe, and `rater` has CLAIRE's `file` and a `sheet`."""
    rows: list[Row] = []
    for recipe, folder in claire.items():
        fillers = pd.read_parquet(folder / "words.parquet")
        held = fillers.dropna()
        own: list[Row] = [
            {"metric": "sentences", "value": fillers["question"].nunique()},
            {"metric": "held_fillers", "value": len(held), "n": len(fillers)},
            *dispute_rows(classify(held, buffer), resamples, seed),
        ]
        rows += [{"dataset": CLAIRE, "recipe": recipe, "variant": "main", **row} for row in own]
    if rater:
        fillers = read_claire(rater["file"])
        both = fillers.assign(model=fillers["item"].map(read_ratings([rater["sheet"]]))).dropna()
        if both["model"].nunique() > 1:  # Another edition of CLAIRE may have other items.
            scores = both["score"].to_numpy(), both["model"].to_numpy()
            key = {"dataset": CLAIRE, "recipe": RATER, "variant": "main"}
            rows += [{**key, **row} for row in agreement_rows(*scores, resamples, seed)]
    if cloze:
        values = pd.read_parquet(cloze / "coverage.parquet")
        rows += [{"dataset": CLOZE, **row} for row in mean_rows(values, resamples, seed)]
    pd.DataFrame(rows).to_csv(out / "test.csv", index=False)
