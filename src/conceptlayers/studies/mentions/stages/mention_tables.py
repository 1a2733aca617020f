"""Gather the mentions study's metrics, and render its tables from them."""

from pathlib import Path

import pandas as pd

from conceptlayers.studies.shared.comparisons import Comparison, write_comparisons
from conceptlayers.studies.shared.render import Cell, ResultTable
from conceptlayers.studies.shared.summary import (
    CorpusPart,
    MetricsPart,
    gather,
    matching,
    number,
    read_json,
)

_BASELINES = {
    "all_yes": "yes to everything",
    "keywords": "a search for the name's stem",
    "plain_cosine": "plain cosine, at the best threshold",
    "nli": "a zero-shot NLI model",
}
_METHODS = {
    "main": "attach, by name alone",
    "fast": "the same with fast=True",
    "no_lexicon": "the same without the packaged glosses and kinds",
    **_BASELINES,
    "labelled_head": "a head with all training labels",
}
_MEASURES = {
    "macro_f1": "Macro F1",
    "share_error": "Mean error of a concept's share",
    "calibration_error": "Calibration error",
}
_CAPTION = (
    "Concepts are attached on unlabelled training rows, and scored on held-out ones against "
    "people's labels. A taught model asked about training passages, and got the labels of their "
    "texts. Plain cosine and the head read whole texts, and the cosine's threshold is chosen with "
    "the training labels. The NLI model read only the first test rows of a large corpus. "
    "Calibration error is the mean distance between a text's highest probability and the share of "
    "true mentions, in ten bins. Brackets are 95% intervals."
)
_COMPARISON = Comparison(
    "Given only a concept's name, how well are the texts that mention it found? (macro F1, %)",
    "macro_f1",
    ours={"variant": "main"},
    baselines={title: {"variant": variant} for variant, title in _BASELINES.items()},
    shown_in="mentions",
)


def run(out: Path, *, parts: list[CorpusPart], intent: Path | None, experiment: str) -> None:
    columns = parts[0]["columns"] | {"dataset": "intents"}
    lesson: list[MetricsPart] = [{"folder": intent, "columns": columns}] if intent else []
    metrics = gather([*parts, *lesson], out)
    corpora = {part["title"]: matching(metrics, **part["columns"]) for part in parts}
    source = " ".join([f"Experiment {experiment}.", *map(_scale, parts)])
    _methods(corpora, source).write(out / "tables")
    _concepts(corpora, source).write(out / "tables")
    if intent:
        _intent(matching(metrics, **columns), source).write(out / "tables")
    rows = (_COMPARISON.row(title, own) for title, own in corpora.items())
    write_comparisons(out / "tables", "mentions", "Mentions", rows, source)


def _methods(corpora: dict[str, pd.DataFrame], source: str) -> ResultTable:
    variants = pd.concat(corpora.values())["variant"].unique()
    taught = {
        each: f"after {each.removeprefix('taught_')} answers a concept"
        for each in variants
        if each.startswith("taught")
    }
    rows: list[list[Cell]] = []
    for metric, measure in _MEASURES.items():
        for variant, method in (_METHODS | taught).items():
            cells = [number(own, metric=metric, variant=variant) for own in corpora.values()]
            if any(cells):
                rows.append([measure, method, *cells])
    title = "Finding the texts that mention a concept (%)"
    return ResultTable("mentions", title, _CAPTION, ["Measure", "Method", *corpora], rows, source)


def _concepts(corpora: dict[str, pd.DataFrame], source: str) -> ResultTable:
    rows: list[list[Cell]] = [
        [
            title,
            name,
            *(number(own, concept=name, metric=metric) for metric in ("f1", "share", "true_share")),
        ]
        for title, own in corpora.items()
        for name in own["concept"].dropna().unique()
    ]
    header = ["Corpus", "Concept", "F1", "Texts tagged", "Texts that people labelled"]
    caption = "Each concept by its name alone, on the held-out rows."
    return ResultTable(
        "mentions_each_concept", "Mentions, concept by concept (%)", caption, header, rows, source
    )


def _intent(metrics: pd.DataFrame, source: str) -> ResultTable:
    kinds = {
        "wanted": "The wanted intent",
        "unwanted": "Its near neighbour",
        "others": "All other intents",
    }
    rows: list[list[Cell]] = [
        [title, *(number(metrics, variant=variant, metric=f"{kind}_matched") for kind in kinds)]
        for variant, title in {"main": "by name alone", "taught": "after the lesson"}.items()
    ]
    caption = (
        f'The held-out messages that "{metrics["concept"].iloc[0]}" matches. The lesson has a few '
        "training messages of the wanted intent as examples, and as many of its neighbour as "
        "counter-examples."
    )
    title = "Teaching one intent (%)"
    return ResultTable(
        "mentions_intent", title, caption, ["Concept", *kinds.values()], rows, source
    )


def _scale(part: CorpusPart) -> str:
    sizes = read_json(part["folder"] / "summary.json")
    return f"{part['title']}: {sizes['train']:,} training and {sizes['test']:,} held-out rows."
