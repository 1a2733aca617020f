"""What is asked of a sample: its topic, its fluency, and which question it answers."""

import re
from collections.abc import Sequence
from itertools import pairwise
from pathlib import Path

import numpy as np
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
_HYPOTHESIS = "This text mentions {}."
_REFUSAL = re.compile(
    r"\b(I('m| am) (sorry|unable|not able)|I apologi[sz]e|I can('t|not)|I do(n't| not) have)\b"
)


def class_judge(encoder: Path, rows: pd.DataFrame, logistic_c: float, device: str) -> Pipeline:
    """Fit a logistic head on an encoder's embeddings, from a `text` to its `concept`."""
    model = _encoder(encoder, device)
    model.max_seq_length = _JUDGED_TOKENS
    embedding = FunctionTransformer(lambda texts: model.encode(list(texts)))
    head = LogisticRegression(C=logistic_c, max_iter=1000, class_weight="balanced")
    return make_pipeline(embedding, StandardScaler(), head).fit(rows["text"], rows["concept"])


def touches(nli: Path, replies: Sequence[str], topics: Sequence[str], device: str) -> list[bool]:
    """Ask an NLI model whether each reply entails that it mentions its topic."""
    classifier = pipeline(
        "zero-shot-classification", str(nli), device=pick_device(device), dtype=torch.float32
    )
    return [
        bool(reply.strip())
        and classifier(reply, [topic], hypothesis_template=_HYPOTHESIS)["scores"][0] > 0.5
        for reply, topic in zip(replies, topics, strict=True)
    ]


def answers(
    encoder: Path, requests: Sequence[str], replies: Sequence[str], device: str
) -> list[bool]:
    """Whether each reply is nearer to its own request than to any other, and doesn't refuse it."""
    model = _encoder(encoder, device)
    distinct = list(dict.fromkeys(requests))
    cosines = model.similarity(model.encode(list(replies)), model.encode(distinct))
    return [
        distinct[nearest] == request and not _REFUSAL.search(reply)
        for nearest, request, reply in zip(np.argmax(cosines, 1), requests, replies, strict=True)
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


def _encoder(folder: Path, device: str) -> SentenceTransformer:
    return SentenceTransformer(str(folder), device=str(pick_device(device)))
