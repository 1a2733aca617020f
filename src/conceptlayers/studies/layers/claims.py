"""The Concept Layers paper's claims that a conceptualized model stays faithful."""

from collections.abc import Callable, Iterator

import pandas as pd

from conceptlayers.studies.layers.config import LayersConfig
from conceptlayers.studies.layers.tables import PUBLISHED
from conceptlayers.studies.shared.claims import CONCEPT_LAYERS_PAPER, Claim, Outcome
from conceptlayers.studies.shared.summary import matching

# From rows of metrics, ours or the paper's, to a figure for each data set that has one.
_Figures = Callable[[pd.DataFrame], "pd.Series[float]"]
_SINGLE = "task-specific, single-layer"


def claims(config: LayersConfig) -> Iterator[Claim]:
    """Compare our figures with the paper's, as means over the data sets that both have."""
    published = pd.read_csv(PUBLISHED / "concept_layers.csv")
    titles = {name: task.title for name, task in config.data.tasks.items()}

    def claim(text: str, table: str, measure: str, template: str, figures: _Figures) -> Claim:
        theirs = figures(published)
        in_this_run = theirs[theirs.index.isin(list(titles))]
        stated = theirs if in_this_run.empty else in_this_run

        def test(rows: pd.DataFrame) -> Outcome | None:
            both = pd.DataFrame({"ours": figures(rows), "theirs": in_this_run}).dropna()
            if both.empty:
                return None
            mean = both.mean()
            figure = template.format(mean["ours"])
            if len(both) < len(stated):
                names = " and ".join(titles[name] for name in both.index)
                figure += f" on {names} (theirs: {template.format(mean['theirs'])})"
            return Outcome(figure, bool(mean["ours"] >= mean["theirs"] - 1))

        return Claim(
            text=text,
            paper=CONCEPT_LAYERS_PAPER,
            theirs=template.format(stated.mean()),
            rule=f"{measure} is at most 1 point under theirs.",
            test=test,
            needs="the models that its rule names, on one of the paper's data sets",
            needs_full_weld=True,
            shown_in=[table],
        )

    yield claim(
        "A Concept Layer keeps a classifier's accuracy",
        "table_01_accuracy",
        f"The {_SINGLE} model's change in accuracy",
        "{:+.2f} points",
        lambda rows: _percent(rows, "accuracy") - _percent(rows, "accuracy", "original", layers=0),
    )
    yield claim(
        "A model with a Concept Layer agrees with the original",
        "table_02_agreement",
        f"The {_SINGLE} model's agreement",
        "{:.2f}%",
        lambda rows: _percent(rows, "agreement"),
    )
    yield claim(
        "The original's classifier still works on the new model",
        "table_03_compatibility",
        f"The {_SINGLE} model's backward-compatible agreement",
        "{:.2f}% agreement",
        lambda rows: _percent(rows, "compat_agreement"),
    )
    yield claim(
        "A second layer costs little",
        "table_03_compatibility",
        "The change in backward-compatible agreement from the task-specific single model to the "
        "double one",
        "{:+.2f} points of agreement",
        lambda rows: (
            _percent(rows, "compat_agreement", layers=2) - _percent(rows, "compat_agreement")
        ),
    )


def _percent(
    rows: pd.DataFrame, metric: str, scope: str = "specific", layers: int = 1
) -> "pd.Series[float]":
    """Give one model's metric for each data set, as a mean over head seeds."""
    rows = matching(rows, metric=metric, scope=scope, layers=layers)
    return 100 * rows.groupby("dataset")["value"].mean()
