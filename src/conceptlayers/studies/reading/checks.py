"""How often the intervals of `check` hold, with people's labels in the judge's place."""

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from scipy.special import logit

from conceptlayers.checking.strata import Strata
from conceptlayers.studies.shared.metrics import Floats
from conceptlayers.themes.shares import share_columns


def simulated_checks(
    probabilities: Floats, labels: NDArray[np.bool_], answers: int, trials: int
) -> "pd.Series[float]":
    """The mean figures of some checks of one concept. Both arrays have an entry for each text."""
    strata = Strata.of(logit(probabilities))
    tags = strata.is_tagged
    truths = {"share": labels.mean(), "recall": tags[labels].mean()}
    if tags.any():
        truths["precision"] = labels[tags].mean()
    # A random sample's interval also narrows, as the answers become a good part of all texts.
    unanswered = np.sqrt(1 - answers / len(labels))
    counted = share_columns("share", tags.sum(), len(tags))
    rows = []
    for trial in range(trials):
        places = strata.order(trial)[:answers]
        found = strata.estimates(places, labels[places])
        at_random = np.random.default_rng(trial).permutation(labels)[:answers]
        plain = share_columns("share", at_random.sum(), answers)
        row = {
            f"{name}_held": found[f"{name}_low"] <= truth <= found[f"{name}_high"]
            for name, truth in truths.items()
        }
        row["count_held"] = counted["share_low"] <= truths["share"] <= counted["share_high"]
        plain_width = unanswered * (plain["share_high"] - plain["share_low"])
        rows.append(row | {"width_ratio": (found["share_high"] - found["share_low"]) / plain_width})
    return pd.DataFrame(rows).astype(float).mean()
