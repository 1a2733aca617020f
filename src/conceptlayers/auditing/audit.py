"""An audit: the themes of some texts, and what each does to a model's predictions on them."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from conceptlayers.auditing.effects import Effects
from conceptlayers.auditing.findings import Findings
from conceptlayers.auditing.labelled import LabelledPredictions
from conceptlayers.auditing.statistics import NOTABLE, drivers, error_columns, plotted_rows
from conceptlayers.backbones.texts import Text, joined
from conceptlayers.errors import InputError
from conceptlayers.themes import page
from conceptlayers.themes.grouping import Groups
from conceptlayers.themes.quotes import one_a_text, quoted
from conceptlayers.themes.result import Themes
from conceptlayers.themes.shares import LEVEL
from conceptlayers.themes.summary import EXAMPLES, summarise
from conceptlayers.themes.tally import Tally, has_text
from conceptlayers.themes.tones import judged

MAX_TEXTS = 100_000


@dataclass(frozen=True, repr=False, eq=False)
class Audit(Themes):
    """What `ConceptModel.audit` found. docs/editing.md explains each column.

    In `table`, the concepts that matter most to the predictions come first.
    """

    effects: pd.DataFrame  # a row for each concept and label
    flips: pd.DataFrame  # a row for each prediction that removing a concept changes
    model: str
    rows: dict[str, list[int]]  # the places of the texts that express each concept, highest first

    def to_html(self) -> str:
        context = page.context(vars(self)) | {"notable": NOTABLE}
        if len(self.effects):
            leading = {row["concept"]: row for row in page.records(plotted_rows(self.effects))}
            by_label = drivers(self.effects).reset_index().groupby("label", sort=False)
            # Of the concepts that act both ways, those that flip most predictions come first.
            opposed = self.table[self.table["both_ways"]]
            opposed = opposed.sort_values("flips", ascending=False, kind="stable")
            context |= {
                "leading": leading,
                "drivers": {label: rows.to_dict("records") for label, rows in by_label},
                "opposed": [leading[name] for name in opposed.index],
            }
        if "error_q" in self.table:
            errors = self.table[self.table["error_q"] <= LEVEL].sort_values("error_q")
            context["errors"] = page.records(errors)
        return page.render("audit.html", context, __package__)


def check_size(texts: Sequence[Text]) -> None:
    if not 0 < len(texts) <= MAX_TEXTS:
        raise InputError(
            f"An audit takes 1 to {MAX_TEXTS:,} texts, not {len(texts):,}. Sample them."
        )


def audit(
    findings: Findings,
    name: str,
    predicted: LabelledPredictions | None,
    groups: Groups | None,
    sentiment: str | None,
    device: str,
    batch_size: int | None,
) -> Audit:
    """Count and quote each concept. If there are predictions, also remove it from its texts."""
    texts = findings.texts
    by_score = findings.mentions.sort_values("score", ascending=False, kind="stable")
    listed = by_score.groupby("concept")["row"].unique()
    rows = {concept: list(map(int, listed.get(concept, []))) for concept in findings.names}
    occurs = np.zeros((len(texts), len(rows)), bool)
    for column, places in enumerate(rows.values()):
        occurs[places, column] = True
    tally = Tally(
        texts, findings.names, has_text(texts), findings.readable, occurs, findings.mentions
    )
    if sentiment:
        tally = judged(tally, sentiment, device)
    themes = summarise(tally, groups)

    table = themes.table.drop(columns="examples")
    quotes = [themes.quotes]
    by_label = pd.DataFrame()
    flips = pd.DataFrame(columns=["concept", "row", "text", "before", "after"])
    if predicted:
        ranked = one_a_text(findings.mentions)
        effects = Effects.of(findings, occurs, predicted, batch_size)
        by_label, flips = effects.by_label, effects.flips()
        by_concept = effects.by_concept()
        table = table.loc[by_concept.index].join(by_concept)
        quotes.append(quoted(effects.passages(ranked), texts))
        if predicted.wrong is not None:
            errors = error_columns(occurs[tally.has_text], predicted.wrong[tally.has_text])
            table = table.join(errors.set_axis(findings.names))
            quotes.append(quoted(_mistaken(ranked, predicted.wrong, predicted), texts))
    table["examples"] = [_examples(texts, rows[concept]) for concept in table.index]
    revised: dict[str, Any] = {"table": table, "quotes": pd.concat(quotes, ignore_index=True)}
    return Audit(**vars(themes) | revised, effects=by_label, flips=flips, model=name, rows=rows)


def _mistaken(
    ranked: pd.DataFrame, wrong: NDArray[np.bool_], predicted: LabelledPredictions
) -> pd.DataFrame:
    """The mentions in texts that the model gets wrong."""
    mentions: pd.DataFrame = ranked[wrong[ranked["row"].to_numpy(int)]]
    return mentions.assign(kind="error", note=list(map(predicted.mistake, mentions["row"])))


def _examples(texts: Sequence[Text], rows: list[int]) -> list[str]:
    """The first different texts at some places."""
    return list(dict.fromkeys(joined(texts[row]) for row in rows[: 10 * EXAMPLES]))[:EXAMPLES]
