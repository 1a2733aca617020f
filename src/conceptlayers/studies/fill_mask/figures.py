"""The concept-BERT paper's Figures 1-5."""

from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes

from conceptlayers.fill_mask.dendrogram import SHOWN, draw_dendrogram
from conceptlayers.fill_mask.tree import Concept, Ranking
from conceptlayers.studies.fill_mask.disputes import classify
from conceptlayers.studies.fill_mask.tables import system_name
from conceptlayers.studies.shared.metrics import Floats
from conceptlayers.studies.shared.plotting import panels, save_figure
from conceptlayers.studies.shared.summary import ours

_SIDES = {"concept": ("Concept ranking", "C0"), "bert": ("BERT", "C1")}
_HEAT_MAP = (
    "Each cell has the mean score of the words with those two weights, and their number. The "
    "concepts favour the words at the top left, and BERT those at the bottom right. If the "
    "concepts are right, the top left is darker. Words that both rank high, or both low, are "
    "left out."
)
_ACCUMULATED = (
    "The mean score of the disputed words and those in the buffer, from the top of each ranking "
    "down to a rank. A good ranking starts high and falls, so its correlation r is negative."
)
_THRESHOLD = (
    "The mean score of the disputed words that each side ranks higher. Further right, the buffer "
    "is wider, so that only sharper disputes count. The side with the higher line is right more "
    "often."
)


def draw_figures(
    folder: Path,
    metrics: pd.DataFrame,
    words: pd.DataFrame,
    trees: dict[str, Any],
    buffer: float,
    judge: str,
    source: str,
) -> None:
    """Save all five figures. `words` has the judged words that each recipe shares with BERT.

    `judge` is a caption's sentence on what scores a word.
    """

    def save(axes: list[Axes], name: str, title: str, caption: str) -> None:
        path = folder / f"fill_mask_figure_{name}.png"
        save_figure(axes, path, f"Fill-mask Figure {name[0]}: {title}", caption, source)

    def recipe_panels(height: float = 3.8, shared: bool = True) -> list[Axes]:
        axes = panels(len(trees), height, shared=shared)
        for axis, recipe in zip(axes, trees, strict=True):
            axis.set_title(ours(recipe))
        return axes

    axes = recipe_panels(5.0, shared=False)  # Each has its own words down the side.
    for axis, example in zip(axes, trees.values(), strict=True):
        tree = example["tree"] and _node(example["tree"])
        draw_dendrogram(axis, Ranking(tree, example["distance"]))
    for axis in axes:
        axis.set_xlim(-0.05, max(each.get_xlim()[1] for each in axes))
    sentence = next(iter(trees.values()))["sentence"]
    caption = (
        f'The {SHOWN} heaviest concepts for "{sentence}" Each has its name, its weight and its '
        "words. Branches join at the distance between them, and what joins left of the dashed "
        "line is one concept. Darker nodes are heavier."
    )
    save(axes, "1_dendrogram", "One sentence's concepts", caption)

    axes = panels(1, 4.8, 4.6)
    _precision(axes[0], metrics[metrics["metric"] == "precision"])
    caption = f"The mean score of all words in the top k concepts, with 95% intervals. {judge}"
    save(axes, "3_precision", "Precision at k", caption)

    by_recipe = [words[words["recipe"] == recipe] for recipe in trees]
    axes = recipe_panels()
    _heat_maps(axes, by_recipe, buffer)
    save(axes, "2_heat_map", "Scores by both rankings", f"{_HEAT_MAP} {judge}")

    axes = recipe_panels()
    for axis, own in zip(axes, by_recipe, strict=True):
        _accumulated(axis, own, buffer)
    save(axes, "4_accumulated", "Scores down each ranking", f"{_ACCUMULATED} {judge}")

    axes = recipe_panels()
    for axis, own in zip(axes, by_recipe, strict=True):
        _threshold(axis, own, buffer)
    save(axes, "5_threshold", "Scores as disputes get sharper", f"{_THRESHOLD} {judge}")


def _node(saved: dict[str, Any]) -> Concept:
    """Rebuild a tree of concepts from its JSON."""
    return replace(Concept(**saved), parts=tuple(map(_node, saved["parts"])))


def _precision(axis: Axes, rows: pd.DataFrame) -> None:
    """Plot each system's precision against k."""
    for (recipe, variant), line in rows.groupby(["recipe", "variant"], sort=False):
        k = line["k"].astype(int)
        style = "-" if variant == "main" else ":"
        name = system_name((str(recipe), str(variant)))
        (drawn,) = axis.plot(k, line["value"], style, marker=".", label=name)
        if variant == "main":
            axis.fill_between(
                k, line["ci_low"], line["ci_high"], color=drawn.get_color(), alpha=0.1
            )
    axis.set(xlabel="k: concepts, or BERT's words", ylabel="Mean score of their words")
    _legend_below(axis)


def _heat_maps(axes: list[Axes], by_recipe: list[pd.DataFrame], buffer: float) -> None:
    """Plot the mean score of disputed words by both sides' weights, on one scale of colours."""
    low = 0.5 - buffer / 2 - 1e-9
    edges = np.r_[np.linspace(0, low, 4), np.linspace(1 - low, 1, 4)]
    middles = (edges[1:] + edges[:-1]) / 2
    grids = [_binned(classify(words, buffer), edges) for words in by_recipe]
    highest = max(means.max() for _, means in grids) or 1
    for axis, (counts, means) in zip(axes, grids, strict=True):
        shown = np.ma.masked_where(counts == 0, means)
        mesh = axis.pcolormesh(edges, edges, shown, cmap="YlGn", vmin=0, vmax=highest)
        for y, x in np.argwhere(counts):
            colour = "white" if means[y, x] > 0.7 * highest else "black"
            label = f"{means[y, x]:.2f}\n({counts[y, x]:.0f})"
            axis.text(middles[x], middles[y], label, ha="center", va="center", size=8, color=colour)
        axis.figure.colorbar(mesh, ax=axis)
        axis.set(xlabel="BERT's weight", ylabel="Concept weight")


def _binned(rows: pd.DataFrame, edges: Floats) -> tuple[Floats, Floats]:
    """Count the words in each cell of the heat map, and average their scores."""
    weights = (rows["concept"], rows["bert"])
    counts = np.histogram2d(*weights, [edges, edges])[0]
    totals = np.histogram2d(*weights, [edges, edges], weights=rows["score"])[0]
    return counts, totals / np.maximum(counts, 1)


def _accumulated(axis: Axes, words: pd.DataFrame, buffer: float) -> None:
    """Plot the mean score of the disputed words up to each rank, for each side."""
    rows = classify(words, buffer)
    for side, (name, colour) in _SIDES.items():
        by_rank = rows.groupby((1 - rows[side]).round(2))["score"].agg(["sum", "count"]).cumsum()
        curve = by_rank["sum"] / by_rank["count"]
        if curve.nunique() > 1:
            name += f" (r = {np.corrcoef(curve.index, curve)[0, 1]:.2f})"
        axis.plot(curve.index, curve, color=colour, label=name)
    axis.set(xlabel="Rank, as a share of the list", ylabel="Mean score up to that rank")
    _legend_below(axis)


def _threshold(axis: Axes, words: pd.DataFrame, buffer: float) -> None:
    """Plot the mean score of the words that each side favours, as the buffer widens."""
    widths = buffer + np.arange(0, 0.46, 0.05)
    disputes = [classify(words, width).groupby("scenario")["score"].mean() for width in widths]
    for scenario, (name, colour) in zip(("raised", "lowered"), _SIDES.values(), strict=True):
        scores = [means.get(scenario, np.nan) for means in disputes]
        axis.plot(widths, scores, marker=".", color=colour, label=name)
    axis.set(xlabel="Width of the buffer", ylabel="Mean score")
    _legend_below(axis)


def _legend_below(axis: Axes) -> None:
    """Keep the legend out of the axes, where it could cover a curve."""
    axis.legend(fontsize=8, loc="upper center", bbox_to_anchor=(0.5, -0.17), ncols=2)
