"""What is asked of a sample: its topic, its fluency, and which question it answers."""

from collections.abc import Sequence
from itertools import pairwise
from pathlib import Path

import numpy as np
import pandas as pd
import torch
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import Pipeline, make_pipeline
from torch.nn.functional import cross_entropy
from torch.nn.utils.rnn import pad_sequence

from conceptlayers.backbones.loading import load_backbone, load_task
from conceptlayers.reading.space import MeaningSpace

_BATCH = 8


def topic_judge(rows: pd.DataFrame, logistic_c: float) -> Pipeline:
    """Fit TF-IDF with a logistic head, from a `text` to its `concept`."""
    words = TfidfVectorizer(sublinear_tf=True, stop_words="english")
    head = LogisticRegression(C=logistic_c, max_iter=1000)
    return make_pipeline(words, head).fit(rows["text"], rows["concept"])


@torch.no_grad()
def perplexities(
    scorer: Path | str, contexts: Sequence[str], texts: Sequence[str], device: str
) -> list[float]:
    """Measure each text's perplexity after its context. An empty text's is NaN."""
    task = load_task(scorer, device=device)
    found = []
    for start in range(0, len(texts), _BATCH):
        rows = slice(start, start + _BATCH)
        given = task.tokenizer(list(contexts[rows]))["input_ids"]
        scored = task.tokenizer(list(texts[rows]), add_special_tokens=False)["input_ids"]
        wholes = [torch.tensor(first + rest) for first, rest in zip(given, scored, strict=True)]
        # A decoder looks only backwards, so padding on the right needs no mask.
        ids = pad_sequence(wholes, batch_first=True).to(task.model.device)
        logits = task.model(ids, attention_mask=torch.ones_like(ids), use_cache=False).logits
        for row, whole in enumerate(wholes):
            first = len(given[row])
            end = len(whole)
            loss = cross_entropy(logits[row, first - 1 : end - 1], ids[row, first:end])
            found.append(float(loss.exp()))
    return found


def distinct_bigrams(text: str) -> float:
    """Find the share of a text's pairs of words that are distinct. With no pair it is NaN."""
    pairs = list(pairwise(text.lower().split()))
    return len(set(pairs)) / len(pairs) if pairs else float("nan")


def relevance(
    encoder: Path | str, questions: Sequence[str], replies: Sequence[str], device: str
) -> dict[str, np.ndarray]:
    """Find each reply's cosine with its question, and whether no other question is nearer."""
    space = MeaningSpace(load_backbone(encoder, device=device, precision="float32"))
    distinct = list(dict.fromkeys(questions))
    cosines = (space.embed(replies) @ space.embed(distinct).T).numpy()
    own = np.array([distinct.index(question) for question in questions])
    return {
        "question_cosine": cosines[np.arange(len(own)), own],
        "answers": cosines.argmax(1) == own,
    }
