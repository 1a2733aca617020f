"""Render the concept-BERT study's tables and figures."""

import json
from pathlib import Path

import pandas as pd

from conceptlayers.studies.fill_mask.answers import load_questions
from conceptlayers.studies.fill_mask.completions import PROTOQA
from conceptlayers.studies.fill_mask.figures import draw_figures
from conceptlayers.studies.fill_mask.norm_tables import cloze_comparison, norm_tables
from conceptlayers.studies.fill_mask.tables import FillMaskTables
from conceptlayers.studies.shared.comparisons import write_comparisons


def run(
    out: Path,
    *,
    questions: Path,
    judged: Path,
    norms: Path | None,
    recipes: dict[str, Path],
    buffer: float,
    demo: bool,
    split: str,
    model: str,
    paraphrases: str,
    vectors: str,
    sheets: int,
) -> None:
    """Write the study's results. The arguments from `demo` on are only for the captions."""
    metrics = pd.read_csv(judged / "test.csv")
    words = pd.read_parquet(judged / "words.parquet")
    origin = "demo data" if demo else "ProtoQA's questions (Boratko et al. 2020)"
    scale = (
        f"Fill-mask ran on {len(load_questions(questions))} model-written {split} sentences from "
        f"{origin}, with {model} as BERT, and {paraphrases}."
    )
    whose = "the demo's model-labelled answers" if demo else "the answers of ProtoQA's respondents"
    answers = f"Judged by {whose}."
    judge = f"A word scores 1 if it matches one of {whose}, and else 0."
    is_rated = bool((metrics["metric"] == "rated_share").any())
    if sheets:
        judge = f"A rated word's score (0, 0.5 or 1) is its highest on {sheets} rating sheets."
    elif is_rated:
        judge = (
            "A word's score is model-labelled: 1 if likely, 0.5 if possible, and 0 if senseless."
        )

    tables = FillMaskTables(metrics, words, buffer, scale, judge, answers, vectors, is_rated)
    for table in tables.all():
        table.write(out / "tables")
    compared = [tables.comparison("Model-written answers" if demo else "ProtoQA")]
    parts = [metrics.assign(dataset=PROTOQA)]
    if norms:
        scores = pd.read_csv(norms / "test.csv")
        for table in norm_tables(scores, buffer, model, split):
            table.write(out / "tables")
        compared.append(cloze_comparison(scores))
        parts.append(scores)
    write_comparisons(out / "tables", "fill_mask", "Fill-mask", compared, scale)
    trees = {
        name: json.loads((folder / "example.json").read_text(encoding="utf-8"))
        for name, folder in recipes.items()
    }
    draw_figures(out / "figures", metrics, words, trees, buffer, judge, scale)
    pd.concat(parts).assign(study="fill_mask").to_csv(out / "metrics.csv", index=False)
