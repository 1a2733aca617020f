"""Gather the meaning study's metrics, and render its tables and figure from them."""

from pathlib import Path

import pandas as pd

from conceptlayers.studies.meaning.comparisons import comparisons
from conceptlayers.studies.meaning.config import MeaningConfig
from conceptlayers.studies.meaning.figures import draw_trade_off
from conceptlayers.studies.meaning.table_4 import FlipTables
from conceptlayers.studies.meaning.tables import MeaningTables
from conceptlayers.studies.shared.comparisons import write_comparisons
from conceptlayers.studies.shared.sentences import describe_sentences
from conceptlayers.studies.shared.summary import MetricsPart, describe_scale, gather


class MeaningPart(MetricsPart):
    stage: str  # the stage that wrote the folder


def run(
    out: Path,
    *,
    config: MeaningConfig,
    data: dict[str, Path],
    parts: list[MeaningPart],
    stand_in: bool,
) -> None:
    """Write the study's results. `stand_in` says that the aspect sentences are the demo's."""
    sentences = describe_sentences(stand_in)
    meaning = MeaningTables(config, gather(parts, out), describe_scale(config, data), sentences)

    def flips(stage: str) -> dict[str, pd.DataFrame]:
        """Read the texts that changed sides in one stage's jobs, by recipe."""
        own = (part for part in parts if part["stage"] == stage)
        return {p["columns"]["recipe"]: pd.read_parquet(p["folder"] / "flips.parquet") for p in own}

    tables = list(meaning.topics())
    flip_tables = FlipTables(meaning)
    if erased := flips("erase"):
        tables += [meaning.mentions(), meaning.erasure(), flip_tables.flipped_sentences(erased)]
        draw_trade_off(out / "figures" / "meaning_trade_off.png", meaning)
    if reviews := flips("intervene"):
        tables += [flip_tables.factors(), flip_tables.flip_rates()]
        tables.append(flip_tables.flipped_reviews(reviews))
    for table in tables:
        table.write(out / "tables")
    name = "Model-written restaurant sentences" if stand_in else "Restaurant sentences"
    rows = comparisons(config, meaning.metrics, name)
    write_comparisons(out / "tables", "meaning", "Meaning", rows, meaning.scale)
