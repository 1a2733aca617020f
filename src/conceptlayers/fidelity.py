"""How close a conceptualized model stays to its original, on texts that it wasn't fitted on."""

import numpy as np
import torch
from torch import Tensor

from conceptlayers.backbone import Backbone, Classifier, MaskedModel
from conceptlayers.corpus import Corpus
from conceptlayers.neighbours import neighbours_kept
from conceptlayers.network import Network

_INDEX_TOKENS = 100_000


@torch.no_grad()
def measure_fidelity(network: Network, held_out: Corpus, train: Corpus) -> dict[str, float]:
    original, depth = network.original, network.original.depth
    figures: dict[str, list[float]] = {}
    for rows, states, mask, _ in network.stream(held_out, depth):
        before = held_out.states(rows, [depth])[0][depth]
        ids, _ = original.pad(held_out.tokens, rows)
        for name, values in _compare(original, before, states, ids, mask).items():
            figures.setdefault(name, []).extend(values.tolist())
    if not isinstance(original, Classifier | MaskedModel):
        queries, index = (
            (Network(original).embeddings(corpus), network.embeddings(corpus))
            for corpus in (held_out, train.head(_INDEX_TOKENS))
        )
        figures |= {name: kept.tolist() for name, kept in neighbours_kept(queries, index).items()}
    return {"texts": len(held_out)} | {name: float(np.mean(v)) for name, v in figures.items()}


def _compare(
    backbone: Backbone, before: Tensor, after: Tensor, ids: Tensor, mask: Tensor
) -> dict[str, Tensor]:
    """From the final states of both models, which share everything after their blocks."""
    old, new = (backbone.pool(states, mask) for states in (before, after))
    figures = {"cosine": torch.cosine_similarity(old, new)}
    if isinstance(backbone, Classifier) and backbone.model.config.problem_type != "regression":
        old, new = (backbone.predict(states) for states in (before, after))
        if backbone.independent:
            figures["agreement"] = ((old > 0.5) == (new > 0.5)).all(1)
        else:
            figures["agreement"] = old.argmax(1) == new.argmax(1)
    if isinstance(backbone, MaskedModel):
        old, new = (
            backbone.logits(s[backbone.focus(ids)]).topk(10).indices for s in (before, after)
        )
        figures["completions"] = (old[:, :, None] == new[:, None]).any(2).float().mean(1)
    return figures
