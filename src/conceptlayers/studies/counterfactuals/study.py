"""The counterfactuals study's entry in the registry."""

import pandas as pd

from conceptlayers.studies.counterfactuals.config import CounterfactualsConfig
from conceptlayers.studies.counterfactuals.plan import CounterfactualsPlan
from conceptlayers.studies.counterfactuals.tables import ALL
from conceptlayers.studies.shared.study import Headline, ReportSection, Study
from conceptlayers.studies.shared.summary import matching

_INTRODUCTION = """
Take a restaurant review that mentions the service, and a rewritten version that leaves the service
out. The two are a *pair*. If a classifier calls one negative and the other positive, that is a
*real flip*. A good edit of the concept "service" flips the same reviews, and no others.

The second part removes gender from biographies, and asks whether a classifier of professions then
treats women and men alike. *LEACE*, a baseline in both parts, is a published linear eraser. It
needs labels, and `attach` doesn't.

The last part plants a shortcut in a classifier's training labels, and asks whether an audit finds
it.
"""


def _over_all_aspects(rows: pd.DataFrame) -> pd.DataFrame:
    return matching(rows, concept=ALL)


COUNTERFACTUALS = Study(
    name="counterfactuals",
    config=CounterfactualsConfig,
    plan=lambda config, context: CounterfactualsPlan(config, context.models).jobs(),
    sections=[
        ReportSection(
            "counterfactuals",
            "Does removing a concept do what rewriting the text does?",
            ["counterfactual_flips.*", "counterfactual_*"],
            _INTRODUCTION,
            ["counterfactual_each_aspect.*"],
        )
    ],
    baselines=["attach"],  # The papers' claims are not about attached models.
    headlines={
        "flips_found": Headline("Real flips found", rows=_over_all_aspects),
        "refitted_gap": Headline("Gap, head refitted", 3),
    },
)
