"""Named concepts inside a language model. These names are the public interface."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from conceptlayers.errors import InputError

if TYPE_CHECKING:
    from conceptlayers.attachment.attach import attach
    from conceptlayers.attachment.model import AttachedModel
    from conceptlayers.auditing.audit import Audit
    from conceptlayers.bottleneck.conceptualize import conceptualize
    from conceptlayers.bottleneck.heads import load_head
    from conceptlayers.bottleneck.model import BottleneckModel
    from conceptlayers.checking.result import Check
    from conceptlayers.explanation import Explanation, Finding, Word
    from conceptlayers.features import ConceptFeatures
    from conceptlayers.fill_mask.pipeline import ConceptFillMask
    from conceptlayers.fill_mask.tree import Concept, Ranking
    from conceptlayers.model import ConceptModel
    from conceptlayers.tagger.tagger import Tagger, find_themes
    from conceptlayers.tagging.chat import ChatJudge
    from conceptlayers.themes.result import Themes

__all__ = [
    "AttachedModel",
    "Audit",
    "BottleneckModel",
    "ChatJudge",
    "Check",
    "Concept",
    "ConceptFeatures",
    "ConceptFillMask",
    "ConceptModel",
    "Explanation",
    "Finding",
    "InputError",
    "Ranking",
    "Tagger",
    "Themes",
    "Word",
    "attach",
    "conceptualize",
    "find_themes",
    "load_head",
]
_HOMES = {
    **dict.fromkeys(["Explanation", "Finding", "Word"], "explanation"),
    **dict.fromkeys(["Concept", "Ranking"], "fill_mask.tree"),
    "ConceptFeatures": "features",
    "ConceptFillMask": "fill_mask.pipeline",
    "ConceptModel": "model",
    "AttachedModel": "attachment.model",
    "BottleneckModel": "bottleneck.model",
    "Audit": "auditing.audit",
    "Themes": "themes.result",
    **dict.fromkeys(["Tagger", "find_themes"], "tagger.tagger"),
    "ChatJudge": "tagging.chat",
    "Check": "checking.result",
    "load_head": "bottleneck.heads",
    "attach": "attachment.attach",
    "conceptualize": "bottleneck.conceptualize",
}


def __getattr__(name: str) -> Any:
    """Import torch on first use, so that `--help` and the workflow's checks stay quick."""
    if name not in _HOMES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(f"{__name__}.{_HOMES[name]}"), name)
