"""The tables of the study of reading, from the rows of `metrics.csv`."""

from collections.abc import Iterator
from dataclasses import dataclass
from hashlib import sha256

import pandas as pd

from conceptlayers.studies.shared.comparisons import Comparison
from conceptlayers.studies.shared.render import Cell, Number, ResultTable
from conceptlayers.studies.shared.summary import matching, number

MEAN = "mean"  # the `dataset` of a figure over all sets
_TAGGERS = {"main": "by name", "added": "added without texts", "fast": "fast=True"}
_BASELINES = {
    "keywords": "keyword search",
    "plain_cosine": "plain cosine",
    "judge_alone": "the judge alone",
}
_CLUSTERINGS = {
    "whole_texts": "k-means on whole texts",
    "passages": "k-means on our passages",
    "bertopic": "BERTopic",
}
_WHOLE = "the whole text's sentiment"
# Each measure of themes, with its methods by their `variant`.
_THEMES = {
    ("matthews", "Themes against people's aspects (Matthews correlation)"): {
        "main": "discovered themes",
        **_CLUSTERINGS,
    },
    ("class_from_top", "A text's top concept predicts its class"): {
        "main": "attach's concept_scores",
        **_CLUSTERINGS,
    },
    ("balanced_accuracy", "Sentiment towards an aspect (balanced accuracy)"): {
        "main": "mentions(sentiment=True)",
        "mentioned": "the same, only where a mention is found",
        "whole_texts": _WHOLE,
    },
    ("complaint_f1", "Complaints about an aspect, as the page counts them (macro F1)"): {
        "main": "themes"
    },
    ("coverage", "Held-out texts that have some theme"): {"main": "discovered themes"},
    ("planted", "A planted complaint's texts that its key point counts"): {"main": "themes.points"},
    ("false_alarms", "Random groups that show some difference"): {"main": "themes"},
}
_CHECKS = {
    "share_held": "The share's 95% interval holds people's share",
    "width_ratio": "Its width, over that of a random sample with as many answers",
    "precision_held": "The interval of precision holds",
    "recall_held": "The interval of recall holds",
    "count_held": "With no answers, Wilson's interval around the tagger's count holds",
}


@dataclass(frozen=True)
class ReadingTables:
    metrics: pd.DataFrame
    titles: dict[str, str]  # of the sets
    answers: int
    source: str

    def tags(self) -> ResultTable:
        """Tabulate each method's macro F1 on each set, and its mean over them."""
        methods = _TAGGERS | _BASELINES | {"taught": f"after {self.answers} answers"}
        methods["setfit"] = "SetFit on those answers"
        methods["labelled_head"] = "a head with all labels"
        scores = matching(self.metrics, metric="macro_f1")
        rows: list[list[Cell]] = []
        for name, title in (self.titles | {MEAN: "Mean over the sets"}).items():
            own = matching(scores, dataset=name)
            if len(own):
                rows.append([title, *(number(own, variant=variant) for variant in methods)])
        caption = (
            "Concepts are given by name alone, and the tagger is fitted on unlabelled training "
            "rows. A taught one asked about passages of those rows, and got people's label of each "
            "passage's text. Plain cosine has the threshold that is best on the training labels. "
            "Brackets are 95% intervals."
        )
        title = "Finding the texts that mention a concept (macro F1, %)"
        return ResultTable("reading", title, caption, ["Set", *methods.values()], rows, self.source)

    def each_concept(self) -> ResultTable:
        """Tabulate each concept's F1 and share."""
        columns = {"f1": "F1", "share": "Our share", "true_share": "People's share"}
        rows: list[list[Cell]] = []
        for name, concept in matching(self.metrics, metric="f1")[["dataset", "concept"]].to_numpy():
            own = matching(self.metrics, dataset=name, concept=concept)
            rows.append([self.titles[name], concept, *(number(own, metric=m) for m in columns)])
        header = ["Set", "Concept", *columns.values()]
        caption = "By name alone, on held-out rows."
        return ResultTable(
            "reading_concepts", "Each concept (%)", caption, header, rows, self.source
        )

    def checks(self) -> ResultTable:
        """Tabulate the simulated checks' means over all concepts."""
        means = matching(self.metrics, dataset=MEAN, variant="check")
        rows: list[list[Cell]] = [
            [title, figure]
            for metric, title in _CHECKS.items()
            if (figure := number(means, metric=metric))
        ]
        caption = (
            "Shares of the checks are in %. People's labels of the held-out rows answer each "
            "check. Every concept counts alike, if people found it in some text and labelled more "
            "texts than a check asks about."
        )
        title = "Checking a concept"
        return ResultTable("reading_checks", title, caption, ["Measure", "Mean"], rows, self.source)

    def themes(self) -> ResultTable:
        """Tabulate the measures of discovered themes and of sentiment."""
        rows: list[list[Cell]] = [
            [measure, title, method, figure]
            for (metric, measure), methods in _THEMES.items()
            for name, title in self.titles.items()
            for variant, method in methods.items()
            if (figure := number(self.metrics, dataset=name, metric=metric, variant=variant))
        ]
        caption = (
            "Themes are discovered in unlabelled training rows. Each aspect or class is matched "
            "there with some of them, which are scored on held-out rows. Sentiment is scored on "
            "the aspects that people found positive or negative: it is the sum over the aspect's "
            "mentions or, with none, the whole text's by the same model. Brackets are 95% "
            "intervals."
        )
        header = ["Measure", "Set", "Method", "%"]
        title = "Themes and their sentiment"
        return ResultTable("reading_themes", title, caption, header, rows, self.source)

    def comparisons(self) -> Iterator[list[Cell] | None]:
        """Set the main figures beside their strongest baselines."""
        question = "How well does a name alone find the texts that people marked? (macro F1, %)"
        tags = _comparison(question, "macro_f1", _BASELINES, "reading")
        yield tags.row("The mean over all sets", matching(self.metrics, dataset=MEAN))
        question = "How well do discovered themes match people's aspects? (Matthews correlation, %)"
        themes = _comparison(question, "matthews", _CLUSTERINGS, "reading_themes")
        question = "How often is the sentiment towards an aspect right? (balanced accuracy, %)"
        tones = _comparison(
            question, "balanced_accuracy", {"whole_texts": _WHOLE}, "reading_themes"
        )
        for comparison in (themes, tones):
            for name, title in self.titles.items():
                yield comparison.row(title, matching(self.metrics, dataset=name))


def _comparison(question: str, metric: str, baselines: dict[str, str], table: str) -> Comparison:
    others = {name: {"variant": variant} for variant, name in baselines.items()}
    return Comparison(question, metric, {"variant": "main"}, others, table)


def rating_key(kind: str, concept: str) -> str:
    """A key point quotes the data, so its rating is kept under a digest."""
    return concept if kind == "name" else f"point {sha256(concept.encode()).hexdigest()[:8]}"


def rated_names(passages: pd.DataFrame, source: str) -> ResultTable:
    rows: list[list[Cell]] = []
    rated = passages.drop_duplicates(["title", "kind", "concept"])
    for (title, kind), own in rated.groupby(["title", "kind"], sort=False):
        marks = own["describes"].map({"yes": "", "no": " (no)"}).fillna(" (unrated)")
        counts = (own["describes"] == "yes").sum(), own["describes"].notna().sum()
        names = ", ".join(own["concept"] + marks) if kind == "name" else "They quote the texts."
        rows.append(
            [
                str(title),
                {"name": "themes", "point": "complaints"}[str(kind)],
                *(Number(count, 0) for count in counts),
                names,
            ]
        )
    caption = (
        "Model-labelled: a name or a complaint passes if it holds for at least 8 of 10 passages "
        "that were drawn at random, and a complaint must also name something to mend. The ratings "
        "are in name_ratings.csv, by corpus and name."
    )
    header = ["Set", "Of", "Pass", "Rated", "The commonest first"]
    return ResultTable("reading_names", "Themes and complaints", caption, header, rows, source)


def drawn_passages(passages: pd.DataFrame, source: str) -> ResultTable:
    grouped = passages.groupby(["title", "concept"], sort=False)["passage"].agg(" // ".join)
    rows: list[list[Cell]] = [list(row) for row in grouped.reset_index().to_numpy()]
    title, caption = "Each theme's passages", "Drawn at random, to rate its name by."
    header = ["Set", "Theme", "Passages"]
    return ResultTable("reading_passages", title, caption, header, rows, source)
