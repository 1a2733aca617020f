"""Rankings of single words, which tell what grouping words into concepts adds.

They are the masked LM's own ranking, the same without stop words and repeated inflections, and
that again with the sentence put into the `tuned` recipe's frames.
"""

from pathlib import Path
from typing import Any

from conceptlayers.fill_mask.masked_lm import MaskedLM
from conceptlayers.fill_mask.tuned import TunedRecipe
from conceptlayers.studies.fill_mask.answers import load_questions
from conceptlayers.studies.fill_mask.completions import FRAMES, Answers, save_answers
from conceptlayers.studies.fill_mask.rankings import TOP_WORDS, filtered, own_rankings


def run(out: Path, *, questions: Path, model: dict[str, Any]) -> None:
    masked_lm = MaskedLM(**model)
    framing = TunedRecipe(masked_lm, TOP_WORDS)
    asked = load_questions(questions)
    rankings = own_rankings(masked_lm, [question.sentence for question in asked])
    answers: Answers = {}
    for question, own in zip(asked, rankings, strict=True):
        framed = filtered(each.word for each in framing.candidates(question.sentence, []))
        for system, answer in {**own, FRAMES: framed}.items():
            answers.setdefault(system, {})[question.id] = answer
    save_answers(answers, out)
