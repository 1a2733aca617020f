"""What some texts are about, how they feel about it, and who differs."""

import os
import textwrap
from dataclasses import dataclass
from html import escape
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from conceptlayers.analysis import page
from conceptlayers.analysis.comparisons import COLUMNS, Comparison
from conceptlayers.analysis.grouping import Groups
from conceptlayers.analysis.quotes import QUOTED, one_a_text, quoted, whole_texts
from conceptlayers.analysis.shares import share, share_columns
from conceptlayers.analysis.tally import Tally
from conceptlayers.backbones.texts import joined
from conceptlayers.io.escaping import spreadsheet, terminal
from conceptlayers.io.files import output_path, write_text

EXAMPLES = 3
_PERCENTS = ["share", "praise", "complaint", "error_rate"]
_PRINTED = [*_PERCENTS, "texts", "towards", "effect", "both_ways", "tested", "flips"]
_PRINTED_ROWS = 15
_MEASURED_TEXTS = 2000  # of a group, for the typical length of its texts


@dataclass(frozen=True, repr=False, eq=False)
class Themes:
    """What `themes` found. docs/themes.md explains each column."""

    table: pd.DataFrame  # a row for each concept, the commonest first
    groups: pd.DataFrame  # the same figures for each concept and group; empty without `by`
    differences: pd.DataFrame  # those between groups that chance doesn't explain
    by: pd.DataFrame  # a row for each group, with its `texts` and their median number of `words`
    ordering: str | None  # of the groups: "dates", "ordered" or "categories"
    quotes: pd.DataFrame  # the passages that the page shows
    texts: int  # how many were given
    blank: int  # how many of them are empty
    unreadable: int  # how many are in a language that the model doesn't know
    covered: int  # how many mention some concept
    fast: bool  # whether they were so many that they were read as by `tag(fast=True)`

    def to_html(self) -> str:
        """One page that opens offline. It quotes some of the texts."""
        return page.themes_page(self)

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
        if len(self.by):
            column, differing = terminal(str(self.by.index.name)), self.differences["concept"]
            listed = ", ".join(map(terminal, differing.unique())) or "no theme"
            lines.append(textwrap.fill(f"Differences by {column}: {listed}", 100))
        return "\n".join(lines)

    def _repr_html_(self) -> str:
        style = "width: 100%; height: 40rem; border: 0"
        source = escape(self.to_html())
        return f'<iframe sandbox="allow-scripts" style="{style}" srcdoc="{source}"></iframe>'


def summarise(tally: Tally, groups: Groups | None) -> Themes:
    """Count, compare and quote."""
    counted = tally.counted
    ranked = one_a_text(tally.mentions)
    marks = {"texts": tally.occurs} | _tones(tally, ranked)
    counts = {name: marked.sum(0) for name, marked in marks.items()}
    table = pd.DataFrame(_figures(counts, counted.sum()), pd.Index(tally.names, name="concept"))
    table["examples"] = _examples(ranked, tally.names)
    for tone in ("praise", "complaint") if "judged" in marks else ():
        table[f"{tone}_examples"] = _examples(ranked[ranked["kind"] == tone], tally.names)
    table = table.sort_values("texts", ascending=False, kind="stable")

    by_group, differences, by = pd.DataFrame(), pd.DataFrame(columns=COLUMNS), pd.DataFrame()
    labels = None
    if groups:
        by = _sizes(tally, groups)
        by_group, differences = _compared(tally.names, groups, marks, by["texts"].to_numpy())
        by_group = by_group.loc[table.index]
        labels = np.array([*groups.labels, None], object)[groups.of_text]

    has_theme = tally.occurs.any(1)
    unread = tally.has_text & ~tally.readable
    others = [
        quoted(whole_texts(tally.texts, _spread(marked), concept=None, kind=kind), tally.texts)
        for kind, marked in {"no theme": counted & ~has_theme, "unreadable": unread}.items()
    ]
    quotes = pd.concat([quoted(ranked, tally.texts, labels), *others], ignore_index=True)
    return Themes(
        table=table,
        groups=by_group,
        differences=differences,
        by=by,
        ordering=groups.kind if groups else None,
        quotes=quotes,
        texts=len(tally.texts),
        blank=int((~tally.has_text).sum()),
        unreadable=int(unread.sum()),
        covered=int(has_theme.sum()),
        fast=tally.is_fast,
    )


def _tones(tally: Tally, ranked: pd.DataFrame) -> dict[str, NDArray[np.bool_]]:
    """(texts, concepts): which were judged, and which of those are praise or complaints."""
    if tally.judged is None:
        return {}
    marks = {"judged": tally.judged}
    for tone in ("praise", "complaint"):
        marked = np.zeros_like(tally.occurs)
        marked[tally.places(ranked[ranked["kind"] == tone])] = True
        marks[tone] = marked & tally.judged
    return marks


def _figures(counts: dict[str, NDArray[np.int64]], totals: Any) -> dict[str, NDArray[Any]]:
    """The columns that all texts and a group's texts both have."""
    figures = {"texts": counts["texts"]} | share_columns("share", counts["texts"], totals)
    if "judged" in counts:
        figures["judged"] = counts["judged"]
        for tone in ("praise", "complaint"):
            figures |= share_columns(tone, counts[tone], counts["judged"])
    return figures


def _compared(
    names: list[str], groups: Groups, marks: dict[str, NDArray[np.bool_]], sizes: NDArray[np.int64]
) -> tuple[pd.DataFrame, pd.DataFrame]:
    """The figures of each concept in each group, and the differences between the groups."""
    counts = {name: groups.count(marked) for name, marked in marks.items()}
    totals = np.broadcast_to(sizes, counts["texts"].shape)
    measures = {"share": (counts["texts"], totals)}
    if "judged" in counts:
        measures["complaint"] = (counts["complaint"], counts["judged"])
    comparison = Comparison.of(names, groups, measures)
    figures = _figures(counts, totals)
    for measure, (hits, taken) in measures.items():
        rest = (each.sum(1, keepdims=True) - each for each in (hits, taken))
        figures[f"{measure}_elsewhere"] = share(*rest)
        figures[f"{measure}_p"] = comparison.chances[measure]
    index = pd.MultiIndex.from_product([names, groups.labels], names=["concept", "group"])
    table = pd.DataFrame({name: values.ravel() for name, values in figures.items()}, index)
    return table, comparison.differences


def _sizes(tally: Tally, groups: Groups) -> pd.DataFrame:
    """Each group's texts, and their length: longer ones mention more of everything."""
    sizes = []
    for members in groups.members():
        own = tally.counted & members
        words = [len(joined(tally.texts[row]).split()) for row in _spread(own, _MEASURED_TEXTS)]
        sizes.append((own.sum(), round(np.median(words or 0))))
    return pd.DataFrame(sizes, pd.Index(groups.labels, name=groups.name), ["texts", "words"])


def _spread(marked: NDArray[np.bool_], most: int = QUOTED) -> list[int]:
    """The places of some marked texts, at even steps."""
    rows = np.flatnonzero(marked)
    places: list[int] = rows[
        np.linspace(0, len(rows) - 1, min(most, len(rows)), dtype=int)
    ].tolist()
    return places


def _examples(ranked: pd.DataFrame, names: list[str]) -> list[list[str]]:
    passages = ranked.groupby("concept")["passage"].unique()
    return [list(passages.get(name, [])[:EXAMPLES]) for name in names]


def _cell(value: object) -> object:
    value = "\n".join(value) if isinstance(value, list) else value
    return spreadsheet(value) if isinstance(value, str) else value
