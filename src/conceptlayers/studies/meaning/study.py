"""The meaning study's entry in the registry."""

import pandas as pd

from conceptlayers.studies.meaning.claims import claims
from conceptlayers.studies.meaning.config import MeaningConfig
from conceptlayers.studies.meaning.plan import MeaningPlan
from conceptlayers.studies.shared.study import Headline, ReportSection, Study, WandbDetails
from conceptlayers.studies.shared.summary import matching

_INTRODUCTION = """
The Concept Layers paper shows that its concepts can be read by listing them, and that they can be
edited by quoting three reviews. It gives no figure for either. Here both are measured against
labels, on task-specific models with one layer.

The first tables ask whether a concept's score follows what a text is about. The later ones remove
a concept, and count the predictions that *flip*, or change sides. A good edit flips the
predictions that rested on the concept, and no others. An *aspect* is a topic of a restaurant
review, such as its price.
"""


def _first_aspect_removed(flips: pd.DataFrame) -> pd.DataFrame:
    return matching(flips, concept=flips["concept"].iloc[0], factor=0)


def _summary(metrics: pd.DataFrame) -> dict[str, float]:
    """Name each main figure that is about no single concept by its data set, recipe and metric."""
    rows = matching(metrics, variant="main")
    concepts = rows.reindex(columns=["concept"])["concept"]
    rows = rows[concepts.isna()]
    records = rows.to_dict("records")
    return {f"{row['dataset']}/{row['recipe']}/{row['metric']}": row["value"] for row in records}


MEANING = Study(
    name="meaning",
    config=MeaningConfig,
    plan=lambda config, context: MeaningPlan(config, context.models).jobs(),
    sections=[
        ReportSection(
            "meaning",
            "Do a Concept Layer's concepts mean their names?",
            [
                "meaning_class_names.*",
                "meaning_top_concepts.*",
                "meaning_mentions.*",
                "meaning_contributions.*",
                "table_04_factors.*",
                "table_04_*",
                "meaning_erasure.*",
                "meaning_*",
            ],
            _INTRODUCTION,
            ["meaning_flipped_reviews.*"],
        )
    ],
    claims=claims,
    headlines={
        "class_accuracy": Headline("Class names find the class"),
        "top_accuracy": Headline("Top concept predicts the class"),
        "top_accuracy_delta": Headline("Its gain over random concepts"),
        "probability_drop_delta": Headline("Top contributions beat random ones by"),
        "auroc": Headline("AUROC of aspects", 3, lambda rows: matching(rows, concept="mean")),
        "flips": Headline("Complaints that flip", rows=_first_aspect_removed),
    },
    quoting=["table_04_reviews.*", "meaning_flipped_reviews.*"],
    wandb=WandbDetails(summary=_summary, figures=["meaning_trade_off"]),
)
