"""The mentions study's entry in the registry."""

from conceptlayers.studies.mentions.config import MentionsConfig
from conceptlayers.studies.mentions.plan import RECIPE, MentionsPlan
from conceptlayers.studies.shared.study import Headline, ReportSection, Study

_INTRODUCTION = """
People marked which concepts each text mentions, such as the service or the price in a review.
`attach` gets only the concepts' names and unlabelled texts, and `tag` must find the same. *Macro
F1* is the mean over the concepts of a score that is 100 only if no text is missed or tagged
wrongly.

A wrong concept can be *taught*: the model asks about the passages that it is least sure of, and
people's labels answer.
"""

MENTIONS = Study(
    name="mentions",
    config=MentionsConfig,
    plan=lambda config, context: MentionsPlan(config, context.models).jobs(),
    sections=[
        ReportSection(
            "mentions",
            "Does attach find the texts that mention a concept?",
            ["mentions.*", "mentions", "mentions_intent*"],
            _INTRODUCTION,
            ["mentions_each_*"],
        )
    ],
    baselines=[RECIPE],  # `attach` is no method of the papers, so their claims don't judge it.
    headlines={"macro_f1": Headline("Mentions found by name (macro F1)")},
)
