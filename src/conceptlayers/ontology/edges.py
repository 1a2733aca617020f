"""Ontologies as edge lists: text tables with the columns `parent` and `child`."""

from __future__ import annotations

import csv
import logging
import unicodedata
from collections.abc import Iterator
from importlib import resources
from pathlib import Path

import networkx as nx

from conceptlayers.errors import InputError
from conceptlayers.io.escaping import spreadsheet
from conceptlayers.io.files import atomic_path
from conceptlayers.io.reading import read_rows

COLUMNS = ("parent", "child")

logger = logging.getLogger(__name__)


def read_edges(path: str | Path) -> nx.DiGraph[str]:
    """Read a table, in any format that `read_rows` takes, as a parent -> child graph.

    Lines above the header, other columns, empty rows and spaces around names are ignored. Rows
    without a parent may come before the first edge, and name top-level concepts.
    """
    graph: nx.DiGraph[str] = nx.DiGraph()
    edges: list[tuple[str, str]] = []
    for where, parent, child in _rows(Path(path)):
        if parent and child:
            edges.append((parent, child))
        elif child and not edges:
            graph.add_node(child)
        else:
            # Further down, an empty parent could as well mean "the same as above".
            raise InputError(
                f"{where}: {parent or child!r} has no "
                f"{'child' if parent else 'parent'}; fill in the cell or delete the row"
            )
    graph.add_edges_from(edges)
    if not graph:
        raise InputError(f"{path} has a header but no edges")
    _warn_of_split_branches(graph, Path(path))
    return graph


def write_edges(graph: nx.DiGraph[str], path: str | Path) -> None:
    """Write sorted rows from which `read_edges` gets the same nodes and edges.

    The separator is a comma for a `.csv` file, and otherwise a tab.
    """
    if not graph:
        raise InputError(f"cannot write {path}: the ontology is empty")
    for name in graph:
        if not (isinstance(name, str) and name and name == name.strip() and _one_line(name)):
            raise InputError(
                f"cannot write the concept {name!r}: "
                "a name must be one line of text without spaces around it"
            )
    if graph.has_edge(*COLUMNS):
        raise InputError(f"cannot write the edge {COLUMNS}: it would be read as a repeated header")
    edges = sorted([*graph.edges, *(("", name) for name in nx.isolates(graph))])
    rows = [list(map(spreadsheet, edge)) for edge in edges]
    delimiter = "," if Path(path).suffix.lower() == ".csv" else "\t"
    with atomic_path(Path(path)) as draft, draft.open("w", encoding="utf-8", newline="") as file:
        csv.writer(file, delimiter=delimiter, lineterminator="\n").writerows([COLUMNS, *rows])


def general_ontology() -> nx.DiGraph[str]:
    """The packaged ontology of general topics, whose root is `Topics`."""
    with resources.as_file(resources.files("conceptlayers.ontology") / "general.tsv") as path:
        graph = read_edges(path)
    graph.graph["root"] = "Topics"
    return graph


def _rows(path: Path) -> Iterator[tuple[str, str, str]]:
    """Yield the place, parent and child of each row that has a parent or a child."""
    for where, cells in read_rows(path, COLUMNS):
        parent, child = (cell.strip() for cell in cells)
        if not _one_line(parent + child):
            raise InputError(
                f"{where}: a name runs over several lines; remove the line break or close the quote"
            )
        if parent or child:
            yield where, parent, child


def _warn_of_split_branches(graph: nx.DiGraph[str], path: Path) -> None:
    """A parent typed as "FOOD" under "Food" cuts off its branch. They may also be two concepts."""
    spellings: dict[str, list[str]] = {}
    for name in graph:
        key = unicodedata.normalize("NFKC", name).casefold().rstrip(".")
        spellings.setdefault(key, []).append(name)
    for names in spellings.values():
        if len(names) > 1 and not all(graph.pred[name] for name in names):
            logger.warning(
                "%s: %s are read as different concepts; if they are one, spell them alike.",
                path,
                " and ".join(map(repr, names)),
            )


def _one_line(text: str) -> bool:
    return "\n" not in text and "\r" not in text
