import re
import socket
import string
import subprocess
import sys
import time
from collections import Counter
from email.utils import formatdate

import networkx as nx
import pytest
from mediawiki import error, lagged, serve

from conceptlayers.errors import InputError
from conceptlayers.ontology import etiquette
from conceptlayers.ontology.cleaning import clean
from conceptlayers.ontology.wikipedia import API_URL, RETRIES, crawl_categories

GRAPH = nx.DiGraph(
    {
        "Knowledge": ["Arts", "Café culture", "Science"],
        "Arts": ["Music", "R&B + soul"],
        "Science": ["Biology", "Music", "Physics"],
        "Music": ["Jazz"],
        "Physics": ["Optics", "Science"],
    }
)


class Clock:
    def __init__(self, sleeps):
        self.sleep = sleeps.append
        self.monotonic = lambda: sum(sleeps)


@pytest.fixture(autouse=True)
def sleeps(monkeypatch):
    """The clock runs only while the crawl sleeps."""
    seconds = []
    monkeypatch.setattr(time, "sleep", seconds.append)
    monkeypatch.setattr("conceptlayers.ontology.wikipedia.time", Clock(seconds))
    monkeypatch.delenv("CONCEPTLAYERS_CONTACT", raising=False)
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
    order = listed(log)
    depths = [order[:1], sorted(order[1:3]), sorted(order[3:])]
    assert depths == [["Knowledge"], ["Arts", "Science"], ["Music", "Physics"]]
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
    assert sorted(listed(log)) == ["Arts", "Knowledge", "Science"]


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
        assert set(capped.edges) == set(GRAPH.out_edges(listed(log)))
        assert crawl(url, tmp_path).edges == GRAPH.edges
        assert len(log) == 6
    assert crawl(url, tmp_path, max_requests=3).edges == capped.edges


def test_the_cap_favours_no_letter(tmp_path):
    wiki = nx.DiGraph()
    for letter in string.ascii_uppercase:
        for number in range(10):
            nx.add_path(wiki, ["Knowledge", f"{letter}rt {number}", f"Under {letter}rt {number}"])
    log = []
    with serve(wiki, log=log) as url:
        crawl(url, tmp_path, max_requests=62)
    halves = Counter(name < "N" for name in listed(log)[1:])
    assert 20 <= halves[True] <= 40
    assert halves.total() == 60


@pytest.mark.parametrize(
    ("contact", "allowed", "forecast"),
    [
        ("", 10, r"2\.8 hours\. Set CONCEPTLAYERS_CONTACT .* 9 minutes"),
        ("me@example.org", 200, r"takes 9 minutes\.\n"),
    ],
)
def test_keeps_to_wikimedias_rate_and_says_first_how_long_that_takes(
    tmp_path, monkeypatch, sleeps, caplog, contact, allowed, forecast
):
    monkeypatch.setenv("CONCEPTLAYERS_CONTACT", contact)
    monkeypatch.setattr(etiquette, "_WIKIMEDIA_HOST", re.compile(r"127\.0\.0\.1"))
    wiki = nx.DiGraph()
    for number in range(allowed + 5):
        nx.add_path(wiki, ["Knowledge", f"Topic {number}", "Leaf"])
    log, times, said = [], [], []

    def note(_):
        times.append(sum(sleeps))
        said.append(caplog.text)

    with serve(wiki, log=log, fault=note) as url:
        crawl(url, tmp_path, max_requests=1500)
        assert re.search(forecast, said[0])
        assert all(60 < b - a < 70 for a, b in zip(times, times[allowed:], strict=False))
        assert ("(me@example.org)" in log[0]["User-Agent"]) == bool(contact)
        caplog.clear()
        sleeps.clear()
        crawl(url, tmp_path, max_requests=1500)
    assert not sleeps, "cached answers cost no wait"
    assert not caplog.text


def test_the_low_rate_is_only_for_wikimedias_sites():
    assert etiquette.Etiquette.of(API_URL).rate <= 10
    assert etiquette.Etiquette.of("https://wiki.example.org/w/api.php").rate > 100


@pytest.mark.parametrize("contact", ["me", "me@example.org\r\nCookie: a", "zoë@example.org"])
def test_a_contact_must_be_an_address(tmp_path, monkeypatch, contact):
    monkeypatch.setenv("CONCEPTLAYERS_CONTACT", contact)
    with serve(GRAPH) as url, pytest.raises(InputError, match="CONCEPTLAYERS_CONTACT must be"):
        crawl(url, tmp_path)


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
        ((429, {"Retry-After": formatdate(time.time() + 9000, usegmt=True)}, "Too many"), 3000),
        ((429, {"Retry-After": "soon"}, "Too many requests"), 5),
        ((503, {"Retry-After": 7}, "Unavailable"), 7),
        ((502, {}, "Bad gateway"), 2),
    ],
)
def test_waits_for_a_busy_server(tmp_path, sleeps, reply, wait):
    with serve(GRAPH, fault={2: reply, 3: reply}.get) as url:
        assert crawl(url, tmp_path).edges == GRAPH.edges
    assert max(sleeps) >= wait


def test_outlasts_half_an_hour_of_refusals(tmp_path, sleeps):
    def refuse(number):
        return (429, {}, "Too many requests") if number > 1 and sum(sleeps) < 1800 else None

    with serve(GRAPH, fault=refuse) as url:
        assert crawl(url, tmp_path).edges == GRAPH.edges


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
