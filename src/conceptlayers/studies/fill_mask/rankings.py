"""The systems that rank a sentence's completions: the two recipes, and single words."""

from collections.abc import Iterable
from typing import Any

import numpy as np

from conceptlayers.fill_mask.masked_lm import MaskedLM
from conceptlayers.fill_mask.paper import PaperRecipe
from conceptlayers.fill_mask.tree import Candidate, Ranking
from conceptlayers.fill_mask.tuned import TunedRecipe
from conceptlayers.fill_mask.words import is_content, stem
from conceptlayers.studies.fill_mask.completions import BERT, FILTERED, Answer, System

TOP_WORDS = 100  # the length of the masked LM's own ranking
# Chosen on the training rows of the cloze norms, from -0.25, 0.15, 0.3 and 0.6.
_BACKING = 0.3


def load_recipe(
    model: dict[str, Any], name: str, settings: dict[str, Any]
) -> PaperRecipe | TunedRecipe:
    kind = PaperRecipe if name == "paper" else TunedRecipe
    return kind(MaskedLM(**model), **settings)


def own_rankings(model: MaskedLM, sentences: list[str]) -> list[dict[System, Answer]]:
    """Rank each sentence's words as the masked LM does, unfiltered and filtered."""
    rankings = []
    for sentence, scores in zip(sentences, model.log_probabilities(sentences), strict=True):
        tokens = np.argsort(-scores, kind="stable")[:TOP_WORDS].tolist()
        words = (model.word(token, sentence) for token in tokens)
        plain = Answer([[model.text(token)] for token in tokens])
        rankings.append({BERT: plain, FILTERED: filtered(word for word in words if word)})
    return rankings


def filtered(ranked: Iterable[str]) -> Answer:
    """Keep the content words, each in its first form only, as concepts of one word."""
    forms: dict[str, str] = {}
    for word in filter(is_content, ranked):
        forms.setdefault(stem(word), word)
    return Answer([[word] for word in forms.values()])


def backed_by_concepts(candidates: Iterable[Candidate], ranking: Ranking) -> Answer:
    """Rank single words by their probability, times a power of their concept's weight."""
    weights = {word: concept.weight for concept in ranking for word in concept.words}
    scores = {each.word: each.probability * weights[each.word] ** _BACKING for each in candidates}
    return filtered(sorted(scores, key=lambda word: -scores[word]))
