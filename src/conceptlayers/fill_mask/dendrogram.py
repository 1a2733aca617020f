"""Drawing the top of a ranking's tree. It needs matplotlib, which the base install lacks."""

import textwrap

from matplotlib import colormaps
from matplotlib.axes import Axes
from matplotlib.colors import Normalize

from conceptlayers.fill_mask.tree import Concept, Ranking

SHOWN = 10


def draw_dendrogram(axis: Axes, ranking: Ranking) -> None:
    """The heaviest concepts, darker for heavier, with a dashed line at the cut."""
    shown = {id(concept) for concept in ranking[:SHOWN]}
    shade = Normalize(0, ranking.tree.weight if ranking.tree else 1)
    labels: list[str] = []

    def draw(node: Concept) -> tuple[float, float] | None:
        """Returns where the node was drawn, if any of its concepts is shown."""
        if id(node) in shown:
            words = textwrap.shorten(", ".join(node.words), 34, placeholder=" ...")
            labels.append(f"{node.label} ({node.weight:.2f})\n{words}")
            point = (node.height, len(labels) - 1.0)
        else:
            parts = sorted(node.parts, key=lambda part: -part.weight)
            ends = [end for part in parts if (end := draw(part))]
            if len(ends) < 2:
                return ends[0] if ends else None
            (x0, y0), (x1, y1) = ends
            axis.plot([x0, node.height, node.height, x1], [y0, y0, y1, y1], color="0.5", lw=1)
            point = (node.height, (y0 + y1) / 2)
            axis.annotate(node.label, point, (4, 4), textcoords="offset points", fontsize=7)
        colour = colormaps["Blues"](shade(node.weight))
        axis.scatter(*point, s=60, color=colour, edgecolors="0.3", zorder=3)
        return point

    if ranking.tree:
        draw(ranking.tree)
    axis.axvline(ranking.distance, color="0.3", linestyle="--", linewidth=1)
    axis.set_yticks(range(len(labels)), labels, fontsize=8, parse_math=False)
    axis.set_xlabel("Distance")
    axis.margins(x=0.12)
    axis.invert_yaxis()
