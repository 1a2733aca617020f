"""What is in some texts, and which concepts drive a model's predictions on them."""

import os
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from conceptlayers.analysis.audit_page import audit_page
from conceptlayers.analysis.findings import Findings
from conceptlayers.analysis.heads import Predictor
from conceptlayers.analysis.statistics import (
    decisions,
    effect_columns,
    error_columns,
    label_numbers,
    log_odds,
)
from conceptlayers.backbones.texts import Text, joined
from conceptlayers.edits import Edit
from conceptlayers.errors import InputError
from conceptlayers.io.files import output_path, write_text

MAX_TEXTS = 100_000
_EXAMPLES = 3
# Removals may read this many times the texts' length. Past that, the commonest concepts are tested
# on a random sample of their texts, but on no fewer than the second number.
_REMOVAL_PASSES = 4
_FEWEST_TESTED = 20


@dataclass(frozen=True, repr=False)
class Audit:
    """What `ConceptModel.audit` found. docs/editing.md explains each column."""

    table: pd.DataFrame  # a row for each concept, those that matter most first
    flips: pd.DataFrame  # a row for each prediction that removing a concept changes
    model: str
    texts: int  # how many were audited
    covered: int  # how many of them express some concept
    rows: dict[str, list[int]]  # the places of the texts that express each concept, highest first

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write one HTML file that opens offline. It quotes some of the texts."""
        page = audit_page(self.table, self.flips, self.model, self.texts, self.covered)
        write_text(output_path(path), page)

    def __repr__(self) -> str:
        return f"Audit of {self.texts:,} texts\n{self.table.drop(columns='examples').head(10)}"


def audit(
    findings: Findings,
    unedited: Edit,
    name: str,
    labels: Iterable[Any] | None,
    predictor: Predictor | None,
    batch_size: int | None = None,
) -> Audit:
    """Count and quote each concept. With a predictor, also remove it from its texts."""
    texts = findings.texts
    if not 0 < len(texts) <= MAX_TEXTS:
        raise InputError(
            f"An audit takes 1 to {MAX_TEXTS:,} texts, not {len(texts):,}. Sample them."
        )
    truth = None
    if labels is not None:
        if predictor is None:
            raise InputError("Labels are compared with predictions, so they need a head.")
        truth = label_numbers(labels, predictor.labels, len(texts))

    ranked = findings.mentions.sort_values("score", ascending=False, kind="stable")
    listed = ranked.groupby("concept")["row"].unique()
    rows = {concept: list(map(int, listed.get(concept, []))) for concept in findings.names}
    occurs = np.zeros((len(texts), len(rows)), bool)
    for column, places in enumerate(rows.values()):
        occurs[places, column] = True
    table = pd.DataFrame(index=pd.Index(findings.names, name="concept"))
    table["texts"] = occurs.sum(0)
    table["share"] = occurs.mean(0)
    flips = pd.DataFrame(columns=["concept", "row", "text", "before", "after"])
    order = table["texts"].astype(float)
    if predictor:
        logits = unedited.outputs(predictor.readout, texts, batch_size)
        if truth is not None and truth.max() >= (classes := max(2, logits.shape[1])):
            raise InputError(
                f"The head has {classes} classes, which are numbered from 0, so no label can be "
                f"{truth.max()}."
            )
        effects, flips = _effects(findings, occurs, logits, predictor, batch_size)
        table = table.join(effects)
        order = table["effect_low"]
        if truth is not None:
            wrong = decisions(logits) != truth
            table = table.join(error_columns(occurs, wrong).set_axis(table.index))
    table["examples"] = [_examples(texts, places) for places in rows.values()]
    table = table.loc[order.sort_values(ascending=False, kind="stable").index]
    return Audit(table, flips, name, len(texts), int(occurs.any(1).sum()), rows)


def _effects(
    findings: Findings,
    occurs: NDArray[np.bool_],
    logits: NDArray[np.float32],
    predictor: Predictor,
    batch_size: int | None,
) -> tuple[pd.DataFrame, pd.DataFrame]:
    """The columns on removing each concept, and the predictions that flip."""
    lengths = np.array([len(joined(text)) + 1 for text in findings.texts])
    wanted = _sample(occurs | findings.pervasive, lengths)
    made = list(findings.removals(wanted, predictor.readout, batch_size))
    rows = np.concatenate([np.empty(0, np.int64), *(each.rows for each in made)])
    columns = np.concatenate([np.empty(0, np.int64), *(each.columns for each in made)])
    after = np.concatenate([logits[:0], *(each.outputs for each in made)])

    before = logits[rows]
    names = np.array(_label_names(predictor, before.shape[1]), object)
    effects = log_odds(before, predictor.exclusive) - log_odds(after, predictor.exclusive)
    old = decisions(before)
    new = decisions(after)
    flipped = old != new
    flips = {
        "concept": [findings.names[column] for column in columns[flipped]],
        "row": rows[flipped],
        "text": [joined(findings.texts[row]) for row in rows[flipped]],
        "before": names[old[flipped]],
        "after": names[new[flipped]],
    }
    table = effect_columns(effects, flipped, columns, findings.names, list(names))
    return table, pd.DataFrame(flips).sort_values(["row", "concept"], ignore_index=True)


def _label_names(predictor: Predictor, outputs: int) -> list[Any]:
    """The name of each decision. One output decides between two labels."""
    if predictor.labels and len(predictor.labels) > 1:
        return predictor.labels
    return list(range(max(2, outputs)))


def _sample(occurs: NDArray[np.bool_], lengths: NDArray[np.int64]) -> NDArray[np.bool_]:
    """The (texts, concepts) removals to make: as many for each concept as the budget allows."""
    order = np.random.default_rng(0).permutation(len(occurs))
    turn = np.empty(occurs.shape, np.int32)  # 1 for a concept's first text, 2 for its second, ...
    turn[order] = occurs[order].cumsum(0)
    rows, _ = occurs.nonzero()
    cost = np.bincount(turn[occurs], lengths[rows], minlength=1).cumsum()
    affordable = np.searchsorted(cost, _REMOVAL_PASSES * lengths.sum(), side="right") - 1
    chosen: NDArray[np.bool_] = occurs & (turn <= max(affordable, _FEWEST_TESTED))
    return chosen


def _examples(texts: Sequence[Text], rows: list[int]) -> list[str]:
    """The first different texts at some places."""
    return list(dict.fromkeys(joined(texts[row]) for row in rows[: 10 * _EXAMPLES]))[:_EXAMPLES]
