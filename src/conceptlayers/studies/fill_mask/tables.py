"""The concept-BERT paper's tables, and ours beside them, from the rows of `metrics.csv`."""

from collections.abc import Iterator
from dataclasses import dataclass

import pandas as pd

from conceptlayers.studies.fill_mask.completions import BERT, FILTERED, FRAMES, System
from conceptlayers.studies.fill_mask.disputes import classify
from conceptlayers.studies.shared.comparisons import Comparison
from conceptlayers.studies.shared.render import Cell, Number, ResultTable
from conceptlayers.studies.shared.summary import matching, ours

# Shani, Vreeken and Shahaf's own figures.
_THEIR_DISPUTES = {"raised": (0.84, 0.304), "buffer": (0.74, None), "lowered": (0.66, -0.142)}
_THEIR_COHERENCE = {"published concept-BERT": (0.41, 0.12), "published BERT": (None, 0.22)}
_THEIR_PRECISION = (72, 67, 90, 90, 77, 75)
_THEIRS = "The published figures are on the authors' own sentences"
_SCENARIOS = {
    "raised": "Concepts high, BERT low",
    "buffer": "Buffer",
    "lowered": "Concepts low, BERT high",
}
BRACKETS = "Brackets are 95% bootstrap intervals over sentences."
_BASELINES = {BERT: "BERT", FILTERED: "BERT, filtered", FRAMES: "BERT, frames only"}
COVERAGE = Comparison(
    "What share of the answers that people gave do the tuned recipe's top ten concepts cover? (%)",
    "coverage",
    ours={"recipe": "tuned", "variant": "main"},
    baselines={name: {"recipe": recipe} for (recipe, _), name in _BASELINES.items()},
    shown_in="fill_mask_coverage",
)


def system_name(system: System) -> str:
    """Name a recipe or baseline as tables and legends show it."""
    recipe, variant = system
    if system in _BASELINES:
        return _BASELINES[system]
    return ours(recipe) if variant == "main" else f"{ours(recipe)}, {variant.replace('_', ' ')}"


@dataclass(frozen=True)
class FillMaskTables:
    """Makes each of the study's tables from its metrics."""

    metrics: pd.DataFrame
    words: pd.DataFrame  # the judged words that each recipe shares with BERT
    buffer: float
    scale: str  # the tables' source. The next three are parts of captions.
    judge: str  # what scores a completion
    answers: str  # whose answers coverage and the Rand index use
    vectors: str
    rated: bool  # whether ratings judged the completions, and not the answers

    def all(self) -> Iterator[ResultTable]:
        yield from (self._examples(), self._disputes(), self._precision())
        yield from (self._coverage(), self._coherence())

    def comparison(self, data: str) -> list[Cell] | None:
        return COVERAGE.row(data, matching(self.metrics, k=10))

    def _examples(self) -> ResultTable:
        """Make Table 1: the completions on which a recipe and BERT differ most."""
        rows: list[list[Cell]] = []
        for recipe, words in self.words.groupby("recipe", sort=False):
            disputed = classify(words, self.buffer).query("scenario != 'buffer'")
            widest = disputed.assign(gap=-(disputed["concept"] - disputed["bert"]).abs())
            widest = widest.sort_values(["scenario", "gap"], ascending=[False, True], kind="stable")
            shown = widest.drop_duplicates(["scenario", "question"]).groupby("scenario").head(4)
            for row in shown.to_dict("records"):
                numbers = [Number(row["bert"]), Number(row["concept"]), Number(row["score"], 1)]
                rows.append([str(recipe), row["sentence"], row["word"], *numbers])
        caption = (
            "The completions on which BERT and the concept ranking disagree most: four that the "
            "concepts raise, and four that they lower. A weight runs from 1, at the top of a "
            f"ranking, to 0 at its end. {self.judge}"
        )
        header = ["Recipe", "Sentence", "Completion", "BERT", "Concepts", "Score"]
        title = "Fill-mask Table 1: Disputed completions"
        return ResultTable("fill_mask_table_1_examples", title, caption, header, rows, self.scale)

    def _disputes(self) -> ResultTable:
        """Make Table 2: the mean score of the words that a recipe raises, and that it lowers."""
        rows: list[list[Cell]] = []
        for recipe in self.words["recipe"].unique():
            for scenario, name in _SCENARIOS.items():
                system = (recipe, "main")
                score = f"{scenario}_score"
                count = Number(_rows(self.metrics, system, score)["n"].sum(), 0)
                cells = [
                    _cell(self.metrics, system, m, digits=3)
                    for m in (score, f"{scenario}_normalised")
                ]
                rows.append([ours(recipe), name, count, *cells])
            gain = _cell(self.metrics, (recipe, "main"), "dispute_gain", digits=3)
            rows.append([ours(recipe), "The first less the last", None, gain, None])
        for scenario, (mean, norm) in _THEIR_DISPUTES.items():
            theirs = [Number(mean), Number(norm, 3) if norm else None]
            rows.append(["published", _SCENARIOS[scenario], None, *theirs])
        caption = (
            "If the concept ranking is right, the words that it ranks high and BERT low score "
            f"better than the reverse. The buffer is the middle {self.buffer:.0%} of both "
            "rankings, where they agree. Normalising subtracts the sentence's mean score in the "
            f"buffer. {self.judge} {BRACKETS} {_THEIRS}, "
            "which people rated for plausibility"
            + ("." if self.rated else ": a more lenient measure than ours.")
        )
        header = ["System", "Scenario", "Completions", "Mean score", "Normalised score"]
        title = "Fill-mask Table 2: Scores in dispute"
        name = "fill_mask_table_2_disputes"
        return ResultTable(name, title, caption, header, rows, self.scale, ["Recipe", *header[1:]])

    def _precision(self) -> ResultTable:
        names = {"precision": "Precision", "one_good": "One good", "two_good": "Two good"}
        columns = {f"{name} at {k}": (m, k, 100) for m, name in names.items() for k in (1, 10)}
        if self.rated:
            columns["Good words at 10"] = ("good_words", 10, 100)
            columns["Words rated"] = ("rated_share", 10, 100)
        rows = by_system(self.metrics, columns)
        caption = (
            "Precision is the mean score of all words in the top k concepts, so a large concept is "
            "harder to get right than BERT's single word. A word is good if it scores above 0, "
            "and the next columns are the share of those concepts with at least one or two good "
            f"words. {self.judge} {BRACKETS}"
        )
        if self.rated:  # Only then is it the paper's measure.
            theirs = [Number(value, 0) for value in _THEIR_PRECISION]
            rows.append(["published concept-BERT", *theirs, None, None])
            caption += f" {_THEIRS}, by the highest of three people's ratings."
        title = "Precision of the top concepts (%)"
        header = ["System", *columns]
        return ResultTable("fill_mask_precision", title, caption, header, rows, self.scale)

    def _coverage(self) -> ResultTable:
        columns = {f"Top {k}": ("coverage", k, 100) for k in (1, 3, 10)}
        columns |= {f"Gain at {k}": ("coverage_gain", k, 100) for k in (3, 10)}
        columns["Gain over frames at 10"] = ("coverage_over_frames", 10, 100)
        columns["Adjusted Rand index"] = ("ari", 0, 1)
        clustered = self.metrics.loc[self.metrics["metric"] == "ari", "n"].to_numpy().max(initial=0)
        caption = (
            "The share of respondents whose answer is among a system's first 1, 3 or 10 guesses. "
            "A concept guesses its most probable word. A gain is over plain or filtered BERT, "
            "whichever is better. The gain over frames is what is left to credit to concepts and "
            "paraphrases. The Rand index compares a recipe's grouping of the answers with the "
            f"labelled one, on {clustered:g} sentences: 0 is chance, and 1 is the same. "
            f"{self.answers} {BRACKETS}"
        )
        header = ["System", *columns]
        rows = by_system(self.metrics, columns)
        title = "Share of a survey's answers covered (%)"
        return ResultTable("fill_mask_coverage", title, caption, header, rows, self.scale)

    def _coherence(self) -> ResultTable:
        columns = {
            "Within": ("coherence_within", 10, 1),
            "Between": ("coherence_between", 10, 1),
            "Words a concept": ("concept_size", 10, 1),
        }
        rows = by_system(self.metrics, columns)
        for name, (within, between) in _THEIR_COHERENCE.items():
            rows.append([name, Number(within) if within else None, Number(between), None])
        caption = (
            "How alike two words are, by their cosine, within one of the top ten concepts and "
            "between two of them. Good concepts are high within and low between. Each of BERT's "
            f"top ten words is a concept of its own. The vectors are {self.vectors}. {BRACKETS} "
            f"{_THEIRS}, with word2vec."
        )
        title = "Coherence of the concepts"
        header = ["System", *columns]
        return ResultTable("fill_mask_coherence", title, caption, header, rows, self.scale)


def by_system(metrics: pd.DataFrame, columns: dict[str, tuple[str, int, int]]) -> list[list[Cell]]:
    """Make a row for each system. A column is a metric, its k, and a factor of 1 or 100."""
    systems = dict.fromkeys(zip(metrics["recipe"], metrics["variant"], strict=True))
    rows: list[list[Cell]] = []
    for system in systems:
        cells = [
            _cell(metrics, system, metric, k, factor, digits=1 if factor == 100 else 2)
            for metric, k, factor in columns.values()
        ]
        rows.append([system_name(system), *cells])
    return rows


def _rows(metrics: pd.DataFrame, system: System, metric: str, k: int = 0) -> pd.DataFrame:
    """Find one system's rows of a metric. `k` is 0 for a metric that has none."""
    key = metrics[["recipe", "variant", "metric", "k"]].fillna({"k": 0})
    return metrics[key.eq([*system, metric, k]).all(axis=1)]


def _cell(
    metrics: pd.DataFrame, system: System, metric: str, k: int = 0, factor: int = 1, digits: int = 2
) -> Cell:
    rows = _rows(metrics, system, metric, k)
    if rows.empty:
        return None
    value, low, high = factor * rows[["value", "ci_low", "ci_high"]].to_numpy()[0]
    return Number(value, digits, interval=None if pd.isna(low) else (low, high))
