"""The peer of our weld: a teacher-and-student loop in float32, as one would first write it.

Batches are 32 shuffled texts, and both models read each from its tokens. The prefix is frozen.
"""

import copy
import math
from collections.abc import Iterator, Sequence

import numpy as np
import torch
from sentence_transformers import SentenceTransformer
from torch import Tensor
from transformers import get_linear_schedule_with_warmup

from conceptlayers.bottleneck.layer import Bottleneck

BATCH = 32


class PlainLoop:
    def __init__(self, teacher: SentenceTransformer, cut: int, layer: Bottleneck) -> None:
        self.teacher, self.cut = teacher.eval(), cut
        self.student = copy.deepcopy(teacher).requires_grad_(False)
        self.suffix = self.student[0].auto_model.encoder.layer[cut:].requires_grad_(True)
        self.suffix[0].register_forward_pre_hook(lambda _, given: (layer(given[0]), *given[1:]))

    def loss(self, texts: Sequence[str]) -> Tensor:
        batch = self.teacher.tokenizer(
            list(texts),
            padding=True,
            truncation=True,
            max_length=self.teacher.max_seq_length,
            return_tensors="pt",
        )

        def stages(model: SentenceTransformer) -> Tensor:
            states = model[0].auto_model(**batch, output_hidden_states=True).hidden_states
            return torch.stack(states[self.cut + 1 :])[:, batch.attention_mask.bool()]

        with torch.no_grad():
            targets = stages(self.teacher)
        return torch.nn.functional.mse_loss(stages(self.student), targets)

    def steps(self, texts: Sequence[str], epochs: int, warmup: int) -> Iterator[float]:
        """Train by the paper's schedule, and yield the epochs done after each step."""
        per_epoch, rng = math.ceil(len(texts) / BATCH), np.random.default_rng(0)
        optimizer = torch.optim.AdamW(self.suffix.parameters(), lr=3e-5)
        rates = get_linear_schedule_with_warmup(optimizer, warmup, epochs * per_epoch)
        for epoch in range(epochs):
            order = rng.permutation(len(texts))
            for step in range(per_epoch):
                self.loss([texts[i] for i in order[step * BATCH : (step + 1) * BATCH]]).backward()
                optimizer.step()
                rates.step()
                optimizer.zero_grad()
                yield epoch + (step + 1) / per_epoch
