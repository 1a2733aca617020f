"""Who differs: each group against all others, and the later groups against the earlier ones.

Every test is exact, and all of them are corrected together. So if the groups are alike, the chance
that any difference is shown is at most 5%, however many themes and groups there are.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from conceptlayers.themes.grouping import Groups
from conceptlayers.themes.shares import LEVEL, fisher_two_sided, holm, share

# For one measure, two (concepts, groups) counts: the texts that it holds for, and all measured.
Counts = tuple[NDArray[np.int64], NDArray[np.int64]]
COLUMNS = [
    "concept",
    "measure",
    "group",
    "value",
    "against",
    "other_value",
    "p",
    "is_trend",
    "members",
]


@dataclass(frozen=True)
class Comparison:
    """All tests between some groups."""

    chances: dict[str, NDArray[np.float64]]  # for each measure, (concepts, groups): corrected p
    differences: pd.DataFrame  # of `COLUMNS`: the tests that passed, the clearest first

    @classmethod
    def of(cls, groups: Groups, tested: Sequence[tuple[Sequence[str], str, Counts]]) -> Self:
        """`tested` has some concepts' names, a measure and its counts, for each measure.

        The first measure's totals are the groups' sizes.
        """
        subjects = [(name, measure) for names, measure, _ in tested for name in names]
        hits, totals = map(np.concatenate, zip(*(counts for *_, counts in tested), strict=True))
        number = len(groups.labels)
        # Of two groups, the second against the first is also the first against the second.
        sides = np.eye(number, dtype=bool)[1 if number == 2 else 0 :]
        singles = len(sides)
        if groups.kind != "categories" and number > 2:
            sides = np.vstack([sides, _later_half(totals[0])])

        inside = (hits @ sides.T, totals @ sides.T)  # (subjects, tests)
        outside = (hits @ ~sides.T, totals @ ~sides.T)
        chances = holm(fisher_two_sided(*inside, *outside))

        values, other_values = share(*inside), share(*outside)
        found = [
            (
                *subjects[subject],
                _title(groups, sides[test], test >= singles),
                values[subject, test],
                _title(groups, ~sides[test], test >= singles),
                other_values[subject, test],
                chances[subject, test],
                groups.kind != "categories" and (number == 2 or test >= singles),
                [groups.labels[place] for place in np.flatnonzero(sides[test])],
            )
            for subject, test in np.argwhere(chances <= LEVEL).tolist()
        ]
        by_group = np.broadcast_to(chances[..., :singles], hits.shape)
        measures = np.array([measure for _, measure in subjects])
        differences = pd.DataFrame(found, columns=COLUMNS)
        return cls(
            {measure: by_group[measures == measure] for _, measure, _ in tested},
            differences.sort_values("p", kind="stable", ignore_index=True),
        )


def _later_half(sizes: NDArray[np.int64]) -> NDArray[np.bool_]:
    """The last groups, as many as come nearest to having half of the texts."""
    last_early = np.abs(sizes.cumsum()[:-1] - sizes.sum() / 2).argmin()
    later: NDArray[np.bool_] = np.arange(len(sizes)) > last_early
    return later


def _title(groups: Groups, side: NDArray[np.bool_], is_run: bool) -> str:
    """What to call some of the groups."""
    labels = [label for label, is_in in zip(groups.labels, side, strict=True) if is_in]
    if len(labels) == 1:
        return labels[0]
    if not is_run:
        return "the others"
    if groups.kind == "dates":
        return f"{labels[0]} to {labels[-1]}"
    return f"{labels[0].partition(' to ')[0]} to {labels[-1].rpartition(' to ')[2]}"
