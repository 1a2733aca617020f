"""From a raw category graph to a rooted, acyclic ontology of subjects."""

from __future__ import annotations

import re
import unicodedata
from collections.abc import Sequence

import networkx as nx

from conceptlayers.errors import InputError

_WIKIPEDIAS_ROOTS = ("Articles", "Main topic classifications")
JOINED_ROOT = "Topics"
KNOWN_ROOTS = (*_WIKIPEDIAS_ROOTS, JOINED_ROOT)
# Only Wikipedia's graphs have such titles. In any other, "Email templates" is a subject.
_WIKI = re.compile(r"Category:|Wiki(pedia|Project)[ _]|Hidden[ _]categories$")

# Each pattern is narrow, because the bare words also name subjects: "Articles of clothing",
# "User interfaces", "Template engines", "Web portals", "Categories in category theory".
_MAINTENANCE = re.compile(
    r"""
      \b stubs $ | \b stub \s categories \b | \b subtemplates \b
    | \w \s templates \b | ^ templates \s (based|by|for|that|used|using|with) \b
    | \b (navigational \s boxes | navboxes | infobox(es)? | userboxes) \b
    | \b (articles|pages|categories) \s (with|without|needing|lacking|containing|using|requiring
        | that|which|to \s be|created|for \s (speedy \s)? deletion) \b
    | ^ (all \s .* \b (articles|pages) \b | articles \s (by|from) \s)
    | -(class|importance) \s .* \b (articles|pages) $
    | ^ wikipedia \s | \b wikipedians \b | \b wikiprojects? \b
    | ^ user \s ((?-i: [a-z]{2,3}) (-[0-5n])? | pages | categories) $ | ^ users \s (by|from|who) \s
    | ^ redirects \s (from|to|with) \s | \w \s redirects $
    | \b disambiguation \s (pages|categories) \b
    | \b (hidden|tracking|maintenance|container|redirected) \s categories \b
    | ^ (year|date|place) \s of \s (birth|death) \s (missing|unknown|uncertain) \b
    | ^ (cs1|navseasoncats|catautotoc|commons \s category|webarchive \s template) \b
    | ^ template \s .* \b (category|parameters?) \b
    """,
    re.IGNORECASE | re.VERBOSE,
)
# These name no subject either, but what is filed under them does.
_CONTAINER = re.compile(
    r"(wikipedia )?categories (by|named after) |eponymous categories$", re.IGNORECASE
)
# Marks of a slice through a subject, such as "Rivers of Peru", "1990s movies" or "Sports lists".
_SLICE = re.compile(r"[\d(),:]|\s(about|at|by|for|from|in|of|on|to|with)\s|\slists$", re.IGNORECASE)
_MAX_WORDS = 3


def plain_name(title: str) -> str:
    """`Category:Everyday_life` as `Everyday life`."""
    words = unicodedata.normalize("NFC", title).replace("_", " ").split()
    return re.sub(r"^(Category: ?)+", "", " ".join(words))


def is_maintenance(name: str) -> bool:
    """Whether a plain name is that of a category for Wikipedia's own upkeep."""
    return bool(_MAINTENANCE.search(name)) and not _CONTAINER.match(name)


def clean(
    graph: nx.DiGraph[str], root: str | None = None, keep: Sequence[str] = ()
) -> nx.DiGraph[str]:
    """Return an acyclic graph of plain names that all hang from its `graph["root"]`.

    From Wikipedia's graphs, maintenance categories go, with whatever hangs only from them.
    Containers such as "Categories by country" go too, but their children stay. The root and the
    `keep` names are never removed, and a `keep` name that is missing or out of the root's reach
    becomes the root's child.

    Without a `root`, it is the graph's own `graph["root"]`, else one of `KNOWN_ROOTS`, else the
    only top-level concept. Several top-level concepts are joined under `JOINED_ROOT`.
    """
    if isinstance(keep, str):
        raise InputError(f"keep must be a list of names, not the string {keep!r}")
    kept = set(map(plain_name, keep))
    if "" in kept:
        raise InputError("a concept to keep has an empty name")
    plain = _with_plain_names(graph)
    root = graph.graph.get("root") if root is None else root
    is_wikipedias = any(_WIKI.match(str(title)) for title in graph)
    root = _choose_root(plain, is_wikipedias) if root is None else plain_name(root)
    if root not in plain:
        raise InputError(f"the root {root!r} is not in the ontology")

    removable = set(plain) - kept - {root}
    if is_wikipedias or root in _WIKIPEDIAS_ROOTS:
        plain.remove_nodes_from(filter(is_maintenance, removable))
    plain.remove_edges_from(list(plain.in_edges(root)))
    plain.add_edges_from((root, name) for name in kept - _depths(plain, root).keys())
    _dissolve(plain, root, set(filter(_CONTAINER.match, removable)))
    return _acyclic(plain, root)


def general_concepts(
    graph: nx.DiGraph[str], max_depth: int = 5, *, leaves: bool = False
) -> list[str]:
    """The sorted names of broad subjects: short, near the root and, unless `leaves`, with children.

    Of names that differ only in case, the one nearest the root stands for all.
    """
    if "root" not in graph.graph:
        graph = clean(graph)
    root: str = graph.graph["root"]
    depths = _depths(graph, root)
    general = {root.casefold(): root}
    for name in sorted(depths, key=lambda name: (depths[name], name)):
        broad = len(name.split()) <= _MAX_WORDS and not _SLICE.search(name)
        if broad and depths[name] <= max_depth and (leaves or graph[name]):
            general.setdefault(name.casefold(), name)
    return sorted(name for name in general.values() if name != root)


def _with_plain_names(graph: nx.DiGraph[str]) -> nx.DiGraph[str]:
    names = {title: plain_name(title) for title in graph}
    plain: nx.DiGraph[str] = nx.DiGraph()
    plain.add_nodes_from(names.values())
    plain.add_edges_from((names[a], names[b]) for a, b in graph.edges if names[a] != names[b])
    plain.remove_nodes_from([""])
    return plain


def _choose_root(graph: nx.DiGraph[str], is_wikipedias: bool) -> str:
    """Name the root, which is added to the graph if there are several top-level concepts."""
    if not graph:
        raise InputError("the ontology is empty")
    tops = {name for name in graph if not graph.pred[name]}
    for name in KNOWN_ROOTS:
        # In a user's own ontology, "Articles" may be just one small branch.
        if name in tops or (name in graph and 2 * len(_depths(graph, name)) > len(graph)):
            return name
    if stranded := set(graph).difference(*nx.bfs_layers(graph, list(tops))):
        raise InputError(
            f"cannot tell the ontology's root, as {min(stranded)!r} hangs only from a cycle; "
            "name the root"
        )
    if is_wikipedias:
        tops = {name for name in tops if not is_maintenance(name)} or tops
    if len(tops) == 1:
        return tops.pop()
    graph.add_edges_from((JOINED_ROOT, name) for name in tops)
    return JOINED_ROOT


def _dissolve(graph: nx.DiGraph[str], root: str, containers: set[str]) -> None:
    """Remove the containers, handing each one's children to its parent nearest the root."""
    depths = _depths(graph, root)
    rank = {name: (depth, name) for name, depth in depths.items()}
    heirs: dict[str, str] = {}
    for name in sorted(containers & rank.keys(), key=rank.__getitem__):
        parent = min(filter(rank.__contains__, graph.pred[name]), key=rank.__getitem__)
        heirs[name] = heirs.get(parent, parent)
    graph.add_edges_from([(heir, child) for name, heir in heirs.items() for child in graph[name]])
    graph.remove_nodes_from(containers)


def _acyclic(graph: nx.DiGraph[str], root: str) -> nx.DiGraph[str]:
    """What hangs from the root, in sorted order, less the edges that turn back within a cycle.

    Shortest paths only lead away from the root, so every concept keeps its depth.
    """
    rank = {name: (depth, name) for name, depth in _depths(graph, root).items()}
    components = nx.strongly_connected_components(graph)
    component = {name: i for i, names in enumerate(components) for name in names}
    result: nx.DiGraph[str] = nx.DiGraph(root=root)
    result.add_nodes_from(sorted(rank))
    result.add_edges_from(
        (parent, child)
        for parent in sorted(rank)
        for child in sorted(graph[parent])
        if component[parent] != component[child] or rank[parent] < rank[child]
    )
    return result


def _depths(graph: nx.DiGraph[str], root: str) -> dict[str, int]:
    return dict(nx.single_source_shortest_path_length(graph, root))
