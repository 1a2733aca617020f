"""The concept-BERT paper's Figures 1-5."""

import textwrap
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from matplotlib import colormaps
from matplotlib.axes import Axes
from matplotlib.colors import Normalize
from matplotlib.figure import Figure

from conceptlayers.studies.fill_mask.disputes import classify
from conceptlayers.studies.fill_mask.tables import system_name

_SIDES = {"concept": ("Concept ranking", "C0"), "bert": ("BERT", "C1")}
_SHOWN = 10


def draw_figures(
    folder: Path,
    metrics: pd.DataFrame,
    words: pd.DataFrame,
    trees: dict[str, Any],
    buffer: float,
    caption: str,
) -> None:
    """`words` has the judged words that each `recipe` shares with BERT."""
    folder.mkdir()

    def panels(count: int, height: float = 4.2) -> list[Axes]:
        figure = Figure((max(7, 5.8 * count), height), layout="constrained")
        return list(figure.subplots(1, count, squeeze=False)[0])

    def save(axes: list[Axes], name: str, title: str, note: str) -> None:
        figure = axes[0].get_figure(root=True)
        assert figure
        figure.suptitle(title, fontweight="bold", parse_math=False)
        note = textwrap.fill(note, int(14 * figure.get_figwidth()))
        figure.supxlabel(note, fontsize=8, parse_math=False)
        figure.savefig(folder / f"fill_mask_figure_{name}.png", dpi=110)

    axes = panels(len(trees), 5.2)
    for axis, (recipe, example) in zip(axes, trees.items(), strict=True):
        _dendrogram(axis, example["tree"], example["distance"])
        axis.set_title(recipe)
    sentence = next(iter(trees.values()))["sentence"]
    note = (
        f"The {_SHOWN} heaviest concepts, each as its centroid, weight and words. Darker nodes are "
        f"heavier, and the dashed line is the cut. {caption}"
    )
    save(axes, "1_dendrogram", f"Figure 1: {sentence}", note)

    axes = panels(1)
    _precision(axes[0], metrics[metrics["metric"] == "precision"])
    save(axes, "3_precision", "Figure 3: Precision at k", f"Bands are 95% intervals. {caption}")

    plots = {
        "2_heat_map": (_heat_map, "Figure 2: Mean score of disputed and buffer completions"),
        "4_accumulated": (
            _accumulated,
            "Figure 4: Accumulated score of disputed and buffer completions",
        ),
        "5_threshold": (
            _threshold,
            "Figure 5: Score of the disputed completions that each side favours",
        ),
    }
    for name, (plot, title) in plots.items():
        axes = panels(len(trees))
        for axis, recipe in zip(axes, trees, strict=True):
            plot(axis, words[words["recipe"] == recipe], buffer)
            axis.set_title(recipe)
        save(axes, name, title, caption)


def _dendrogram(axis: Axes, tree: dict[str, Any] | None, distance: float) -> None:
    def leaves(node: dict[str, Any]) -> list[dict[str, Any]]:
        split = node["parts"] and node["height"] >= distance
        return [leaf for part in node["parts"] for leaf in leaves(part)] if split else [node]

    shown = sorted(leaves(tree) if tree else [], key=lambda node: -node["weight"])[:_SHOWN]
    shade = Normalize(0, tree["weight"] if tree else 1)
    labels: list[str] = []

    def draw(node: dict[str, Any]) -> tuple[float, float] | None:
        """Returns where the node was drawn, if any of its concepts is shown."""
        if node in shown:
            words = textwrap.shorten(", ".join(node["words"]), 34, placeholder=" ...")
            labels.append(f"{node['label']} ({node['weight']:.2f})\n{words}")
            point = (node["height"], len(labels) - 1.0)
        else:
            parts = sorted(node["parts"], key=lambda part: -part["weight"])
            ends = [end for part in parts if (end := draw(part))]
            if len(ends) < 2:
                return ends[0] if ends else None
            (x0, y0), (x1, y1) = ends
            axis.plot([x0, node["height"], node["height"], x1], [y0, y0, y1, y1], color="0.5", lw=1)
            point = (node["height"], (y0 + y1) / 2)
            axis.annotate(node["label"], point, (4, 4), textcoords="offset points", fontsize=7)
        colour = colormaps["Blues"](shade(node["weight"]))
        axis.scatter(*point, s=60, color=colour, edgecolors="0.3", zorder=3)
        return point

    if tree:
        draw(tree)
    axis.axvline(distance, color="0.3", linestyle="--", linewidth=1)
    axis.set_yticks(range(len(labels)), labels, fontsize=8, parse_math=False)
    axis.set_xlabel("Distance")
    axis.margins(x=0.12)
    axis.invert_yaxis()


def _precision(axis: Axes, rows: pd.DataFrame) -> None:
    for (recipe, variant), line in rows.groupby(["recipe", "variant"], sort=False):
        k, style = line["k"].astype(int), "-" if variant == "main" else ":"
        name = system_name((str(recipe), str(variant)))
        (drawn,) = axis.plot(k, line["value"], style, marker=".", label=name)
        if variant == "main":
            axis.fill_between(
                k, line["ci_low"], line["ci_high"], color=drawn.get_color(), alpha=0.1
            )
    axis.set(
        xlabel="k: concepts, or BERT's words", ylabel="Mean score of their words", ylim=(0, None)
    )
    axis.legend(fontsize=8)


def _heat_map(axis: Axes, words: pd.DataFrame, buffer: float) -> None:
    rows = classify(words, buffer)
    low = 0.5 - buffer / 2 - 1e-9
    edges = np.r_[np.linspace(0, low, 4), np.linspace(1 - low, 1, 4)]
    counts, totals = (
        np.histogram2d(rows["concept"], rows["bert"], [edges, edges], weights=weights)[0]
        for weights in (None, rows["score"])
    )
    means = np.ma.masked_where(counts == 0, totals / np.maximum(counts, 1))
    mesh = axis.pcolormesh(edges, edges, means, cmap="YlGn", vmin=0)
    middles = (edges[1:] + edges[:-1]) / 2
    for y, x in np.argwhere(counts):
        colour = "white" if means[y, x] > 0.7 * means.max() else "black"
        label = f"{means[y, x]:.2f}\nn={counts[y, x]:.0f}"
        axis.text(middles[x], middles[y], label, ha="center", va="center", fontsize=7, color=colour)
    axis.figure.colorbar(mesh, ax=axis)
    axis.set(xlabel="BERT's weight", ylabel="Concept weight")


def _accumulated(axis: Axes, words: pd.DataFrame, buffer: float) -> None:
    rows = classify(words, buffer)
    for side, (name, colour) in _SIDES.items():
        by_rank = rows.groupby((1 - rows[side]).round(2))["score"].agg(["sum", "count"]).cumsum()
        curve = by_rank["sum"] / by_rank["count"]
        if curve.nunique() > 1:
            name += f" (r = {np.corrcoef(curve.index, curve)[0, 1]:.2f})"
        axis.plot(curve.index, curve, color=colour, label=name)
    axis.set(xlabel="Rank, as a share of the list", ylabel="Mean score up to that rank")
    axis.legend()


def _threshold(axis: Axes, words: pd.DataFrame, buffer: float) -> None:
    widths = buffer + np.arange(0, 0.46, 0.05)
    disputes = [classify(words, width).groupby("scenario")["score"].mean() for width in widths]
    for scenario, (name, colour) in zip(("raised", "lowered"), _SIDES.values(), strict=True):
        scores = [means.get(scenario, np.nan) for means in disputes]
        axis.plot(widths, scores, marker=".", color=colour, label=name)
    axis.set(xlabel="Width of the buffer", ylabel="Mean score")
    axis.legend()
