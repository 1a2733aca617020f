"""Welding: training the suffix to make up for what a Concept Layer loses."""

import logging
import math
from collections.abc import Callable, Sequence
from itertools import accumulate, islice

import torch
from torch import Tensor
from torch.nn.functional import kl_div

from conceptlayers.backbones.corpus import Corpus
from conceptlayers.backbones.tokens import Rows
from conceptlayers.bottleneck.network import Network
from conceptlayers.bottleneck.weld.attention import Float32Attention
from conceptlayers.bottleneck.weld.checkpoint import Checkpoint
from conceptlayers.bottleneck.weld.schedule import Schedule
from conceptlayers.errors import InputError
from conceptlayers.io.progress import progress

logger = logging.getLogger(__name__)

_DISTILLED_TOKENS = 512  # of a decoder's batch, as each has logits for the whole vocabulary


def weld(
    model: Network,
    corpora: Sequence[Corpus],
    schedule: Schedule | None = None,
    *,
    seed: int = 0,
    checkpoint: Checkpoint | None = None,
    after_step: Callable[[Network, int], None] | None = None,
) -> tuple[Network, list[float]]:
    """A copy of `model` with the blocks after its deepest layer trained, and each step's loss.

    Everything before that layer stays frozen, or its concept vectors would go stale.
    `after_step` gets the model as it then is, and the number of tokens that it has been welded on.
    """
    if not model.cuts:
        raise InputError("There is no Concept Layer to weld.")
    schedule = schedule or Schedule()
    cut = model.cuts[-1]
    student = Network(model.original, model.layers, model.backbone.fork(cut))
    suffix = student.backbone.blocks[cut:].requires_grad_(True)
    optimizer = torch.optim.AdamW(
        suffix.parameters(), weight_decay=schedule.weight_decay, fused=True
    )

    loss_of = next_token_loss if model.task.generates else distillation_loss
    lengths = [corpus.tokens.lengths for corpus in corpora]
    sizes = (int(lengths[source][rows].sum()) for source, rows in schedule.batches(lengths, seed))
    tokens_after = list(accumulate(sizes))
    steps = len(tokens_after)
    losses = checkpoint.restore(optimizer) if checkpoint else []
    if done := len(losses):
        logger.warning("resuming the weld at step %d of %d", done, steps)
    remaining = islice(schedule.batches(lengths, seed), done, None)
    for step, (source, rows) in enumerate(progress(remaining, "welding", steps - done), done):
        with Float32Attention():
            loss = loss_of(student, corpora[source], rows)
        if not loss.isfinite():
            raise InputError(f"The weld diverged at step {step}. Lower its learning rate.")
        loss.backward()
        optimizer.param_groups[0]["lr"] = schedule.rate(step, steps)
        optimizer.step()
        optimizer.zero_grad()
        losses.append(loss.item())
        if after_step:
            after_step(student, tokens_after[step])
        if checkpoint:
            checkpoint.offer(optimizer, losses)
    suffix.requires_grad_(False)
    return student, losses


def distillation_loss(student: Network, corpus: Corpus, rows: Rows) -> Tensor:
    """The mean squared error to the original's states, over tokens and the suffix's stages.

    Where the output is read from a few tokens, their error counts as much again as that of all.
    """
    first = student.cuts[0]
    stages = range(student.cuts[-1] + 1, student.backbone.depth + 1)
    original = corpus.states(rows, [first, *stages])
    batch = student.backbone.batch(corpus.tokens, rows).at(first, original[first])
    states = student.states(batch, stages)
    focus = student.task.focus(batch.ids)
    errors = []
    for depth in stages:
        difference = states[depth] - original[depth]
        ordinary = corpus.teacher.carried(batch, depth, original[depth]).ordinary
        errors.append(difference[ordinary].square().mean())
        if focus is not None and (focus & ordinary).any():
            errors.append(difference[focus & ordinary].square().mean())
    return torch.stack(errors).mean()


def next_token_loss(student: Network, corpus: Corpus, rows: Rows) -> Tensor:
    """A decoder's mean divergence from the original's distribution of the next token.

    States that are close can still give a poor distribution, so a decoder isn't welded on them.
    """
    first, last = student.cuts[0], student.backbone.depth
    original = corpus.states(rows, [first, last])
    batch = student.backbone.batch(corpus.tokens, rows)
    stride = math.ceil(int(batch.mask.sum()) / _DISTILLED_TOKENS)
    chosen = batch.mask & ((batch.mask.flatten().cumsum(0).view_as(batch.mask) - 1) % stride == 0)
    task, teacher = student.task, corpus.teacher
    head = task.model.get_output_embeddings()
    with torch.no_grad():
        wanted = teacher.run(teacher.task.token_embeddings, batch.at(last, original[last]))
    found = student.run(task.token_embeddings, batch.at(first, original[first]))
    found, wanted = (
        head(states[chosen].to(head.weight)).float().log_softmax(1) for states in (found, wanted)
    )
    return kl_div(found, wanted, reduction="batchmean", log_target=True)
