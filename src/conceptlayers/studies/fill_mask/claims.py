"""The concept-BERT paper's claims."""

from collections.abc import Iterator
from functools import partial

import pandas as pd

from conceptlayers.studies.fill_mask.completions import BASELINES, BERT, CLAIRE, PROTOQA, RATER
from conceptlayers.studies.fill_mask.config import FillMaskConfig
from conceptlayers.studies.shared.claims import Claim, Outcome, Verdict
from conceptlayers.studies.shared.summary import matching, summarise

_PAPER = "Towards Concept-Aware Language Models (Shani, Vreeken and Shahaf)"
_LEAST_PRECISION = 67 - 5
_THEIR_GAIN = 0.84 - 0.66
_OWN_SHEETS = "It rests on the rating sheets that this run was given."
_MODEL_RATINGS = (
    "It rests on model-labelled ratings, and not on people's: one language model rated each word, "
    "blind to system and rank. The paper took the highest of three people's ratings, and doesn't "
    "say how it counted a possible word."
)
_CLAIRE = (
    "It rests on people's ratings of CLAIRE's fillers. Unlike in the paper, the sentences are "
    "instructions, only five given words of each are rated, a score is the raters' mean and not "
    "their highest, and the recipes have no paraphrases. Table 2 keeps the paper's design."
)


def claims(config: FillMaskConfig) -> Iterator[Claim]:
    own_sheets = bool(config.fill_mask.own_sheets)
    yield Claim(
        text="Clusters of completions are coherent and distinct",
        paper=_PAPER,
        theirs="similarity 0.41 within, 0.12 between, and 0.22 among BERT's words",
        rule="Words are more alike within clusters than BERT's top words are.",
        test=_coherent,
        needs="the recipe among fill_mask.recipes",
        shown_in=["fill_mask_coherence"],
    )
    yield Claim(
        text="The top concepts' completions make sense",
        paper=_PAPER,
        theirs="precision 72% at 1 and 67% at 10",
        rule="Precision at 10, as the mean of ratings of 1 (likely), 0.5 (possible) or 0, is at "
        "most 5 points under theirs. If that holds only when a possible word counts in full, the "
        "test is inconclusive.",
        test=partial(_precise, own_sheets),
        needs="ratings of its completions, in fill_mask.ratings: the shipped ones are of the "
        "default model's, on the test sentences",
        shown_in=["fill_mask_precision", "fill_mask_figure_3_precision", "fill_mask_rater"],
    )
    yield Claim(
        text="Where the rankings disagree, the concept ranking is right",
        paper=_PAPER,
        theirs="score 0.84 for words that it raises, 0.66 for those that it lowers",
        rule="By people's ratings, raised words score higher than lowered ones: the 95% interval "
        "of the difference lies above 0. If it holds both 0 and the paper's 0.18, the test is "
        "inconclusive.",
        test=partial(_wins_disputes, own_sheets),
        needs="people's ratings of disputed words: claire/dev under data.root, or sheets in "
        "fill_mask.ratings",
        shown_in=["fill_mask_claire", "fill_mask_table_2_disputes"],
    )


def _coherent(rows: pd.DataFrame) -> Outcome | None:
    within = _recipes(rows, metric="coherence_within")["value"].mean()
    bert = matching(rows, recipe=BERT[0], metric="coherence_between")["value"].mean()
    if pd.isna(within) or pd.isna(bert):
        return None
    verdict = Verdict.of(within > bert, within <= bert)
    return Outcome(f"{within:.2f} within, {bert:.2f} for BERT", verdict)


def _precise(own_sheets: bool, rows: pd.DataFrame) -> Outcome | None:
    """Judge by ratings only. Matching a survey's answers is a far stricter measure."""
    precision = _recipes(rows, metric="precision", k=10)
    rated = _recipes(rows, metric="rated_share")
    if precision.empty or rated.empty:
        return None
    value, low, high = 100 * precision[["value", "ci_low", "ci_high"]].to_numpy()[0]
    figure = f"precision {value:.1f}% [{low:.1f}, {high:.1f}] at 10"
    bert = matching(rows, recipe=BERT[0], metric="precision", k=10)["value"].mean()
    good = _recipes(rows, metric="good_words", k=10)["value"].mean()
    figure += f" (BERT: {bert:.1%}), or {good:.1%} if a possible word counts in full"
    share = rated["value"].iloc[0]
    if share < 1:
        figure += f", with {share:.1%} of the words rated"
    basis = _OWN_SHEETS if own_sheets else _MODEL_RATINGS + _agreement(rows)
    return Outcome(
        figure, Verdict.of(value >= _LEAST_PRECISION, 100 * good < _LEAST_PRECISION), basis
    )


def _agreement(rows: pd.DataFrame) -> str:
    """Say how far the rating model agrees with people, if this run measured it."""
    correlation = matching(rows, recipe=RATER, metric="rater_correlation")
    leniency = matching(rows, recipe=RATER, metric="rater_leniency")
    if correlation.empty:
        return ""
    return (
        f" On {correlation['n'].iloc[0]:.0f} of CLAIRE's fillers, the model's correlation with "
        f"people is {summarise(correlation, 2)}, and its score differs from their mean by "
        f"{leniency['value'].iloc[0]:.2f}."
    )


def _wins_disputes(own_sheets: bool, rows: pd.DataFrame) -> Outcome | None:
    own = _recipes(rows, dataset=PROTOQA if own_sheets else CLAIRE)
    gain = matching(own, metric="dispute_gain")
    if gain.empty:
        return None
    raised, lowered = (matching(own, metric=f"{s}_score").iloc[0] for s in ("raised", "lowered"))
    figure = (
        f"{raised['value']:.2f} for {raised['n']:.0f} raised words, {lowered['value']:.2f} for "
        f"{lowered['n']:.0f} lowered ones: a difference of {summarise(gain, 2)}"
    )
    basis = _OWN_SHEETS if own_sheets else _CLAIRE
    low, high = gain[["ci_low", "ci_high"]].to_numpy()[0]
    return Outcome(figure, Verdict.of(low > 0, high < _THEIR_GAIN), basis)


def _recipes(rows: pd.DataFrame, **columns: object) -> pd.DataFrame:
    """Find the matching rows that are the recipe's, and not a baseline's."""
    return matching(rows[~rows["recipe"].isin([*BASELINES, RATER])], **columns)
