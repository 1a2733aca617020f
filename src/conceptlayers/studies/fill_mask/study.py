"""The concept-BERT study's entry in the registry."""

from conceptlayers.studies.fill_mask.claims import claims
from conceptlayers.studies.fill_mask.completions import BASELINES, RATER
from conceptlayers.studies.fill_mask.config import FillMaskConfig
from conceptlayers.studies.fill_mask.plan import FillMaskPlan
from conceptlayers.studies.shared.study import Headline, ReportSection, Study, WandbDetails
from conceptlayers.studies.shared.summary import matching

_INTRODUCTION = """
Asked to fill a blank, BERT ranks single words, so "mom" and "mother" compete with each other. The
paper *Towards Concept-Aware Language Models* groups such words into concepts, and ranks those. The
tables and figures named "Fill-mask" are numbered as in that paper.

Our paper recipe is its method. Our tuned recipe groups words by their meaning, and also puts the
sentence into *frames* that ask for an example, such as "For instance, ..., or whatever". The
baseline "BERT, frames only" has those frames and no concepts, so it shows what each part adds.
"BERT, filtered" drops stop words and repeated forms of a word.
"""

FILL_MASK = Study(
    name="fill_mask",
    config=FillMaskConfig,
    plan=lambda config, context: FillMaskPlan(config, context.store).jobs(),
    sections=[
        ReportSection(
            "fill-mask",
            "Does grouping a masked LM's words into concepts help?",
            [
                "fill_mask_figure_1_*",
                "fill_mask_coverage.*",
                "fill_mask_cloze.*",
                "fill_mask_coherence.*",
                "fill_mask_precision.*",
                "fill_mask_claire.*",
                "fill_mask_*",
            ],
            _INTRODUCTION,
            ["fill_mask_rater.*", "fill_mask_figure_[2345]_*"],
        )
    ],
    claims=claims,
    baselines=[*BASELINES, RATER],
    headlines={
        "coverage": Headline("Coverage at 10", rows=lambda rows: matching(rows, k=10)),
        "ari": Headline("Adjusted Rand index", digits=2),
    },
    forms=["rating_sheet_*"],  # A sheet's name is a hash of its rows, so it is never out of date.
    wandb=WandbDetails(figures=["fill_mask_figure_1_dendrogram", "fill_mask_figure_3_precision"]),
)
