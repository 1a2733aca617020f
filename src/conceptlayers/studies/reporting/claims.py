"""The table of every study's claims: their figure, ours, and a verdict by a stated rule."""

from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

import pandas as pd

from conceptlayers.studies.registry import STUDIES
from conceptlayers.studies.shared.claims import Claim, Outcome, Verdict
from conceptlayers.studies.shared.config import Config
from conceptlayers.studies.shared.render import SHOWN_IN, Cell, ResultTable
from conceptlayers.studies.shared.study import Study
from conceptlayers.studies.shared.summary import matching, ours, paper_weld_is_shortened


@dataclass(frozen=True)
class _Judgement:
    """What a run says of one claim for one recipe."""

    figure: str | None
    verdict: Verdict
    note: str  # what the verdict rests on, or what the run would need for one


def claims_table(config: Config, metrics: pd.DataFrame) -> ResultTable:
    """Judge each claim for each recipe by this run's metrics, or say what the run lacks."""
    recipes = _judged_recipes(metrics)
    verdicts: dict[str, list[str]] = {recipe: [] for recipe in recipes}
    rows: list[list[Cell]] = []
    for study in STUDIES:
        for claim in study.claims(config):
            judged = [_judge(config, study, claim, each, metrics) for each in recipes]
            for recipe, judgement in zip(recipes, judged, strict=True):
                verdicts[recipe].append(judgement.verdict)
            cells = [cell for each in judged for cell in (each.figure, each.verdict)]
            note = " ".join(dict.fromkeys(each.note for each in judged if each.note))
            shown_in = ", ".join(claim.shown_in)
            rows.append([claim.text, claim.theirs, *cells, claim.rule, note, shown_in, claim.paper])

    columns = [f"{what} ({recipe})" for recipe in recipes for what in ("Ours", "Verdict")]
    header = ["Claim", "Theirs", *columns, "Rule", "Note", SHOWN_IN, "Paper"]
    tallies = [f"With {ours(recipe)}: {tally(own)}." for recipe, own in verdicts.items()]
    caption = " ".join([*tallies, _describe_run(config)])
    return ResultTable("claims", "Claims and verdicts", caption, header, rows)


def tally(verdicts: Iterable[str]) -> str:
    """Count verdicts in words, as in "5 reproduced, 4 not reproduced"."""
    counts = Counter(verdicts)
    return ", ".join(f"{counts[verdict]} {verdict}" for verdict in Verdict if counts[verdict])


def recipes_in(header: list[str]) -> list[str]:
    """List the recipes that the table with this header judges."""
    headings = [heading for heading in header if heading.startswith("Verdict (")]
    return [heading.removeprefix("Verdict (").removesuffix(")") for heading in headings]


def _judge(
    config: Config, study: Study[Any], claim: Claim, recipe: str, metrics: pd.DataFrame
) -> _Judgement:
    outcome = _outcome(study, claim, metrics, recipe)
    if config.data.source == "demo":
        needs = "real data"
    elif study.name not in config.studies:
        needs = f"the study {study.name}"
    elif outcome is None or outcome.verdict == Verdict.NOT_TESTABLE:
        needs = claim.needs
    elif claim.needs_full_weld and recipe == "paper" and paper_weld_is_shortened(config):
        needs = "a weld of the paper recipe as long as the published one, which is the default"
    else:
        return _Judgement(outcome.figure, outcome.verdict, outcome.basis)
    figure = outcome.figure if outcome else None
    return _Judgement(figure, Verdict.NOT_TESTABLE, f"A test needs {needs}.")


def _outcome(study: Study[Any], claim: Claim, metrics: pd.DataFrame, recipe: str) -> Outcome | None:
    rows = matching(metrics, study=study.name)
    if not claim.all_variants:
        rows = matching(rows, variant="main")
    return claim.test(rows[rows["recipe"].isin([recipe, *study.baselines])])


def _judged_recipes(metrics: pd.DataFrame) -> list[str]:
    baselines = {name for study in STUDIES for name in study.baselines}
    recipes = dict.fromkeys(matching(metrics, variant="main")["recipe"].dropna())
    judged = [name for name in recipes if name not in baselines]
    return sorted(judged, key=lambda name: name != "paper")  # the published method leads


def _describe_run(config: Config) -> str:
    data = "demo data, which is model-written and tests no claim"
    if config.data.source != "demo":
        data = f"{config.data.source} data, at the scale that the other tables state"
    return (
        f"Experiment {config.experiment}, on {data}. Only the paper recipe is the published "
        "method. Each of our figures is this run's, and stands in a table that its row names."
    )
