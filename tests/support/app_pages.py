"""What the tests of the page share."""

import html
import re

from samples import ROOT

from conceptlayers import ConceptModel

FORMATS = ROOT / "tests/formats"


def tiny(name):
    return ConceptModel.from_pretrained(FORMATS / name / "model", device="cpu")


def cells(markup):
    """The text of each cell of a table, row by row, without its header."""
    rows = re.findall(r"<tr>(.*?)</tr>", markup, re.DOTALL)[1:]
    return [list(map(plain, re.findall(r"<td.*?</td>", row, re.DOTALL))) for row in rows]


def plain(markup):
    return " ".join(html.unescape(re.sub(r"<.*?>", "", markup)).split())
