"""The model card of a saved model."""

import json
from collections.abc import Iterable
from pathlib import Path
from typing import Any, NamedTuple

from conceptlayers.formats.manifest import CARD, saved_manifest
from conceptlayers.io.escaping import markdown

_FOLDER = "this-folder"
_FIDELITY = {
    "texts": "held-out texts",
    "coverage": "share of them that express some concept",
    "fast_agreement": "agreement of fast tags with exact ones (F1)",
    "cosine": "mean cosine to the original's embedding",
    "neighbours": "share of the original's 10 nearest texts kept",
    "compat_neighbours": "the same, for new queries against the original's index",
    "agreement": "share of the original's predictions kept",
    "rank_correlation": "rank correlation with the original's scores",
    "tags": "share of the original's tags kept, leaving out the commonest",
    "next_tokens": "share of the original's likeliest next tokens kept",
    "perplexity": "perplexity",
    "original_perplexity": "the original's perplexity",
    "completions": "share of the original's top 10 completions kept",
}


class Earlier(NamedTuple):
    """The README that a save or a push would replace, and the manifest that lay beside it."""

    card: bytes
    manifest: dict[str, Any] | None


def model_card(
    manifest: dict[str, Any], name: str = _FOLDER, earlier: Earlier | None = None
) -> bytes:
    """The README of a saved model, from its manifest. `name` is what its example loads.

    Of an `earlier` README, all that the user wrote or changed stays. Its other paragraphs are
    brought up to date, so that a concept that was dropped is no longer listed.
    """
    new = _paragraphs(manifest, name)
    generated = _joined(new.values()).encode()
    if earlier is None:
        return generated
    old = _paragraphs(earlier.manifest, name) if earlier.manifest else {"header": ""}
    text = earlier.card.decode(errors="surrogateescape")  # Any encoding's bytes come back.
    if text == _joined(old.values()):
        return generated
    newline = "\r\n" if "\r\n" in text else "\n"
    lines = text.replace("\r\n", "\n").split("\n")
    place = 0  # Paragraphs are sought in order, since two layers may have the same list.
    for key, paragraph in old.items():
        own = paragraph.split("\n")
        starts = (row for row in range(place, len(lines)) if lines[row : row + len(own)] == own)
        if paragraph and (start := next(starts, None)) is not None:
            replacement = new[key].split("\n") if key in new else []
            lines[start : start + len(own)] = replacement
            place = start + len(replacement)
    # Nothing can be added to a file in UTF-16.
    if (added := [new[key] for key in new if key not in old]) and "\0" not in text:
        lines += ["", *_joined(added).split("\n")]
    return newline.join(lines).encode(errors="surrogateescape")


def earlier_in(folder: Path) -> Earlier | None:
    """The README in a folder, if it has one."""
    card = folder / CARD
    return Earlier(card.read_bytes(), saved_manifest(folder)) if card.exists() else None


def _joined(paragraphs: Iterable[str]) -> str:
    return "\n\n".join(paragraphs) + "\n"


def _paragraphs(manifest: dict[str, Any], name: str) -> dict[str, str]:
    """A card's paragraphs, by their role.

    One that was generated is known by its wording, so a folder's card is only brought up to date
    for as long as this gives the same words for the same manifest.
    """
    about = manifest["about"]
    kind = manifest["kind"].replace("_", " ")
    class_name = "ConceptModel"
    if manifest["form"] == "tagger":
        title, class_name = "as a tagger", "Tagger"
        what = "A tagger of conceptlayers, which finds named concepts with a sentence encoder."
    elif manifest["form"] == "attachment":
        title = "with concepts attached"
        what = f"A {kind} that conceptlayers reads and edits by concept name. Unedited, it gives "
        what += "the original's output."
    else:
        title = "conceptualized"
        what = f"A {kind} whose hidden states pass through named concepts, made by the "
        what += f"{markdown(about['recipe'])} recipe of conceptlayers."
    where = "`original/` is the model without its concepts."
    if manifest.get("linked"):
        where = f"The model itself comes from the hub, at {markdown(about['source']['revision'])}."
    parts = {
        "header": "---\nlibrary_name: conceptlayers\ntags: [concept-layers]\n---",
        "title": f"# {markdown(about['original'])}, {title}",
        "what": f"{what} The original model's licence and limits apply.",
        "example": f"```python\nfrom conceptlayers import {class_name}\n\n"
        f"model = {class_name}.from_pretrained({json.dumps(name)})\n"
        'print(model.explain("Any text."))\n```',
        "where": f"Other libraries can't load this folder. {where}",
    }
    if any(file.startswith("encoder/") for file in manifest["files"]):
        parts["encoder"] = (
            "`encoder/` is the sentence encoder that it borrows, under its own licence."
        )
    if fidelity := about.get("fidelity"):
        parts["fidelity"] = "## Fidelity"
        parts["figures"] = "\n".join(f"- {line}" for line in fidelity_lines(fidelity))
    # Format 2 named an attachment's cut too.
    names_cuts = manifest["form"] == "bottleneck" or manifest["format_version"] == 2
    for number, layer in enumerate(manifest["layers"]):
        place = f" after block {layer['cut']}" if names_cuts else ""
        parts[f"layer {number}"] = f"## {len(layer['concepts'])} concepts{place}"
        parts[f"list {number}"] = "In column order: " + ", ".join(map(markdown, layer["concepts"]))
    return parts


def fidelity_lines(fidelity: dict[str, float]) -> list[str]:
    """What a fit measured on its held-out texts, in words."""
    return [f"{_FIDELITY[name]}: {round(value, 3):g}" for name, value in fidelity.items()]
