"""The Concept Layers paper's tables, and our additions, from the rows of `metrics.csv`."""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import zip_longest
from pathlib import Path

import pandas as pd

from conceptlayers.studies.layers.config import LayersConfig
from conceptlayers.studies.shared.comparisons import Comparison
from conceptlayers.studies.shared.render import Cell, Number, ResultTable
from conceptlayers.studies.shared.summary import matching, number, ours, paper_weld_is_shortened

PUBLISHED = Path(__file__).parent / "published"
_MODELS = {
    ("original", 0): "Original",
    ("agnostic", 1): "Task-agnostic, single",
    ("agnostic", 2): "Task-agnostic, double",
    ("specific", 1): "Task-specific, single",
    ("specific", 2): "Task-specific, double",
}
_VARIANTS = {
    "main": "no change",
    "no_weld": "no welding",
    "random_concepts": "random concepts",
    "principal_components": "principal components",
    "head_seeds": "original, another head seed",
}
_NEW_HEAD = "Each model has its own heads."
_OLD_HEAD = "The original's heads read each model's embeddings, with no retraining."
_F1 = "The classes' F1 scores on test rows, weighted by their sizes."
_LOSS = "The mean cross-entropy on test rows. Lower is better."
# Each table's title, what it shows, and its metrics.
_PAPER_TABLES = {
    "table_01_accuracy": (
        "Accuracy (%)",
        f"The share of test rows that get the right class. {_NEW_HEAD} Compare a model with the "
        "original in the same column.",
        ["accuracy"],
    ),
    "table_02_agreement": (
        "Agreement with the original (%)",
        "The share of test rows that a model and the original put in the same class. Each has its "
        "own heads, from different seeds.",
        ["agreement"],
    ),
    "table_03_compatibility": (
        "Backward compatibility (%)",
        f"Whether a model can replace the original under an existing classifier. {_OLD_HEAD} "
        "Accuracy counts the right classes, and agreement those that stay the same.",
        ["compat_accuracy", "compat_agreement"],
    ),
    "table_05_f1": ("Weighted F1 (%)", f"{_F1} {_NEW_HEAD}", ["f1"]),
    "table_06_loss": ("Cross-entropy loss", f"{_LOSS} {_NEW_HEAD}", ["loss"]),
    "table_07_compatibility_f1": (
        "Backward-compatible weighted F1 (%)",
        f"{_F1} {_OLD_HEAD}",
        ["compat_f1"],
    ),
    "table_08_compatibility_loss": (
        "Backward-compatible loss",
        f"{_LOSS} {_OLD_HEAD}",
        ["compat_loss"],
    ),
}
_CONCEPT_TABLES = {"ag_news": 9, "yelp_polarity": 10, "dbpedia_14": 11}
_FIDELITY = Comparison(
    "How often does the original's head give the same answer after the tuned recipe's layer? (%)",
    "compat_agreement_mean",
    ours={"variant": "main"},
    baselines={_VARIANTS[v]: {"variant": v} for v in ("random_concepts", "principal_components")},
    shown_in="controls",
)


@dataclass(frozen=True)
class LayerTables:
    """Makes each of the study's tables from its metrics."""

    config: LayersConfig
    metrics: pd.DataFrame
    scale: str  # The sentences that say which data and schedule made the figures.

    def paper_tables(self) -> Iterator[ResultTable]:
        """Make Tables 1-3 and 5-8, with the published figure beside each recipe's."""
        published = pd.read_csv(PUBLISHED / "concept_layers.csv")
        tasks = self.config.data.tasks
        recipes = list(self.config.recipe)
        theirs = set(published["dataset"])
        columns = [
            (task, source)
            for task in tasks
            for source in (["published", *recipes] if task in theirs else recipes)
        ]
        note = self._published_note if theirs & set(tasks) else ""
        for name, (title, shown, metrics) in _PAPER_TABLES.items():
            rows: list[list[Cell]] = []
            for metric in metrics:
                for (scope, layers), model in _MODELS.items():
                    key = {"metric": metric, "scope": scope, "layers": layers}
                    cells = [
                        number(published, dataset=task, **key)
                        if source == "published"
                        else self._ours(source if layers else "none", "main", dataset=task, **key)
                        for task, source in columns
                    ]
                    measure = f": {metric.removeprefix('compat_')}" if len(metrics) > 1 else ""
                    if any(cells):
                        rows.append([model + measure, *cells])
            yield ResultTable(
                name,
                f"Concept Layers Table {int(name[6:8])}: {title}",
                f"{shown} {self._spread_note}{note}",
                ["Model", *(f"{tasks[task].title}: {_whose(source)}" for task, source in columns)],
                rows,
                self.scale,
                ["Model", *(f"{tasks[task].title}, {source}" for task, source in columns)],
            )

    def intervals(self) -> ResultTable:
        """Tabulate each model's accuracy change and agreement, with paired intervals."""
        metrics = {
            "accuracy_delta": "Accuracy change",
            "agreement_mean": "Agreement",
            "compat_accuracy_delta": "Compatible accuracy change",
            "compat_agreement_mean": "Compatible agreement",
        }
        caption = (
            "How far each model's accuracy is from the original's, in points, and how often the "
            f'two agree. "Compatible" figures use the original\'s heads. {self._interval_note}'
        )
        return self._by_model(
            "intervals", "Accuracy and agreement, with intervals (%)", caption, metrics
        )

    def controls(self) -> ResultTable:
        """Tabulate each recipe's model beside those that differ from it in one thing."""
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
            "Each control changes one thing in a recipe's task-specific, single-layer model. If "
            "random concepts do as well as the selected ones, then fidelity says nothing of "
            "whether a concept means its name. The original with another head seed shows how much "
            "disagreement comes from the heads alone. The cosine is to the original's embedding, "
            f"and compatible agreement uses the original's heads. {self._spread_note} "
            f"{self._interval_note}"
        )
        header = ["Data set", "Recipe", "Model", *metrics.values()]
        title = "Controls for a Concept Layer (%, but for the cosine)"
        return ResultTable("controls", title, caption, header, rows, self.scale)

    def concept_sets(
        self, sets: dict[str, dict[str, list[str]]], ontology: str
    ) -> Iterator[ResultTable]:
        """List each data set's concepts. `sets` holds them by data set and then by recipe."""
        published = pd.read_csv(PUBLISHED / "concept_sets.csv")
        for task, columns in sets.items():
            name = f"concepts_{task}"
            title = f"Concept set, {self.config.data.tasks[task].title}"
            caption = (
                "The concepts of the task-specific, single-layer model, in the order of their "
                f"choice. Ours are from {ontology}."
            )
            if task in _CONCEPT_TABLES:
                place = _CONCEPT_TABLES[task]
                name = f"table_{place:02}_{name}"
                title = f"Concept Layers Table {place}: {title}"
                caption += " The published ones are from English Wikipedia's categories."
                columns = {"published": published[task].tolist(), **columns}
            rows: list[list[Cell]] = [
                [Number(rank, 0), *names]
                for rank, names in enumerate(zip_longest(*columns.values()), start=1)
            ]
            header = ["Rank", *map(_whose, columns)]
            yield ResultTable(name, title, caption, header, rows, self.scale, ["Rank", *columns])

    def comparisons(self) -> Iterator[list[Cell] | None]:
        """Set each data set's selected concepts beside the controls' concepts."""
        models = matching(self.metrics, recipe="tuned", scope="specific", layers=1)
        for task, settings in self.config.data.tasks.items():
            yield _FIDELITY.row(settings.title, matching(models, dataset=task))

    def retrieval(self) -> ResultTable:
        """Tabulate how many of a text's nearest neighbours each model keeps."""
        metrics = {"neighbours": "Its own index", "compat_neighbours": "The original's index"}
        caption = (
            "The share of the original's 10 nearest training texts (of at most 10,000) that a "
            "model finds for each of the first 1,000 test texts, with 95% intervals. It searches "
            "either its own embeddings of the training texts, or the original's."
        )
        return self._by_model("retrieval", "Nearest neighbours kept (%)", caption, metrics)

    def _by_model(
        self, name: str, title: str, caption: str, metrics: dict[str, str]
    ) -> ResultTable:
        """Make a table with a row for each model. `metrics` maps a metric to its heading."""
        rows: list[list[Cell]] = []
        for task, settings in self.config.data.tasks.items():
            for recipe in self.config.recipe:
                for (scope, layers), model in _MODELS.items():
                    key = {"dataset": task, "scope": scope, "layers": layers}
                    cells = [self._ours(recipe, "main", metric=m, **key) for m in metrics]
                    if any(cells):
                        rows.append([settings.title, recipe, model, *cells])
        header = ["Data set", "Recipe", "Model", *metrics.values()]
        return ResultTable(name, title, caption, header, rows, self.scale)

    def _ours(self, recipe: str, variant: str, **key: object) -> Number | None:
        return number(self.metrics, recipe=recipe, variant=variant, **key)

    @property
    def _spread_note(self) -> str:
        return f"Ours are means ± standard deviations over {self.config.head.seeds} head seeds."

    @property
    def _published_note(self) -> str:
        note = " The published figures are from the full data sets, with all-MiniLM-L6-v2."
        if "paper" in self.config.recipe and paper_weld_is_shortened(self.config):
            note += " Our paper recipe had a shorter weld than theirs."
        return note

    @property
    def _interval_note(self) -> str:
        return (
            f"Brackets are 95% intervals from {self.config.evaluation.resamples:,} resamples of "
            "the test rows, paired by row, of the mean over head seeds."
        )


def _whose(source: str) -> str:
    """Head a column of the published figures, or of one of our recipes."""
    return source if source == "published" else ours(source)
