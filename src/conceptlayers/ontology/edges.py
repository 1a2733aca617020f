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
from conceptlayers.files import atomic_path

COLUMNS = ("parent", "child")
DELIMITERS = "\t,;"

logger = logging.getLogger(__name__)


def read_edges(path: str | Path) -> nx.DiGraph[str]:
    """Read a UTF-8 table, separated by tabs, commas or semicolons, as a parent -> child graph.

    Lines above the header, other columns, empty rows and spaces around names are ignored. Rows
    without a parent may come before the first edge, and name top-level concepts.
    """
    graph: nx.DiGraph[str] = nx.DiGraph()
    edges: list[tuple[str, str]] = []
    for line, parent, child in _rows(Path(path)):
        if parent and child:
            edges.append((parent, child))
        elif child and not edges:
            graph.add_node(child)
        else:
            # Further down, an empty parent could as well mean "the same as above".
            raise InputError(
                f"{path}, line {line}: {parent or child!r} has no "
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
    rows = sorted([*graph.edges, *(("", name) for name in nx.isolates(graph))])
    delimiter = "," if Path(path).suffix.lower() == ".csv" else "\t"
    with atomic_path(Path(path)) as draft, draft.open("w", encoding="utf-8", newline="") as file:
        csv.writer(file, delimiter=delimiter, lineterminator="\n").writerows([COLUMNS, *rows])


def general_ontology() -> nx.DiGraph[str]:
    """The packaged ontology of general topics, whose root is `Topics`."""
    with resources.as_file(resources.files("conceptlayers.ontology") / "general.tsv") as path:
        graph = read_edges(path)
    graph.graph["root"] = "Topics"
    return graph


def _rows(path: Path) -> Iterator[tuple[int, str, str]]:
    """Yield the line number, parent and child of each row that has either."""
    lines = _lines(path)
    start, delimiter, header = _header(lines, path)
    parent_at, child_at = map(header.index, COLUMNS)
    # Strict, because otherwise a stray quote silently changes names or swallows rows.
    reader = csv.reader(lines[start:], delimiter=delimiter, skipinitialspace=True, strict=True)
    line = start + 1
    try:
        for row in reader:
            cells = [cell.strip() for cell in row] + [""] * (len(header) - len(row))
            parent, child = cells[parent_at], cells[child_at]
            # An empty surplus is harmless, unless part of a name may have moved to another column.
            surplus = cells[len(header) :]
            if any(surplus) or (surplus and len(header) > len(COLUMNS) and (parent or child)):
                raise InputError(
                    f"{path}, line {line}: {len(row)} cells under a header of {len(header)}; "
                    f"put double quotes around a name that contains {delimiter!r}"
                )
            if not _one_line(parent + child):
                raise InputError(
                    f"{path}, line {line}: a name runs over several lines; "
                    "remove the line break or close the quote"
                )
            if parent or child:
                yield line, parent, child
            line = start + reader.line_num + 1
    except csv.Error as error:
        raise InputError(
            f"{path}, line {line}: bad quoting ({error}); "
            'write a name that contains quotes as "the ""quoted"" name"'
        ) from error


def _lines(path: Path) -> list[str]:
    try:
        with path.open(encoding="utf-8-sig") as file:
            return file.readlines()
    except UnicodeDecodeError as error:
        raise InputError(f"{path} is not UTF-8 text; save it as 'CSV UTF-8'") from error
    except OSError as error:
        raise InputError(f"cannot read {path}: {error.strerror}") from error


def _header(lines: list[str], path: Path) -> tuple[int, str, list[str]]:
    """The header's line number, the delimiter that splits it, and its cells in lower case."""
    for number, line in enumerate(map(str.lower, lines), start=1):
        if not all(column in line for column in COLUMNS):
            continue
        for delimiter in DELIMITERS:
            try:
                row = next(csv.reader([line], delimiter=delimiter, skipinitialspace=True))
            except csv.Error:
                continue
            header = [cell.strip() for cell in row]
            if all(column in header for column in COLUMNS):
                if sum(map(header.count, COLUMNS)) > len(COLUMNS):
                    raise InputError(f"{path}, line {number}: two columns are 'parent' or 'child'")
                return number, delimiter, header
    raise InputError(
        f"{path} has no header with the columns 'parent' and 'child', "
        "separated by a tab, comma or semicolon"
    )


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
