"""Themes, or an audit, as one HTML page that needs no network. Users' text is escaped.

The templates draw every figure. The script only sorts tables, and lists a figure's passages.
"""

import json
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd
from jinja2 import Environment, PackageLoader, StrictUndefined

from conceptlayers.analysis.shares import LEVEL
from conceptlayers.analysis.statistics import NOTABLE, drivers, leading_rows

if TYPE_CHECKING:
    from conceptlayers.analysis.audit import Audit
    from conceptlayers.analysis.themes import Themes

Record = dict[Any, Any]

_HEADLINES = 5
# The model errs on about this share of mentions, so it finds as much praise even in help requests.
_RAREST_TONE = 0.05
_FEWEST_JUDGED = 10  # texts of a group, under which its share of complaints is not coloured
_UNEVEN_LENGTHS = 1.2  # from this ratio between groups, the page warns of their texts' lengths


def themes_page(themes: "Themes") -> str:
    return _TEMPLATES.get_template("themes.html").render(_context(themes))


def audit_page(audit: "Audit") -> str:
    context = _context(audit)
    if len(audit.effects):
        leading = {row["concept"]: row for row in _records(leading_rows(audit.effects))}
        by_label = drivers(audit.effects).reset_index().groupby("label", sort=False)
        context |= {
            "leading": leading,
            "drivers": {label: rows.to_dict("records") for label, rows in by_label},
            "opposed": [leading[name] for name in _most_opposed(audit)],
        }
    if "error_q" in audit.table:
        errors = audit.table[audit.table["error_q"] <= LEVEL].sort_values("error_q")
        context["errors"] = _records(errors)
    return _TEMPLATES.get_template("audit.html").render(context, notable=NOTABLE)


def _context(themes: "Themes") -> dict[str, Any]:
    """What both pages show."""
    table = themes.table
    is_shown = table["texts"] + table.get("tested", 0) > 0
    context = {
        "found": themes,
        "counted": themes.texts - themes.blank - themes.unreadable,
        "rows": _records(table[is_shown]),
        "absent": table.index[~is_shown].tolist(),
        "quotes": json.loads(themes.quotes.to_json(orient="values")),
        "has_tones": "judged" in table,
        "level": LEVEL,
    }
    if "judged" in table:
        context["is_sampled"] = bool((table["judged"] < table["texts"]).any())
        context |= {f"most_{tone}": _headlines(table, tone) for tone in ("praise", "complaint")}
    if len(themes.by):
        lengths = themes.by["words"][themes.by["texts"] > 0].clip(lower=1)
        # A theme that both rises and is high in the last group is listed once, by its trend.
        ranked = themes.differences.sort_values("is_trend", ascending=False, kind="stable")
        listed = ranked.drop_duplicates(["concept", "measure"]).sort_index()
        context |= {
            "cells": {name: _records(themes.groups.loc[name]) for name in table.index},
            "differences": listed.to_dict("records"),
            "has_uneven_lengths": lengths.max() >= _UNEVEN_LENGTHS * lengths.min(),
            "fewest_judged": _FEWEST_JUDGED,
        }
    return context


def _headlines(table: pd.DataFrame, tone: str) -> list[Record]:
    """The themes with the most praise, or complaints. A tone that is very rare has none."""
    counted = table.assign(count=(table[tone] * table["texts"]).round())
    if counted["count"].sum() < _RAREST_TONE * table["texts"].sum():
        return []
    return _records(counted[counted["count"] > 0].nlargest(_HEADLINES, "count"))


def _most_opposed(audit: "Audit") -> list[str]:
    """The concepts that act both ways, those that flip most predictions first."""
    opposed = audit.table[audit.table["both_ways"]]
    return opposed.sort_values("flips", ascending=False, kind="stable").index.tolist()


def _records(table: pd.DataFrame) -> list[Record]:
    return table.reset_index().to_dict("records")


def percent(share: float) -> str:
    """In whole percents, except where that would say that there is none, or nothing else."""
    if np.isnan(share):
        return "\N{EN DASH}"
    if 0 < share < 0.0005:
        return "<0.1%"
    if 0.995 <= share < 1:
        return ">99%"
    return f"{share:.1%}" if 0 < share < 0.0095 else f"{share:.0%}"


_TEMPLATES = Environment(
    loader=PackageLoader("conceptlayers.analysis"),
    autoescape=True,
    undefined=StrictUndefined,
    trim_blocks=True,
    lstrip_blocks=True,
)
_TEMPLATES.filters |= {
    "percent": percent,
    "css": lambda share: f"{np.nan_to_num(share):.1%}",
    "whole": lambda number: f"{number:,.0f}",
}
_TEMPLATES.tests["known"] = pd.notna
