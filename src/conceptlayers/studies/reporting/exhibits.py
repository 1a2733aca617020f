"""A run's tables and figures, read back from their files as plain text and pictures."""

import base64
import io
import json
from dataclasses import dataclass
from itertools import pairwise
from pathlib import Path

from markdown_it import MarkdownIt
from markdown_it.token import Token
from PIL import Image

from conceptlayers.studies.reporting.grids import Grid
from conceptlayers.studies.shared.plotting import DPI, PANELS

_MARKDOWN = MarkdownIt("zero").enable(["table", "emphasis", "escape", "image"])
_PIXELS_AN_INCH = 100  # on the page, where there is room


@dataclass(frozen=True)
class Picture:
    """One panel of a figure."""

    data: str  # a PNG file, in base 64
    width: int  # on the page, in pixels


@dataclass(frozen=True)
class Exhibit:
    """A table, which has a `grid`, or a figure, which has `pictures`."""

    name: str  # its files' stem
    title: str
    caption: str
    source: str
    grid: Grid | None
    pictures: list[Picture]


def read_exhibit(file: Path) -> Exhibit:
    """Read a table's Markdown file, or a figure's picture with any caption beside it."""
    pictures = _panels(file) if file.suffix == ".png" else []
    described = file.with_suffix(".md")
    if not described.exists():
        return Exhibit(file.stem, file.stem, "", "", None, pictures)
    return parse_exhibit(file.stem, described.read_text(encoding="utf-8"), pictures)


def parse_exhibit(name: str, markdown: str, pictures: list[Picture]) -> Exhibit:
    """Take apart what `captioned` wrote."""
    paragraphs: list[Token] = []
    rows: list[list[str]] = []
    numeric: list[bool] = []
    for token, inside in pairwise(_MARKDOWN.parse(markdown)):
        if token.type == "paragraph_open":
            paragraphs.append(inside)
        elif token.type == "tr_open":
            rows.append([])
        elif token.type in ("th_open", "td_open"):
            rows[-1].append(_text(inside.children))
        if token.type == "th_open":
            numeric.append(token.attrGet("style") == "text-align:right")

    opening = paragraphs[0].children or []
    title_end = [token.type for token in opening].index("strong_close")
    title = _text(opening[:title_end]).removesuffix(".")
    source = "".join(_text(paragraph.children) for paragraph in paragraphs[1:])
    grid = Grid(rows[0], rows[1:], numeric) if rows else None
    return Exhibit(name, title, _text(opening[title_end:]), source, grid, pictures)


def _text(tokens: list[Token] | None) -> str:
    return "".join(token.content for token in tokens or []).strip()


def _panels(file: Path) -> list[Picture]:
    """Cut a figure into its panels. One that doesn't list any is a single panel."""
    pictures = []
    with Image.open(file) as image:
        width, height = image.size
        for left, bottom, right, top in json.loads(image.info.get(PANELS, "[]")) or [(0, 0, 1, 1)]:
            box = (left * width, (1 - top) * height, right * width, (1 - bottom) * height)
            # A plot has few colours, and with a palette it takes a third of the bytes.
            panel = image.crop(box).convert("RGB").quantize(method=Image.Quantize.FASTOCTREE)
            content = io.BytesIO()
            panel.save(content, "png")
            data = base64.b64encode(content.getvalue()).decode()
            pictures.append(Picture(data, round(panel.width * _PIXELS_AN_INCH / DPI)))
    return pictures
