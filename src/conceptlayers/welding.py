"""Welding: training the suffix to make up for what a Concept Layer loses."""

from collections.abc import Sequence

import torch
from torch import Tensor

from conceptlayers.corpus import Corpus
from conceptlayers.errors import InputError
from conceptlayers.model import ConceptModel
from conceptlayers.progress import progress
from conceptlayers.schedule import Schedule
from conceptlayers.tokens import Rows


def weld(
    model: ConceptModel,
    corpora: Sequence[Corpus],
    schedule: Schedule | None = None,
    *,
    seed: int = 0,
) -> tuple[ConceptModel, list[float]]:
    """A copy of `model` with the blocks after its deepest layer trained, and each step's loss.

    Everything before that layer stays frozen, or its concept vectors would go stale.
    """
    if not model.cuts:
        raise InputError("There is no Concept Layer to weld.")
    schedule, cut = schedule or Schedule(), model.cuts[-1]
    student = ConceptModel(model.backbone.fork(cut), model.layers)
    suffix = student.backbone.blocks[cut:].requires_grad_(True)
    optimizer = torch.optim.AdamW(
        suffix.parameters(), weight_decay=schedule.weight_decay, fused=True
    )

    lengths = [corpus.tokens.lengths for corpus in corpora]
    steps = sum(1 for _ in schedule.batches(lengths, seed))
    losses = []
    for step, (source, rows) in enumerate(
        progress(schedule.batches(lengths, seed), "welding", steps)
    ):
        loss = distillation_loss(student, corpora[source], rows)
        if not loss.isfinite():
            raise InputError(f"The weld diverged at step {step}. Lower its learning rate.")
        loss.backward()
        optimizer.param_groups[0]["lr"] = schedule.rate(step, steps)
        optimizer.step()
        optimizer.zero_grad()
        losses.append(loss.item())
    suffix.requires_grad_(False)
    return student, losses


def distillation_loss(student: ConceptModel, corpus: Corpus, rows: Rows) -> Tensor:
    """The mean squared error to the original's states, over tokens and the suffix's stages."""
    first, cut = student.cuts[0], student.cuts[-1]
    stages = range(cut + 1, student.backbone.depth + 1)
    original, mask = corpus.states(rows, [first, *stages])
    with torch.no_grad():
        states = student.run(original[first], mask, first, cut)
    errors = []
    for depth in stages:
        states = student.run(states, mask, depth - 1, depth)
        errors.append((states - original[depth])[mask].square().mean())
    return torch.stack(errors).mean()
