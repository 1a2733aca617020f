"""What a chat judge gains over the default judge: python -m benchmarks.chat_judge DATA ADDRESS"""

import argparse
from collections.abc import Sequence
from pathlib import Path

import numpy as np
import pandas as pd
from scipy.stats import bootstrap
from sklearn.metrics import f1_score, precision_recall_fscore_support

from conceptlayers import ChatJudge, Tagger

_CONCEPT = "makes a suggestion"
_TRAINING_ROWS = 1000


def main() -> None:
    parser = argparse.ArgumentParser("python -m benchmarks.chat_judge", description=__doc__)
    parser.add_argument("data", type=Path, help="a folder with forum_suggestions/")
    parser.add_argument("address", help="of an OpenAI-compatible server")
    parser.add_argument("--model", help="its name on that server")
    parser.add_argument("--questions", type=int, default=200)
    options = parser.parse_args()
    folder = options.data / "forum_suggestions"
    train, test = (pd.read_parquet(folder / f"{split}.parquet") for split in ("train", "test"))
    texts = train["text"].sample(frac=1, random_state=0)[:_TRAINING_ROWS]
    truth = test[_CONCEPT].to_numpy(bool)

    chat = ChatJudge(options.address, options.model)
    answers: list[bool] = []

    def counted(concept: str, passages: Sequence[str]) -> list[bool]:
        given = chat(concept, passages)
        answers.extend(given)
        return given

    taggers = {
        chat.model: Tagger.fit(texts, [_CONCEPT], judge=counted, questions=options.questions),
        "the default": Tagger.fit(texts, [_CONCEPT]),
    }
    print(f"{chat.model} said yes to {sum(answers)} of {len(answers)} questions.")
    print("\n| judge | precision | recall | F1 |\n|---|--:|--:|--:|")
    tags = [tagger.tag(test["text"])[_CONCEPT].to_numpy(bool) for tagger in taggers.values()]
    for name, found in zip(taggers, tags, strict=True):
        *figures, _ = precision_recall_fscore_support(truth, found, average="binary")
        print(f"| {name} | {' | '.join(f'{figure:.2f}' for figure in figures)} |")

    def gain(rows: np.ndarray) -> float:
        taught, default = (f1_score(truth[rows], found[rows]) for found in tags)
        return float(taught - default)

    rows = np.arange(len(test))
    resampled = bootstrap([rows], gain, n_resamples=1000, method="percentile", rng=0)
    low, high = resampled.confidence_interval
    print(f"\nOn {len(test)} test rows, F1 changes by {gain(rows):+.2f} [{low:+.2f}, {high:+.2f}].")


if __name__ == "__main__":
    main()
