"""What is asked of a sample: its topic, its fluency, and whether it answers."""

import re
from collections.abc import Sequence
from itertools import pairwise
from pathlib import Path

import pandas as pd
import torch
from sentence_transformers import SentenceTransformer
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import Pipeline, make_pipeline
from sklearn.preprocessing import FunctionTransformer, StandardScaler
from torch.nn.functional import cross_entropy
from torch.nn.utils.rnn import pad_sequence
from transformers import pipeline

from conceptlayers.backbones.loading import load_task
from conceptlayers.hardware import pick_device

_BATCH = 8
_JUDGED_TOKENS = 64  # A class's judge learns from texts that are about as long as the samples.
_MENTIONS = "This text mentions {}."
# The NLI model denies that most good replies "answer the question", so it is asked something
# weaker. This wording and its threshold agreed best with model-labelled replies on other topics.
_IS_ABOUT = "This text is about: {}"
_ANSWERING = 0.2
_REFUSAL = re.compile(
    r"\b(I('m| am) (sorry|unable|not able)|I apologi[sz]e|I can('t|not)|I do(n't| not) have)\b"
)


def class_judge(encoder: Path, rows: pd.DataFrame, logistic_c: float, device: str) -> Pipeline:
    """Fit a logistic head on an encoder's embeddings, from a `text` to its `concept`."""
    model = SentenceTransformer(str(encoder), device=str(pick_device(device)))
    model.max_seq_length = _JUDGED_TOKENS
    embedding = FunctionTransformer(lambda texts: model.encode(list(texts)))
    head = LogisticRegression(C=logistic_c, max_iter=1000, class_weight="balanced")
    return make_pipeline(embedding, StandardScaler(), head).fit(rows["text"], rows["concept"])


def touches(nli: Path, replies: Sequence[str], topics: Sequence[str], device: str) -> list[bool]:
    """Ask an NLI model whether each reply entails that it mentions its topic."""
    return [each > 0.5 for each in _entailment(nli, replies, _MENTIONS, topics, device)]


def answers(nli: Path, requests: Sequence[str], replies: Sequence[str], device: str) -> list[bool]:
    """Whether an NLI model finds that each reply is about its request, and it is no refusal."""
    probabilities = _entailment(nli, replies, _IS_ABOUT, requests, device)
    return [
        probability > _ANSWERING and not _REFUSAL.search(reply)
        for probability, reply in zip(probabilities, replies, strict=True)
    ]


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


def _entailment(
    nli: Path, replies: Sequence[str], template: str, fillers: Sequence[str], device: str
) -> list[float]:
    """The probability that each reply entails the template with its own filler."""
    classifier = pipeline(
        "zero-shot-classification", str(nli), device=pick_device(device), dtype=torch.float32
    )
    return [
        classifier(reply, [filler], hypothesis_template=template)["scores"][0]
        if reply.strip()
        else 0.0
        for reply, filler in zip(replies, fillers, strict=True)
    ]
