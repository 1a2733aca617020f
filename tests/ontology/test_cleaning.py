import os
import subprocess
import sys
from pathlib import Path

import networkx as nx
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from conceptlayers.errors import InputError
from conceptlayers.ontology.cleaning import clean, general_concepts
from conceptlayers.ontology.edges import read_edges, write_edges

MAINTENANCE = [
    "Physics stubs",
    "Drug templates by structure",
    "Subtemplates of Template Convert",
    "Chemistry navigational boxes",
    "Articles with unsourced statements",
    "All orphaned articles",
    "Pages using old syntax",
    "Stub-Class physics articles",
    "Wikipedia administration",
    "WikiProject Physics",
    "French Wikipedians",
    "User en-2",
    "Redirects from plurals",
    "Hidden categories",
    "Year of birth missing",
]
SUBJECTS = [
    "Articles of clothing",
    "Elementary particles",
    "User interfaces",
    "Wheelchair users",
    "Template engines",
    "Category theory",
    "Web portals",
    "Aircraft maintenance",
    "Navigation",
    "Wikipedia",
    "Wikis",
    "Missing people",
]


def test_makes_names_plain_and_merges_spellings():
    graph = nx.DiGraph(
        [("Category:All", "Category:Cafe\u0301_food"), ("Café food", "Tea"), ("All", "All_")]
    )
    assert list(clean(graph).edges) == [("All", "Café food"), ("Café food", "Tea")]


def test_removes_maintenance_and_what_hangs_only_from_it():
    graph = nx.DiGraph({"Articles": MAINTENANCE + SUBJECTS, "Physics stubs": ["Lost", "Wikis"]})
    assert set(clean(graph)) == {"Articles", *SUBJECTS}


def test_an_own_ontology_keeps_names_that_look_like_maintenance():
    graph = nx.DiGraph({"Email templates": ["Welcome"], "Billing": ["Pay stubs", "URL redirects"]})
    assert set(clean(graph)) == {"Topics", *graph}


def test_containers_go_but_their_children_stay():
    graph = nx.path_graph(
        ["All", "People", "Categories by type", "Categories named after people", "Mozart"],
        nx.DiGraph,
    )
    assert list(clean(graph).edges) == [("All", "People"), ("People", "Mozart")]


def test_the_root_is_never_removed():
    assert set(clean(nx.DiGraph([("Email templates", "Welcome")]))) == {
        "Email templates",
        "Welcome",
    }


def test_kept_names_hang_from_the_root():
    graph = nx.DiGraph({"All": ["Art"], "Art": ["Ticket stubs"], "Far": ["Away"], "Lost": ["Art"]})
    cleaned = clean(graph, "All", keep=["Economy", "Far", "Ticket_stubs", "All"])
    expected = {"All": ["Art", "Economy", "Far"], "Art": ["Ticket stubs"], "Far": ["Away"]}
    assert cleaned.edges == nx.DiGraph(expected).edges


def test_a_kept_ancestor_of_the_root_goes_under_it():
    assert list(clean(nx.DiGraph([("Up", "Root")]), "Root", ["Up"]).edges) == [("Root", "Up")]


@pytest.mark.parametrize(
    ("children", "root", "size"),
    [
        ({"Contents": ["Articles"], "Articles": ["Art"]}, "Articles", 2),
        ({"Main_topic_classifications": ["Art"], "Stray": ["X"]}, "Main topic classifications", 2),
        ({"Media": ["Articles", "Films", "Songs"]}, "Media", 4),
        ({"Food": ["Tea"], "Service": ["Speed"]}, "Topics", 5),
        ({"Food": ["Tea"], "Hidden categories": ["Tea"]}, "Food", 2),
    ],
)
def test_chooses_the_root(children, root, size):
    cleaned = clean(nx.DiGraph(children))
    assert (cleaned.graph["root"], len(cleaned)) == (root, size)


@pytest.mark.parametrize(
    ("edges", "arguments", "message"),
    [
        ([], {}, "empty"),
        ([("a", "b"), ("b", "a"), ("c", "d")], {}, "'a' hangs only from a cycle"),
        ([("a", "b")], {"root": "c"}, "root 'c' is not in"),
        ([("a", "b")], {"keep": "Economy"}, "list of names"),
        ([("a", "b")], {"keep": [" "]}, "empty name"),
    ],
)
def test_refuses_bad_input(edges, arguments, message):
    with pytest.raises(InputError, match=message):
        clean(nx.DiGraph(edges), **arguments)


def graphs(names):
    name = st.sampled_from(names)
    return st.lists(st.tuples(name, name), max_size=25).map(lambda e: [("r", "a"), *e])


@settings(derandomize=True, deadline=None)
@given(graphs("rabcdefg"))
def test_breaks_only_cycles_and_keeps_every_depth(edges):
    graph = nx.DiGraph(edges)
    cleaned = clean(graph, "r")
    assert nx.is_directed_acyclic_graph(cleaned)
    assert nx.shortest_path_length(cleaned, "r") == nx.shortest_path_length(graph, "r")
    assert cleaned.edges <= graph.edges
    for parent, child in graph.subgraph(cleaned).edges - cleaned.edges:
        assert nx.has_path(graph, child, parent)
    assert graph.edges == nx.DiGraph(edges).edges


@settings(derandomize=True, deadline=None)
@given(graphs([*"rabcd", "Categories by a", "Categories by b", "Art stubs"]))
def test_is_rooted_and_idempotent_whatever_the_edge_order(edges):
    cleaned = clean(nx.DiGraph(edges), "r", ["d"])
    assert nx.is_directed_acyclic_graph(cleaned)
    assert nx.descendants(cleaned, "r") == set(cleaned) - {"r"}
    for other in (clean(nx.DiGraph(edges[::-1]), "r", ["d"]), clean(cleaned)):
        assert (list(other), list(other.edges)) == (list(cleaned), list(cleaned.edges))


def test_ignores_the_hash_seed(tmp_path):
    graph = nx.gnm_random_graph(60, 200, seed=0, directed=True)
    graph = nx.relabel_nodes(graph, lambda i: f"c{i}" if i % 5 else f"Categories by {i}")
    write_edges(graph, tmp_path / "edges.tsv")
    script = (
        "import sys; from conceptlayers.ontology import cleaning, edges;"
        "print(cleaning.clean(edges.read_edges(sys.argv[1]), 'c1', ['x', 'y']).edges)"
    )
    command = [sys.executable, "-c", script, tmp_path / "edges.tsv"]
    runs = [subprocess.check_output(command, env={**os.environ, "PYTHONHASHSEED": s}) for s in "12"]
    assert runs[0] == runs[1]


def test_handles_a_very_long_cycle():
    graph = nx.cycle_graph(map(str, range(10_000)), nx.DiGraph)
    assert clean(graph, "0").number_of_edges() == 9_999


def test_general_concepts_are_short_shallow_parents():
    slices = ["Rivers of Peru", "1990s movies", "Art by city", "Art lists", "Very long name here"]
    graph = nx.DiGraph({"All": ["Art", "Law", *slices], "Art": ["ART", "ALL", "Jazz"]})
    graph.add_edges_from((name, "Bebop") for name in [*slices, "ART", "ALL", "Jazz"])
    assert general_concepts(graph) == ["Art", "Jazz"]
    assert general_concepts(graph, max_depth=1) == ["Art"]
    assert general_concepts(graph, leaves=True) == ["Art", "Bebop", "Jazz", "Law"]


def test_simple_english_wikipedia():
    if not (data := os.environ.get("CONCEPTLAYERS_DATA")):
        pytest.skip("needs the real data: set CONCEPTLAYERS_DATA")
    graph = clean(read_edges(Path(data, "ontology", "simplewiki_categories.tsv")))
    assert graph.graph["root"] == "Articles"
    assert nx.is_directed_acyclic_graph(graph)
    assert 9_800 < len(graph) < 10_017
    assert not [name for name in graph if "templat" in name.lower() or name.endswith("stubs")]
    general = general_concepts(graph)
    assert 1_300 < len(general) < 1_500
    assert {"Economics", "Sports", "Technology"} <= set(general)
