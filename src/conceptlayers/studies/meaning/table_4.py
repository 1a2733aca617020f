"""The paper's Table 4, which quotes reviews that an edit flips, and the rates behind it."""

from dataclasses import dataclass

import pandas as pd

from conceptlayers.studies.meaning.config import CHOSEN, TABLE_4
from conceptlayers.studies.meaning.tables import MeaningTables
from conceptlayers.studies.shared.render import Cell, Number, ResultTable
from conceptlayers.studies.shared.summary import matching, number

_EDIT = ["recipe", "concept", "factor"]
_ATTENUATING = (
    "Our paper recipe multiplies the concept by the factor in every word, as published. Our tuned "
    "recipe acts only where a text expresses the concept."
)
# The metric that counts each group's flips.
_RATES = {
    "negative": "negative_flips",
    "positive": "positive_flips",
    "complaint": "flips",
    "other": "other_changes",
}


@dataclass(frozen=True)
class FlipTables:
    """Makes the tables of texts that change sides, and of how many do."""

    study: MeaningTables

    def flip_rates(self) -> ResultTable:
        """Tabulate how many reviews change sides under each edit."""
        metrics = self.study.metrics
        rates = metrics[metrics["metric"].isin(["negative_flips", "positive_flips"])]
        rows: list[list[Cell]] = []
        for (recipe, concept, factor), own in rates.groupby(_EDIT, sort=False):
            rows.append([str(recipe), _edit_name(concept, factor)])
            for side in ("negative", "positive"):
                rate = matching(own, metric=_RATES[side])
                rows[-1] += [Number(rate["n"].sum(), 0), number(rate)]
        header = ["Recipe", "Attenuated", "True negatives", "Turn positive (%)"]
        header += ["True positives", "Turn negative (%)"]
        caption = (
            'The paper\'s Table 4 quotes three reviews that turn positive when "Economy" is '
            "attenuated, and gives neither a factor nor a rate. This counts all the test reviews "
            f"that a model classified rightly, whatever they are about. {_ATTENUATING} Brackets "
            "are Wilson's 95% intervals."
        )
        title = "How many reviews flip when a concept is attenuated"
        return ResultTable("table_04_flip_rates", title, caption, header, rows, self.study.scale)

    def factors(self) -> ResultTable:
        """Tabulate whether each edit singles out the complaints about the first aspect."""
        metrics = self.study.metrics
        aspect = self.study.config.meaning.erasure.first_aspect
        columns = {
            "flips": f"Complaints about {aspect} that flip",
            "other_complaint_flips": "Other complaints that flip",
            "flips_gain": "Difference",
            "other_changes": "All other predictions that change",
        }
        rows: list[list[Cell]] = []
        edits = matching(metrics, variant=TABLE_4).groupby(_EDIT, sort=False)
        for (recipe, concept, factor), own in edits:
            chosen = matching(
                metrics, variant=CHOSEN, recipe=recipe, concept=concept, factor=factor
            )
            edit = _edit_name(concept, factor) + ("" if chosen.empty else ", chosen")
            rows.append([str(recipe), edit, *(number(own, metric=metric) for metric in columns)])
        caption = (
            f"{self.study.sentences} A complaint is labelled negative, and the unedited model "
            "calls it negative. An edit that merely makes all texts more positive flips the other "
            f"complaints too, which don't mention {aspect}. {_ATTENUATING} The chosen factor has "
            "the largest difference on the design half. Brackets are 95% intervals: Wilson's for "
            "rates, and Newcombe's for their difference."
        )
        header = ["Recipe", "Attenuated", *columns.values()]
        title = f"Does attenuating a concept single out complaints about {aspect}? (%)"
        return ResultTable("table_04_factors", title, caption, header, rows, self.study.scale)

    def flipped_reviews(self, flips: dict[str, pd.DataFrame]) -> ResultTable:
        """Make the paper's Table 4. `flips` holds the reviews that changed sides, by recipe."""
        title = "Concept Layers Table 4: Reviews that flip"
        note = (
            "Each concept has the factor that turns most true negatives positive. A group is the "
            "rightly classified reviews of one label."
        )
        return self._flipped_texts("table_04_reviews", title, note, flips)

    def flipped_sentences(self, flips: dict[str, pd.DataFrame]) -> ResultTable:
        """Quote restaurant sentences. `flips` holds those that changed sides, by recipe."""
        aspect = self.study.config.meaning.erasure.first_aspect
        title = f'Restaurant sentences that flip without "{aspect}"'
        note = (
            f"The groups are the complaints about {aspect}, and all others. {self.study.sentences}"
        )
        return self._flipped_texts("meaning_flipped_reviews", title, note, flips)

    def _flipped_texts(
        self, name: str, title: str, note: str, flips: dict[str, pd.DataFrame]
    ) -> ResultTable:
        examples = self.study.config.meaning.table_4.examples
        rows: list[list[Cell]] = []
        for recipe, texts in flips.items():
            own = matching(self.study.metrics, recipe=recipe, variant="main")
            ordered = texts.sort_values(["concept", "side", "row"])
            for text in ordered.groupby(["concept", "side"]).head(examples).to_dict("records"):
                edit = {"concept": text["concept"], "factor": text["factor"]}
                share = number(own, metric=_RATES[text["side"]], **edit)
                figures = [Number(text["row"], 0), Number(text["before"]), Number(text["after"])]
                rows.append(
                    [recipe, _edit_name(**edit), text["side"], share, *figures, text["text"]]
                )
        header = ["Recipe", "Attenuated", "Group", "Of it, flip (%)", "Row"]
        header += ["P(positive) before", "After", "Text"]
        caption = (
            f"{note} We quote the first {examples} of each group that change sides, by row number. "
            "A group of which none do has no row."
        )
        return ResultTable(name, title, caption, header, rows, self.study.scale)


def _edit_name(concept: object, factor: object) -> str:
    return f'"{concept}" by {factor:g}'
