"""From a tally of which texts mention which concepts to the tables of `Themes`."""

from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from conceptlayers.backbones.texts import joined
from conceptlayers.themes.comparisons import COLUMNS, Comparison, Counts
from conceptlayers.themes.grouping import Groups
from conceptlayers.themes.quotes import as_written, one_a_text, quoted, whole_texts
from conceptlayers.themes.result import Themes
from conceptlayers.themes.shares import share, share_columns
from conceptlayers.themes.tally import Tally

EXAMPLES = 3
_POINT_COLUMNS = ["point", "theme", "tone", "texts", "share", "examples"]
_QUOTED_TEXTS = 500  # of those with no theme, and of the unreadable ones
_MEASURED_TEXTS = 2000  # of a group, for the typical length of its texts


def summarise(tally: Tally, groups: Groups | None) -> Themes:
    """Count, compare and quote."""
    counted = tally.counted
    ranked = one_a_text(tally.mentions)
    marks = marks_of(tally, ranked)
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
        by_group, differences = _compared(tally, groups, marks)
        by_group = by_group.loc[table.index]
        labels = np.array([*groups.labels, None], object)[groups.of_text]

    has_theme = tally.occurs.any(1)
    unread = tally.has_text & ~tally.readable
    others = [
        quoted(whole_texts(tally.texts, _spread(marked), concept=None, kind=kind), tally.texts)
        for kind, marked in {"no theme": counted & ~has_theme, "unreadable": unread}.items()
    ]
    if tally.points and len(tally.points.table):
        others.append(quoted(tally.points.mentions.assign(kind="point"), tally.texts, labels))
    quotes = pd.concat([quoted(ranked, tally.texts, labels), *others], ignore_index=True)
    quotes["row"] = quotes["row"].astype(int)  # An empty part has made them floats.
    return Themes(
        table=table,
        points=_points(tally),
        groups=by_group,
        differences=differences,
        by=by,
        ordering=groups.kind if groups else None,
        quotes=quotes,
        texts=len(tally.texts),
        blank=int((~tally.has_text).sum()),
        unreadable=int(unread.sum()),
        covered=int(has_theme.sum()),
        searched=int(tally.points.searched.sum()) if tally.points else 0,
        fast=tally.is_fast,
    )


def _points(tally: Tally) -> pd.DataFrame:
    """The key points, with complaints first. A sample's counts are scaled to all texts."""
    points = tally.points
    if not points or points.table.empty:
        return pd.DataFrame(columns=_POINT_COLUMNS)
    names = points.table["point"]
    shares = points.occurs.sum(0) / points.searched.sum()
    table = points.table.assign(
        texts=np.rint(shares * tally.counted.sum()).astype(int),
        share=shares,
        examples=pd.Series(_examples(points.mentions, names.tolist()), points.table.index, object),
    )
    return table.sort_values(["tone", "texts"], ascending=[True, False], ignore_index=True)


def marks_of(tally: Tally, ranked: pd.DataFrame) -> dict[str, NDArray[np.bool_]]:
    """(texts, concepts) arrays: the mentions, those that were judged, and those of each tone."""
    if tally.judged is None:
        return {"texts": tally.occurs}
    marks = {"texts": tally.occurs, "judged": tally.judged}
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


def compare(
    tally: Tally, groups: Groups, marks: dict[str, NDArray[np.bool_]]
) -> tuple[dict[str, Counts], Comparison]:
    """The counts of each measure of the themes, and their comparison, together with the points'."""
    hits = groups.count(marks["texts"])
    measures = {"share": (hits, np.broadcast_to(groups.count(tally.counted[:, None]), hits.shape))}
    if "judged" in marks:
        measures["complaint"] = (groups.count(marks["complaint"]), groups.count(marks["judged"]))
    tested = [(tally.names, measure, counts) for measure, counts in measures.items()]
    if points := tally.points:
        hits = groups.count(points.occurs)
        totals = np.broadcast_to(groups.count(points.searched[:, None]), hits.shape)
        tested.append((points.table["point"].tolist(), "point", (hits, totals)))
    return measures, Comparison.of(groups, tested)


def _compared(
    tally: Tally, groups: Groups, marks: dict[str, NDArray[np.bool_]]
) -> tuple[pd.DataFrame, pd.DataFrame]:
    """The figures of each concept in each group, and the differences between the groups."""
    measures, comparison = compare(tally, groups, marks)
    counts = {name: groups.count(marked) for name, marked in marks.items()}
    figures = _figures(counts, measures["share"][1])
    for measure, (hits, taken) in measures.items():
        rest = (each.sum(1, keepdims=True) - each for each in (hits, taken))
        figures[f"{measure}_elsewhere"] = share(*rest)
        figures[f"{measure}_p"] = comparison.chances[measure]
    index = pd.MultiIndex.from_product([tally.names, groups.labels], names=["concept", "group"])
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


def _spread(marked: NDArray[np.bool_], most: int = _QUOTED_TEXTS) -> list[int]:
    """The places of some marked texts, at even steps."""
    rows = np.flatnonzero(marked)
    places: list[int] = rows[
        np.linspace(0, len(rows) - 1, min(most, len(rows)), dtype=int)
    ].tolist()
    return places


def _examples(ranked: pd.DataFrame, names: list[str]) -> list[list[str]]:
    passages = ranked.groupby("concept")["passage"].unique()
    return [list(map(as_written, passages.get(name, [])[:EXAMPLES])) for name in names]
