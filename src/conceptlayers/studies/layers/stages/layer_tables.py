"""Gather the Concept Layers study's metrics, and render its tables from them."""

from pathlib import Path

from conceptlayers.studies.layers.config import LayersConfig
from conceptlayers.studies.layers.fidelity import fidelity_table
from conceptlayers.studies.layers.progress import WeldProgress
from conceptlayers.studies.layers.tables import LayerTables
from conceptlayers.studies.shared.comparisons import write_comparisons
from conceptlayers.studies.shared.summary import MetricsPart, describe_scale, gather, read_json


def run(
    out: Path,
    *,
    config: LayersConfig,
    data: dict[str, Path],
    ontology: str,
    scores: list[MetricsPart],
    concept_sets: dict[str, dict[str, Path]],
    scored_welds: dict[str, dict[str, Path]],
) -> None:
    layers = LayerTables(config, gather(scores, out), describe_scale(config, data))
    sets = {
        task: {recipe: read_json(folder / "concepts.json") for recipe, folder in folders.items()}
        for task, folders in concept_sets.items()
    }
    tables = [*layers.paper_tables(), layers.intervals(), layers.controls(), layers.retrieval()]
    if summary := fidelity_table(config, layers.metrics, layers.scale):
        tables.append(summary)
    for table in (*tables, *layers.concept_sets(sets, ontology)):
        table.write(out / "tables")
    write_comparisons(out / "tables", "layers", "Fidelity", layers.comparisons(), layers.scale)
    epoch_tokens = {
        task: {recipe: read_json(weld / "epoch_tokens.json") for recipe, weld in welds.items()}
        for task, welds in scored_welds.items()
        if welds
    }
    if epoch_tokens:
        progress = WeldProgress(config, layers.metrics, epoch_tokens, layers.scale)
        progress.table().write(out / "tables")
        progress.draw(out / "figures")
