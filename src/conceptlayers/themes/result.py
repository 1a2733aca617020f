"""`Themes`: what some texts are about, how they feel about it, and who differs."""

import os
import textwrap
from dataclasses import dataclass
from html import escape

import numpy as np
import pandas as pd

from conceptlayers.io.escaping import spreadsheet, terminal
from conceptlayers.io.files import output_path, write_text
from conceptlayers.themes import page

_PERCENTS = [
    "share",
    "corrected",
    "corrected_low",
    "corrected_high",
    "praise",
    "complaint",
    "error_rate",
]
_PRINTED = [*_PERCENTS, "texts", "towards", "effect", "both_ways", "tested", "flips"]
_PRINTED_ROWS = 15
_PRINTED_POINTS = 5  # of each tone


@dataclass(frozen=True, repr=False, eq=False)
class Themes:
    """What `themes` found. docs/themes.md explains each column."""

    table: pd.DataFrame  # a row for each concept, the commonest first
    points: pd.DataFrame  # a row for each key point: the complaints, and then the praise
    groups: pd.DataFrame  # the table's figures for each concept and group; empty without `by`
    differences: pd.DataFrame  # those between groups that chance doesn't explain
    by: pd.DataFrame  # a row for each group, with its `texts` and their median number of `words`
    ordering: str | None  # of the groups: "dates", "ordered" or "categories"
    quotes: pd.DataFrame  # the passages that the page shows
    texts: int  # how many were given
    blank: int  # how many of them are empty
    unreadable: int  # how many are in a language that the model doesn't know
    covered: int  # how many mention some concept
    searched: int  # how many were searched for key points
    fast: bool  # whether they were so many that some were counted by fast reading

    def to_html(self) -> str:
        """One page that opens offline. It quotes some of the texts."""
        return page.render("themes.html", page.context(vars(self)))

    def to_csv(self) -> str:
        """The table, and under it the groups' rows. No text can act as a spreadsheet's formula."""
        table = self.table.reset_index()
        if len(self.groups):
            table.insert(1, "group", None)
            table = pd.concat([table, self.groups.reset_index()])
        return table.astype(object).map(_cell).to_csv(index=False, lineterminator="\n")

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write the page or, if the name ends in .csv, the table."""
        path = output_path(path)
        write_text(path, self.to_csv() if path.suffix.lower() == ".csv" else self.to_html())

    def __repr__(self) -> str:
        shown = self.table[[name for name in self.table if name in _PRINTED]].head(_PRINTED_ROWS)
        shown = shown.rename(index=terminal).rename_axis(None).replace({None: np.nan})
        formats = dict.fromkeys(_PERCENTS, page.percent)
        lines = [
            f"{type(self).__name__} of {self.texts:,} texts: {self.covered:,} with a theme, "
            f"{self.unreadable:,} unreadable and {self.blank:,} empty",
            shown.to_string(formatters=formats, float_format="{:.2f}".format, na_rep="-"),
        ]
        if len(self.table) > len(shown):
            lines.append(f"and {len(self.table) - len(shown)} more")
        lines.append("Each `share` is the tagger's own count. `check` measures the true one.")
        if "flagged" in self.table and len(flagged := self.table.index[self.table["flagged"]]):
            listed = ", ".join(map(terminal, flagged))
            lines.append(textwrap.fill(f"The judge rejects most texts of: {listed}", 100))
        for tone, own in self.points.groupby("tone"):
            lines.append(f"{page.POINT_TITLES[str(tone)]}:")
            for point, texts in own[["point", "texts"]].head(_PRINTED_POINTS).to_numpy():
                lines.append(f"{texts:>7,}  {terminal(point)}")
        if len(self.by):
            column, differing = terminal(str(self.by.index.name)), self.differences["concept"]
            listed = ", ".join(map(terminal, differing.unique())) or "no theme"
            lines.append(textwrap.fill(f"Differences by {column}: {listed}", 100))
        return "\n".join(lines)

    def _repr_html_(self) -> str:
        style = "width: 100%; height: 40rem; border: 0"
        source = escape(self.to_html())
        sandbox = "allow-scripts allow-downloads"
        return f'<iframe sandbox="{sandbox}" style="{style}" srcdoc="{source}"></iframe>'


def _cell(value: object) -> object:
    value = "\n".join(value) if isinstance(value, list) else value
    return spreadsheet(value) if isinstance(value, str) else value
