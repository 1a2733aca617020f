"""Guess the cloze norms' answers by single words and by concepts, from the same candidates."""

from pathlib import Path
from typing import Any

import pandas as pd

from conceptlayers.io.progress import progress
from conceptlayers.studies.fill_mask.completions import BACKED, FRAMES, Answer
from conceptlayers.studies.fill_mask.norms import read_cloze
from conceptlayers.studies.fill_mask.rankings import (
    backed_by_concepts,
    filtered,
    load_recipe,
    own_rankings,
)

_GUESSES = (1, 3, 10)


def run(
    out: Path, *, file: Path, limit: int | None, model: dict[str, Any], settings: dict[str, Any]
) -> None:
    """Write each system's coverage of each sentence to `coverage.parquet`."""
    questions = read_cloze(file)[:limit]
    recipe = load_recipe(model, "tuned", settings)
    own = own_rankings(recipe.model, [question.sentence for question in questions])
    rows = []
    for question, answers in progress(list(zip(questions, own, strict=True)), "completing"):
        candidates = recipe.candidates(question.sentence, [])
        ranking = recipe.rank(question.sentence, candidates)
        answers[FRAMES] = filtered(candidate.word for candidate in candidates)
        answers["tuned", "main"] = Answer([list(concept.words) for concept in ranking])
        answers[BACKED] = backed_by_concepts(candidates, ranking)
        for system, answer in answers.items():
            guesses = [words[0] for words in answer.concepts]
            for k in _GUESSES:
                rows.append((*system, "coverage", k, question.id, question.coverage(guesses[:k])))
    columns = ["recipe", "variant", "metric", "k", "question", "value"]
    pd.DataFrame(rows, columns=columns).to_parquet(out / "coverage.parquet")
