import bz2
import csv
import gc
import gzip
import io
import json
import lzma
import subprocess
import sys
import tracemalloc
from pathlib import Path

import openpyxl
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from conceptlayers.cli.output import check_path
from conceptlayers.errors import InputError
from conceptlayers.io.reading import MAX_CHARACTERS, read_rows, read_texts

INPUTS = Path(__file__).parent / "inputs"
TEXTS = ["NA", "null", "", "a, b; c", 'say "hi"', "007", "1e5", "two\n\nlines", "é\u2028\fé"]


def written(rows, delimiter=","):
    out = io.StringIO()
    csv.writer(out, delimiter=delimiter, lineterminator="\n").writerows(rows)
    return out.getvalue()


def read(folder, name, content, column=None):
    (folder / name).write_bytes(content if isinstance(content, bytes) else content.encode())
    return list(read_texts(str(folder / name), column))


def parquet(**columns):
    out = io.BytesIO()
    pq.write_table(pa.table(columns), out)
    return out.getvalue()


def workbook(*sheets):
    book = openpyxl.Workbook()
    for rows in sheets:  # The book's first sheet stays empty.
        sheet = book.create_sheet()
        for row in rows:
            sheet.append(row)
    out = io.BytesIO()
    book.save(out)
    return out.getvalue()


ROWS = [("id", "text", "note"), *((n, text, "x") for n, text in enumerate(TEXTS))]
CSV = written(ROWS)
JSONL = "".join(json.dumps({"id": 1, "text": text or None}) + "\n" for text in TEXTS)
FORMS = {
    "clean.csv": CSV,
    "upper.TSV": written(ROWS, "\t"),
    "tabs.csv": written(ROWS, "\t"),
    "semicolons.csv": written(ROWS, ";"),
    "hint.csv": "sep=;\n" + written(ROWS, ";"),
    "windows.csv": "\ufeff" + CSV.replace("\n", "\r\n"),
    "mac.csv": CSV.replace("\n", "\r"),
    "title.csv": 'My "best, and worst\n,,\n\n' + CSV,
    "facts.csv": "Author,Jo\nDate,2024\n\n" + CSV,
    "padded_title.csv": "My reviews,,\n" + CSV,
    "padding.csv": CSV.replace("x\n", "x\n,,\n\n") + " \n",
    "header.csv": CSV.replace("text,note", ' Text ,"a long\nnote"'),
    "only.csv": written([["review"], *zip(TEXTS)]) + "\n\n",
    "index.csv": written([("", "review"), *enumerate(TEXTS)]),
    "clean.jsonl": JSONL,
    "windows.ndjson": "\ufeff" + JSONL.replace("\n", "\r\n\r\n"),
    "strings.jsonl": "\n".join(map(json.dumps, TEXTS)),
    "lines.json": JSONL,
    "array.json": json.dumps([{"id": 1, "Text": text} for text in TEXTS]),
    "indented.json": json.dumps(TEXTS, indent=2).encode("utf-16"),
    "table.txt": written(ROWS, "\t"),
    "titled.txt": "My reviews\n\n" + CSV,
    "marked.csv": CSV.encode("utf-16"),
    "little.csv": CSV.encode("utf-16-le"),
    "big.csv": CSV.encode("utf-16-be"),
    "packed.CSV.gz": gzip.compress(CSV.encode(), mtime=0),
    "packed.jsonl.bz2": bz2.compress(JSONL.encode()),
    "packed.tsv.xz": lzma.compress(written(ROWS, "\t").encode("utf-16")),
    "clean.parquet": parquet(id=range(len(TEXTS)), Text=[text or None for text in TEXTS]),
    "only.parquet": parquet(review=pa.array(TEXTS).dictionary_encode()),
}


@pytest.mark.parametrize("name", FORMS)
def test_files_as_people_save_them_give_the_same_texts(tmp_path, name):
    assert read(tmp_path, name, FORMS[name]) == TEXTS


@pytest.mark.parametrize(
    ("name", "content", "column", "texts"),
    [
        ("a.txt", "\ufeffa\r\n\r\n b\u2028c\fd\re\n\n", None, ["a", "", " b\u2028c\fd", "e", ""]),
        ("a", "text\na,b\nc,d", None, ["a,b", "c,d"]),
        ("a.txt", "", None, []),
        ("a.csv", "Title\nid,text,note\n1,a\n2,b\n", None, ["a", "b"]),
        ("a.csv", "Title\nid, text\n1, a\n", None, ["a"]),
        ("a.xlsx", workbook([["Read me"], ["Hello"]], [["Text"], ["a"]]), None, ["a"]),
        ("a.txt", "call, text, or mail\na, b, c", None, ["call, text, or mail", "a, b, c"]),
        ("a.txt", "[laughs] Fine\n\x1b[1mb\x07", None, ["[laughs] Fine", "\x1b[1mb\x07"]),
        ("a.txt", b"caf\xe9", None, ["café"]),
        ("a.tsv", 'id\ttext\n1\t"a\n2\tb\n3\t"c" d\n', None, ['"a', "b", '"c" d']),
        ("a.tsv", 'text\n"Best" pizza\n"a\nb"\n', None, ['"Best" pizza', "a\nb"]),
        ("a.xlsx", workbook([["review"], ["a, b"], [], [7], []]), None, ["a, b", "", "7"]),
        ("a.txt", "id\tBody\n1\ta\n", "body", ["a"]),
        ("a.csv", "text\n", None, []),
        ("a.csv", "text\nGood, but dear; 3,50\n\nb\n,,\n", None, ["Good, but dear; 3,50", "", "b"]),
        ("a.csv", 'text\na\n""\n', None, ["a", ""]),
        ("a.csv", "My reviews\n\nreview\na, b\n", "review", ["a, b"]),
        ("a.csv", "text,Body\na,b\nc\n", " BODY ", ["b", ""]),
        ("a.jsonl", '{"a":1e5}\n{"A":true}\n{"a":NaN}\n{}', None, ["1e5", "true", "", ""]),
        ("a.jsonl", '{"id":1}\n{"id":2,"text":"b"}\n{"id":3}', None, ["", "b", ""]),
        ("a.csv", "text,note,\n,x,\nb,y,\n", None, ["", "b"]),
        ("a.csv", "name,text,\nJo,,x\nAl,b,y\n", None, ["", "b"]),
        ("a.csv", "Reviews, 2026\nBy Jo, Al\nid;text\n1;a, b\n", None, ["a, b"]),
        ("a.csv", "Author,Jo\nDate,2024\n\nname,text\nJo,a\n", None, ["a"]),
        ("a.parquet", parquet(text=["a"], n=[7]), "N", ["7"]),
    ],
)
def test_texts_line_up_with_rows(tmp_path, name, content, column, texts):
    assert read(tmp_path, name, content, column) == texts


@pytest.mark.parametrize(
    ("content", "column", "texts"),
    [
        (CSV, "text", TEXTS),
        (CSV, None, TEXTS),
        ("\ufeff\n" + JSONL, "text", TEXTS),
        (JSONL, None, TEXTS),
        (FORMS["array.json"], None, TEXTS),
        ("{a\n\n", None, ["{a", ""]),
    ],
)
def test_standard_input(monkeypatch, content, column, texts):
    monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(content.encode()), "ascii"))
    assert list(read_texts("-", column)) == texts
    assert not sys.stdin.closed


@pytest.mark.parametrize(
    ("name", "content", "column", "message"),
    [
        ("a.xls", "a", None, r"save it as one of \.txt"),
        ("a.xlsx", "a", None, "not an .xlsx file"),
        ("a.xlsx", workbook(), None, "only empty sheets"),
        ("a.csv.gz", "a", None, "not compressed as named"),
        ("a.csv.gz", gzip.compress(CSV.encode(), mtime=0)[:-20], None, "damaged"),
        ("a.csv", workbook([["text"]]), None, "line 1: not utf-8 text"),
        ("a.txt", CSV.encode("utf-32"), None, "pass --encoding"),
        ("a.json", '[{"text": "a"}, {"text": ', None, "bad JSON after 1 items"),
        ("a.json", '[{"text": "a"}, {"b": 1, "c": 2}]', None, "item 2 has no column 'text'"),
        ("a.tsv", "id\tbody\n1\ta, text, b\n2\tc, d, e\n", None, "no column 'text'.*'id', 'body'"),
        ("a.tsv", 'id\ttext\n1\t"a" \n', None, "line 2: bad quoting"),
        ("a.csv", "", None, "no header"),
        ("a.csv", "id;body\n1;a\n", None, "no column 'text'; pass --column .* 'id', 'body'"),
        ("a.csv", "Title\nid,body\n1,a\n", "txet", "no column 'txet'.* 'id', 'body'"),
        ("a.csv", "Title\nid,body\n1,a\n", None, "pass --column with one of 'id', 'body'"),
        ("a.csv", "Title\n\nbody\na\n", None, "line 1: 'Title' may be a text and not a header"),
        ("a.csv", "The soup was cold.\nFine.\n", None, "may be a text and not a header"),
        ("a.csv", "kind,body\nimage,a\ntext,b\n", None, "no column 'text'.* 'kind', 'body'"),
        ("a.csv", 'id,body\n1,"a\ntext\nb"\n', None, "no column 'text'.* 'id', 'body'"),
        ("a.csv", "text,Text\na,b\n", None, "two columns"),
        ("a.csv", "id,text\n1,a, b\n", None, "line 2: 3 cells under a header of 2"),
        ("a.csv", "text,note\na, b,\n", None, "line 2: 3 cells"),
        ("a.csv", "text,\na, b\n", None, "line 2: 2 cells under a header of 1"),
        ("a.csv", 'id,text\n1,"a\n2,b\n', None, "line 2: bad quoting"),
        ("a.jsonl", '{"text":"a"}\n\n{"text":\n', None, "line 3: bad JSON"),
        ("a.jsonl", '{"text":["a"]}', None, "line 1: the value is nested"),
        ("a.jsonl", '{"text":"a"}\n{"body":"b"}', "text", "line 2 has no column 'text'"),
        ("a.csv", ",kind,body\n0,text,a\n1,image,b\n", None, "no column 'text'.* 'kind', 'body'"),
        ("a.csv", "kind,n\nimage,\ntext,\nimage,3\n", None, "no column 'text'.* 'kind', 'n'"),
        ("a.csv", "kind,body\ntext,a\nimage,b\n", None, "If line 1 is not the header"),
        ("a.csv", "# Source: us\nbody\na\n", None, "may be a text and not a header"),
        ("a.jsonl", '{"text":"a"}\n7', None, "line 2: not a JSON object"),
        ("a.jsonl", r'{"text":"\ud83d"}', None, "half of a character"),
        ("a.parquet", parquet(text=TEXTS)[:-9], None, "damaged"),
        ("a.parquet", b"PAR1" + bytes(40) + parquet(text=TEXTS)[44:], None, "damaged"),
        ("a.parquet", parquet(a=[1], b=[2]), None, "pass --column with one of 'a', 'b'"),
        ("a.parquet", parquet(text=[["a"]]), None, "row 1: the value is nested"),
        ("a.parquet", parquet(text=[b"\xff"]), None, "not UTF-8"),
    ],
)
def test_a_bad_file_names_its_cause(tmp_path, name, content, column, message):
    with pytest.raises(InputError, match=message) as caught:
        read(tmp_path, name, content, column)
    assert "\n" not in str(caught.value)


@pytest.mark.parametrize(
    ("name", "message"), [("a.txt", "No such file"), ("a.parquet", "No such file"), ("", "folder")]
)
def test_a_path_that_is_no_file(tmp_path, name, message):
    with pytest.raises(InputError, match=message):
        list(read_texts(str(tmp_path / name)))


def test_a_doubtful_header_is_reported(tmp_path, caplog):
    read(tmp_path, "a.csv", "sep=,\n\ntext\na\n")
    assert not caplog.text
    assert read(tmp_path, "a.csv", "word\ntext\na\n") == ["a"]
    assert "line 2" in caplog.text


@pytest.mark.parametrize(
    "texts",
    [
        "apple\npear",
        "Great food\nThe soup was cold.",
        "Good\nToo slow\nExcellent",
        "Where is my card?\nI forgot my PIN.",
        "My reviews\nreview\nToo slow",
    ],
)
def test_a_first_text_is_not_lost_as_a_header(tmp_path, texts):
    with pytest.raises(InputError, match=r"line 1: .* may be a text and not a header"):
        read(tmp_path, "a.csv", texts)


@pytest.mark.parametrize("name", ["Bewertung", "Customer feedback", "review_body", "Q7", "0"])
def test_the_only_column_may_have_any_clear_name(tmp_path, name):
    assert read(tmp_path, "a.csv", f"{name}\nToo slow\nSehr gut\n") == ["Too slow", "Sehr gut"]


@pytest.mark.parametrize(
    "name", ["review", "Comments:", "Comments (optional)", "Your feedback", "reviewText", "q_2"]
)
@pytest.mark.parametrize("first", ["Good", ""])
def test_a_name_that_is_no_text_raises_no_alarm(tmp_path, caplog, name, first):
    assert read(tmp_path, "a.csv", f"{name}\n{first}\nSlow\n") == [first, "Slow"]
    assert not caplog.text


def test_beside_row_numbers_any_name_is_a_header(tmp_path, caplog):
    assert read(tmp_path, "a.csv", ",What could we do better?\n0,Faster\n") == ["Faster"]
    assert not caplog.text


@pytest.mark.parametrize("name", ["title.csv", "padded_title.csv", "facts.csv", "titled.txt"])
def test_a_title_raises_no_alarm(tmp_path, caplog, name):
    assert read(tmp_path, name, FORMS[name]) == TEXTS
    assert not caplog.text


@pytest.mark.parametrize(
    "texts",
    [
        ["I paid 1,200 for it", "It cost $2,500 in all"],
        ["Es kostet 3,50 Euro.", "Nur 2,5 Sterne."],
        ["Great food,slow service.", "Nice place,will be back."],
        ["Good food,", "Slow staff,"],
        ["\tIndented", "\tAnd again"],
        ["Tom &amp;Jerry was fun", "It&#39;s fine"],
    ],
)
def test_texts_with_a_separator_are_no_table(tmp_path, caplog, texts):
    assert read(tmp_path, "a.txt", "\n".join(texts)) == texts
    assert not caplog.text


@pytest.mark.parametrize(
    "table",
    [
        'id,review\n1,"Good, but dear"\n2,"Slow, and rude"\n',
        'name,review\nJo,"Good, but dear"\nAl,"Slow, and rude"\n',
        "Reviews, 2026\nid,name,review\n1,Jo,Good\n2,Al,Slow\n",
        "id, review\n1, Good\n2, Slow\n",
        "Timestamp\tTell us how it was.\n2026-01-03 10:00\tGood\n",
        "Name\tWhat did you think of the food?\nJo\tGood\n",
    ],
)
def test_a_header_shows_a_table(tmp_path, table):
    with pytest.raises(InputError, match="seems to be a table"):
        read(tmp_path, "a.txt", table)


@pytest.mark.parametrize(
    ("name", "texts", "note"),
    [
        ("array.json", ["a", "b"], ""),
        ("cp1252.csv", ["Café “great”, absurd prices", "The waiter was rude"], "Windows-1252"),
        ("utf16.txt", ["Café great", "The waiter was rude"], ""),
        ("leading_quote.tsv", ['"Best" pizza ever', "Rude"], ""),
        ("two_row_header.csv", ["Lovely pasta", "Far too expensive", "Slow service"], ""),
        ("table.txt", ["Great food", "Rude waiter"], ""),
        ("reviews.csv.gz", ["Café “great”, absurd prices", "The waiter was rude"], ""),
        (
            "word_text.csv",
            ["Great food", "Best way to reach them: call, text, or email", "Fine", "Nice"],
            "",
        ),
    ],
)
def test_sample_files(name, texts, note, caplog):
    assert list(read_texts(INPUTS / name)) == texts
    assert note in caplog.text if note else not caplog.text


def test_the_word_text_in_a_review_is_no_header():
    with pytest.raises(InputError, match=r"no column 'text'.* 'id', 'review'"):
        list(read_texts(INPUTS / "word_text.tsv"))
    assert list(read_texts(INPUTS / "word_text.tsv", "review"))[1] == "You can call, text, or email"


def test_a_table_is_not_read_as_lines(tmp_path, caplog):
    prose = ["Good food, bad wine.", "Fine, thanks.", "I paid 1,200"]
    assert read(tmp_path, "a.txt", "\n".join(prose)) == prose
    assert not caplog.text
    with pytest.raises(InputError, match="a table; pass --column with one of 'id', 'review'"):
        read(tmp_path, "a.txt", "id,review\n1,a\n")


@pytest.mark.parametrize("name", ["reviews.csv", "cp1252.csv", "utf16.txt"])
def test_a_pipe_gives_what_the_file_gives(name):
    script = "from conceptlayers.io.reading import *; print(ascii(list(read_texts('-'))))"
    content = (INPUTS / name).read_bytes()
    done = subprocess.run([sys.executable, "-c", script], input=content, capture_output=True)
    assert done.stdout.decode().strip() == ascii(list(read_texts(INPUTS / name)))


@pytest.mark.parametrize("encoding", ["utf-8", "cp1252", "utf-16", "utf-16-le"])
@pytest.mark.parametrize("plain", [0, 2**16 - 1, 3_000_000])
def test_the_first_accent_may_be_anywhere(tmp_path, encoding, plain):
    content = (
        ("plain text, and more of it\n" * (plain // 20 + 1))[:plain]
        + "é and more\n"
        + "Un café à 5 €\n" * 9_999
    )
    assert read(tmp_path, "a.txt", content.encode(encoding)) == content.splitlines()


def test_a_late_change_of_encoding_names_its_line(tmp_path, small_sample):
    with pytest.raises(InputError, match="line 20001: not utf-8"):
        read(tmp_path, "a.txt", "café\n".encode() * 20_000 + "café\n".encode("cp1252"))


def test_an_encoding_can_be_named(tmp_path):
    path = tmp_path / "a.csv"
    path.write_bytes("text\nВкусно\n".encode("cp1251"))  # noqa: RUF001
    assert list(read_texts(path, encoding="cp1251")) == ["Вкусно"]
    with pytest.raises(InputError, match="line 2: not utf-8 text"):
        list(read_texts(path, encoding="utf-8"))
    with pytest.raises(InputError, match="'klingon' is no encoding"):
        list(read_texts(path, encoding="klingon"))


LABELLED = [("Label", "id", "text"), (1, 7, "a, b"), (None, 8, "two\nlines"), (0, 9, "007")]
OBJECTS = [{"text": "a, b", "Label": 1}, {"text": "two\nlines"}, {"Label": 0, "text": "007"}]
TABLES = {
    "a.csv": "My reviews\n" + written(LABELLED, ";"),
    "a.txt": written(LABELLED, "\t"),
    "a.xlsx": workbook([["My reviews"], [], *LABELLED, []], [["another sheet"]]),
    "a.json": json.dumps(OBJECTS),
    "a.jsonl": "\n".join(map(json.dumps, OBJECTS)),
    "a.parquet": parquet(Label=[1, None, 0], text=["a, b", "two\nlines", "007"]),
}


@pytest.mark.parametrize("name", TABLES)
def test_several_columns_at_once(tmp_path, name):
    assert read(tmp_path, name, TABLES[name]) == ["a, b", "two\nlines", "007"]
    rows = [row.cells for row in read_rows(tmp_path / name, [None, "label"])]
    assert rows == [["a, b", "1"], ["two\nlines", ""], ["007", "0"]]
    with pytest.raises(InputError, match=r"no column 'lable'; its columns are .*'Label'"):
        next(read_rows(tmp_path / name, ["text", "lable"]))


def test_a_folder_has_a_text_in_each_file(tmp_path):
    (tmp_path / "pos").mkdir()
    (tmp_path / "pos/a.TXT").write_bytes("Café\r\nau lait\r\n".encode("cp1252"))
    (tmp_path / "b.txt").write_text("Fine")
    (tmp_path / "._b.txt").write_bytes(bytes(9))
    (tmp_path / "notes.md").write_text("Not a text")
    assert list(read_texts(tmp_path)) == ["Fine", "Café\nau lait"]
    rows = [row.cells for row in read_rows(tmp_path, ["file", "folder"])]
    assert rows == [["b.txt", ""], ["pos/a.TXT", "pos"]]


BODY = [(1, "Lovely pasta", 5), (2, "Far too expensive", 1), (3, "Slow service", 2)]
NAMES = ("id", "text", "stars", "date")
TWO_ROWS = {
    "groups": [("Details", "", "Values", ""), NAMES],
    "one group": [("", "", "Values", ""), NAMES],
    "repeated groups": [("Details", "Details", "Values", "Values"), NAMES],
    "a group named as a column": [("Text", "", "Stars", ""), NAMES],
    "codes of questions": [("Q1", "Q2", "Q3", "Q4"), NAMES],
    "under a title": [("Reviews of 2026",), (), ("Details", "", "Values", ""), NAMES],
    "merged down": [("id", "text", "Values", ""), ("", "", "stars", "date")],
    "merged down and repeated": [("id", "text", "Values", "Values"), ("", "", "stars", "date")],
}


@pytest.mark.parametrize("name", ["a.csv", "a.txt", "a.xlsx"])
@pytest.mark.parametrize("form", TWO_ROWS)
def test_a_header_of_two_rows(tmp_path, form, name):
    rows = [*TWO_ROWS[form], *((*row, "2026-01-03") for row in BODY)]
    content = workbook(rows) if name == "a.xlsx" else written(rows, ";")
    assert read(tmp_path, name, content) == [text for _, text, _ in BODY]
    found = [row.cells for row in read_rows(tmp_path / name, [None, "stars", "id"])]
    assert found == [[text, str(stars), str(key)] for key, text, stars in BODY]


BAD_AFTER_TWO = [
    ("a.csv", b"id,text\n1,a\n2,\n3,c,d\n", "line 4: 3 cells"),
    ("a.csv", b'id,text\n1,a\n2,\n3,"c\n4,d\n', "line 4: bad quoting"),
    ("a.csv", b'text\na\n\n"c\nd\n', "line 4: bad quoting"),
    ("a.csv", b"id,text\n1,a\n2,\n3,\xff\n", "line 4: not utf-8"),
    ("a.txt", b"a\n\n\xff\n", "line 3: not utf-8"),
    ("a.txt", "a\n\n\ud83d\n".encode("utf-16", "surrogatepass"), "line 3: not utf-16"),
    ("a.jsonl", b'{"body":"a"}\n{"body":null}\n{"body"\n', "line 3: bad JSON"),
    ("a.json", b'["a", "", oops]', "after 2 items"),
]


@pytest.mark.parametrize(("name", "content", "message"), BAD_AFTER_TWO)
def test_the_rows_before_a_bad_one_all_come(tmp_path, name, content, message):
    (tmp_path / name).write_bytes(content)
    texts = read_texts(tmp_path / name, encoding="utf-16" if "utf-16" in message else "utf-8")
    assert [next(texts), next(texts)] == ["a", ""]
    with pytest.raises(InputError, match=message):
        next(texts)


def test_the_output_may_not_be_the_file_behind_standard_input(tmp_path, monkeypatch):
    (tmp_path / "in.csv").write_text("text\na\n")
    (tmp_path / "other.csv").write_text("text\na\n")
    with (tmp_path / "in.csv").open() as file:
        monkeypatch.setattr(sys, "stdin", file)
        check_path(tmp_path / "other.csv", "-", (".csv",))
        with pytest.raises(InputError, match="would replace the input"):
            check_path(tmp_path / "in.csv", "-", (".csv",))


SHAPES = {"a.txt": ("", "%s\n"), "a.csv": ("id,text\n", "1,%s\n"), "a.jsonl": ("", '"%s"\n')}


@pytest.mark.parametrize("name", SHAPES)
def test_the_longest_text(tmp_path, name):
    header, row = SHAPES[name]
    longest = "a" * MAX_CHARACTERS
    assert read(tmp_path, name, header + row % longest) == [longest]
    with pytest.raises(InputError, match="over 1,000,000 characters"):
        read(tmp_path, name, header + row % (longest + "a"))


@pytest.fixture
def peak():
    yield lambda: tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()


@pytest.mark.parametrize("name", SHAPES)
def test_a_file_is_streamed(tmp_path, name, peak, small_sample):
    header, row = SHAPES[name]
    (tmp_path / name).write_text(header + row % ("a" * 1000) * 5000)
    next(read_texts(str(tmp_path / name)))  # Loading the encoding detector doesn't count.
    tracemalloc.start()
    assert sum(1 for _ in read_texts(str(tmp_path / name))) == 5000
    assert peak() < 1_000_000  # The file has 5 MB.


def test_a_giant_line_is_not_read_whole(tmp_path, peak, small_sample):
    (tmp_path / "a.txt").write_text("a" * 20 * MAX_CHARACTERS)
    read(tmp_path, "b.txt", "a")  # Loading the encoding detector doesn't count.
    tracemalloc.start()
    with pytest.raises(InputError, match="line 1: over"):
        next(read_texts(str(tmp_path / "a.txt")))
    assert peak() < 4 * MAX_CHARACTERS


CELLS = st.text("a0 ,;|\t\n\"'\\{é\u2028\f", max_size=6) | st.sampled_from(["text", "sep=;"])


@settings(derandomize=True, deadline=None, max_examples=150)
@given(st.lists(CELLS, max_size=5), st.sampled_from(",;\t"), st.booleans())
def test_round_trip(tmp_path_factory, texts, delimiter, alone):
    folder = tmp_path_factory.getbasetemp()
    lines = "\n".join(json.dumps({"text": text}, ensure_ascii=False) for text in texts)
    assert read(folder, "trip.jsonl", lines) == texts

    # Left out: what is padding by rule, and what looks like a stray quote among tabs.
    padding = [text for text in texts if alone and text and not text.strip(" \t,;")]
    texts = [t for t in texts if t not in padding and not ("\t" in t and "\n" in t)]
    rows = [["text"], *zip(texts)] if alone else [("id", "text"), *enumerate(texts)]
    assert read(folder, "trip.csv", written(rows, delimiter)) == [text.strip() for text in texts]


def test_importing_is_light():
    script = (
        "import sys, conceptlayers.io.reading;"
        "assert not {'torch', 'pandas', 'datasets', 'pyarrow', 'numpy'} & set(sys.modules)"
    )
    subprocess.run([sys.executable, "-c", script], check=True)


def test_a_reader_that_is_dropped_in_a_cycle_ends_quietly(tmp_path, monkeypatch):
    unraisable = []
    monkeypatch.setattr(sys, "unraisablehook", unraisable.append)
    (tmp_path / "a.csv").write_text("text\n" + 100 * "Fine\n")
    cycle = [read_texts(tmp_path / "a.csv")]
    next(cycle[0])
    cycle.append(cycle)
    for each in gc.get_objects():  # The collector finalises a cycle's objects in any order.
        if type(each) is io.BufferedReader and each.raw and "a.csv" in str(each):
            each.close()
    del cycle
    gc.collect()
    assert not unraisable
