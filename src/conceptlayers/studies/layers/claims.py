"""The Concept Layers paper's claims that a conceptualized model stays faithful."""

from collections.abc import Iterator
from pathlib import Path

import pandas as pd

from conceptlayers.studies.layers import fidelity
from conceptlayers.studies.layers.config import LayersConfig
from conceptlayers.studies.shared.claims import CONCEPT_LAYERS_PAPER, Claim, Outcome, Verdict
from conceptlayers.studies.shared.render import Number

_LESS_DATA = (
    "Our welds may have seen far less text than the paper's, which had all of WikiText-103 and the "
    "full training sets. So a shortfall holds at this run's scale, and doesn't refute the paper."
)


def claims(config: LayersConfig) -> Iterator[Claim]:
    """Compare our figures with the paper's, as means over the data sets that both have."""
    yield _claim(
        config,
        "A Concept Layer keeps a classifier's accuracy",
        fidelity.ACCURACY,
        "a change of {} points",
        "table_01_accuracy",
    )
    yield _claim(
        config,
        "A model with a Concept Layer agrees with the original",
        fidelity.AGREEMENT,
        "{}% agreement",
        "table_02_agreement",
    )
    yield _claim(
        config,
        "The original's classifier still works on the new model",
        fidelity.COMPATIBILITY,
        "{}% agreement",
        "table_03_compatibility",
    )
    yield _claim(
        config,
        "A second layer costs little",
        fidelity.SECOND_LAYER,
        "a change of {} points",
        "table_03_compatibility",
    )
    yield _claim(
        config,
        "The original's classifier also works on a task-agnostic model",
        fidelity.AGNOSTIC,
        "{}% agreement",
        "table_03_compatibility",
    )


def _claim(
    config: LayersConfig, text: str, measure: fidelity.Measure, wording: str, table: str
) -> Claim:
    theirs = fidelity.published(measure)
    in_this_run = theirs[theirs.index.isin(list(config.data.tasks))]
    stated = theirs if in_this_run.empty else in_this_run

    def test(rows: pd.DataFrame) -> Outcome | None:
        means = fidelity.Means.of(measure, rows)
        if means is None:
            return None
        figure = wording.format(means.ours)
        if len(means.datasets) < len(stated):
            names = " and ".join(config.data.tasks[name].title for name in means.datasets)
            figure += f" on {names} (theirs: {means.theirs})"
        if not _is_the_papers_model(config):
            return Outcome(figure, Verdict.NOT_TESTABLE)
        if means.ours.value >= means.theirs.value - 1:
            return Outcome(figure, Verdict.REPRODUCED)
        return Outcome(figure, Verdict.NOT_REPRODUCED, _LESS_DATA)

    return Claim(
        text=text,
        paper=CONCEPT_LAYERS_PAPER,
        theirs=wording.format(Number(stated.mean())),
        rule=f"{measure.title}, as a mean over the data sets, is at most 1 point under theirs.",
        test=test,
        needs="the models that its rule names, with the paper's encoder, cuts and number of "
        "concepts, on one of the paper's data sets",
        needs_full_weld=True,
        shown_in=[fidelity.NAME, table],
    )


def _is_the_papers_model(config: LayersConfig) -> bool:
    has_its_cuts = config.cuts.single == 5 and config.cuts.double in (None, (4, 5))
    has_its_encoder = Path(config.model.name).name == "all-MiniLM-L6-v2"
    return has_its_cuts and has_its_encoder and config.concepts.count == 100
