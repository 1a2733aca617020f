"""The entry of the study of reading in the registry."""

from conceptlayers.studies.reading.config import ReadingConfig
from conceptlayers.studies.reading.plan import RECIPE, plan
from conceptlayers.studies.shared.study import Headline, ReportSection, Study

_INTRODUCTION = """
A `Tagger` finds concepts in the passages of texts. Here it is given only the concepts' names, which
may be topics, feelings or statements, and its tags are compared with people's labels. The later
tables are about the themes that it discovers by itself, and about their sentiment.
"""

READING = Study(
    name="reading",
    config=ReadingConfig,
    plan=plan,
    sections=[
        ReportSection(
            "reading",
            "Does a tagger read texts as people do?",
            ["reading.*", "reading_themes.*", "reading_*"],
            _INTRODUCTION,
            ["reading_concepts.*", "reading_passages.*"],
        )
    ],
    baselines=[RECIPE],  # The papers' claims are not about taggers.
    headlines={"macro_f1": Headline("Macro F1")},
    quoting=["reading_passages.*"],
)
