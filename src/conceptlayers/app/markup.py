"""The page's HTML, from the files of `templates/`. They escape all users' text."""

from typing import Any

from jinja2 import Environment, PackageLoader, StrictUndefined

from conceptlayers.themes.quotes import as_written

_TEMPLATES = Environment(
    loader=PackageLoader("conceptlayers.app"),
    autoescape=True,
    undefined=StrictUndefined,
    trim_blocks=True,
    lstrip_blocks=True,
)
_TEMPLATES.filters["as_written"] = as_written


def filled(template: str, **values: Any) -> str:
    return _TEMPLATES.get_template(f"{template}.html").render(**values)


def message(text: str) -> str:
    """A line that stands where a result would."""
    return filled("message", text=text, problem=False)


def problem(cause: str | Exception) -> str:
    """Why there is no result."""
    return filled("message", text=str(cause), problem=True)
