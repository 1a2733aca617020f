"""The themes study's entry in the registry."""

from conceptlayers.studies.shared.study import Headline, ReportSection, Study
from conceptlayers.studies.themes.config import ThemesConfig
from conceptlayers.studies.themes.plan import RECIPE, plan

_INTRODUCTION = """
`attach` discovers *themes* in the passages of unlabelled texts, and names them. People marked the
*aspects* of the same texts, such as a hotel's service, and whether each is praised or faulted. The
*Matthews correlation* is 100 if some themes mark just the texts that have an aspect, and 0 if they
are no better than chance.
"""

THEMES = Study(
    name="themes",
    config=ThemesConfig,
    plan=lambda config, context: plan(config, context.models),
    sections=[
        ReportSection(
            "themes",
            "Are the discovered themes those that people see?",
            ["themes.*", "themes", "themes_names*"],
            _INTRODUCTION,
            ["themes_passages*"],
        )
    ],
    baselines=[RECIPE],  # `attach` is no method of the papers, so their claims don't judge it.
    headlines={"matthews": Headline("Themes against people's aspects (Matthews correlation)")},
    quoting=["themes_passages.*"],
)
