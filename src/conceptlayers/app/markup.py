"""The page's HTML. Each function fills a file of `templates/`, which escapes all users' text."""

from collections.abc import Mapping, Sequence
from typing import Any

from jinja2 import Environment, PackageLoader, StrictUndefined

from conceptlayers.analysis.audit import Audit
from conceptlayers.app.abilities import Abilities
from conceptlayers.app.analysis import Analysis
from conceptlayers.app.answers import Answer
from conceptlayers.app.marking import pieces
from conceptlayers.app.reach import Reach
from conceptlayers.app.view import Changes
from conceptlayers.backbones.texts import joined
from conceptlayers.fill_mask.tree import Ranking

_TEMPLATES = Environment(
    loader=PackageLoader("conceptlayers.app"),
    autoescape=True,
    undefined=StrictUndefined,
    trim_blocks=True,
    lstrip_blocks=True,
)


def header(can: Abilities, concepts: int, example: bool) -> str:
    """What the model is, and what a visitor can do with it."""
    return _filled("header", can=can, concepts=concepts, example=example)


def message(text: str, problem: bool = True) -> str:
    """A line that stands where a result would."""
    return _filled("message", text=text, problem=problem)


def explanation(analysis: Analysis, changes: Changes, reaches: Mapping[str, Reach]) -> str:
    """The marked text, and the table of its concepts."""
    return _filled(
        "explanation",
        analysis=analysis,
        text=joined(analysis.text),
        pieces=pieces(analysis, changes.attenuate, reaches),
        pushes=[mention.push.logits for mention in analysis.mentions if mention.push],
    )


def effect(
    answer: Answer, analysis: Analysis, changes: Changes, reaches: Mapping[str, Reach]
) -> str:
    """A line for each slider that has moved, and the answer before and after."""
    acts = bool(changes.steer) or any(reaches.values())
    left = [piece for piece in pieces(analysis, changes.attenuate, reaches) if piece.weight]
    return _filled(
        "effect",
        answer=answer,
        changes=changes,
        reaches=reaches,
        quotes={name: reach.quoted(joined(analysis.text)) for name, reach in reaches.items()},
        acts=acts,
        emptied=not any(piece.read and piece.text.strip() for piece in left),
    )


def writing(opening: str, texts: Sequence[str], changes: Changes, complete: bool) -> str:
    """A decoder's unsteered text, and beside it any steered one."""
    return _filled("writing", opening=opening, texts=texts, changes=changes, complete=complete)


def audit(found: Audit, texts: Sequence[str], can: Abilities) -> str:
    """A row for each concept, which opens to list its texts."""
    flips = {(flip["concept"], flip["row"]): flip for flip in found.flips.to_dict("records")}
    rows = found.table.reset_index().to_dict("records")
    return _filled("audit", audit=found, rows=rows, flips=flips, texts=texts, can=can)


def ranking(concepts: Ranking) -> str:
    """The heaviest concepts that fill a mask."""
    return _filled("ranking", concepts=concepts)


def _filled(template: str, **values: Any) -> str:
    return _TEMPLATES.get_template(f"{template}.html").render(**values)
