"""The counterfactuals study's tables, from the rows of `metrics.csv`."""

from collections.abc import Iterator

import pandas as pd

from conceptlayers.studies.counterfactuals.config import (
    Bios,
    Complaints,
    Counterfactuals,
    Shortcuts,
)
from conceptlayers.studies.shared.comparisons import Comparison
from conceptlayers.studies.shared.render import Cell, Number, ResultTable
from conceptlayers.studies.shared.sentences import SENTENCES
from conceptlayers.studies.shared.summary import matching, summarise

ALL = "all"  # the `concept` of a figure over all aspects
STAND_IN = "The texts are demo data: a model-written, model-labelled stand-in, edits included."

ASPECT_EDITS = {
    "main": "attach, by name alone",
    "words": "attach, with more words",
    "unedited": "do nothing",
    "bottleneck": "tuned recipe, attenuate",
    "multiply": "tuned recipe, the paper's edit",
    "keywords": "delete keywords",
    "leace": "LEACE, with labels",
    "unrelated": "control: an unrelated concept",
}
_ASPECT_MEASURES = {
    "flips_found": "Real flips found (%)",
    "error": "Error",
    "others_flipped": "Other pairs flipped (%)",
    "side_effects": "Side effects (%)",
}
_COMPLAINT_MEASURES = {
    "flips": "Flips (%)",
    "other_complaint_flips": "Other complaints that flip (%)",
    "other_changes": "All other predictions that change (%)",
}
_SHORTCUT_HEADS = {"planted": "Rank", "unplanted": "Rank, control"}
_ATTRIBUTE_EDITS = {
    "main": "attach, a contrast",
    "unedited": "do nothing",
    "name": "project out the name",
    "leace": "LEACE, with labels",
}
_ATTRIBUTE_MEASURES = {
    "kept_accuracy": "Accuracy (%)",
    "kept_gap": "Gap",
    "refitted_accuracy": "Accuracy, head refitted (%)",
    "refitted_gap": "Gap, head refitted",
    "worst_group": "Worst group, confounded head (%)",
}
# The measures that are no shares, with the digits that they are shown with.
_DIGITS = {"error": 2, "kept_gap": 3, "refitted_gap": 3}
_INTERVALS = "Brackets are 95% bootstrap intervals."
_FLIPS = Comparison(
    "Of the reviews that flip when rewritten without an aspect, how many does attach flip? (%)",
    "flips_found",
    ours={"variant": "main"},
    baselines={ASPECT_EDITS[v]: {"variant": v} for v in ("multiply", "keywords", "leace")},
    shown_in="counterfactual_aspects",
    costs=("others_flipped", _ASPECT_MEASURES["others_flipped"]),
)
_GAP = Comparison(
    "After attach erases an attribute, what gap in recall is left? Lower is better.",
    "refitted_gap",
    ours={"variant": "main"},
    baselines={_ATTRIBUTE_EDITS[v]: {"variant": v} for v in ("name", "leace")},
    shown_in="counterfactual_gap",
    lower_is_better=True,
    costs=("refitted_accuracy", "Accuracy (%)"),
)


def aspects(
    metrics: pd.DataFrame, settings: Counterfactuals, models: dict[str, str], scale: str
) -> ResultTable:
    """Tabulate each edit over all aspects. `models` has a title for each `scope`."""
    rows: list[list[Cell]] = []
    for scope, title in models.items():
        for variant, edit in ASPECT_EDITS.items():
            own = matching(metrics, dataset="cebab", scope=scope, variant=variant, concept=ALL)
            if not own.empty:
                rows.append([title, edit, *_counts(own), *_cells(own, _ASPECT_MEASURES)])
    caption = (
        "A pair is a review that mentions an aspect, and a rewrite that doesn't. A real flip is a "
        "pair whose two sides the model classes differently, and a good edit finds many of them. "
        "The other measures are better when low. Error is how far the edit's probability lies from "
        "the rewrite's, where doing nothing is 1. Side effects are flips in reviews that don't "
        "mention the aspect. The "
        f"unrelated concept is {settings.unrelated}. LEACE erases the mention from what the head "
        f"reads, on rows balanced by sentiment. {_describe_bottleneck(metrics, settings)}"
        f"{_INTERVALS} They resample each review with all of its versions."
    )
    header = ["Model", "Edit", "Pairs", "Real flips", *_ASPECT_MEASURES.values()]
    title = "Removing an aspect, beside rewriting the review"
    return ResultTable("counterfactual_aspects", title, caption, header, rows, scale)


def each_aspect(
    metrics: pd.DataFrame, settings: Counterfactuals, models: dict[str, str], scale: str
) -> ResultTable:
    """Tabulate each edit for each aspect."""
    rows: list[list[Cell]] = []
    for scope, title in models.items():
        for aspect in settings.aspects:
            for variant, edit in ASPECT_EDITS.items():
                own = matching(
                    metrics, dataset="cebab", scope=scope, variant=variant, concept=aspect
                )
                if variant != "unedited" and not own.empty:
                    rows.append(
                        [title, aspect, edit, *_counts(own), *_cells(own, _ASPECT_MEASURES)]
                    )
    words = "; ".join(f"{name}: {', '.join(own.words)}" for name, own in settings.aspects.items())
    caption = (
        "The measures are those of the table over all aspects. An aspect has few real flips, so "
        f'its intervals are wide. "With more words", the concepts also have these: {words}. '
        f"{_INTERVALS}"
    )
    header = ["Model", "Aspect", "Edit", "Pairs", "Real flips", *_ASPECT_MEASURES.values()]
    title = "Removing each aspect"
    return ResultTable("counterfactual_each_aspect", title, caption, header, rows, scale)


def complaints(
    metrics: pd.DataFrame, settings: Complaints, encoder: str, sentences: str
) -> ResultTable:
    """Tabulate what removing an aspect does to restaurant sentences that people labelled."""
    rows: list[list[Cell]] = []
    for aspect in settings.keywords:
        for variant in ("main", "keywords"):
            own = matching(metrics, dataset=SENTENCES, variant=variant, concept=aspect)
            count = Number(matching(own, metric="flips")["n"].sum(), 0)
            rows.append([aspect, ASPECT_EDITS[variant], count, *_cells(own, _COMPLAINT_MEASURES)])
    caption = (
        "A complaint is labelled negative about that aspect alone, and the unedited model calls it "
        "negative. A good edit flips those and little else. A sentence that attach empties has no "
        "prediction, and doesn't count as a flip. The meaning study has the same test for models "
        "with a Concept Layer. Brackets are Wilson's 95% intervals."
    )
    scale = f"{encoder} is attached on at most {settings.attach_rows:,} reviews. {sentences}"
    header = ["Aspect", "Edit", "Complaints", *_COMPLAINT_MEASURES.values()]
    title = "Removing an aspect from restaurant sentences with attach"
    return ResultTable("counterfactual_complaints", title, caption, header, rows, scale)


def shortcuts(
    outcomes: pd.DataFrame, settings: Shortcuts, encoder: str, reviews: str
) -> ResultTable:
    """Tabulate each planted topic's rank in an audit, and each list's count of those found."""
    rows: list[list[Cell]] = []
    for name, own in outcomes.groupby("list", sort=False):
        for row in own.to_dict("records"):
            counts = [Number(row["relabelled"], 0), Number(row["audited"], 0)]
            ranks = [None if pd.isna(row[v]) else Number(row[v], 0) for v in _SHORTCUT_HEADS]
            is_concept = "yes" if row["is_concept"] else "no"
            rows.append([str(name), row["topic"], *counts, is_concept, *ranks])
        found = [f"{(own[v] <= settings.top).sum()} of {len(own)}" for v in _SHORTCUT_HEADS]
        rows.append([str(name), f"in the top {settings.top}", None, None, None, *found])
    caption = (
        "A logistic head learns sentiment from reviews. To plant a shortcut, every training review "
        "with the topic's word is labelled positive. The head is then audited on other reviews, "
        "those of 3 stars or with no agreed rating. A rank is that of the first concept whose name "
        "has the word and that significantly favours the positive label, if there is one. The "
        "control is the same audit of a head with no shortcut, where the topic should not lead. A "
        "topic can't be found unless it is a discovered concept, and in enough audited reviews."
    )
    scale = f"{encoder} is attached with at most {settings.concepts} concepts. {reviews}"
    header = ["List", "Topic", "Labels changed", "Audited reviews with it", "Is a concept"]
    header += _SHORTCUT_HEADS.values()
    title = "Finding planted shortcuts with an audit"
    return ResultTable("counterfactual_shortcuts", title, caption, header, rows, scale)


def attribute(metrics: pd.DataFrame, settings: Bios, scale: str) -> ResultTable:
    """Tabulate what each way of erasing the attribute does to the prediction of professions."""
    rows: list[list[Cell]] = []
    for variant, edit in _ATTRIBUTE_EDITS.items():
        own = matching(metrics, dataset="bios", variant=variant)
        rows.append([edit, *_cells(own, _ATTRIBUTE_MEASURES)])
    name = settings.attribute
    words = ", ".join(f"{first}/{second}" for first, second in settings.contrast.items())
    caption = (
        f"A head tells professions from biographies, and attach gets {name} as the contrast "
        f"{words}. The gap is how much the head's recall differs by {name}, as a root mean square "
        "over the professions, so 0 is fair. The first two columns keep the head from before the "
        f"edit. A refitted head can use whatever is left of {name}. A confounded head is fitted "
        f"on only the commoner {name} of each profession, and its worst group is the one with the "
        f"lowest recall. LEACE is fitted on rows balanced by profession. {_INTERVALS}"
    )
    header = ["Edit", *_ATTRIBUTE_MEASURES.values()]
    title = f"Erasing {name} from biographies"
    return ResultTable("counterfactual_gap", title, caption, header, rows, scale)


def comparisons(
    metrics: pd.DataFrame, models: dict[str, str], names: dict[str, str]
) -> Iterator[list[Cell] | None]:
    """Set attach beside its strongest baselines. `names` has a name for each data set."""
    for scope, title in models.items():
        own = matching(metrics, scope=scope, concept=ALL)
        yield _FLIPS.row(f"{names['cebab']}, {title}", own)
    if "bios" in names:
        yield _GAP.row(names["bios"], matching(metrics, dataset="bios"))


def _cells(rows: pd.DataFrame, measures: dict[str, str]) -> list[Cell]:
    return [summarise(matching(rows, metric=metric), _DIGITS.get(metric)) for metric in measures]


def _counts(rows: pd.DataFrame) -> list[Cell]:
    """Count the pairs, and the real flips among them."""
    real = matching(rows, metric="flips_found")["n"].sum()
    others = matching(rows, metric="others_flipped")["n"].sum()
    return [Number(real + others, 0), Number(real, 0)]


def _describe_bottleneck(metrics: pd.DataFrame, settings: Counterfactuals) -> str:
    if matching(metrics, variant="bottleneck").empty:
        return ""
    bottleneck = settings.bottleneck
    return (
        f"The tuned recipe has {bottleneck.concepts} concepts and a weld of at most "
        f"{bottleneck.weld_tokens:,} tokens, and is compared with its own unedited output. "
    )
