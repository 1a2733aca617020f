"""CEBaB's counterfactual pairs, and the measures of how well an edit imitates a person's."""

from collections.abc import Iterable, Iterator
from typing import Any

import numpy as np
import pandas as pd

from conceptlayers.studies.shared.metrics import Floats, estimate

MENTIONED = ("Positive", "Negative")
NOT_MENTIONED = "unknown"


def review_columns(aspects: list[str]) -> dict[str, str]:
    """CEBaB's column for each role."""
    same = ["id", "original_id", "is_original", "edit_type", *map(label_column, aspects)]
    return {name: name for name in same} | {"text": "description", "stars": "review_majority"}


def label_column(aspect: str) -> str:
    """Name the column that says what most annotators found a review to say of an aspect."""
    return f"{aspect}_aspect_majority"


def build_cases(reviews: pd.DataFrame, aspects: Iterable[str]) -> pd.DataFrame:
    """List each removal to try, with the columns `original_id`, `aspect`, `text` and `edited`.

    A *pair* is a review that mentions the aspect, with a person's version that doesn't in `edited`.
    A *bystander* doesn't mention the aspect, so its `edited` is missing and it shouldn't change.
    """
    reviews = reviews.sort_values("id")
    tables = []
    for aspect in aspects:
        bystanders = reviews[reviews[label_column(aspect)] == NOT_MENTIONED]
        tables.append(pd.concat([_pairs(reviews, aspect), bystanders]).assign(aspect=aspect))
    return pd.concat(tables, ignore_index=True)[["original_id", "aspect", "text", "edited"]]


def _pairs(reviews: pd.DataFrame, aspect: str) -> pd.DataFrame:
    """Both sides share an `original_id`, and each is the original or an edit of this aspect.

    Where several versions leave the aspect out, the first is taken.
    """
    versions = reviews[reviews["is_original"] | (reviews["edit_type"] == aspect)]
    label = versions[label_column(aspect)]
    silent = versions[label == NOT_MENTIONED].drop_duplicates("original_id")
    edits = silent[["original_id", "text"]].rename(columns={"text": "edited"})
    return versions[label.isin(MENTIONED)].merge(edits, on="original_id")


def measure(outcomes: pd.DataFrame, resamples: int, seed: int) -> Iterator[dict[str, Any]]:
    """Yield rows of `metrics.csv` from the cases' probabilities of the positive class.

    `before` is the text's, `real` that of the person's version if there is one, and `after` the
    text's under the edit. That is NaN if the edit emptied the text, which is never a flip, and
    counts as 0.5 in the error. A measure that has no cases is left out.
    """
    before = outcomes["before"]
    is_pair = outcomes["real"].notna()
    really_flips = is_pair & ((before > 0.5) != (outcomes["real"] > 0.5))
    flips = outcomes["after"].notna() & ((before > 0.5) != (outcomes["after"] > 0.5))
    missed = (outcomes["after"].fillna(0.5) - outcomes["real"]).abs()
    missed_by_doing_nothing = (before - outcomes["real"]).abs()
    # Each measure is a ratio of two sums over some of the cases.
    measures = {
        "flips_found": (really_flips, flips, 1.0),
        "error": (is_pair, missed, missed_by_doing_nothing),
        "others_flipped": (is_pair & ~really_flips, flips, 1.0),
        "side_effects": (~is_pair, flips, 1.0),
    }
    for metric, (counted, above, below) in measures.items():
        terms = pd.DataFrame({"above": above, "below": below})[counted]
        if terms["below"].sum() > 0:
            # The versions of one review are alike, so they are resampled together.
            sums = terms.groupby(outcomes["original_id"]).sum().to_numpy(float)
            figure = estimate(sums, resamples, seed, _ratio_of_sums)
            yield {"metric": metric, **figure, "n": len(terms)}


def _ratio_of_sums(rows: Floats) -> float:
    above, below = rows.sum(0)
    return float(above / below) if below else np.nan
