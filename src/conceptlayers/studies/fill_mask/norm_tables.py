"""The tables on CLAIRE and the cloze norms, from the rows of `metrics.csv`."""

from collections.abc import Iterator
from dataclasses import replace

import pandas as pd

from conceptlayers.studies.fill_mask.completions import CLAIRE, CLOZE, RATER
from conceptlayers.studies.fill_mask.ratings import CHOICES
from conceptlayers.studies.fill_mask.tables import BRACKETS, COVERAGE, by_system
from conceptlayers.studies.shared.render import Cell, Number, ResultTable
from conceptlayers.studies.shared.summary import matching, ours, summarise

_CLAIRE = "People rated CLAIRE's fillers of sentences from wikiHow (Roth et al. 2022)."


def norm_tables(
    metrics: pd.DataFrame, buffer: float, model: str, split: str
) -> Iterator[ResultTable]:
    """Make the tables for which `metrics` has rows. `model` names the masked LM."""
    claire = matching(metrics, dataset=CLAIRE)
    cloze = matching(metrics, dataset=CLOZE)
    rater = matching(claire, recipe=RATER)
    systems = f"BERT is {model}, and there are no paraphrases."
    if len(claire) > len(rater):
        yield _disputes(claire.drop(rater.index), buffer, f"{_CLAIRE} {systems}")
    if len(rater):
        yield _rater(rater)
    if len(cloze):
        source = (
            f"About 100 people completed each of {cloze['n'].max():,.0f} {split} sentences of the "
            f"cloze norms (Peelle et al. 2020). {systems}"
        )
        yield _cloze(cloze, source)


def cloze_comparison(metrics: pd.DataFrame) -> list[Cell] | None:
    comparison = replace(COVERAGE, shown_in="fill_mask_cloze")
    return comparison.row("Cloze norms", matching(metrics, dataset=CLOZE, k=10))


def _disputes(metrics: pd.DataFrame, buffer: float, source: str) -> ResultTable:
    rows: list[list[Cell]] = []
    for recipe, own in metrics.groupby("recipe", sort=False):
        counts = [summarise(matching(own, metric=m), 0) for m in ("sentences", "held_fillers")]
        row: list[Cell] = [ours(str(recipe)), *counts]
        for scenario in ("raised", "lowered"):
            scores = matching(own, metric=f"{scenario}_score")
            row += [Number(scores["n"].sum(), 0), summarise(scores, 2)]
        rows.append([*row, summarise(matching(own, metric="dispute_gain"), 2)])
    caption = (
        "Of the rated fillers that both BERT and a recipe rank, the recipe raises some from the "
        f"lower part of BERT's list to the upper part of its own, past the middle {buffer:.0%}, "
        "and lowers others. If it is right, the raised ones score higher. A score is people's mean "
        "rating, moved from 1-5 to 0-1. The sentences are the shortest of those whose fillers are "
        f"all single words. People also saw the text around a sentence, and BERT didn't. {BRACKETS}"
    )
    header = ["System", "Sentences", "Fillers that both rank", "Raised", "Their score"]
    header += ["Lowered", "Their score", "Raised less lowered"]
    names = [*header[:4], "Raised score", "Lowered", "Lowered score", header[-1]]
    title = "Disputed completions, by people's ratings"
    return ResultTable("fill_mask_claire", title, caption, header, rows, source, names)


def _rater(metrics: pd.DataFrame) -> ResultTable:
    measures = {
        "Spearman's correlation with people": {"metric": "rater_correlation"},
        "The model's score less people's": {"metric": "rater_leniency"},
    }
    found = {name: matching(metrics, **key) for name, key in measures.items()}
    for choice, score in CHOICES.items():
        name = f'People\'s score where the model says "{choice}"'
        found[name] = matching(metrics, metric="peoples_score", factor=score)
    rows: list[list[Cell]] = [
        [name, Number(own["n"].sum(), 0), summarise(own, 2)] for name, own in found.items()
    ]
    caption = (
        "The language model that rated this study's completions first rated a random sample of "
        "fillers on the same scale (1, 0.5 or 0), without sight of people's ratings. Their mean "
        "rating is moved from 1-5 to 0-1. Brackets are 95% bootstrap intervals over fillers."
    )
    title = "Model-labelled ratings against people's"
    header = ["Measure", "Fillers", "Value"]
    return ResultTable("fill_mask_rater", title, caption, header, rows, _CLAIRE)


def _cloze(metrics: pd.DataFrame, source: str) -> ResultTable:
    columns = {f"Top {k}": ("coverage", k, 100) for k in (1, 3, 10)}
    columns |= {f"Gain over frames at {k}": ("coverage_over_frames", k, 100) for k in (1, 3, 10)}
    caption = (
        "The share of people whose answer, in any form, is among a system's first 1, 3 or 10 "
        "guesses. The last three systems choose among the same words, so a gain over frames is "
        "what concepts add. The tuned recipe guesses the most probable word of each concept. With "
        "backed words, it may guess several words of one concept, and favours those of heavy "
        f"concepts. {BRACKETS}"
    )
    title = "Do concepts add anything over single words? Answers covered (%)"
    rows = by_system(metrics, columns)
    return ResultTable("fill_mask_cloze", title, caption, ["System", *columns], rows, source)
