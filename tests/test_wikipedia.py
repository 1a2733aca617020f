import socket
import subprocess
import sys
import time

import networkx as nx
import pytest
from mediawiki import error, lagged, serve

from conceptlayers.errors import InputError
from conceptlayers.ontology.cleaning import clean
from conceptlayers.ontology.wikipedia import RETRIES, crawl_categories

GRAPH = nx.DiGraph(
    {
        "Knowledge": ["Arts", "Café culture", "Science"],
        "Arts": ["Music", "R&B + soul"],
        "Science": ["Biology", "Music", "Physics"],
        "Music": ["Jazz"],
        "Physics": ["Optics", "Science"],
    }
)


@pytest.fixture(autouse=True)
def sleeps(monkeypatch):
    seconds = []
    monkeypatch.setattr(time, "sleep", seconds.append)
    return seconds


def crawl(url, cache, roots=("Knowledge",), max_depth=9, max_requests=99):
    return crawl_categories(
        roots, cache, api_url=url, max_depth=max_depth, max_requests=max_requests
    )


def listed(log):
    return [entry["gcmtitle"].removeprefix("Category:") for entry in log if "gcmtitle" in entry]


def test_lists_each_category_with_subcategories_once_breadth_first(tmp_path):
    log = []
    with serve(GRAPH, log=log) as url:
        graph = crawl(url, tmp_path)
    assert graph.edges == GRAPH.edges
    assert clean(graph).graph["root"] == "Knowledge"
    assert listed(log) == ["Knowledge", "Arts", "Science", "Music", "Physics"]
    assert all(r["maxlag"] == "5" and r["User-Agent"].startswith("conceptlayers") for r in log)


@pytest.mark.parametrize(("page_size", "info_size"), [(500, 500), (1, 500), (500, 1), (2, 1)])
def test_follows_continuations_but_not_hidden_or_maintenance_categories(
    tmp_path, page_size, info_size
):
    wiki = GRAPH.copy()
    nx.add_path(wiki, ["Science", "Secret", "Under secret"])
    nx.add_path(wiki, ["Science", "Science stubs", "Under stubs"])
    with serve(wiki, hidden=["Secret"], page_size=page_size, info_size=info_size) as url:
        assert crawl(url, tmp_path).edges == GRAPH.edges


def test_stops_at_the_depth(tmp_path):
    log = []
    with serve(GRAPH, log=log) as url:
        assert set(crawl(url, tmp_path, max_depth=2)) == set(GRAPH) - {"Jazz", "Optics"}
    assert listed(log) == ["Knowledge", "Arts", "Science"]


def test_roots_take_the_wikis_spelling(tmp_path):
    with serve(GRAPH) as url:
        graph = crawl(url, tmp_path, ["music", "Category:Café_culture", "Music"])
    assert set(graph) == {"Music", "Jazz", "Café culture"}


def test_the_cap_gives_one_graph_whatever_is_cached(tmp_path, caplog):
    log = []
    with serve(GRAPH, log=log) as url:
        capped = crawl(url, tmp_path, max_requests=3)
        assert len(log) == 3
        assert "cap of 3 requests" in caplog.text
        assert set(capped.edges) == set(GRAPH.out_edges(["Knowledge", "Arts"]))
        assert crawl(url, tmp_path).edges == GRAPH.edges
        assert len(log) == 6
    assert crawl(url, tmp_path, max_requests=3).edges == capped.edges


def test_a_killed_crawl_resumes_without_repeating_an_answered_request(tmp_path):
    script = (
        "import pathlib, sys; from conceptlayers.ontology.wikipedia import crawl_categories;"
        "crawl_categories(['Knowledge'], pathlib.Path(sys.argv[1]), api_url=sys.argv[2],"
        "max_depth=9, max_requests=99)"
    )
    log, whole_log = [], []

    def kill(number):
        if number == 5:
            process.kill()

    with serve(GRAPH, page_size=2, log=log, fault=kill) as url:
        process = subprocess.Popen([sys.executable, "-c", script, tmp_path / "killed", url])
        assert process.wait() != 0
        resumed = crawl(url, tmp_path / "killed")
    with serve(GRAPH, page_size=2, log=whole_log) as url:
        whole = crawl(url, tmp_path / "whole")
    assert log == whole_log[:6] + whole_log[5:]
    assert list(resumed.edges) == list(whole.edges)


@pytest.mark.parametrize(
    ("reply", "wait"),
    [
        (lagged(17), 17),
        ((200, {}, error("ratelimited", "Slow down")), 5),
        ((429, {"Retry-After": 11}, "Too many requests"), 11),
        ((503, {"Retry-After": 7}, "Unavailable"), 7),
        ((502, {}, "Bad gateway"), 2),
    ],
)
def test_waits_for_a_busy_server(tmp_path, sleeps, reply, wait):
    with serve(GRAPH, fault={2: reply, 3: reply}.get) as url:
        assert crawl(url, tmp_path).edges == GRAPH.edges
    assert sleeps[-1] >= wait


@pytest.mark.parametrize(
    ("reply", "message", "attempts"),
    [
        (lagged(), "maxlag", RETRIES + 1),
        ((503, {}, "Unavailable"), "503", RETRIES + 1),
        ((403, {}, "Forbidden"), "403", 1),
        ((200, {}, error("readapidenied", "You need read permission")), "read permission", 1),
        ((200, {}, "<html>Sign in</html>"), "MediaWiki API", 1),
        ((200, {}, {"status": "ok"}), "MediaWiki API", 1),
    ],
)
def test_a_lasting_failure_is_reported_and_not_cached(tmp_path, reply, message, attempts):
    log = []
    with serve(GRAPH, log=log, fault=lambda n: reply if n < attempts else None) as url:
        with pytest.raises(InputError, match=message):
            crawl(url, tmp_path)
        assert len(log) == attempts
        assert crawl(url, tmp_path).edges == GRAPH.edges


def test_an_unreachable_api_fails_promptly(tmp_path, sleeps):
    with socket.socket() as not_listening:
        not_listening.bind(("127.0.0.1", 0))
        url = f"http://127.0.0.1:{not_listening.getsockname()[1]}/w/api.php"
        with pytest.raises(InputError, match="cannot reach"):
            crawl(url, tmp_path)
    assert sum(sleeps) < 3


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"roots": ["Arts", "Sceince"]}, "'Sceince' does not exist"),
        ({"roots": ["Arts|Science"]}, "does not exist"),
        ({"roots": []}, "list of root"),
        ({"roots": "Arts"}, "list of root"),
        ({"max_depth": 0}, "max_depth"),
        ({"max_requests": 1}, "max_requests"),
    ],
)
def test_refuses_bad_arguments_before_listing_anything(tmp_path, arguments, message):
    log = []
    with serve(GRAPH, log=log) as url, pytest.raises(InputError, match=message):
        crawl(url, tmp_path, **arguments)
    assert not listed(log)


def test_names_a_damaged_cache(tmp_path):
    (tmp_path / "answers.sqlite").write_text("not a database")
    with serve(GRAPH) as url, pytest.raises(InputError, match="cache folder"):
        crawl(url, tmp_path)
