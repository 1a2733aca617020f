"""Rank each sentence's concepts by one recipe, with and without paraphrases."""

import json
from dataclasses import asdict
from pathlib import Path
from typing import Any

from conceptlayers.fill_mask.augmentation import read_paraphrases
from conceptlayers.fill_mask.paper import PaperRecipe
from conceptlayers.fill_mask.tree import Candidate
from conceptlayers.fill_mask.tuned import TunedRecipe
from conceptlayers.io.progress import progress
from conceptlayers.studies.fill_mask.answers import Question, load_questions
from conceptlayers.studies.fill_mask.completions import Answer, Answers, save_answers
from conceptlayers.studies.fill_mask.rankings import load_recipe


def run(
    out: Path,
    *,
    questions: Path,
    paraphrases: Path | None,
    model: dict[str, Any],
    name: str,
    settings: dict[str, Any],
) -> None:
    recipe = load_recipe(model, name, settings)
    known = read_paraphrases(paraphrases / "paraphrases.json") if paraphrases else {}
    answers: Answers = {}
    for place, question in enumerate(progress(load_questions(questions), "completing")):
        sentence = question.sentence
        variants = {"main": known[sentence], "no_paraphrases": []} if known else {"main": []}
        for variant, texts in variants.items():
            ranking = recipe.rank(sentence, recipe.candidates(sentence, texts))
            groups = _groups(recipe, question) if variant == "main" else {}
            answer = Answer([list(concept.words) for concept in ranking], groups)
            answers.setdefault((name, variant), {})[question.id] = answer
            if (place, variant) == (0, "main"):
                tree = ranking.tree and asdict(ranking.tree)
                example = {"sentence": sentence, "tree": tree, "distance": ranking.distance}
                (out / "example.json").write_text(json.dumps(example), encoding="utf-8")
    save_answers(answers, out)


def _groups(recipe: PaperRecipe | TunedRecipe, question: Question) -> dict[str, int]:
    """Cluster people's single-token answers along with the model's own top 100 words.

    Every recipe gets these same words, so the adjusted Rand index measures its clustering alone.
    """
    if not question.crowdsourced:
        return {}
    model, sentence = recipe.model, question.sentence
    human = [word for word in question.words if model.token(word, sentence) is not None]
    own = [candidate.word for candidate in PaperRecipe(model).candidates(sentence, [])]
    words = [Candidate(word, 1.0) for word in sorted({*human, *own})]
    concepts = enumerate(recipe.rank(sentence, words))
    return {word: place for place, concept in concepts for word in concept.words if word in human}
