"""What is known of how right each theme's count is: from a check, or else from the judge."""

from collections.abc import Iterable, Sequence

import numpy as np
import pandas as pd

from conceptlayers.backbones.texts import Text, joined
from conceptlayers.checking.result import Check
from conceptlayers.checking.sampling import check_fingerprint, fingerprint
from conceptlayers.errors import InputError
from conceptlayers.tagging.concepts import NamedConcept
from conceptlayers.tagging.nli import NliJudge
from conceptlayers.tagging.reader import Reader
from conceptlayers.themes.tally import Tally

_ASKED = 16  # of a theme's texts
_FEWEST_ASKED = 4
_DOUBTFUL = 0.5  # A theme is flagged if it holds for less than this share of its texts.


def checked_columns(reader: Reader, texts: Sequence[Text], checks: Iterable[Check]) -> pd.DataFrame:
    """The table's columns for the concepts that have a check, which must be of these texts."""
    rows = {}
    for check in [checks] if isinstance(checks, Check) else checks:
        if not isinstance(check, Check):
            raise InputError(f"`checks` takes results of `check`, not a {type(check).__name__}.")
        wanted = fingerprint(reader, reader.concept(check.concept), texts)
        check_fingerprint(check.fingerprint, wanted, f"The check of {check.concept!r}")
        rows[check.concept] = {
            "answers": len(check.answers),
            "corrected": check.share,
            "corrected_low": check.share_low,
            "corrected_high": check.share_high,
            "precision": check.precision,
            "recall": check.recall,
        }
    return pd.DataFrame.from_dict(rows, "index")


def accepted_shares(reader: Reader, tally: Tally, judge: NliJudge) -> "pd.Series[float]":
    """For each theme, the share of some of its texts in whose best passage the judge finds it.

    A person's answers count for more than the judge's, so a taught concept isn't asked about.
    """
    best = tally.mentions.sort_values("score").drop_duplicates(["row", "concept"], keep="last")
    drawn = best.sample(frac=1, random_state=0).groupby("concept").head(_ASKED)
    wholes = [joined(tally.texts[row]) for row in drawn["row"]]
    drawn = drawn[np.array(judge.readable(wholes, reader.settings.language), bool)]
    shares = pd.Series(np.nan, tally.names)
    for name, own in drawn.groupby("concept")["passage"]:
        concept = reader.concept(str(name))
        if len(own) >= _FEWEST_ASKED and not concept.answers:
            odds = judge.is_about(_wordings(concept), own.tolist())
            shares[concept.name] = float(np.mean(odds > 0))
    return shares


def with_trust(
    table: pd.DataFrame, checked: pd.DataFrame, accepted: "pd.Series[float] | None"
) -> pd.DataFrame:
    """A table of themes with those columns, and with `flagged`. A check overrules the judge."""
    table = table.join(checked)
    precision = pd.Series(np.nan, table.index)
    if accepted is not None:
        precision = table["accepted"] = accepted.reindex(table.index)
    if len(checked):
        precision = table["precision"].fillna(precision)
    return table.assign(flagged=precision < _DOUBTFUL)


def _wordings(concept: NamedConcept) -> list[str]:
    """All that a concept has been called, since it may have been renamed or merged."""
    asked = concept.judging.wordings if concept.judging else ()
    parts = [wording for part in concept.parts for wording in _wordings(part)]
    return list(dict.fromkeys([concept.name, *concept.phrases, *asked, *parts]))
