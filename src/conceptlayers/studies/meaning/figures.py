"""Flips against side effects, as the factor varies."""

from pathlib import Path

import numpy as np
import pandas as pd
from matplotlib.axes import Axes

from conceptlayers.studies.meaning.tables import MeaningTables, method_name
from conceptlayers.studies.shared.plotting import panels, save_figure
from conceptlayers.studies.shared.summary import matching, ours

_VARIANTS = ["main", "multiply", "keywords", "leace", "unrelated"]
_SIDE_EFFECTS = "Other predictions that change (%, log scale above 1)"
_MARKERS = "os^DXP"


def draw_trade_off(path: Path, tables: MeaningTables) -> None:
    """Save a panel for each recipe, with a line for each way of removing the first aspect."""
    aspect = tables.config.meaning.erasure.first_aspect
    rows = matching(tables.metrics, dataset="restaurant_aspects", concept=aspect)
    rows = rows.dropna(subset="factor")
    recipes = list(dict.fromkeys(matching(rows, variant="main")["recipe"]))
    axes = panels(len(recipes), 5.4, shared=True)
    # One recipe's main edit is another's baseline, so a line's look follows its name.
    styles: dict[str, int] = {}
    for axis, recipe in zip(axes, recipes, strict=True):
        for variant in _VARIANTS:
            own = matching(rows, recipe=recipe, variant=variant)
            points = 100 * own.pivot(index="factor", columns="metric", values="value")
            if "flips" not in points:
                continue
            label = method_name(tables.config, recipe, variant, aspect)
            _draw_edits(axis, points, label, styles.setdefault(label, len(styles)))
        axis.set_xscale("symlog", linthresh=1)
        axis.set_xticks([0, 0.5, 1, 3, 10, 30, 100], ["0", "0.5", "1", "3", "10", "30", "100"])
        axis.set(xlim=(0, 100), ylim=(0, 100), xlabel=_SIDE_EFFECTS)
        axis.set_ylabel("Complaints that stop being negative (%)")
        axis.set_title(ours(recipe), parse_math=False)
        # Below the axes, as the best edits would lie under a legend at the top left.
        legend = axis.legend(fontsize=8, loc="upper center", bbox_to_anchor=(0.5, -0.14))
        for text in legend.get_texts():
            text.set_parse_math(False)
    factors = ", ".join(f"{factor:g}" for factor in sorted(set(rows["factor"])))
    caption = (
        "Each point is one edit. Higher up, it flips more complaints. Further right, it changes "
        "more of the other predictions. So up and to the left is better. The horizontal axis is "
        "linear up to 1%, and logarithmic above. A line joins the factors by which a concept is "
        f"scaled ({factors}). Its markers grow from 1, which changes nothing, to 0, which removes "
        f"the concept, and a hollow one amplifies it. {tables.sentences}"
    )
    title = f"Removing {aspect}: flips against side effects"
    save_figure(axes, path, title, caption, tables.scale)


def _draw_edits(axis: Axes, points: pd.DataFrame, label: str, style: int) -> None:
    """Draw one method's edits, by their factors. Text beside them would collide where they meet."""
    colour = f"C{style}"
    marker = _MARKERS[style % len(_MARKERS)]
    line = "-" if len(points) > 1 else ""
    x, y = points["other_changes"], points["flips"]
    axis.plot(x, y, color=colour, linewidth=1)
    axis.plot([], [], linestyle=line, marker=marker, color=colour, label=label)
    factors = points.index.to_numpy()
    fills = ["white" if factor > 1 else colour for factor in factors]
    sizes = (3 + 7 * np.minimum(abs(1 - factors), 1)) ** 2
    axis.scatter(x, y, sizes, fills, marker=marker, edgecolors=colour, zorder=3, clip_on=False)
