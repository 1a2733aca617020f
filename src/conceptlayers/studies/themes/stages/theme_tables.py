"""Gather the themes study's metrics, and render its tables from them."""

from pathlib import Path

import pandas as pd

from conceptlayers.studies.shared.comparisons import Comparison, write_comparisons
from conceptlayers.studies.shared.render import Cell, Number, ResultTable
from conceptlayers.studies.shared.summary import CorpusPart, gather, matching, number

_CLUSTERINGS = {
    "whole_texts": "k-means on whole texts",
    "passages": "k-means on our passages",
    "bertopic": "BERTopic",
}
_WHOLE = "the whole text's sentiment"
_ROWS = {
    ("matthews", "Themes against people's aspects (Matthews correlation)"): {
        "main": "attach",
        **_CLUSTERINGS,
    },
    ("balanced_accuracy", "Sentiment towards an aspect (balanced accuracy)"): {
        "main": "mentions(sentiment=True)",
        "mentioned": "the same, only where a mention is found",
        "whole_texts": _WHOLE,
    },
    ("false_alarms", "Random groups that show some difference"): {"main": "themes"},
}
_CAPTION = (
    "Themes are discovered in unlabelled training rows. Each aspect is matched there with a few "
    "of them, which are scored on held-out rows. Sentiment is scored on the aspects that people "
    "found positive or negative: it is the sum over the aspect's mentions or, with none, the "
    "whole text's by the same model. Brackets are 95% intervals."
)
_COMPARISONS = [
    Comparison(
        "How well do discovered themes match people's aspects? (Matthews correlation, %)",
        "matthews",
        ours={"variant": "main"},
        baselines={title: {"variant": variant} for variant, title in _CLUSTERINGS.items()},
        shown_in="themes",
    ),
    Comparison(
        "Is an aspect praised or faulted? (balanced accuracy, %)",
        "balanced_accuracy",
        ours={"variant": "main"},
        baselines={_WHOLE: {"variant": "whole_texts"}},
        shown_in="themes",
    ),
]


def run(out: Path, *, parts: list[CorpusPart], ratings: Path, experiment: str) -> None:
    metrics = gather(parts, out)
    corpora = {part["title"]: matching(metrics, **part["columns"]) for part in parts}
    source = f"Experiment {experiment}."
    _figures(corpora, source).write(out / "tables")
    compared = (each.row(title, own) for each in _COMPARISONS for title, own in corpora.items())
    write_comparisons(out / "tables", "themes", "Themes", compared, source)

    named = [
        pd.read_parquet(file).assign(title=part["title"], dataset=part["columns"]["dataset"])
        for part in parts
        if (file := part["folder"] / "names.parquet").exists()
    ]
    if named:
        passages = pd.concat(named).merge(pd.read_csv(ratings, keep_default_na=False), how="left")
        _names(passages, source).write(out / "tables")
        _passages(passages, source).write(out / "tables")


def _figures(corpora: dict[str, pd.DataFrame], source: str) -> ResultTable:
    rows: list[list[Cell]] = [
        [measure, title, method, figure]
        for (metric, measure), methods in _ROWS.items()
        for title, own in corpora.items()
        for variant, method in methods.items()
        if (figure := number(own, metric=metric, variant=variant))
    ]
    header = ["Measure", "Corpus", "Method", "%"]
    return ResultTable("themes", "Themes and their sentiment", _CAPTION, header, rows, source)


def _names(passages: pd.DataFrame, source: str) -> ResultTable:
    rows: list[list[Cell]] = []
    for title, own in passages.drop_duplicates(["title", "concept"]).groupby("title", sort=False):
        marks = own["describes"].map({"yes": "", "no": " (no)"}).fillna(" (unrated)")
        counts = (own["describes"] == "yes").sum(), own["describes"].notna().sum()
        names = ", ".join(own["concept"] + marks)
        rows.append([str(title), *(Number(count, 0) for count in counts), names])
    caption = (
        "Model-labelled: a name describes its theme if it fits most of some passages that were "
        "drawn at random. The ratings are in name_ratings.csv, by corpus and name."
    )
    header = ["Corpus", "Describe their passages", "Rated", "Names, the commonest first"]
    return ResultTable("themes_names", "The commonest themes", caption, header, rows, source)


def _passages(passages: pd.DataFrame, source: str) -> ResultTable:
    grouped = passages.groupby(["title", "concept"], sort=False)["passage"].agg(" // ".join)
    rows: list[list[Cell]] = [list(row) for row in grouped.reset_index().to_numpy()]
    title, caption = "Each theme's passages", "Drawn at random, to rate its name by."
    header = ["Corpus", "Theme", "Passages"]
    return ResultTable("themes_passages", title, caption, header, rows, source)
