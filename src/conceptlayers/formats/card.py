"""The model card of a saved model."""

import json
from typing import Any

from conceptlayers.io.escaping import markdown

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


def model_card(manifest: dict[str, Any], name: str = "this-folder") -> str:
    """The README of a saved model, from its manifest. `name` is what its example loads."""
    about = manifest["about"]
    kind = manifest["kind"].replace("_", " ")
    if manifest["form"] == "attachment":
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
    parts = [
        "---\nlibrary_name: conceptlayers\ntags: [concept-layers]\n---",
        f"# {markdown(about['original'])}, {title}",
        f"{what} The original model's licence and limits apply.",
        "```python\nfrom conceptlayers import ConceptModel\n\n"
        f"model = ConceptModel.from_pretrained({json.dumps(name)})\n"
        'print(model.explain("Any text."))\n```',
        f"Other libraries can't load this folder. {where}",
    ]
    if fidelity := about.get("fidelity"):
        parts += ["## Fidelity", "\n".join(f"- {line}" for line in fidelity_lines(fidelity))]
    for layer in manifest["layers"]:
        place = f" after block {layer['cut']}" if manifest["form"] == "bottleneck" else ""
        parts.append(f"## {len(layer['concepts'])} concepts{place}")
        parts.append("In column order: " + ", ".join(map(markdown, layer["concepts"])))
    return "\n\n".join(parts) + "\n"


def fidelity_lines(fidelity: dict[str, float]) -> list[str]:
    """What a fit measured on its held-out texts, in words."""
    return [f"{_FIDELITY[name]}: {round(value, 3):g}" for name, value in fidelity.items()]
