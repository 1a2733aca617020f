"""The Concept Layers paper's claims that concepts suit the texts, and can be turned down."""

from collections.abc import Iterator
from functools import partial

import pandas as pd

from conceptlayers.studies.meaning.config import Meaning, MeaningConfig
from conceptlayers.studies.shared.claims import CONCEPT_LAYERS_PAPER, Claim, Outcome
from conceptlayers.studies.shared.summary import matching


def claims(config: MeaningConfig) -> Iterator[Claim]:
    yield Claim(
        text="The selected concepts suit the texts",
        paper=CONCEPT_LAYERS_PAPER,
        theirs="lists of concepts, and no figure",
        rule="A text's top concept predicts its class better than with random concepts: each data "
        "set's 95% interval of the gain lies above 0.",
        test=_beats_random,
        needs="a model of the recipe in the meaning study",
        shown_in=["meaning_top_concepts"],
    )
    yield Claim(
        text="Attenuating a concept changes the predictions that rest on it",
        paper=CONCEPT_LAYERS_PAPER,
        theirs='three reviews that flip without "Economy", and no rate',
        rule="Removing the first concept named flips a larger share of the held-out complaints "
        "than of other sentences: the 95% intervals don't meet.",
        test=partial(_flips_complaints, config),
        needs="people's labels: restaurant_aspects under data.root, or meaning.path",
        needs_full_weld=True,
        all_variants=True,
        shown_in=["meaning_erasure", "table_04_flip_rates"],
    )


def _beats_random(rows: pd.DataFrame) -> Outcome | None:
    gains = matching(rows, metric="top_accuracy_delta")
    if gains.empty:
        return None
    return Outcome(
        f"{100 * gains['value'].mean():+.1f} points over random concepts",
        bool((gains["ci_low"] > 0).all()),
    )


def _flips_complaints(config: MeaningConfig, rows: pd.DataFrame) -> Outcome | None:
    """Show the figure of the model-labelled stand-in sentences too, but judge nothing by it."""
    outcome = _judged_removal(config.meaning, rows)
    has_labels = config.data.source == "folder" or config.meaning.path
    return Outcome(outcome.figure, None) if outcome and not has_labels else outcome


def _judged_removal(settings: Meaning, rows: pd.DataFrame) -> Outcome | None:
    """Judge by the concept of Table 4. If that isn't the aspect's own, show the latter too."""
    aspect = settings.erasure.first_aspect
    removed = matching(rows, concept=aspect, factor=0.0)
    own = _removal(matching(removed, variant="main"), aspect, aspect)
    table_4 = matching(removed, variant="table_4")
    if table_4.empty:
        return own
    concept = settings.table_4.concepts[table_4["recipe"].iloc[0]]
    judged = _removal(table_4, str(concept), aspect)
    if judged and own:
        return Outcome(f"{judged.figure} {own.figure}", judged.passed)
    return judged


def _removal(rows: pd.DataFrame, concept: str, aspect: str) -> Outcome | None:
    flips = matching(rows, metric="flips")
    side_effects = matching(rows, metric="other_changes")
    if flips.empty or side_effects.empty:
        return None
    complaints = flips.iloc[0]
    rest = side_effects.iloc[0]
    figure = (
        f'Removing "{concept}" flips {complaints["value"]:.0%} of {aspect} complaints, and '
        f"{rest['value']:.1%} of the rest."
    )
    return Outcome(figure, bool(complaints["ci_low"] > rest["ci_high"]))
