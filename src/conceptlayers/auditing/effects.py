"""What removing each concept from its texts does to each label."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any, Self

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from conceptlayers.auditing.findings import Findings
from conceptlayers.auditing.labelled import LabelledPredictions
from conceptlayers.auditing.statistics import (
    NOTABLE,
    Logits,
    decisions,
    drivers,
    effect_table,
    is_significant,
    leading_rows,
    log_odds,
    plotted_rows,
)
from conceptlayers.backbones.texts import joined
from conceptlayers.themes.budget import affordable_sample
from conceptlayers.themes.quotes import whole_texts
from conceptlayers.themes.tally import has_text

_QUOTED = 12  # passages, for each concept and effect
# Removals may read this many times the texts' length. Past that, the commonest concepts are tested
# on a random sample of their texts, but on no fewer than the second number.
_REMOVAL_PASSES = 4
_FEWEST_TESTED = 20


@dataclass(frozen=True)
class Effects:
    """The arrays have an entry for each removal of one concept from one text."""

    findings: Findings
    predicted: LabelledPredictions
    rows: NDArray[np.int64]
    columns: NDArray[np.int64]
    deltas: Logits  # (removals, labels): the log odds with the concept, less those without it
    gained: NDArray[np.int64]  # (removals, labels): 1 if it has a label only with the concept

    @classmethod
    def of(
        cls,
        findings: Findings,
        occurs: NDArray[np.bool_],
        predicted: LabelledPredictions,
        batch_size: int | None = None,
    ) -> Self:
        """Remove concepts from the (texts, concepts) in which they occur."""
        lengths = np.array([len(joined(text)) + 1 for text in findings.texts])
        budget = _REMOVAL_PASSES * lengths.sum()
        wanted = affordable_sample(occurs | findings.is_contrast, lengths, budget, _FEWEST_TESTED)
        made = list(findings.removals(wanted, predicted.readout, batch_size))
        rows = np.concatenate([np.empty(0, np.int64), *(each.rows for each in made)])
        columns = np.concatenate([np.empty(0, np.int64), *(each.columns for each in made)])
        after = np.concatenate([predicted.logits[:0], *(each.outputs for each in made)])
        before, exclusive = predicted.logits[rows], predicted.exclusive
        # An emptied text has no label, so it can't flip. Its effect is measured from the average
        # text's logits, like SHAP's base value. Even odds would favour any label that is common.
        emptied = np.isnan(after).any(1)
        if emptied.any():
            after[emptied] = predicted.logits[has_text(findings.texts)].mean(0)
        deltas = log_odds(before, exclusive) - log_odds(after, exclusive)
        gained = decisions(before, exclusive).astype(np.int64) - decisions(after, exclusive)
        gained[emptied] = 0
        return cls(findings, predicted, rows, columns, deltas, gained)

    @cached_property
    def by_label(self) -> pd.DataFrame:
        """A row for each concept that was tested, and each label."""
        labels = self.predicted.labels
        mirrored = self.predicted.exclusive and len(labels) == 2
        names = self.findings.names
        return effect_table(self.deltas, self.gained, self.columns, names, labels, mirrored)

    def by_concept(self) -> pd.DataFrame:
        """A row for each concept, sorted by the lower bound of its effect and then by its flips."""
        names = pd.Index(self.findings.names, name="concept")
        significant = self.by_label[is_significant(self.by_label)].reset_index("label")
        strongest = significant.sort_values("effect", ascending=False, kind="stable")
        favoured = strongest[strongest["effect"] > 0].groupby("concept").head(1)
        opposed = strongest[strongest["effect"] < 0].groupby("concept").tail(1)
        table = favoured[["effect", "effect_low", "effect_high"]].reindex(names)
        table.insert(0, "towards", _labels_at(favoured, names))
        table["against"] = _labels_at(opposed, names)
        leading = leading_rows(self.by_label).droplevel("label")
        table["both_ways"] = leading["both_ways"].reindex(names, fill_value=False).astype(bool)
        table["tested"] = np.bincount(self.columns, minlength=len(names))
        table["flips"] = np.bincount(self.columns[self.gained.any(1)], minlength=len(names))
        return table.sort_values(["effect_low", "flips", "tested"], ascending=False, kind="stable")

    def flips(self) -> pd.DataFrame:
        """A row for each prediction that a removal changes."""
        found = [
            (self.findings.names[self.columns[removal]], self.rows[removal], *change)
            for removal in np.flatnonzero(self.gained.any(1)).tolist()
            for change in self._changes(removal)
        ]
        table = pd.DataFrame(found, columns=["concept", "row", "before", "after"])
        table.insert(2, "text", [joined(self.findings.texts[row]) for row in table["row"]])
        return table.sort_values(["row", "concept"], kind="stable", ignore_index=True)

    def passages(self, ranked: pd.DataFrame) -> pd.DataFrame:
        """The mentions whose removal flips a prediction, or moves a label that the page shows.

        `ranked` has one mention for each text and concept. The strongest effects come first.
        """
        names, labels = self.findings.names, self.predicted.labels
        picked = []
        for column in np.unique(self.columns):
            flipping = np.flatnonzero((self.columns == column) & self.gained.any(1))
            picked += [(each, "flip", self._flip_note(each)) for each in flipping[: 2 * _QUOTED]]
        shown = pd.concat([rows(self.by_label) for rows in (leading_rows, plotted_rows, drivers)])
        for concept, label in shown.index.unique():
            own = np.flatnonzero(self.columns == names.index(concept))
            deltas = self.deltas[:, labels.index(label)]
            for sign, verb in ((1, "raises"), (-1, "lowers")):
                strongest = own[np.argsort(-sign * deltas[own], kind="stable")[:_QUOTED]]
                picked += [
                    (each, f"{verb} {label}", f"Adds {deltas[each]:+.1f} to {label}")
                    for each in strongest
                    if sign * deltas[each] >= NOTABLE
                ]

        places = [removal for removal, _, _ in picked]
        whole = whole_texts(
            self.findings.texts,
            self.rows[places].tolist(),
            concept=[names[column] for column in self.columns[places]],
            kind=[kind for _, kind, _ in picked],
            note=[note for _, _, note in picked],
        )
        # A contrast has no mentions, so its whole text stays.
        keys = pd.MultiIndex.from_frame(whole[["row", "concept"]])
        own_spans = ranked.set_index(["row", "concept"])[["start", "end", "passage"]].reindex(keys)
        whole.update(own_spans.reset_index(drop=True))
        return whole

    def _changes(self, removal: int) -> list[tuple[Any, Any]]:
        """Each answer that a removal changes, as it was before and after."""
        gained, labels = self.gained[removal], self.predicted.labels
        if self.predicted.exclusive:
            return [(labels[gained.argmax()], labels[gained.argmin()])]
        return [
            (labels[place], f"not {labels[place]}")[:: gained[place]]
            for place in np.flatnonzero(gained)
        ]

    def _flip_note(self, removal: int) -> str:
        return "; ".join(f"{old}, but {new} without it" for old, new in self._changes(removal))


def _labels_at(rows: pd.DataFrame, names: "pd.Index[str]") -> "pd.Series[Any]":
    """Each concept's label, or `None`. Numbers and truth values stay what they are."""
    return pd.Series([rows["label"].get(name) for name in names], names, object)
