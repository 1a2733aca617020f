"""An audit as one HTML page. Its plots are plain elements, so it needs no script or network."""

import pandas as pd
from jinja2 import Environment, PackageLoader

_PLOTTED = 15
_FALSE_DISCOVERIES = 0.05
_FLIPS_QUOTED = 3


def audit_page(
    table: pd.DataFrame, flips: pd.DataFrame, model: str, texts: int, covered: int
) -> str:
    """Render the fields of an `Audit`. Users' text is escaped."""
    concepts = table.reset_index()
    concepts["anchor"] = [f"concept-{place}" for place in range(len(concepts))]
    quoted = flips.groupby("concept").head(_FLIPS_QUOTED)
    concepts["flipped"] = [
        quoted[quoted["concept"] == name].to_dict("records") for name in concepts["concept"]
    ]
    present = concepts[concepts["texts"] > 0]
    drivers = concepts[concepts["effect_low"] > 0] if "effect" in concepts else None
    errors = None
    if "error_q" in concepts:
        errors = concepts[concepts["error_q"] <= _FALSE_DISCOVERIES].sort_values("error_q")

    def rows(frame: pd.DataFrame | None) -> object:
        return None if frame is None else frame.head(_PLOTTED).to_dict("records")

    templates = Environment(loader=PackageLoader("conceptlayers.analysis", "."), autoescape=True)
    return templates.get_template("audit.html").render(
        model=model,
        texts=texts,
        covered=covered,
        commonest=rows(present.sort_values("texts", ascending=False, kind="stable")),
        drivers=rows(drivers),
        errors=rows(errors),
        concepts=concepts[concepts.get("tested", 0) + concepts["texts"] > 0].to_dict("records"),
        absent=concepts[concepts.get("tested", 0) + concepts["texts"] == 0]["concept"].tolist(),
    )
