"""Named concepts inside a language model."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from conceptlayers.fill_mask.pipeline import ConceptFillMask
    from conceptlayers.model import ConceptModel

__all__ = ["ConceptFillMask", "ConceptModel"]
_HOMES = {"ConceptFillMask": "fill_mask.pipeline", "ConceptModel": "model"}


def __getattr__(name: str) -> Any:
    """Import torch on first use, so that `--help` and the workflow's checks stay quick."""
    if name not in _HOMES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(f"{__name__}.{_HOMES[name]}"), name)
