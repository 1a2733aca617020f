"""Themes, or an audit, as one HTML page that needs no network. Users' text is escaped.

The templates draw every figure. The script only sorts tables, and lists a figure's passages.
"""

import json
from collections.abc import Mapping
from types import SimpleNamespace
from typing import Any

import numpy as np
import pandas as pd
from jinja2 import ChoiceLoader, Environment, PackageLoader, StrictUndefined

from conceptlayers.themes.shares import LEVEL

Record = dict[Any, Any]

POINT_TITLES = {"complaint": "What to mend", "praise": "What people love"}
_FEWEST_JUDGED = 10  # texts of a group, under which its share of complaints is not coloured
_UNEVEN_LENGTHS = 1.2  # from this ratio between groups, the page warns of their texts' lengths


def render(template: str, context: Mapping[str, Any], package: str = __package__) -> str:
    """Fill a template of `package`, which may extend those here."""
    loader = ChoiceLoader([PackageLoader(package), PackageLoader(__package__)])
    return _TEMPLATES.overlay(loader=loader).get_template(template).render(context)


def context(fields: Mapping[str, Any]) -> dict[str, Any]:
    """What every page shows, given the fields of a `Themes`."""
    themes = SimpleNamespace(**fields)
    table = themes.table
    is_shown = table["texts"] + table.get("tested", 0) > 0
    context = {
        "found": themes,
        "counted": themes.texts - themes.blank - themes.unreadable,
        "rows": records(table[is_shown]),
        "absent": table.index[~is_shown].tolist(),
        "quotes": json.loads(themes.quotes.to_json(orient="values")),
        "sampled": _sampled(themes),
        "points": themes.points.to_dict("records"),
        "point_titles": POINT_TITLES,
        "has_tones": "judged" in table,
        "level": LEVEL,
    }
    if "judged" in table:
        context["is_sampled"] = bool((table["judged"] < table["texts"]).any())
    if len(themes.by):
        lengths = themes.by["words"][themes.by["texts"] > 0].clip(lower=1)
        # A theme that both rises and is high in the last group is listed once, by its trend.
        ranked = themes.differences.sort_values("is_trend", ascending=False, kind="stable")
        listed = ranked.drop_duplicates(["concept", "measure"]).sort_index()
        context |= {
            "cells": {name: records(themes.groups.loc[name]) for name in table.index},
            "differences": listed.to_dict("records"),
            "has_uneven_lengths": lengths.max() >= _UNEVEN_LENGTHS * lengths.min(),
            "fewest_judged": _FEWEST_JUDGED,
        }
    return context


def _sampled(themes: SimpleNamespace) -> list[str | None]:
    """The themes and points of which only a sample of passages is listed. None is "no theme"."""
    quotes, table = themes.quotes, themes.table
    listed = quotes["concept"][quotes["kind"].isin(["praise", "complaint", "mention"])]
    counts = listed.value_counts().reindex(table.index, fill_value=0)
    sampled: list[str | None] = table.index[counts < table["texts"]].tolist()
    counted = themes.texts - themes.blank - themes.unreadable
    if themes.searched < counted:
        sampled += themes.points["point"].tolist()
    if quotes["concept"].isna().sum() < counted - themes.covered + themes.unreadable:
        sampled.append(None)
    return sampled


def records(table: pd.DataFrame) -> list[Record]:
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
