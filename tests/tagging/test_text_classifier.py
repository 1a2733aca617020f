"""The judge's model is run in a quicker way of our own. The oracle is transformers' plain one."""

from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
import torch
from transformers import AutoModelForSequenceClassification, AutoTokenizer

from conceptlayers.tagging.nli import DEFAULT_JUDGE, NliJudge

REVIEW = "the soup was cold and nobody came to ask why we had left it on the table "
WORDS = (3 * REVIEW).split()
PAIRS = [(" ".join(WORDS[:length]), "This text is about food.") for length in (1, 4, 7, 8, 30, 51)]


@pytest.fixture(autouse=True)
def float32(monkeypatch):
    monkeypatch.setattr("conceptlayers.tagging.text_classifier.uses_bfloat16", lambda *_: False)


@torch.no_grad()
def test_passages_get_the_plain_models_logits_even_from_several_threads():
    plain = AutoModelForSequenceClassification.from_pretrained(DEFAULT_JUDGE).half().float()
    tokenizer = AutoTokenizer.from_pretrained(DEFAULT_JUDGE)
    expected = np.array([plain(**tokenizer(*pair, return_tensors="pt")).logits for pair in PAIRS])
    model = NliJudge(device="cpu").model
    assert model.logits(PAIRS) == pytest.approx(expected[:, 0], abs=1e-4)
    with ThreadPoolExecutor(len(PAIRS)) as pool:
        apart = np.array([*pool.map(model.logits, ([pair] for pair in PAIRS))])
    assert apart == pytest.approx(expected, abs=1e-4)


def test_judges_with_one_model_fit_a_probe_once(monkeypatch):
    wordings = ["the staff were rude", "staff"]
    assert NliJudge().are_statements(wordings) == [True, False]
    monkeypatch.delattr(NliJudge, "_probe")
    assert NliJudge().are_statements(wordings) == [True, False]
