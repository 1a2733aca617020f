"""An uploaded file's way to its themes, without a browser."""

import gzip
import html
import io
import re
import tempfile

import pandas as pd
import pytest
from app_pages import plain, tiny
from starlette.applications import Starlette
from starlette.testclient import TestClient

from conceptlayers import find_themes
from conceptlayers.app.reports import MAX_BYTES, MAX_ROWS, Upload
from conceptlayers.app.revisions import Models
from conceptlayers.app.transfers import routes

TABLE = pd.DataFrame({"id": ["1", "2"], "body": ["Good food", "Bad, slow"], "town": ["Ayr", "Ely"]})
CSV = TABLE.to_csv(index=False).encode()


def written(method, **options):
    file = io.BytesIO()
    getattr(TABLE, method)(file, index=False, **options)
    return file.getvalue()


@pytest.fixture
def post(tmp_path, monkeypatch):
    """Send a file as the page does. No request may leave one behind."""
    app = Starlette(routes=routes(Models(tiny("1-classifier")), "cpu"))
    client = TestClient(app, headers={"X-Conceptlayers": "page"})

    def sent(route, name, content, **form):
        with monkeypatch.context() as patch:
            patch.setattr(tempfile, "tempdir", str(tmp_path))
            response = client.post(route, data=form, files={"file": (name, content)})
        assert [*tmp_path.iterdir()] == []
        return response

    return sent


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("March 2.1.CSV", CSV),
        ("a.csv.gz", gzip.compress(CSV)),
        ("a.tsv", written("to_csv", sep="\t")),
        ("a.parquet", written("to_parquet")),
        ("a.xlsx", written("to_excel")),
        ("a.json", written("to_json", orient="records")),
        ("a.jsonl", written("to_json", orient="records", lines=True)),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_each_kind_of_table_offers_its_columns(name, content):
    upload = Upload(name, content)
    assert upload.columns() == [*TABLE]
    texts, by = upload.read("body", "town")
    assert (texts, by.tolist(), by.name) == ([*TABLE.body], [*TABLE.town], "town")


@pytest.mark.parametrize("upload", [Upload("a.txt", b"Hi\nHo"), Upload("a.json", b'["Hi", "Ho"]')])
def test_bare_texts_need_no_column(upload):
    assert (upload.columns(), upload.read(None, None)) == ([], (["Hi", "Ho"], None))


@pytest.mark.parametrize(
    ("route", "name", "content", "form", "cause"),
    [
        ("columns", "<b>.pdf", b"%PDF", {}, "Can't read <b>.pdf: save it as one of .txt"),
        ("columns", "mine.xlsx", b"junk", {}, "cannot read mine.xlsx: it is damaged"),
        ("columns", "mine.csv", b"", {}, "mine.csv has no header"),
        ("columns", "mine.txt", b"a" * (MAX_BYTES + 10**6), {}, "at most 20 MB"),
        ("themes", "a.txt", b"Hi\n" * (MAX_ROWS + 1), {}, "50,000 rows"),
        ("themes", "a.txt.gz", gzip.compress((b"Hi " * 1000 + b"\n") * 7000), {}, "20 MB"),
        ("themes", "a.csv", CSV, {"column": "body", "by": "body"}, "by another column"),
        ("themes", "a.csv", CSV, {"column": "body", "by": "age"}, "a.csv has no column 'age'"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_refusal_names_its_cause_and_the_visitors_file(post, route, name, content, form, cause):
    response = post(route, name, content, **form)
    assert response.status_code == 400
    assert cause in plain(response.text)


def test_themes_are_discovered_as_by_the_command(post, sentences):
    response = post("themes", "reviews.txt", "\n".join(sentences[:60]).encode())
    frame = '<iframe .*? sandbox="allow-scripts allow-downloads" srcdoc="(.*?)"'
    (page,) = re.findall(frame, response.text, re.S)
    assert html.unescape(page) == find_themes(sentences[:60], device="cpu").to_html()
