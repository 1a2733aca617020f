"""Users' text, made safe for where it is written."""

import re


def markdown(text: str) -> str:
    # Brackets make a link only before a parenthesis, and intervals read better unescaped.
    return re.sub(r"[\\`*_<>|&~$]|\](?=[(\[])", r"\\\g<0>", " ".join(text.split()))


def spreadsheet(text: str) -> str:
    return f"'{text}" if text.lstrip().startswith(("=", "+", "-", "@")) else text


def from_spreadsheet(cell: str) -> str:
    """Undo `spreadsheet`."""
    return cell[1:] if cell.startswith("'") and spreadsheet(cell[1:]) == cell else cell


def terminal(text: str) -> str:
    """On one line, without control characters."""
    return " ".join(re.sub(r"[\x00-\x1f\x7f-\x9f]", " ", text).split())
