"""The meaning study's tables, from the rows of `metrics.csv`."""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import product

import pandas as pd

from conceptlayers.studies.meaning.config import MeaningConfig
from conceptlayers.studies.shared.render import Cell, ResultTable
from conceptlayers.studies.shared.summary import matching, number

# The variants that remove an aspect by editing one concept, and the others with their names.
_EDITS = ["main", "multiply"]
_BASELINES = {
    "chosen_threshold": "attenuate, at a threshold chosen with labels",
    "keywords": "delete keywords",
    "leace": "LEACE, with labels",
    "unrelated": "control: unrelated concepts",
}
_INTERVALS = "Brackets are 95% bootstrap intervals."
Columns = dict[str, tuple[str, str]]  # A heading's variant and metric.


def method_name(config: MeaningConfig, recipe: str, variant: str, aspect: str) -> str:
    """Name a way to remove an aspect, with the concept that it edits."""
    if variant in _BASELINES:
        return _BASELINES[variant]
    # A layer that isn't calibrated attenuates by multiplying.
    if variant == "multiply" or not config.recipe[recipe].calibrated:
        return f'the paper\'s edit of "{aspect}"'
    return f'attenuate "{aspect}"'


@dataclass(frozen=True)
class MeaningTables:
    """Makes each of the study's tables from its metrics."""

    config: MeaningConfig
    metrics: pd.DataFrame
    scale: str
    sentences: str  # Says which restaurant sentences are scored, and whose they are.

    def topics(self) -> Iterator[ResultTable]:
        """Make the tables of class names, top concepts and contributions."""
        settings = self.config.meaning.contributions
        yield from self._by_task(
            "meaning_class_names",
            "Classifying by the names of the classes (%)",
            "The layer's concepts are just the classes' names. The figure is how often the one "
            "with the highest score is the text's class. Plain cosine needs no layer: it compares "
            "the original's embeddings of the text and of each name. The control draws as many "
            "concepts at random, several times, and matches them to the classes as well as the "
            "training labels allow.",
            {
                "Class names": ("main", "class_accuracy"),
                "Plain cosine": ("plain_cosine", "class_accuracy"),
                "Gain over plain cosine": ("plain_cosine", "class_accuracy_delta"),
                "Control: unrelated names": ("unrelated_names", "class_accuracy"),
            },
        )
        yield from self._by_task(
            "meaning_top_concepts",
            "What a text's top concept tells (%)",
            "A text's top concept is the one with the highest score. If most texts have the same "
            "one, it explains little. Each concept predicts the commonest class of the training "
            "texts whose top concept it is. The control is a layer of random concepts.",
            {
                "Texts with the commonest top concept": ("main", "top_share"),
                "It predicts the class": ("main", "top_accuracy"),
                "Control: random concepts": ("random_concepts", "top_accuracy"),
                "Paired gain": ("main", "top_accuracy_delta"),
            },
        )
        yield from self._by_task(
            "meaning_contributions",
            "Deleting the words behind a prediction (points of probability lost)",
            f"In each of the first {settings.rows} test texts, the {settings.removed} concepts "
            "that contribute most to the prediction each name their strongest word. We delete "
            "these words, run the model again, and measure how far the predicted class's "
            "probability falls. The other columns delete as many words: those of random concepts "
            "that the text has, random words, and those that gradient times state ranks highest, "
            "which needs no concepts.",
            {
                "Top concepts": ("main", "probability_drop"),
                "Control: random concepts": ("random_concepts", "probability_drop"),
                "Control: random words": ("random_words", "probability_drop"),
                "Gradient": ("gradient", "probability_drop"),
                "Gain over random concepts": ("main", "probability_drop_delta"),
                "Gain over the gradient": ("gradient", "probability_drop_delta"),
            },
        )

    def mentions(self) -> ResultTable:
        """Tabulate how well an aspect's concept finds the sentences that mention it."""
        aspects = [*self.config.meaning.aspects, "mean"]
        rows: list[list[Cell]] = []
        readers = {
            "main": "its own concept",
            "plain_cosine": "plain cosine to its name",
            "shuffled_names": "control: the other aspects' concepts",
            "unrelated": "control: unrelated concepts",
        }
        for recipe in self.config.recipe:
            for variant, reader in readers.items():
                own = matching(self.metrics, recipe=recipe, variant=variant, metric="auroc")
                rows.append([recipe, reader, *(number(own, concept=name) for name in aspects)])
        caption = (
            "The chance that a sentence which mentions an aspect scores higher than one which "
            "doesn't: 0.5 is guessing, and 1 is perfect. Concepts are given by name alone. Plain "
            f"cosine uses the original's embeddings, and no layer. {self.sentences} {_INTERVALS}"
        )
        header = ["Recipe", "An aspect is read by", *aspects]
        title = "Finding the sentences that mention an aspect (AUROC)"
        return ResultTable("meaning_mentions", title, caption, header, rows, self.scale)

    def erasure(self) -> ResultTable:
        """Tabulate what each way of removing an aspect changes."""
        settings = self.config.meaning
        removed = matching(self.metrics, dataset="restaurant_aspects", factor=0.0)
        measures = ["other_complaint_flips", "other_changes", "own_shift", "other_shift"]
        rows: list[list[Cell]] = []
        for aspect, recipe, variant in product(
            settings.erasure.keywords, self.config.recipe, [*_EDITS, *_BASELINES]
        ):
            own = matching(removed, recipe=recipe, variant=variant, concept=aspect)
            if not own.empty:
                flips = matching(own, metric="flips")
                count = f"{round((flips.value * flips.n).sum(), 1):g} of {flips.n.sum():g}"
                method = method_name(self.config, recipe, variant, aspect)
                cells = [number(own, metric=name) for name in measures]
                rows.append([aspect, recipe, method, number(flips), count, *cells])
        caption = (
            f"{self.sentences} A complaint is labelled negative about that aspect alone, and the "
            "unedited model calls it negative. A good edit flips complaints and little else. The "
            "paper's edit multiplies a concept by 0 in every word. Attenuating acts only where a "
            f"text expresses it, and is at the library's defaults. {self._chosen_note()}LEACE is "
            "a linear eraser, fitted to the other half's labels. A shift is how far an edit moves "
            "a mention's similarity to a concept's name, in standard deviations. "
            "Brackets are 95% intervals: Wilson's for rates, and a "
            "bootstrap's for shifts."
        )
        header = ["Aspect", "Recipe", "Method", "Flips (%)", "Complaints that flip"]
        header += ["Other complaints that flip (%)", "All other predictions that change (%)"]
        header += ["The concept's shift", "Other concepts' shift"]
        title = "Removing an aspect from restaurant sentences"
        return ResultTable("meaning_erasure", title, caption, header, rows, self.scale)

    def _chosen_note(self) -> str:
        chosen = matching(self.metrics, metric="threshold")["value"].tolist()
        if not chosen:
            return ""
        thresholds = ", ".join(map(str, chosen))
        return f"Only the chosen threshold ({thresholds}) is not: it is from the other half. "

    def _by_task(self, name: str, title: str, note: str, columns: Columns) -> Iterator[ResultTable]:
        """Make a table with a row for each task and recipe, unless there are no figures."""
        rows: list[list[Cell]] = []
        for task, settings in self.config.data.tasks.items():
            for recipe in self.config.recipe:
                own = matching(self.metrics, dataset=task, recipe=recipe)
                cells = [number(own, variant=v, metric=metric) for v, metric in columns.values()]
                if any(cells):
                    rows.append([settings.title, recipe, *cells])
        if rows:
            header = ["Data set", "Recipe", *columns]
            yield ResultTable(name, title, f"{note} {_INTERVALS}", header, rows, self.scale)
