"""The figures that the docs quote are those of results/reference/.

A section links to the tables that it quotes. A row of its own tables must be found, in order, in
one row or one column of theirs. A figure in its prose must be somewhere in them.
"""

import re

import pytest
from samples import ROOT

NUMBER = r"-?\d+(?:,\d{3})*(?:\.\d+)?"
FIGURE = re.compile(rf"(?<![\w.-])\+?({NUMBER})(?![\w-])%?( \[{NUMBER}, {NUMBER}\])?")
LINK = re.compile(r"\]\(([^)]*)\)")
CODE = re.compile(r"```.*?```|`[^`]*`", re.DOTALL)


def sections(page):
    """Each heading's text, without code."""
    _, *parts = re.split(r"^#+ (.*)\n", CODE.sub("", (ROOT / page).read_text()), flags=re.MULTILINE)
    return dict(zip(parts[::2], parts[1::2], strict=True))


def quoted_tables(page, text):
    targets = ((ROOT / page).parent / link for link in LINK.findall(text))
    return [path.read_text() for path in targets if path.match("tables/*.md")]


def figures(text):
    """Each number as it is written, with its interval or an empty string."""
    return FIGURE.findall(LINK.sub("", text))


def rows_of(text):
    """The cells of the Markdown tables in a text, without their headers."""
    tables = re.findall(r"(?:^\|.*\n)+", text, re.MULTILINE)
    return [line.split("|")[1:-1] for table in tables for line in table.splitlines()[2:]]


def has_in_order(wanted, cells):
    """Whether the cells have the wanted figures. The docs may leave out an interval."""
    remaining = iter(figures(" ".join(cells)))
    return all(
        any(
            number == theirs and interval in ("", their_interval)
            for theirs, their_interval in remaining
        )
        for number, interval in wanted
    )


def unsupported(text, tables):
    """The rows and the figures of a section that its tables don't bear out."""
    lines = []
    for table in tables:
        rows = rows_of(table)
        lines += [*rows, *zip(*rows, strict=True)]

    faults = []
    for cells in rows_of(text):
        of_figures = [cell for cell in cells if not re.search("[a-zA-Z]", cell.replace(" of ", ""))]
        wanted = figures(" ".join(of_figures))
        if not any(has_in_order(wanted, line) for line in lines):
            faults.append("|".join(cells))

    # Settings, years and sizes are whole numbers, so in words only decimals and intervals count.
    for number, interval in figures(text):
        is_measured = "." in number or interval
        if is_measured and not has_in_order([(number, interval)], tables):
            faults.append(number + interval)
    return faults


# Sizes of data sets and versions of licences are no results.
PROSE = ("Results", "The data", "Credits")
QUOTING = [
    ("README.md", "What reproduces"),
    ("README.md", "If you have texts and a model"),
    *(("docs/results.md", title) for title in sections("docs/results.md") if title not in PROSE),
]


@pytest.mark.parametrize(("page", "title"), QUOTING)
def test_a_sections_figures_are_in_the_tables_that_it_links_to(page, title):
    text = sections(page)[title]
    has_figures = any("." in number for number, _ in figures(text))
    assert has_figures, "there is no figure to check"
    assert unsupported(text, quoted_tables(page, text)) == []


TABLE = """
| model | news | reviews |
|---|--:|--:|
| ours | 97.4 [97.1, 97.7] | 96 |
| theirs | 93.1 [92.0, 94.0] | 88 |
"""


@pytest.mark.parametrize(
    ("quoted", "is_true"),
    [
        ("| ours | 97.4 | 96 |", True),
        ("| news | 97.4 [97.1, 97.7] | 93.1 |", True),
        ("| ours | 97.5 | 96 |", False),
        ("| ours | 96 | 97.4 |", False),
        ("| ours | 97.4 | 88 |", False),
        ("| ours | 97.4 [92.0, 94.0] | 96 |", False),
        ("\nIt keeps 93.1% of 7,600 texts.", True),
        ("\nIt keeps 93.2% of 7,600 texts.", False),
    ],
)
def test_a_wrong_or_misplaced_figure_is_found(quoted, is_true):
    text = f"| a | b | c |\n|---|---|---|\n{quoted}\n"
    assert (unsupported(text, [TABLE]) == []) == is_true
