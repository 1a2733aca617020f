"""The Concept Layers paper's claims that concepts suit the texts, and can be turned down."""

from collections.abc import Iterator
from functools import partial

import pandas as pd

from conceptlayers.studies.meaning.config import CHOSEN, MeaningConfig
from conceptlayers.studies.shared.claims import CONCEPT_LAYERS_PAPER, Claim, Outcome, Verdict
from conceptlayers.studies.shared.summary import matching, number

_CLEAR_GAIN = 0.2  # An interval that reaches from under 0 to over this settles nothing.
_OUR_MEASURE = (
    "The paper offers its lists for inspection, so this measure is ours. Its concepts are from "
    "English Wikipedia's categories, and the concept tables say where ours are from."
)
_OUR_TEST = (
    "The paper names no factor and gives no rate, so this test is ours, and can't rule out that "
    "single reviews flip as it reports. Both recipes have the same concepts and factors, and the "
    "verdict goes by the first concept."
)


def claims(config: MeaningConfig) -> Iterator[Claim]:
    yield Claim(
        text="The selected concepts suit the texts",
        paper=CONCEPT_LAYERS_PAPER,
        theirs="lists of concepts, and no figure",
        rule="A text's top concept predicts its class better than with random concepts: each data "
        "set's 95% interval of the gain lies above 0. If only some do, the test is inconclusive.",
        test=partial(_beats_random, config),
        needs="a model of the recipe in the meaning study",
        shown_in=["meaning_top_concepts"],
    )
    aspect = config.meaning.erasure.first_aspect
    # The verdict goes by one concept, so the claim must not read as one about all of them.
    judged = next((f'"{name}"' for name in config.meaning.table_4.concepts), "a concept")
    yield Claim(
        text=f"Attenuating {judged} turns complaints about {aspect} positive",
        paper=CONCEPT_LAYERS_PAPER,
        theirs='three reviews that flip when "Economy" is attenuated, and no rate',
        rule=f"At the best factor on the design half, more held-out complaints about {aspect} flip "
        "than other complaints: the 95% interval of the difference lies above 0. If it holds both "
        f"0 and {100 * _CLEAR_GAIN:.0f} points, the test is inconclusive.",
        test=partial(_flips_complaints, config),
        needs="people's labels: restaurant_aspects under data.root, or meaning.path",
        needs_full_weld=True,
        all_variants=True,
        shown_in=["table_04_factors", "table_04_flip_rates"],
    )


def _beats_random(config: MeaningConfig, rows: pd.DataFrame) -> Outcome | None:
    gains = matching(rows, metric="top_accuracy_delta")
    if gains.empty:
        return None
    points = [
        f"{100 * value:z.2f} on {config.data.tasks[dataset].title}"
        for dataset, value in zip(gains["dataset"], gains["value"], strict=True)
    ]
    is_better = gains["ci_low"] > 0
    verdict = Verdict.of(all(is_better), not any(is_better))
    return Outcome(f"points over random concepts: {', '.join(points)}", verdict, _OUR_MEASURE)


def _flips_complaints(config: MeaningConfig, rows: pd.DataFrame) -> Outcome | None:
    """Show the figures of the model-labelled stand-in sentences too, but judge nothing by them."""
    chosen = matching(rows, variant=CHOSEN)
    gains = matching(chosen, metric="flips_gain")
    if gains.empty:
        return None
    figures = []
    for concept, factor in zip(gains["concept"], gains["factor"], strict=True):
        own = matching(chosen, concept=concept)
        flips, others = (
            100 * matching(own, metric=metric)["value"].iloc[0]
            for metric in ("flips", "other_complaint_flips")
        )
        figures.append(
            f'"{concept}" by {factor:g} flips {flips:.2f}% of them and {others:.2f}% of other '
            f"complaints, a difference of {number(own, metric='flips_gain')}."
        )
    if config.data.source != "folder" and not config.meaning.path:
        return Outcome(" ".join(figures), Verdict.NOT_TESTABLE)
    low, high = gains[["ci_low", "ci_high"]].to_numpy()[0]
    return Outcome(" ".join(figures), Verdict.of(low > 0, high < _CLEAR_GAIN), _OUR_TEST)
