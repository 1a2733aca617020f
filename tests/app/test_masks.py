"""The table and the tree of the concepts that fill a mask."""

import numpy as np
import pytest
from app_pages import FORMATS, cells, plain
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.text import Text

from conceptlayers.app import markup
from conceptlayers.app.masks import dendrogram
from conceptlayers.cli import main
from conceptlayers.fill_mask.dendrogram import SHOWN
from conceptlayers.fill_mask.tree import Candidate, Ranking, cosine_distances, grow


@pytest.fixture(scope="module")
def tree():
    words = [Candidate(f"wardrobe{number}", 1 / (number + 5)) for number in range(40)]
    distances = cosine_distances(np.random.default_rng(0).normal(size=(40, 8)))
    return grow(words, distances, "average", lambda own: sum(each.probability for each in own))


@pytest.mark.parametrize("cut", [0, 0.75, 1, 2])
def test_any_cut_gives_a_tree_whose_labels_nothing_crosses(tree, cut):
    ranking = Ranking(tree, cut)
    figure = dendrogram(ranking)
    FigureCanvasAgg(figure).draw()
    (axis,) = figure.axes
    rows = [label.get_text() for label in axis.get_yticklabels()]
    assert len(rows) == SHOWN
    for concept in ranking[:SHOWN]:
        assert any(f"{concept.label} (" in row or f"of {concept.label}\n" in row for row in rows)
    branches = [line.get_transform().transform_path(line.get_path()) for line in axis.lines]
    assert len(branches) == SHOWN  # One is the cut.
    for label in [*axis.get_yticklabels(), *axis.texts, axis.xaxis.label]:
        box = Text.get_window_extent(label)
        assert not any(branch.intersects_bbox(box, filled=False) for branch in branches)
        assert figure.bbox.contains(*box.min)
        assert figure.bbox.contains(*box.max)
    assert "Dashed: the cut" in axis.get_xlabel()


def test_the_table_leaves_nothing_out_in_silence(tree):
    ((_, _, words),) = cells(markup.filled("ranking", concepts=Ranking(tree, 2), shown=SHOWN))
    assert words.replace(" and 28 more ", ", ").split(", ") == [*tree.words]
    table = markup.filled("ranking", concepts=Ranking(tree, 0), shown=SHOWN)
    assert "the 10 heaviest of 40 concepts" in plain(table)


def test_a_masked_lm_that_is_named_and_missing_is_refused_at_the_start(tmp_path, capsys):
    assert main(["app", str(FORMATS / "1-classifier/model"), "--masked-lm", str(tmp_path)]) == 1
    assert "Error: There is no masked LM" in capsys.readouterr().err
