"""Where a decoder is steered, and the statistics of its hidden states there."""

from collections.abc import Sequence

import torch
from torch import Tensor

from conceptlayers.attachment.steering import ClampingSteering
from conceptlayers.attachment.synthetic import general_texts, general_topic_sentences
from conceptlayers.backbones.backbone import Backbone

# The depths at which a decoder is steered, as shares of its own. Earlier ones cost more fluency.
_DEPTHS = (0.7, 0.8, 0.9)
_COMPONENTS = 64


def steering_depths(blocks: int) -> list[int]:
    """Where a decoder of so many blocks is steered."""
    return sorted({min(round(share * blocks), blocks - 1) for share in _DEPTHS})


def fit_clamping(model: Backbone, depths: Sequence[int]) -> ClampingSteering:
    """Estimate the mean and the principal components of a decoder's states on general texts."""
    states = token_states(model, depths, general_texts().sentences)
    centred = (states - states.mean(0)).transpose(0, 1)
    _, singular_values, components = torch.linalg.svd(centred, full_matrices=False)
    variances = singular_values.square()
    count = min(_COMPONENTS, model.width // 2)
    residual_variance = variances[:, count:].sum(1, keepdim=True) / (model.width - count)
    return ClampingSteering(
        mean=states.mean(0),
        spread=centred.norm(dim=-1).median(1).values,
        components=components[:, :count],
        shrinkage=1 - residual_variance / variances[:, :count],
        baseline=baseline_state(model, depths),
    )


def baseline_state(model: Backbone, depths: Sequence[int]) -> Tensor:
    """The (depths, width) mean state on general topics, which is subtracted from a concept's."""
    return token_states(model, depths, general_topic_sentences()).mean(0)


@torch.no_grad()
def token_states(model: Backbone, depths: Sequence[int], texts: Sequence[str]) -> Tensor:
    """The (tokens, depths, width) states of texts, without first tokens and attention sinks."""
    found = []
    for batch in model.batches(model.tokenize(texts)):
        states = model.states(batch, depths)
        sinks = torch.stack([model.sinks(depth, states[depth]) for depth in depths]).any(0)
        sinks[:, 0] = True
        stacked = torch.stack([states[depth].float() for depth in depths], 2)
        found.append(stacked[batch.mask & ~sinks].cpu())
    return torch.cat(found)
