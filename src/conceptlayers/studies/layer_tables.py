"""The Concept Layers paper's tables, and our additions, from the rows of `metrics.csv`."""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import zip_longest
from pathlib import Path

import pandas as pd

from conceptlayers.studies.config import Config
from conceptlayers.studies.render import Cell, Number, Table

_PUBLISHED = Path(__file__).parent / "published"
_THEIRS = (
    '"Published" is Bidusa and Markovitch (2025), on the full data sets with all-MiniLM-L6-v2.'
)
_MODELS = {
    ("original", 0): "Original",
    ("agnostic", 1): "Task-agnostic, single",
    ("agnostic", 2): "Task-agnostic, double",
    ("specific", 1): "Task-specific, single",
    ("specific", 2): "Task-specific, double",
}
_VARIANTS = {
    "main": "as in Tables 1-3",
    "no_weld": "no welding",
    "random_concepts": "random concepts",
    "principal_components": "principal components",
    "head_seeds": "original, another head seed",
}
_NEW_HEAD = "Each model has its own heads."
_OLD_HEAD = "The original's heads, not retrained, read each model's embeddings."
_PAPER_TABLES = {
    "table_01_accuracy": ("Accuracy (%)", _NEW_HEAD, ["accuracy"]),
    "table_02_agreement": (
        "Agreement with the original (%)",
        "Each model has its own heads, with other seeds than the original's.",
        ["agreement"],
    ),
    "table_03_compatibility": (
        "Backward compatibility (%)",
        _OLD_HEAD,
        ["compat_accuracy", "compat_agreement"],
    ),
    "table_05_f1": ("Weighted F1 (%)", _NEW_HEAD, ["f1"]),
    "table_06_loss": ("Cross-entropy loss", _NEW_HEAD, ["loss"]),
    "table_07_compatibility_f1": ("Backward-compatible weighted F1 (%)", _OLD_HEAD, ["compat_f1"]),
    "table_08_compatibility_loss": ("Backward-compatible loss", _OLD_HEAD, ["compat_loss"]),
}
_CONCEPT_TABLES = {"ag_news": 9, "yelp_polarity": 10, "dbpedia_14": 11}


@dataclass(frozen=True)
class LayerTables:
    config: Config
    metrics: pd.DataFrame
    scale: str  # The sentences that say which data and schedule made the figures.

    def paper_tables(self) -> Iterator[Table]:
        published = pd.read_csv(_PUBLISHED / "concept_layers.csv")
        tasks, recipes = self.config.data.tasks, list(self.config.recipe)
        columns = [(task, source) for task in tasks for source in ["published", *recipes]]
        for name, (title, heads, metrics) in _PAPER_TABLES.items():
            rows: list[list[Cell]] = []
            for metric in metrics:
                for (scope, layers), model in _MODELS.items():
                    key = {"metric": metric, "scope": scope, "layers": layers}
                    cells = [
                        _number(published, dataset=task, **key)
                        if source == "published"
                        else self._ours(source if layers else "none", "main", dataset=task, **key)
                        for task, source in columns
                    ]
                    measure = f": {metric.removeprefix('compat_')}" if len(metrics) > 1 else ""
                    if any(cells):
                        rows.append([model + measure, *cells])
            header = ["Model", *(f"{tasks[task].title}, {source}" for task, source in columns)]
            caption = f"{heads} {self._spread} {self.scale} {_THEIRS}"
            yield Table(name, f"Table {int(name[6:8])}: {title}", caption, header, rows)

    def intervals(self) -> Table:
        metrics = {
            "accuracy_delta": "Accuracy change",
            "agreement_mean": "Agreement",
            "compat_accuracy_delta": "Compatible accuracy change",
            "compat_agreement_mean": "Compatible agreement",
        }
        rows: list[list[Cell]] = []
        for task, settings in self.config.data.tasks.items():
            for recipe in self.config.recipe:
                for (scope, layers), model in _MODELS.items():
                    key = {"dataset": task, "scope": scope, "layers": layers}
                    cells = [self._ours(recipe, "main", metric=name, **key) for name in metrics]
                    if any(cells):
                        rows.append([settings.title, recipe, model, *cells])
        caption = f"Changes are from the original's accuracy. {self._paired} {self.scale}"
        header = ["Data set", "Recipe", "Model", *metrics.values()]
        return Table("intervals", "Paired bootstrap intervals (%)", caption, header, rows)

    def controls(self) -> Table:
        metrics = {
            "cosine": "Cosine",
            "accuracy": "Accuracy",
            "agreement": "Agreement",
            "compat_agreement": "Compatible agreement",
            "compat_agreement_delta": "Its change from the recipe's",
        }
        models = [("none", "original", 0)] + [(name, "specific", 1) for name in self.config.recipe]
        rows: list[list[Cell]] = []
        for task, settings in self.config.data.tasks.items():
            for recipe, scope, layers in models:
                key = {"dataset": task, "scope": scope, "layers": layers}
                for variant, name in _VARIANTS.items():
                    cells = [self._ours(recipe, variant, metric=m, **key) for m in metrics]
                    if any(cells) and (layers or variant != "main"):
                        rows.append([settings.title, recipe if layers else None, name, *cells])
        caption = (
            "Each control changes one thing in a recipe's task-specific, single-layer model. "
            "The original with another head seed shows how much of Table 2's disagreement is "
            f"the head's. The cosine is to the original's embedding. {self._spread} "
            f"{self._paired} {self.scale}"
        )
        header = ["Data set", "Recipe", "Model", *metrics.values()]
        return Table("controls", "Controls (%, but for the cosine)", caption, header, rows)

    def concept_sets(self, sets: dict[str, dict[str, list[str]]], ontology: str) -> Iterator[Table]:
        """`sets` has the concepts of each data set and recipe."""
        published = pd.read_csv(_PUBLISHED / "concept_sets.csv")
        for task, ours in sets.items():
            name, title = f"concepts_{task}", f"Concept set, {self.config.data.tasks[task].title}"
            caption = (
                f"Task-specific, single layer, in order of choice, from {ontology}. {self.scale}"
            )
            columns = ours
            if number := _CONCEPT_TABLES.get(task):
                name, title = f"table_{number:02}_{name}", f"Table {number}: {title}"
                caption += f" {_THEIRS} They searched English Wikipedia's categories."
                columns = {"published": published[task].tolist(), **ours}
            rows: list[list[Cell]] = [
                [Number(rank, 0), *names]
                for rank, names in enumerate(zip_longest(*columns.values()), start=1)
            ]
            yield Table(name, title, caption, ["Rank", *columns], rows)

    def intervention(self, flips: pd.DataFrame) -> Iterator[Table]:
        """The rates, and apart from them the reviews, whose text is the data set's."""
        settings, sides = self.config.intervention, ["negative", "positive"]
        setup = (
            f'"{settings.concept}" is multiplied by a factor in the task-specific, single-layer '
            f"model of the {settings.recipe} recipe, read by its own first head."
        )
        rows: list[list[Cell]] = []
        for factor in settings.factors:
            row: list[Cell] = [Number(factor)]
            for side in sides:
                rate = _select(self.metrics, metric=f"{side}_flips", factor=factor)
                row += [Number(rate["n"].sum(), 0), _number(rate)]
            rows.append(row)
        header = ["Factor", "True negatives", "Turn positive (%)"]
        header += ["True positives", "Turn negative (%)"]
        caption = (
            f"{setup} Brackets are 95% bootstrap intervals. The paper shows three flipped "
            f"reviews and gives no rate. {self.scale}"
        )
        yield Table("table_04_flip_rates", "Table 4: How many reviews flip", caption, header, rows)

        shown = flips.sort_values(["side", "row", "factor"], ascending=[True, True, False])
        shown = shown.drop_duplicates("row").groupby("side").head(settings.examples)
        rows = [
            [
                r["side"],
                Number(r["row"], 0),
                *map(Number, (r["factor"], r["before"], r["after"])),
                r["text"],
            ]
            for r in shown.to_dict("records")
        ]
        header = ["Label", "Test row", "Factor", "P(positive) before", "After", "Review"]
        caption = (
            f"{setup} Of the rightly classified reviews that flip, the first {settings.examples} "
            f"of each label by row number, at the largest factor that flips them. {self.scale}"
        )
        yield Table("table_04_reviews", "Table 4: Flipped reviews", caption, header, rows)

    def _ours(self, recipe: str, variant: str, **key: object) -> Number | None:
        return _number(self.metrics, recipe=recipe, variant=variant, **key)

    @property
    def _spread(self) -> str:
        return f"Mean ± standard deviation over {self.config.head.seeds} head seeds."

    @property
    def _paired(self) -> str:
        return (
            f"Brackets are 95% intervals from {self.config.evaluation.resamples:,} resamples of "
            "the test rows, paired by row, of the mean over head seeds."
        )


def _select(rows: pd.DataFrame, **key: object) -> pd.DataFrame:
    return rows[(rows[list(key)] == pd.Series(key)).all(axis=1)] if key else rows


def _number(rows: pd.DataFrame, **key: object) -> Number | None:
    """The matching rows' mean, with their spread or, for one row, its interval."""
    rows = _select(rows, **key)
    if rows.empty:
        return None
    first = rows.iloc[0]
    scale, digits = (1, 4) if first["metric"].endswith(("loss", "cosine")) else (100, 2)
    values = scale * rows["value"]
    if len(rows) > 1:
        return Number(values.mean(), digits, sd=values.std())
    if pd.isna(first.get("ci_low")):
        return Number(values.mean(), digits)
    return Number(values.mean(), digits, interval=(scale * first.ci_low, scale * first.ci_high))
