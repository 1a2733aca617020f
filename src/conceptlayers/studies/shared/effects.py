"""What an edit does to a sentiment head's predictions, against the same model unedited."""

import math
from collections.abc import Callable, Iterator, Mapping
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from scipy.special import softmax
from scipy.stats import binomtest

from conceptlayers.backbones.backbone import Backbone
from conceptlayers.bottleneck.network import Network
from conceptlayers.bottleneck.weld.neighbours import Embeddings
from conceptlayers.errors import InputError
from conceptlayers.studies.shared.halves import DESIGN, HALVES, HELD_OUT
from conceptlayers.studies.shared.heads import predict
from conceptlayers.studies.shared.metrics import Floats, estimate


def positive_probability(heads: Path, embeddings: Embeddings) -> Floats:
    """The probability of the positive class, by the first of the seeds' heads."""
    probabilities: Floats = softmax(predict(heads, embeddings)[0], axis=1)
    if probabilities.shape[1] != 2:
        raise InputError("meaning.dataset needs two classes: negative first, then positive.")
    return probabilities[:, 1]


class Effects:
    def __init__(
        self,
        original: Backbone,
        names: list[str],
        heads: Path,
        sentences: pd.DataFrame,
        unedited: Embeddings,
        aspects: list[str],
        resamples: int,
        seed: int,
    ) -> None:
        self.heads = heads
        self.sentences = sentences
        self.unedited = unedited
        self.aspects = aspects
        self.resamples = resamples
        self.seed = seed
        self.before = positive_probability(heads, unedited)
        # Not every method acts in the layer. So concepts are read at the output: as the similarity
        # to a name's embedding, in its standard deviations.
        self.names = names
        probes = Network(original).embeddings(self.names).T
        self.probes = probes / (unedited @ probes).std(0)

    def complaints(self, aspect: str) -> NDArray[np.bool_]:
        """Sentences that people call negative about this aspect alone, and the head negative."""
        others = self.sentences[[name for name in self.aspects if name != aspect]]
        alone = ~others.isin(["negative", "conflict"]).any(axis=1)
        labelled = ((self.sentences[aspect] == "negative") & alone).to_numpy(bool)
        return np.where(self.before <= 0.5, labelled, False)

    def other_complaints(self, aspect: str) -> NDArray[np.bool_]:
        """Sentences that people call negative without mentioning this aspect, and the head too.

        An edit that merely makes every text more positive flips as many of these.
        """
        labels = self.sentences[self.aspects]
        labelled = ((labels == "negative").any(axis=1) & (labels[aspect] == "")).to_numpy(bool)
        return np.where(self.before <= 0.5, labelled, False)

    def changed(self, edited: Embeddings) -> NDArray[np.bool_]:
        after = positive_probability(self.heads, edited)
        changed: NDArray[np.bool_] = (after > 0.5) != (self.before > 0.5)
        return changed

    def best_threshold(self, aspect: str, tried: dict[float, Embeddings], limit: float) -> float:
        """Find the threshold that flips most complaints in the design half.

        It may change at most the share `limit` of the other predictions. Ties go to the highest
        threshold, which is also taken if none keeps the limit.
        """
        rows = self._half(DESIGN)
        complaints = self.complaints(aspect)

        def merit(threshold: float) -> tuple[int, float]:
            changed = self.changed(tried[threshold])
            within = changed[rows & ~complaints].mean() <= limit
            return int(changed[rows & complaints].sum()) if within else -1, threshold

        return max(tried, key=merit)

    def figures(self, aspect: str, edits: list[Embeddings]) -> Iterator[dict[str, Any]]:
        """Yield rows of metrics for each `half`, as means over `edits`."""
        changed = np.mean([self.changed(edited) for edited in edits], axis=0)
        complaints = self.complaints(aspect)
        mentions = (self.sentences[aspect] != "").to_numpy()
        # A metric's value for each sentence, the sentences that count, and what sums them up.
        metrics: dict[str, tuple[Floats, NDArray[np.bool_], Callable[[Floats], Any]]] = {
            "flips": (changed, complaints, rate),
            "other_complaint_flips": (changed, self.other_complaints(aspect), rate),
            "other_changes": (changed, ~complaints, rate),
            "unmentioned_changes": (changed, ~mentions, rate),
        }
        if aspect in self.names:
            own = self.names.index(aspect)
            shifts = np.mean([abs((each - self.unedited) @ self.probes) for each in edits], axis=0)
            shift = partial(estimate, resamples=self.resamples, seed=self.seed)
            metrics["own_shift"] = (shifts[:, own], mentions, shift)
            metrics["other_shift"] = (np.delete(shifts, own, axis=1).mean(1), mentions, shift)
        for half in HALVES:
            for metric, (values, counted, summary) in metrics.items():
                rows = counted & self._half(half)
                if rows.any():
                    yield {"half": half, "metric": metric, **summary(values[rows])}

    def flipped(self, aspect: str, edited: Embeddings) -> pd.DataFrame:
        """List the held-out sentences whose prediction an edit changes."""
        after = positive_probability(self.heads, edited)
        side = np.where(self.complaints(aspect), "complaint", "other")
        table = self.sentences[["row", "text"]].assign(side=side, before=self.before, after=after)
        table = table.assign(concept=aspect, factor=0.0)
        return table[self.changed(edited) & self._half(HELD_OUT)]

    def _half(self, half: int) -> NDArray[np.bool_]:
        return (self.sentences["half"] == half).to_numpy()


def rate(changed: NDArray[Any]) -> dict[str, float]:
    """Give a share with Wilson's interval. A bootstrap would call "0 of 26" certain."""
    low, high = binomtest(round(changed.sum()), len(changed)).proportion_ci(method="wilson")
    return {"value": float(changed.mean()), "n": len(changed), "ci_low": low, "ci_high": high}


def rate_difference(first: Mapping[str, float], second: Mapping[str, float]) -> dict[str, float]:
    """Subtract two independent `rate`s, with Newcombe's 95% interval."""
    value = first["value"] - second["value"]
    below = math.hypot(first["value"] - first["ci_low"], second["ci_high"] - second["value"])
    above = math.hypot(first["ci_high"] - first["value"], second["value"] - second["ci_low"])
    rows = first["n"] + second["n"]
    return {"value": value, "n": rows, "ci_low": value - below, "ci_high": value + above}
