"""What is in some texts, and which concepts drive a model's predictions on them."""

import logging
import os
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
import torch
from numpy.typing import NDArray

from conceptlayers.analysis.audit_page import audit_page
from conceptlayers.analysis.contributions import Predictor, as_encoded, removals
from conceptlayers.analysis.finding import score_words
from conceptlayers.analysis.statistics import (
    decisions,
    effect_columns,
    error_columns,
    label_numbers,
    log_odds,
)
from conceptlayers.backbones.texts import Text, joined
from conceptlayers.errors import InputError
from conceptlayers.io.files import output_path, write_text
from conceptlayers.layer.host import Host

logger = logging.getLogger(__name__)

MAX_TEXTS = 100_000
_EXAMPLES = 3
# Removals may read this many times the texts' tokens. Past that, the commonest concepts are tested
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


@dataclass(frozen=True)
class _Pass:
    """What one pass finds in the unedited texts. The first two are (texts, concepts)."""

    scores: NDArray[np.float32]
    occurs: NDArray[np.bool_]
    lengths: NDArray[np.int64]  # (texts,), in tokens
    logits: NDArray[np.float32]  # (texts, outputs), with no columns if nothing predicts


def audited_predictor(host: Host[Any], head: Any, has_labels: bool) -> Predictor | None:
    """What makes the predictions that an audit explains, or `None` for an overview of the texts."""
    task = host.task
    if head is None and (not task.labels or task.answers_each_token):
        return None
    predictor = Predictor.of(task, head, logits=True)
    try:
        host.check_removable()
    except InputError:
        if head is not None or has_labels:
            raise
        logger.warning("This model can't attenuate, so its audit only counts the concepts.")
        return None
    return predictor


def audit(
    host: Host[Any],
    name: str,
    texts: Sequence[Text],
    labels: Iterable[Any] | None,
    predictor: Predictor | None,
    batch_size: int | None = None,
) -> Audit:
    """Count and quote each concept. With a predictor, also remove it from its texts."""
    if not 0 < len(texts) <= MAX_TEXTS:
        raise InputError(
            f"An audit takes 1 to {MAX_TEXTS:,} texts, not {len(texts):,}. Sample them."
        )
    truth = None
    if labels is not None:
        if predictor is None:
            raise InputError("Labels are compared with predictions, so they need a head.")
        truth = label_numbers(labels, predictor.labels, len(texts))

    found = _read(host, texts, predictor, batch_size)
    if truth is not None and truth.max() >= (classes := max(2, found.logits.shape[1])):
        raise InputError(
            f"The head has {classes} classes, which are numbered from 0, so no label can be "
            f"{truth.max()}."
        )
    table = pd.DataFrame(index=pd.Index(host.names(), name="concept"))
    table["texts"] = found.occurs.sum(0)
    table["share"] = found.occurs.mean(0)
    flips = pd.DataFrame(columns=["concept", "row", "text", "before", "after"])
    order = table["texts"].astype(float)
    if predictor:
        effects, flips = _effects(host, texts, predictor, found, batch_size)
        table = table.join(effects)
        order = table["effect_low"]
        if truth is not None:
            wrong = decisions(found.logits) != truth
            table = table.join(error_columns(found.occurs, wrong).set_axis(table.index))
    rows = {concept: _rows(found, column) for column, concept in enumerate(host.names())}
    table["examples"] = [_examples(texts, places) for places in rows.values()]
    table = table.loc[order.sort_values(ascending=False, kind="stable").index]
    return Audit(table, flips, name, len(texts), int(found.occurs.any(1).sum()), rows)


@torch.no_grad()
def _read(
    host: Host[Any], texts: Sequence[Text], predictor: Predictor | None, batch_size: int | None
) -> _Pass:
    _, layer = host.layer_at(None)
    scores = np.empty((len(texts), len(layer.names)), np.float32)
    occurs = np.empty(scores.shape, bool)
    lengths = np.empty(len(texts), np.int64)
    logits: dict[int, Any] = {}
    prompted = [host.backbone.prompted(text) for text in texts]
    encoded = as_encoded(host.task, texts)
    one_pass = encoded == prompted  # Scores may need a prompt that predictions don't get.
    if predictor and not one_pass:
        for batch in host.batches(encoded, batch_size=batch_size):
            outputs = host.run(predictor.readout, batch)
            logits.update(zip(batch.rows, outputs.cpu().numpy(), strict=True))
    for batch in host.batches(prompted, batch_size=batch_size):
        if predictor and one_pass:
            outputs, reading = host.run_and_read(predictor.readout, batch)
            logits.update(zip(batch.rows, outputs.cpu().numpy(), strict=True))
        else:
            reading = host.read(batch)
        scored = score_words(host, layer, texts, batch, reading)
        occurs[batch.rows] = [text.expressed.numpy() for text in scored]
        scores[batch.rows] = reading.scores.cpu().numpy()
        lengths[batch.rows] = batch.mask.sum(1).cpu().numpy()
    rows = [logits.get(row, ()) for row in range(len(texts))]
    return _Pass(scores, occurs, lengths, np.array(rows, np.float32))


def _effects(
    host: Host[Any],
    texts: Sequence[Text],
    predictor: Predictor,
    found: _Pass,
    batch_size: int | None,
) -> tuple[pd.DataFrame, pd.DataFrame]:
    """The columns on removing each concept, and the predictions that flip."""
    cut, layer = host.layer_at(None)
    tested = _sample(found.occurs | layer.pervasive.cpu().numpy(), found.lengths)
    rows, columns = tested.nonzero()
    after = found.logits[rows]  # Where a removal leaves a text as it is, so are its logits.
    slot = np.cumsum(tested).reshape(tested.shape) - 1
    for batch in host.stream(as_encoded(host.task, texts), cut, batch_size):
        wanted = layer.removable(batch) & torch.from_numpy(tested[batch.rows]).to(batch.ids.device)
        removed = removals(host, batch, wanted, predictor.readout, batch_size)
        for places, concepts, outputs in removed:
            after[slot[batch.rows[places.numpy()], concepts.numpy()]] = outputs.numpy()

    before = found.logits[rows]
    names = np.array(_label_names(predictor, before.shape[1]), object)
    effects = log_odds(before, predictor.exclusive) - log_odds(after, predictor.exclusive)
    old = decisions(before)
    new = decisions(after)
    flipped = old != new
    flips = {
        "concept": [layer.names[column] for column in columns[flipped]],
        "row": rows[flipped],
        "text": [joined(texts[row]) for row in rows[flipped]],
        "before": names[old[flipped]],
        "after": names[new[flipped]],
    }
    table = effect_columns(effects, flipped, columns, layer.names, list(names))
    return table, pd.DataFrame(flips)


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


def _rows(found: _Pass, column: int) -> list[int]:
    """The places of the texts that express a concept, the highest score first."""
    rows = np.flatnonzero(found.occurs[:, column])
    ordered: list[int] = rows[np.argsort(-found.scores[rows, column], kind="stable")].tolist()
    return ordered


def _examples(texts: Sequence[Text], rows: list[int]) -> list[str]:
    """The first different texts at some places."""
    return list(dict.fromkeys(joined(texts[row]) for row in rows[: 10 * _EXAMPLES]))[:_EXAMPLES]
