"""Drawing the top of a ranking's tree. It needs matplotlib, which the base install lacks."""

import textwrap

from matplotlib import colormaps
from matplotlib.axes import Axes
from matplotlib.colors import Normalize

from conceptlayers.fill_mask.tree import Concept, Ranking

SHOWN = 10


def draw_dendrogram(axis: Axes, ranking: Ranking) -> None:
    """The heaviest concepts, darker for heavier, with a dashed line at the cut.

    All names stand beside the tree, where no branch can cross them.
    """
    rows = _rows(ranking)
    shade = Normalize(0, ranking.tree.weight if ranking.tree else 1)
    labels: list[str] = []

    def draw(node: Concept) -> tuple[float, float] | None:
        """Returns where the node was drawn, if any of its concepts is shown."""
        if id(node) in rows:
            labels.append(_label(*rows[id(node)]))
            point = (node.height, len(labels) - 1.0)
        else:
            parts = sorted(node.parts, key=lambda part: -part.weight)
            ends = [end for part in parts if (end := draw(part))]
            if len(ends) < 2:
                return ends[0] if ends else None
            (x0, y0), (x1, y1) = ends
            axis.plot([x0, node.height, node.height, x1], [y0, y0, y1, y1], color="0.5", lw=1)
            point = (node.height, (y0 + y1) / 2)
        colour = colormaps["Blues"](shade(node.weight))
        axis.scatter(*point, s=60, color=colour, edgecolors="0.3", zorder=3)
        return point

    if ranking.tree:
        draw(ranking.tree)
    axis.axvline(ranking.distance, color="0.3", linestyle="--", linewidth=1)
    axis.set_yticks(range(len(labels)), labels, fontsize=8, parse_math=False)
    about_cut = "Dashed: the cut. What joins left of it is one concept."
    axis.set_xlabel(f"Distance\n{about_cut}", fontsize=9, loc="right")
    axis.margins(x=0.12)
    axis.invert_yaxis()


def _rows(ranking: Ranking) -> dict[int, tuple[Concept, Concept]]:
    """By its id, each node that gets a row, and the concept that it is or lies in.

    A high cut leaves too few concepts to make a tree, so those are split into their main parts.
    """
    rows = [(concept, concept) for concept in ranking[:SHOWN]]
    while len(rows) < SHOWN and any(node.parts for node, _ in rows):
        rows.sort(key=lambda row: (bool(row[0].parts), row[0].height))
        node, concept = rows.pop()
        rows += [(part, concept) for part in node.parts]
    return {id(node): (node, concept) for node, concept in rows}


def _label(node: Concept, concept: Concept) -> str:
    within = "" if node is concept else f", part of {concept.label}"
    words = textwrap.shorten(", ".join(node.words), 30, placeholder=" ...")
    return f"{node.label} ({node.weight:.2f}){within}\n{words}"
