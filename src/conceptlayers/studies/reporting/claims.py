"""The table of every study's claims: their figure, ours, and a verdict by a stated rule."""

from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Any

import pandas as pd

from conceptlayers.studies.registry import STUDIES
from conceptlayers.studies.shared.claims import Claim, Outcome
from conceptlayers.studies.shared.config import Config
from conceptlayers.studies.shared.render import SHOWN_IN, Cell, ResultTable
from conceptlayers.studies.shared.study import Study
from conceptlayers.studies.shared.summary import matching, ours, paper_weld_is_shortened

REPRODUCED = "reproduced"
NOT_REPRODUCED = "not reproduced"
NOT_TESTABLE = "not testable with this data"
_FROM_SWEEP = "In sweep=published: "
_SETTLED_NOTE = (
    " Figures marked sweep=published are not this run's: they are the reference results of that"
    " sweep, which has the published schedule and fewer data sets."
)


@dataclass(frozen=True)
class _Judgement:
    """What a run says of one claim for one recipe."""

    figure: str | None
    verdict: str
    note: str  # what the verdict rests on, or what the run would need for one


def claims_table(
    config: Config, metrics: pd.DataFrame, full_welds: Sequence[pd.DataFrame] = ()
) -> ResultTable:
    """Judge each claim for each recipe, and say what the run lacks for those that it can't judge.

    `full_welds` holds the metrics of each part of `sweep=published`. The first that can settles a
    claim that this run's shortened `paper` welds can't.
    """
    recipes = _judged_recipes(metrics)
    verdicts: dict[str, list[str]] = {recipe: [] for recipe in recipes}
    rows: list[list[Cell]] = []
    for study in STUDIES:
        for claim in study.claims(config):
            judged = [_judge(config, study, claim, each, metrics, full_welds) for each in recipes]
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
    if any(str(cell).startswith(_FROM_SWEEP) for row in rows for cell in row):
        caption += _SETTLED_NOTE
    return ResultTable("claims", "Claims and verdicts", caption, header, rows)


def tally(verdicts: Iterable[str]) -> str:
    """Count verdicts in words, as in "5 reproduced, 4 not reproduced"."""
    counts = Counter(verdicts)
    order = (REPRODUCED, NOT_REPRODUCED, NOT_TESTABLE)
    return ", ".join(f"{counts[verdict]} {verdict}" for verdict in order if counts[verdict])


def recipes_in(header: list[str]) -> list[str]:
    """List the recipes that the table with this header judges."""
    headings = [heading for heading in header if heading.startswith("Verdict (")]
    return [heading.removeprefix("Verdict (").removesuffix(")") for heading in headings]


def _judge(
    config: Config,
    study: Study[Any],
    claim: Claim,
    recipe: str,
    metrics: pd.DataFrame,
    full_welds: Sequence[pd.DataFrame],
) -> _Judgement:
    too_short = claim.needs_full_weld and recipe == "paper" and paper_weld_is_shortened(config)
    for part in full_welds if too_short else ():
        settled = _outcome(study, claim, part, recipe)
        if settled and settled.passed is not None:
            return _decided(settled, _FROM_SWEEP)

    outcome = _outcome(study, claim, metrics, recipe)
    if config.data.source == "demo":
        needs = "real data"
    elif study.name not in config.studies:
        needs = f"the study {study.name}"
    elif outcome is None or outcome.passed is None:
        needs = claim.needs
    elif too_short:
        needs = "a weld of the paper recipe as long as the published one, as in sweep=published"
    else:
        return _decided(outcome)
    return _Judgement(outcome.figure if outcome else None, NOT_TESTABLE, f"A test needs {needs}.")


def _decided(outcome: Outcome, prefix: str = "") -> _Judgement:
    verdict = REPRODUCED if outcome.passed else NOT_REPRODUCED
    return _Judgement(prefix + outcome.figure, verdict, outcome.basis)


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
        "method. Figures of several data sets are means."
    )
