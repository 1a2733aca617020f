"""The meaning study's main figures, beside their strongest baselines."""

from collections.abc import Iterator

import pandas as pd

from conceptlayers.studies.meaning.config import MeaningConfig
from conceptlayers.studies.shared.comparisons import Comparison
from conceptlayers.studies.shared.render import Cell
from conceptlayers.studies.shared.summary import matching

_TUNED = {"recipe": "tuned", "variant": "main"}
_CLASS_NAMES = Comparison(
    "With class names as the tuned recipe's concepts, how often is the top one right? (%)",
    "class_accuracy",
    ours=_TUNED,
    baselines={
        "plain cosine to the names": {"recipe": "tuned", "variant": "plain_cosine"},
        "unrelated names": {"recipe": "tuned", "variant": "unrelated_names"},
        "our paper recipe": {"recipe": "paper", "variant": "main"},
    },
    shown_in="meaning_class_names",
)


def comparisons(
    config: MeaningConfig, metrics: pd.DataFrame, sentences: str
) -> Iterator[list[Cell] | None]:
    """Yield the rows of the table. `sentences` names the restaurant sentences."""
    for task, settings in config.data.tasks.items():
        yield _CLASS_NAMES.row(settings.title, matching(metrics, dataset=task))
    aspect = config.meaning.erasure.first_aspect
    removed = matching(metrics, dataset="restaurant_aspects", concept=aspect, factor=0.0)
    baselines = {
        f'the paper\'s edit of "{aspect}" in our paper recipe': {
            "recipe": "paper",
            "variant": "main",
        },
        "the paper's edit in our tuned recipe": {"recipe": "tuned", "variant": "multiply"},
        "deleting keywords": {"recipe": "tuned", "variant": "keywords"},
        "LEACE, which needs labels": {"recipe": "tuned", "variant": "leace"},
    }
    removal = Comparison(
        f'How many complaints about {aspect} turn positive when "{aspect}" is removed? (%)',
        "flips",
        _TUNED,
        baselines,
        shown_in="meaning_erasure",
        costs=("other_changes", "Other predictions that change (%)"),
    )
    yield removal.row(f"{sentences}, the tuned recipe", removed)
