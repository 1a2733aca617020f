import subprocess
import sys

import networkx as nx
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from conceptlayers.errors import InputError
from conceptlayers.ontology.cleaning import clean
from conceptlayers.ontology.edges import general_ontology, read_edges, write_edges

EDGES = {("NA", "null"), ("NA", "Paris, Texas"), ("null", 'Café "Z"')}
CSV = 'parent,child\nNA,null\nNA,"Paris, Texas"\nnull,"Café ""Z"""\n'
TSV = 'parent\tchild\nNA\tnull\nNA\tParis, Texas\nnull\tCafé "Z"\n'
FILES = {
    "comma": CSV,
    "tab": TSV,
    "semicolon": TSV.replace("\t", ";"),
    "bom and crlf": "\ufeff" + CSV.replace("\n", "\r\n"),
    "windows-1252": CSV.encode("cp1252"),
    "utf-16": TSV.encode("utf-16"),
    "cr": CSV.replace("\n", "\r"),
    "no last newline": CSV.rstrip(),
    "header case": CSV.replace("parent,child", '"Parent", CHILD '),
    "padding": TSV.replace("\t", " \t "),
    "title": 'My "topics, as parent and child\n,\n\n' + CSV,
    "empty rows": CSV.replace("\n", "\n\n,\n"),
    "trailing delimiters": "parent,child\n" + CSV.partition("\n")[2].replace("\n", ",\n"),
    "root row": CSV.replace("child\n", "child\n,NA\n"),
    "repeated row": CSV + "NA,null\n",
    "other columns": 'id;child;parent;note\n1;null;NA;"a\nb"\n2;Paris, Texas;NA\n3;Café "Z";null;',
}


def read(tmp_path, content):
    path = tmp_path / "edges.csv"
    path.write_bytes(content if isinstance(content, bytes) else content.encode())
    return read_edges(path)


@pytest.mark.parametrize("form", FILES)
def test_reads_files_as_people_save_them(tmp_path, form):
    assert nx.utils.graphs_equal(read(tmp_path, FILES[form]), nx.DiGraph(list(EDGES)))


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("", "no header"),
        ("from,to\na,b\n", "no column 'parent'; its columns are 'from', 'to'"),
        ("parent,child\n", "no edges"),
        ("parent,child,child\na,b,c\n", "line 1: two columns"),
        ("title\nparent,child\na,Paris, Texas\n", "line 3: 3 cells"),
        ("parent,child,note\na,b,\na,Paris, Texas,\n", "line 3: 4 cells"),
        ("parent,child\na,b\n,c\n", "line 3: 'c' has no parent"),
        ("parent,child\na,b\nc\n", "line 3: 'c' has no child"),
        ('parent,child\na,"b\na,c\n', "line 2: bad quoting"),
        ('parent,child\na,"b\na,c"\n', "line 2: a quote that opens here"),
        ('parent,child\na,"b\nc"\n', "line 2: a name runs over"),
    ],
)
def test_names_the_cause_of_a_bad_file(tmp_path, content, message):
    with pytest.raises(InputError, match=message) as caught:
        read(tmp_path, content)
    assert "\n" not in str(caught.value)


@pytest.mark.parametrize("name", ["edges.tsv", "edges.txt", "topics.edges"])
def test_a_name_may_start_with_a_quote(tmp_path, name):
    (tmp_path / name).write_text('parent\tchild\na\t"Weird Al" songs\n')
    assert list(read_edges(tmp_path / name).edges) == [("a", '"Weird Al" songs')]


def test_names_a_missing_file(tmp_path):
    with pytest.raises(InputError, match=r"cannot read .*absent\.tsv"):
        read_edges(tmp_path / "absent.tsv")


def test_warns_when_a_spelling_cuts_off_a_branch(tmp_path, caplog):
    read(tmp_path, "parent,child\nAll,AIDS\nAll,Aids\n")
    assert not caplog.text
    read(tmp_path, "parent,child\nAll,Food\nFOOD,Tea\n")
    assert "'Food' and 'FOOD'" in caplog.text


NAMES = st.text("ab ,;\t\"'\\é\u2028", min_size=1, max_size=5).map(str.strip).filter(bool)
NAMES |= st.sampled_from(["parent", "child", "NA", "007", "=a", "'=a"])


@settings(derandomize=True, deadline=None)
@given(st.lists(st.tuples(NAMES, NAMES), max_size=6), NAMES, st.sampled_from(["e.csv", "e.tsv"]))
def test_round_trip_is_exact_and_ignores_order(tmp_path_factory, edges, alone, filename):
    path = tmp_path_factory.getbasetemp() / filename
    written = set()
    for order in (edges, edges[::-1]):
        graph = nx.DiGraph(order)
        graph.add_node(alone)
        if ("parent", "child") in edges:
            with pytest.raises(InputError, match="repeated header"):
                write_edges(graph, path)
            return
        write_edges(graph, path)
        assert nx.utils.graphs_equal(read_edges(path), graph)
        written.add(path.read_bytes())
    assert len(written) == 1


@pytest.mark.parametrize("name", ["", " padded", "two\nlines", 7])
def test_refuses_to_write_a_name_that_would_not_come_back(tmp_path, name):
    with pytest.raises(InputError, match="cannot write"):
        write_edges(nx.DiGraph([("a", name)]), tmp_path / "edges.tsv")
    assert not list(tmp_path.iterdir())


def test_the_general_ontology_is_already_clean():
    graph = general_ontology()
    assert graph.graph["root"] == "Topics"
    assert nx.utils.graphs_equal(clean(graph), graph)


def test_importing_is_light():
    script = (
        "import sys, conceptlayers.bottleneck.search, conceptlayers.ontology.edges,"
        "conceptlayers.ontology.cleaning;"
        "assert not {'torch', 'pandas', 'requests'} & set(sys.modules)"
    )
    subprocess.run([sys.executable, "-c", script], check=True)
