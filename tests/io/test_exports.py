"""Files as survey tools, browsers and careless programs write them."""

import csv
import io
import re
import zipfile
from pathlib import Path

import openpyxl
import pytest

from conceptlayers.cli.arguments import parse
from conceptlayers.errors import InputError
from conceptlayers.io.groups import parse_groups
from conceptlayers.io.reading import column_names, read_rows, read_texts

INPUTS = Path(__file__).parent / "inputs"
ANSWERS = ["The food was cold.", "The staff were lovely.", "Too expensive.", "Great location."] * 6
QUESTION, SCORE = (
    "What did you think of the food and service?",
    "How likely are you to recommend us?",
)


def rows_of(name):
    return list(csv.reader(io.StringIO((INPUTS / name).read_text(encoding="utf-8"))))


def saved(folder, rows, form="commas"):
    if form == "excel":
        book = openpyxl.Workbook()
        for row in rows:
            book.active.append(row)
        book.save(folder / "a.xlsx")
        return folder / "a.xlsx"
    delimiter, encoding = {
        "commas": (",", "utf-8-sig"),
        "semicolons": (";", "utf-8"),
        "tabs": ("\t", "utf-16"),
    }[form]
    with (folder / "a.csv").open("w", encoding=encoding, newline="") as file:
        csv.writer(file, delimiter=delimiter).writerows(rows)
    return folder / "a.csv"


def read(folder, content, name="a.csv", column=None):
    (folder / name).write_bytes(content.encode())
    return list(read_texts(folder / name, column))


@pytest.mark.parametrize("form", ["commas", "semicolons", "tabs", "excel"])
@pytest.mark.parametrize(
    ("name", "columns"),
    [
        ("survey_three_headers.csv", ["Q2", "Q1", "StartDate"]),
        ("survey_three_headers.csv", [QUESTION, SCORE, "Start Date"]),
        ("survey_three_headers.csv", [QUESTION, "Q1", "StartDate"]),
        ("survey_two_headers.csv", ["Any comments?", SCORE, "Start Date"]),
        ("survey_two_headers.csv", ["Open-Ended Response", SCORE, "Start Date"]),
    ],
)
def test_a_survey_export_has_24_answers(tmp_path, caplog, name, columns, form):
    path = saved(tmp_path, rows_of(name), form)
    assert list(read_texts(path, columns[0])) == ANSWERS
    texts, scores, dates = zip(*(row.cells for row in read_rows(path, columns)), strict=True)
    assert list(texts) == ANSWERS
    assert parse_groups(scores, "by").tolist() == [n % 11 for n in range(24)]
    assert parse_groups(dates, "by").dt.year.tolist() == [2026] * 24
    assert column_names(path) == rows_of(name)[0]
    assert not caplog.text


@pytest.mark.parametrize("kept", [[0, 1, 2, 3], [2, 3], [1, 3], [0, 3]])
@pytest.mark.parametrize("form", ["commas", "excel"])
def test_questions_under_the_names_are_told_with_no_mark(tmp_path, caplog, kept, form):
    names, questions, _, *body = rows_of("survey_three_headers.csv")
    rows = [[row[place] for place in kept] for row in [names, questions, *body]]
    assert list(read_texts(saved(tmp_path, rows, form), "Q2")) == ANSWERS
    assert "the header is taken to end on line 2" in caplog.text


def test_a_question_may_have_many_lines(tmp_path):
    rows = rows_of("survey_three_headers.csv")
    rows[1][2] = "Please read this first.\n" * 80
    assert list(read_texts(saved(tmp_path, rows), "Q2")) == ANSWERS


def test_joined_exports_repeat_their_header(tmp_path):
    content = (
        "\ufeff" + (INPUTS / "survey_three_headers.csv").read_text(encoding="utf-8").strip() + "\n"
    )
    assert read(tmp_path, content * 2, column="Q2") == ANSWERS * 2


@pytest.mark.parametrize("place", [1, 3])
@pytest.mark.parametrize("key", ["{}", "text-{}-ab12"])
def test_a_header_that_was_sorted_among_the_rows_is_refused(tmp_path, place, key):
    rows = [["yes", key.format(n)] for n in range(8, 13)]
    rows.insert(place, ["answer", "id"])
    with pytest.raises(InputError, match=f"line {place + 1}: the header is among the rows"):
        list(read_rows(saved(tmp_path, rows, "semicolons"), ["answer", "id"]))


def test_short_rows_are_counted(tmp_path, caplog):
    assert read(tmp_path, "text,stars\n" + "a,1\nb\n" * 9) == ["a", "b"] * 9
    assert len(caplog.records) == 2
    assert "line 3: 1 cells" in caplog.text and "9 rows in all" in caplog.text


def test_a_padded_title_is_no_name(tmp_path):
    assert read(tmp_path, "My reviews,,\ntext,stars,id\na,1,1\nb,2,2\n") == ["a", "b"]


@pytest.mark.parametrize(
    "first",
    [
        ["", "", "Why so slow?"],
        ["n/a", "Don't know", "Why so slow?"],
        ["1", "five", "Why so slow?"],
        ["", "five", "Fine"],
        ["", "0 - Not likely", "Response"],
    ],
)
def test_an_odd_first_answer_is_no_header(tmp_path, caplog, first):
    rows = [["id", "score", "text"], first, *([n, n % 5, "Good"] for n in range(2, 9))]
    assert list(read_texts(saved(tmp_path, rows))) == [first[2], *["Good"] * 7]
    assert not caplog.text


@pytest.mark.parametrize(
    ("content", "lines"),
    [
        ((INPUTS / "swallowed_rows.csv").read_text(encoding="utf-8"), (12, 15)),
        ((INPUTS / "open_quote.csv").read_text(encoding="utf-8"), (2, 4)),
        ('id,text\n1,"Best pizza\n2,I got the 12"\n3,Fine\n', (2, 3)),
        ('id;text\r\nR_1;"Best\r\n\r\nR_2;Rude; slow\r\nR_3;12"\r\n', (2, 5)),
        ('id, text\n1, "Best pizza\n2, I got the 12"\n', (2, 3)),
        ('text,date\n"Best pizza,2026-01-03\nI got the 12",2026-01-04\n', (2, 3)),
        ('id,stars,text\n1,5,"Best\n2,,Rude, slow\n3,4,12"\n', (2, 4)),
        ('name,text\nJo,"Best pizza\nAl,Rude\nBo,I got the 12"\n', (2, 4)),
        ('name\ttext\nJo\t"Best pizza\nAl\tI got the 12"\n', (2, 3)),
        ("id,text\n" + "1,Fine\n" * 999 + '2,"Best\n3,12"\n', (1001, 1002)),
        ("name,text\n" + "Jo,Fine\n" * 9 + 'Jo,"Best pizza\nAl,I got the 12"\n', (11, 12)),
        ('text\nFine\n"Best pizza\nRude, slow\nI got the 12"\n', (3, 5)),
        ('text,note\n"Best pizza,\nRude,\nI got the 12",\n', (2, 4)),
        ('id,text\n1,"Good, cheap"\n2,"Best pizza\n3,I got the 12"\n', (3, 4)),
    ],
)
def test_swallowed_rows_are_refused(tmp_path, caplog, content, lines):
    with pytest.raises(InputError, match="line {}: a quote .* to line {};".format(*lines)):
        read(tmp_path, content)
    assert not caplog.text


@pytest.mark.parametrize(
    ("content", "texts"),
    [
        ('text\nFine\n"Good.\nWe came back."\n', ["Fine", "Good.\nWe came back."]),
        ('text\n"Fine, thanks"\n"Good.\nAt table 12"\n', ["Fine, thanks", "Good.\nAt table 12"]),
    ],
)
def test_a_single_column_has_cells_of_several_lines(tmp_path, content, texts):
    assert read(tmp_path, content) == texts


@pytest.mark.parametrize(
    "content",
    [
        (INPUTS / "short_row.csv").read_text(encoding="utf-8"),
        "id,text\n1,Great food\nbut slow\n2,Fine\n",
        "id,text\n1,Great food\nbut slow\n",
        "date,text,stars\n2026-01-03,Great\nbut slow,5\n2026-01-04,Fine,4\n",
        "id,text\n1,Great food\n\nbut slow\n2,Fine\n",
    ],
)
def test_a_text_in_another_column_is_not_lost(tmp_path, content):
    with pytest.raises(InputError, match=r"line [34]: \d cells .* don't fit their columns"):
        read(tmp_path, content)


def test_the_commas_of_a_single_column_make_no_columns(tmp_path):
    texts = ["Good, but dear", "Slow, and rude", "Fine, thanks"]
    assert read(tmp_path, "\n".join(["review", *texts])) == texts
    assert column_names(tmp_path / "a.csv") == ["review"]


def test_a_footer_and_a_row_without_its_last_cells_are_read(tmp_path):
    content = "id,stars,text\n1,5,Great\n2,n/a\n3,4,Fine\n\nExported by Jo\nConfidential\n"
    assert read(tmp_path, content) == ["Great", "", "Fine", "", ""]


def with_formula(folder, stored, stale):
    """A workbook whose cell B3 is a formula, with this XML for its type and its value."""
    path = saved(folder, [["id", "text"], [1, "Fine"], [2, "=C3"]], "excel")
    with zipfile.ZipFile(path) as book:
        parts = {name: book.read(name).decode() for name in book.namelist()}
    with zipfile.ZipFile(path, "w") as book:
        for name, xml in parts.items():
            xml = re.sub('<c r="B3">.*?</c>', '<c r="B3" {}><f>C3</f>{}</c>'.format(*stored), xml)
            book.writestr(name, xml if stale else xml.replace('fullCalcOnLoad="1"', ""))
    return path


@pytest.mark.parametrize("stored", [("", ""), ("", "<v/>"), ("", "<v>0</v>")])
def test_a_formula_that_was_never_calculated_is_refused(tmp_path, stored):
    path = with_formula(tmp_path, stored, stale=True)
    with pytest.raises(InputError, match="the formula in B3 was saved without its value"):
        list(read_texts(path))
    assert list(read_texts(path, "id")) == ["1", "2"]


@pytest.mark.parametrize(("kind", "value"), [("str", "Slow"), ("str", ""), ("n", "0")])
def test_a_formula_gives_its_saved_value(tmp_path, kind, value):
    path = with_formula(tmp_path, (f't="{kind}"', f"<v>{value}</v>"), stale=False)
    assert list(read_texts(path)) == ["Fine", value]


def test_no_sheet_of_texts_is_left_out(tmp_path, caplog):
    book = openpyxl.Workbook()
    sheets = {
        "Codebook": [["variable", "meaning"], ["id", "a number"], ["text", "the answer"]],
        "January": [["id", "text"], [1, "Fine"]],
        "February": [["Our reviews"], ["text", "stars"], ["Slow", 2]],
    }
    for title, rows in sheets.items():
        sheet = book.create_sheet(title)
        for row in rows:
            sheet.append(row)
    book.save(tmp_path / "a.xlsx")
    with pytest.raises(InputError, match="any of the sheets 'January', 'February';"):
        list(read_texts(tmp_path / "a.xlsx"))
    book["February"].sheet_state = "hidden"
    book.save(tmp_path / "a.xlsx")
    assert list(read_texts(tmp_path / "a.xlsx")) == ["Fine"]
    assert not caplog.text


def with_sheets(folder, *sheets):
    book = openpyxl.Workbook()
    for rows in sheets:
        sheet = book.create_sheet()
        for row in rows:
            sheet.append(row)
    book.save(folder / "a.xlsx")
    return folder / "a.xlsx"


@pytest.mark.parametrize(
    "other",
    [
        [["Summary"], ["Responses", 24], ["Mean", 3.5]],
        [["text"], ["Answered", 24], ["Skipped", 0]],
        [["id", "text"]],
        [["Exported by Jo."]],
    ],
)
@pytest.mark.parametrize(
    "table", [[["id", "text"], *enumerate(ANSWERS)], [["review"], *zip(ANSWERS)]]
)
def test_a_summary_or_a_template_is_no_sheet_of_texts(tmp_path, caplog, other, table):
    assert list(read_texts(with_sheets(tmp_path, other, table))) == ANSWERS
    assert column_names(tmp_path / "a.xlsx") == table[0]
    assert not caplog.text


@pytest.mark.parametrize(
    ("name", "other"),
    [
        ("text", [["Details", "Values"], ["id", "text"], [3, "Slow"]]),
        ("text", [["Author", "Jo"], [], ["id", "text"], [3, "Slow"]]),
        ("review", [["id", "review"], [3, "Slow"]]),
        ("review", [["comment"], ["Slow"]]),
    ],
)
def test_a_second_sheet_is_found_under_any_header(tmp_path, name, other):
    with pytest.raises(InputError, match="any of the sheets"):
        list(read_texts(with_sheets(tmp_path, [[name], *zip(ANSWERS)], other)))


def test_a_text_that_was_stored_as_a_formula_is_read(tmp_path):
    texts = ["=) thanks", "=> too slow", "=D", "== Update =="]
    assert list(read_texts(saved(tmp_path, [["text"], *zip(texts)], "excel"))) == texts


def test_a_number_in_a_text_makes_it_no_id(tmp_path):
    content = "id,text,note\n1,Table 4 was cold,x\n2,Fine\n"
    assert read(tmp_path, content) == ["Table 4 was cold", "Fine"]


@pytest.mark.parametrize("names", [["name", "text"], ["text", "name"]])
def test_a_file_that_quotes_on_purpose_is_trusted(tmp_path, names):
    texts = ["Good, but dear", "Slow,rude\nVery,very dear"]
    rows = [[text if name == "text" else "Jo" for name in names] for text in texts]
    assert list(read_texts(saved(tmp_path, [names, *rows]))) == texts


CELLS = [
    "Fine food.\nNice staff, too.",
    "Good, cheap\nand quick, too\nthanks, Jo",
    "Fine food.\nNice staff,too.",
    "I paid 1,200\n1,200 is too much",
    "We came twice.\n2019, then 2024",
    "Send it to\n12,Baker Street\nLondon",
    "Pasted:\ntea\t3\ncake\t4",
    'Error:\n{"a":1,"b":2}',
    "The staff were great,\n\nand we will return.",
    "Here it is;\nthanks",
]


@pytest.mark.parametrize("form", ["commas", "semicolons", "tabs", "excel"])
@pytest.mark.parametrize("names", [["id", "text"], ["text", "id"], ["id", "text", "stars"]])
def test_cells_of_several_lines_raise_no_alarm(tmp_path, caplog, form, names):
    rows = [[text if name == "text" else n for name in names] for n, text in enumerate(CELLS)]
    assert list(read_texts(saved(tmp_path, [names, *rows], form))) == CELLS
    assert not caplog.text


@pytest.mark.parametrize("name", ["a.csv", "a.tsv", "a.txt", "a.json", "a.jsonl"])
@pytest.mark.parametrize(
    ("start", "kind"),
    [
        ("<!DOCTYPE html>", "a web page"),
        ('\ufeff\n\n  <HTML lang="en">', "a web page"),
        ("<!-- saved from url -->", "a web page"),
        ("<table><tr>", "a web page"),
        ("{\\rtf1\\ansi", "a PDF or RTF"),
    ],
)
def test_a_document_is_no_table(tmp_path, name, start, kind):
    with pytest.raises(InputError, match=f"{name} is {kind}"):
        read(tmp_path, start + "\ntext\npadding-left: 4px;\n", name)


def test_markup_in_a_text_is_read(tmp_path):
    assert read(tmp_path, "text\n<html>Fine</html>\n") == ["<html>Fine</html>"]
    assert read(tmp_path, "<title>,<body>\na,b\n", column="<body>") == ["b"]
    assert read(tmp_path, "<b>Fine</b>\n<3\n", "a.txt") == ["<b>Fine</b>", "<3"]


@pytest.mark.parametrize(
    ("command", "flag"),
    [
        ("themes a.csv", "--column"),
        ("tag m", "--column"),
        ("themes a.csv", "--by"),
        ("audit m a.csv", "--labels"),
    ],
)
def test_a_second_column_is_refused(capsys, command, flag):
    assert vars(parse([*command.split(), flag, "liked"]))[flag[2:]] == "liked"
    with pytest.raises(SystemExit):
        parse([*command.split(), flag, "liked", flag, "disliked"])
    assert f"{flag}: takes one column" in capsys.readouterr().err
