"""Users' text, made safe for where it is written."""

import re

# Apostrophes before the sign are matched too, so that escaping can always be undone.
_FORMULA = re.compile(r"(?![-+]\.?\d[\d.,]*([eE][-+]?\d+)?%?\Z)['\s]*[-=+@]")


def markdown(text: str) -> str:
    # Brackets make a link only before a parenthesis, and intervals read better unescaped.
    return re.sub(r"[\\`*_<>|&~$]|\](?=[(\[])", r"\\\g<0>", " ".join(text.split()))


def spreadsheet(text: str) -> str:
    """With an apostrophe in front, if a spreadsheet would take it for a formula. -5 is none."""
    return f"'{text}" if _FORMULA.match(text) else text


def from_spreadsheet(cell: str) -> str:
    """Undo `spreadsheet`."""
    return cell[1:] if cell.startswith("'") and spreadsheet(cell[1:]) == cell else cell


def terminal(text: str) -> str:
    """On one line, without control characters."""
    return " ".join(re.sub(r"[\x00-\x1f\x7f-\x9f]", " ", text).split())
