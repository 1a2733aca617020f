"""Texts with the original model's hidden states, read from a cache or computed on demand.

A prefix is frozen, so the original's states serve twice: as every conceptualized model's input at
its first cut, and as its targets in welding.
"""

import json
from collections.abc import Iterator, Sequence
from contextlib import ExitStack
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Self

import numpy as np
import torch
from torch import Tensor

from conceptlayers.backbones.backbone import Backbone
from conceptlayers.backbones.batch import Batch
from conceptlayers.backbones.texts import Text
from conceptlayers.backbones.tokens import Rows, Tokens, length_batches
from conceptlayers.errors import InputError
from conceptlayers.io.files import atomic_path
from conceptlayers.io.progress import progress


@dataclass(frozen=True)
class StateCache:
    """A folder with a file of `_packed` states for each depth, of a corpus's first `rows` texts."""

    folder: Path
    rows: int
    depths: list[int]

    @classmethod
    def open(cls, folder: Path) -> Self:
        return cls(folder, **json.loads((folder / "index.json").read_text(encoding="utf-8")))

    def read(self, depth: int, positions: Rows, width: int) -> Tensor:
        """The (positions, width) states of some tokens."""
        # Mapped afresh for each batch, so that pages once read don't stay in this process.
        states = np.memmap(self.folder / f"{depth}.f16", np.float16, "r").reshape(-1, width + 1)
        return _unpacked(torch.from_numpy(np.asarray(states[positions])))


@dataclass(frozen=True)
class Corpus:
    """Tokenised texts, and the original model that gives their states."""

    teacher: Backbone
    tokens: Tokens
    cache: StateCache | None = None

    @classmethod
    def of(cls, teacher: Backbone, texts: Sequence[Text]) -> Self:
        return cls(teacher, teacher.tokenize(texts))

    def __len__(self) -> int:
        return len(self.tokens)

    def head(self, tokens: int | None) -> Self:
        """The first texts that fit into so many tokens, and at least one. `None` is all."""
        if tokens is None:
            return self
        return replace(self, tokens=self.tokens.head(max(1, self.tokens.rows_within(tokens))))

    def cached(self, folder: Path, depths: Sequence[int], budget: int) -> Self:
        """Store the states at `depths` for as many texts as fit into `budget` bytes."""
        token_bytes = 2 * (self.teacher.width + 1)
        kept = self.tokens.head(self.tokens.rows_within(budget // (token_bytes * len(depths))))
        with atomic_path(folder) as draft, ExitStack() as stack:
            draft.mkdir()
            # Plain writes, because a full disk under a writable map is a SIGBUS, not an error.
            files = {d: stack.enter_context((draft / f"{d}.f16").open("wb")) for d in depths}
            for rows in progress(list(length_batches(kept.lengths)), "caching states"):
                for depth, states in self._compute(rows, depths).items():
                    for row, text in zip(rows, states.cpu().numpy(), strict=True):
                        start, end = kept.offsets[row : row + 2]
                        files[depth].seek(start * token_bytes)
                        files[depth].write(text[: end - start].tobytes())
            index = {"rows": len(kept), "depths": list(depths)}
            (draft / "index.json").write_text(json.dumps(index), encoding="utf-8")
        return replace(self, cache=StateCache.open(folder))

    def batches(self, depth: int) -> Iterator[Batch]:
        """Batches that cover the texts, with the original's states at `depth`."""
        for batch in self.teacher.batches(self.tokens):
            yield batch.at(depth, self.states(batch.rows, [depth])[depth])

    def states(self, rows: Rows, depths: Sequence[int]) -> dict[int, Tensor]:
        """The original's (batch, length, width) states at each depth.

        Computed states are rounded as cached ones are, so results don't depend on the budget.
        """
        device = self.teacher.device
        width = self.teacher.width
        mask = torch.from_numpy(self.tokens.locate(rows)[1]).to(device)
        states = {depth: torch.zeros(*mask.shape, width, device=device) for depth in depths}
        stored = np.zeros(len(rows), bool)
        if self.cache and set(depths) <= set(self.cache.depths):
            stored = rows < self.cache.rows
        if self.cache and stored.any():
            positions, _ = self.tokens.locate(rows[stored])
            slots = mask & torch.from_numpy(stored).to(device)[:, None]
            for depth in depths:
                states[depth][slots] = self.cache.read(depth, positions, width).to(device)
        if not stored.all():
            missing = torch.from_numpy(~stored).to(device)
            for depth, computed in self._compute(rows[~stored], depths).items():
                states[depth][missing, : computed.shape[1]] = _unpacked(computed)
        return states

    @torch.no_grad()
    def _compute(self, rows: Rows, depths: Sequence[int]) -> dict[int, Tensor]:
        """Run the original once for all depths, and pack its states."""
        states = self.teacher.states(self.teacher.batch(self.tokens, rows), depths)
        for depth in depths:
            if not states[depth].isfinite().all():
                raise InputError(f"The model's states at depth {depth} aren't finite.")
        return {depth: _packed(states[depth]) for depth in depths}


def _packed(states: Tensor) -> Tensor:
    """(..., width + 1) in float16: each state over a power of two, and then that power.

    It is 0 but for a state that float16 can't hold, as Gemma has.
    """
    powers = (states.abs().amax(-1, keepdim=True).float() / 2**15).log2().ceil().clamp(min=0)
    return torch.cat([states / 2**powers, powers], -1).half()


def _unpacked(packed: Tensor) -> Tensor:
    return packed[..., :-1].float() * 2 ** packed[..., -1:].float()
