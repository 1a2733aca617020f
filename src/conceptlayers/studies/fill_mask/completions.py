"""What a system answered for each sentence, as stored between stages."""

import json
from dataclasses import asdict, dataclass, field
from pathlib import Path

# A recipe or baseline, and its variant, such as `main` or `no_paraphrases`.
System = tuple[str, str]
BERT: System = ("bert", "main")
FILTERED: System = ("bert_filtered", "main")
FRAMES: System = ("bert_frames", "main")  # the `tuned` recipe's words, with no concepts
BASELINES = [BERT[0], FILTERED[0], FRAMES[0]]
BACKED: System = ("tuned", "backed_words")  # single words, favoured by their concept's weight
RATER = "rater"  # the `recipe` of the metrics on the model that made the shipped ratings
# The values of `dataset` in the study's metrics.
PROTOQA, CLAIRE, CLOZE = "protoqa", "claire", "cloze_norms"


@dataclass(frozen=True)
class Answer:
    """One system's ranked concepts for one sentence."""

    concepts: list[list[str]]  # ranked, each with its most probable word first
    # For the adjusted Rand index: the concept of each human answer that was clustered along.
    groups: dict[str, int] = field(default_factory=dict)

    def weights(self) -> dict[str, float]:
        """Give each word the paper's weight: 1 - rank / k, for k concepts ranked from 0."""
        size = len(self.concepts)
        return {word: 1 - rank / size for rank, words in enumerate(self.concepts) for word in words}


Answers = dict[System, dict[str, Answer]]


def save_answers(answers: Answers, folder: Path) -> None:
    """Write a JSON file for each system."""
    for (recipe, variant), by_question in answers.items():
        content = {question: asdict(answer) for question, answer in by_question.items()}
        (folder / f"{recipe}.{variant}.answers").write_text(json.dumps(content), encoding="utf-8")


def load_answers(folders: list[Path]) -> Answers:
    """Read all that `save_answers` wrote into these folders."""
    answers = {}
    for file in (file for folder in folders for file in sorted(folder.glob("*.answers"))):
        recipe, variant = file.stem.rsplit(".", 1)
        content = json.loads(file.read_text(encoding="utf-8"))
        answers[recipe, variant] = {question: Answer(**a) for question, a in content.items()}
    return answers
