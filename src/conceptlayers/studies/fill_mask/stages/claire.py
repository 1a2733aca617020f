"""Find where a recipe and the masked LM each rank the fillers that people rated in CLAIRE."""

from pathlib import Path
from typing import Any

from conceptlayers.errors import InputError
from conceptlayers.io.progress import progress
from conceptlayers.studies.fill_mask.completions import BERT, Answer, Answers
from conceptlayers.studies.fill_mask.disputes import shared_words
from conceptlayers.studies.fill_mask.norms import read_claire
from conceptlayers.studies.fill_mask.rankings import load_recipe, own_rankings


def run(
    out: Path,
    *,
    file: Path,
    limit: int | None,
    model: dict[str, Any],
    name: str,
    settings: dict[str, Any],
) -> None:
    """Write `words.parquet`: each filler, with both weights if both rankings hold it.

    Only sentences whose fillers are all single words are ranked, and of those the `limit` shortest.
    """
    fillers = read_claire(file)
    has_phrases = fillers["word"].str.contains(" ").groupby(fillers["question"]).transform("any")
    by_question = fillers[~has_phrases].groupby("question", sort=False)["sentence"].first()
    sentences = by_question.sort_values(key=lambda texts: texts.str.len(), kind="stable")[:limit]
    if sentences.empty:
        raise InputError(f"{file} has no sentence whose fillers are all single words.")

    recipe = load_recipe(model, name, settings)
    own = own_rankings(recipe.model, sentences.tolist())
    answers: Answers = {BERT: {}, (name, "main"): {}}
    asked = list(zip(sentences.index, sentences, own, strict=True))
    for question, sentence, words in progress(asked, "completing"):
        ranking = recipe.rank(sentence, recipe.candidates(sentence, []))
        answers[BERT][question] = words[BERT]
        answers[name, "main"][question] = Answer([list(concept.words) for concept in ranking])

    # An uncased model writes "facebook" for "Facebook". Of two spellings, the higher one counts.
    shared = shared_words(answers, name)
    shared = shared.assign(word=shared["word"].astype(str).str.casefold())
    shared = shared.drop_duplicates(["question", "word"])
    rated = fillers[fillers["question"].isin(sentences.index)]
    rated = rated.assign(word=rated["word"].str.casefold())[["question", "word", "score"]]
    rated.merge(shared, how="left", on=["question", "word"]).to_parquet(out / "words.parquet")
