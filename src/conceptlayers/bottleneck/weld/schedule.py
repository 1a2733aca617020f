"""How long a weld is, and in what order it meets the texts."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import count

import numpy as np
from numpy.typing import NDArray

from conceptlayers.backbones.tokens import Rows, length_batches
from conceptlayers.errors import InputError


@dataclass(frozen=True)
class Schedule:
    """AdamW with a linear warm-up and a linear decay to zero. The defaults are `tuned`'s.

    A weld ends after `tokens` or `epochs`, whichever comes first, and a batch is full at
    `batch_tokens` (padding included) or `batch_texts`. `None` lifts a limit.
    """

    tokens: int | None = 800_000
    epochs: int | None = 3
    batch_tokens: int | None = 1024
    batch_texts: int | None = None
    learning_rate: float = 1e-3
    warmup_steps: int = 20
    weight_decay: float = 0.0

    def __post_init__(self) -> None:
        for pair in (("tokens", "epochs"), ("batch_tokens", "batch_texts")):
            limits = {name: getattr(self, name) for name in pair}
            if all(limit is None for limit in limits.values()):
                raise InputError(f"A schedule needs {' or '.join(pair)}.")
            for name, limit in limits.items():
                if limit is not None and limit < 1:
                    raise InputError(f"{name} must be at least 1, not {limit}.")
        if not 0 < self.learning_rate < float("inf"):
            raise InputError(f"learning_rate must be positive, not {self.learning_rate}.")
        if not (self.warmup_steps >= 0 and self.weight_decay >= 0):
            raise InputError("warmup_steps and weight_decay can't be negative.")

    def rate(self, step: int, steps: int) -> float:
        """The learning rate of a step, counted from 0."""
        if step < self.warmup_steps:
            return self.learning_rate * (step + 1) / self.warmup_steps
        return self.learning_rate * (steps - step) / (steps - self.warmup_steps)

    def batches(
        self, lengths: Sequence[NDArray[np.int64]], seed: int
    ) -> Iterator[tuple[int, Rows]]:
        """Each step's corpus and rows, given the text lengths of each corpus."""
        if not any(map(len, lengths)):
            raise InputError("There are no texts to weld on.")
        rng, seen = np.random.default_rng(seed), 0
        for _ in count() if self.epochs is None else range(self.epochs):
            epoch = [
                (corpus, rows)
                for corpus, sizes in enumerate(lengths)
                for rows in length_batches(
                    sizes, tokens=self.batch_tokens, texts=self.batch_texts, rng=rng
                )
            ]
            for position in rng.permutation(len(epoch)):
                corpus, rows = epoch[position]
                yield corpus, rows
                seen += int(lengths[corpus][rows].sum())
                if self.tokens is not None and seen >= self.tokens:
                    return
