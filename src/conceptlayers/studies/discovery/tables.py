"""The discovery study's tables and figure, from the rows of `metrics.csv`."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

import pandas as pd

from conceptlayers.studies.shared.comparisons import Comparison
from conceptlayers.studies.shared.plotting import draw_bars, panels, save_figure
from conceptlayers.studies.shared.render import Cell, Number, ResultTable
from conceptlayers.studies.shared.summary import number

_CONCEPT_SETS = {
    "main": "discovered concepts",
    "bare_names": "their bare names",
    "kmeans": "k-means centroids",
    "random_concepts": "random concepts",
}
_TOP = "Does the top concept give the class?"
_NAMED = "With the classes' names as concepts, is the top one right?"
_EXPLAINED = "Do texts get usable explanations?"
# The question, title, metric and variant of each row.
_ROWS = [
    *((_TOP, title, "top_accuracy", variant) for variant, title in _CONCEPT_SETS.items()),
    (_TOP, "gain over k-means centroids", "top_accuracy_delta", "kmeans"),
    (_TOP, "gain over random concepts", "top_accuracy_delta", "random_concepts"),
    (_NAMED, "attach", "class_accuracy", "main"),
    (_NAMED, "plain cosine", "class_accuracy", "plain_cosine"),
    (_NAMED, "gain over plain cosine", "class_accuracy_delta", "plain_cosine"),
    (_EXPLAINED, "texts that express some concept", "covered", "main"),
    (_EXPLAINED, "shown concepts whose strongest word is a stop word", "stop_words", "main"),
]
_COMPARISONS = [
    Comparison(
        "How often does the top concept that attach discovered give a text's class? (%)",
        "top_accuracy",
        ours={"variant": "main"},
        baselines={_CONCEPT_SETS[v]: {"variant": v} for v in ("kmeans", "random_concepts")},
        shown_in="discovery",
    ),
    Comparison(
        "With class names as attach's concepts, how often is the top one right? (%)",
        "class_accuracy",
        ours={"variant": "main"},
        baselines={"plain cosine to the names": {"variant": "plain_cosine"}},
        shown_in="discovery",
    ),
]


@dataclass(frozen=True)
class Discovered:
    """What one model found in one data set."""

    dataset: str
    title: str  # of the data set
    model: str
    metrics: pd.DataFrame
    concepts: pd.DataFrame


def figures(runs: Sequence[Discovered], source: str) -> ResultTable:
    """Tabulate every measure, with a column for each data set and model."""
    rows: list[list[Cell]] = [
        [question, title, *(number(run.metrics, metric=metric, variant=variant) for run in runs)]
        for question, title, metric, variant in _ROWS
    ]
    caption = (
        "Bare names replace each discovered concept by the embedding of its name, which tests the "
        "names. Random concepts are as many general topics, which attach adapts to the texts as it "
        "does any name. Plain cosine compares the embeddings of a text and of each class's name. A "
        'stop word, such as "going", makes a poor explanation, and the first 500 texts are '
        "explained. Figures are on test rows, with 95% "
        "intervals, and gains are paired."
    )
    header = ["Question", "Measure", *(f"{run.model}: {run.title}" for run in runs)]
    title = "Discovered concepts beside their baselines (%)"
    return ResultTable("discovery", title, caption, header, rows, source)


def names(run: Discovered, source: str) -> ResultTable:
    """List the discovered concepts."""
    rows: list[list[Cell]] = []
    for concept in run.concepts.to_dict("records"):
        texts = concept["texts"]
        share = Number(100 * concept["right"] / texts, 0) if texts else None
        rows.append([concept["name"], concept["class"], Number(texts, 0), share])
    caption = (
        f"What attach found with {run.model}, the commonest first. Each concept has the class that "
        "it stands for, the test texts whose top concept it is, and how many are in that class."
    )
    title = f"Concepts discovered in {run.title}"
    header = ["Concept", "Stands for", "Test texts", "In that class (%)"]
    return ResultTable(f"discovery_names_{run.dataset}", title, caption, header, rows, source)


def comparisons(runs: Sequence[Discovered]) -> Iterator[list[Cell] | None]:
    for comparison in _COMPARISONS:
        yield from (comparison.row(run.title, run.metrics) for run in runs)


def draw_accuracy(path: Path, runs: Sequence[Discovered], source: str) -> None:
    """Save a panel for each data set, with a bar for each set of concepts."""
    axes = panels(len(runs), height=2.8, width=3.4)
    for axis, run in zip(axes, runs, strict=True):
        shares = {
            title: number(run.metrics, metric="top_accuracy", variant=variant)
            for variant, title in _CONCEPT_SETS.items()
        }
        draw_bars(axis, shares, ours=_CONCEPT_SETS["main"])
        axis.set_title(run.title, fontsize=10, parse_math=False)
        axis.set_xlabel("Test texts with the right class (%)")
    caption = (
        f"All sets have as many concepts, and are read with {runs[0].model}. No label has a part "
        "in making them. Lines are 95% intervals."
    )
    save_figure(axes, path, "How often a text's top concept gives its class", caption, source)
