"""The Concept Layers study's entry in the registry."""

from collections.abc import Iterator

from conceptlayers.studies.engine.store import Job
from conceptlayers.studies.layers.claims import claims
from conceptlayers.studies.layers.config import LayersConfig
from conceptlayers.studies.layers.plan import LayersPlan
from conceptlayers.studies.shared.study import (
    Evaluation,
    Headline,
    Panel,
    ReportSection,
    Study,
    WandbDetails,
)

_INTRODUCTION = """
A Concept Layer forces all that a model knows of a text through a short list of named concepts.
The Concept Layers paper finds that the model then still classifies as it did before. These tables
repeat its experiments, and are numbered as in the paper.

A *task-agnostic* model chose its concepts and was welded on general texts, and a *task-specific*
one on the data set's training texts too. A *single* model has one Concept Layer, and a *double*
model two.
"""
_PANELS = {
    "Fidelity": [
        Panel("Compatible agreement", "test/compat_agreement"),
        Panel("Agreement", "test/agreement"),
        Panel("Accuracy", "test/accuracy"),
        Panel("Cosine to the original", "test/cosine"),
        Panel("Neighbours kept", "test/neighbours"),
    ],
    "Sweeps, on validation rows": [
        Panel(f"Compatible agreement by {key}", "validation/compat_agreement", against=key)
        for key in ("concepts.count", "cuts.single", "weld.tuned.schedule.tokens")
    ],
}


def _evaluations(tables: Job) -> Iterator[Evaluation]:
    for part in tables.arguments["scores"]:
        scores = part["folder"]
        classifier = scores.arguments["model"]
        model = classifier["embeddings"].arguments["model"]
        yield Evaluation(scores, classifier["heads"], part["columns"], model)


LAYERS = Study(
    name="layers",
    config=LayersConfig,
    plan=lambda config, context: LayersPlan(config, context.models).jobs(),
    sections=[
        ReportSection(
            "layers",
            "Does a Concept Layer keep the model's behaviour?",
            ["fidelity.*", "table_0[123]_*", "controls.*", "weld_progress.*"],
            _INTRODUCTION,
            ["table_0[5678]_*", "table_*_concepts_*", "concepts_*", "intervals.*", "retrieval.*"],
        ),
    ],
    claims=claims,
    baselines=["none"],
    headlines={
        "cosine": Headline("Cosine to the original", digits=4),
        "compat_agreement_mean": Headline("Compatible agreement"),
        "agreement_mean": Headline("Agreement"),
        "accuracy_delta": Headline("Change in accuracy"),
        "neighbours": Headline("Neighbours kept"),
        "compat_neighbours": Headline("Neighbours kept, original's index"),
    },
    wandb=WandbDetails(evaluations=_evaluations, panels=_PANELS),
)
