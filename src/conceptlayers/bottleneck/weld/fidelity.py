"""How close a conceptualized model stays to its original, on texts that it wasn't fitted on."""

import numpy as np
import torch
from torch import Tensor

from conceptlayers.backbones.corpus import Corpus
from conceptlayers.bottleneck.network import Network
from conceptlayers.bottleneck.weld.neighbours import neighbours_kept

_INDEX_TOKENS = 100_000


@torch.no_grad()
def measure_fidelity(network: Network, held_out: Corpus, train: Corpus) -> dict[str, float]:
    """The cosine of embeddings, and how well a head's answers or else nearest texts are kept."""
    original = Network(network.original)
    old_embeddings, old_answers = _outputs(original, held_out)
    new_embeddings, new_answers = _outputs(network, held_out)
    cosines = torch.cosine_similarity(old_embeddings, new_embeddings)
    figures = {"texts": len(held_out), "cosine": float(cosines.double().mean())}
    if old_answers:
        return figures | network.task.agreement(torch.cat(old_answers), torch.cat(new_answers))
    indexed = train.head(_INDEX_TOKENS)
    kept = neighbours_kept(
        queries=(old_embeddings.numpy(), new_embeddings.numpy()),
        index=(original.embeddings(indexed), network.embeddings(indexed)),
    )
    return figures | {name: float(np.mean(shares)) for name, shares in kept.items()}


@torch.no_grad()
def perplexity(network: Network, held_out: Corpus) -> float:
    """A decoder's perplexity over all tokens of some texts."""
    answers = torch.cat(_outputs(network, held_out)[1])
    return network.task.agreement(answers, answers)["perplexity"]


def _outputs(network: Network, corpus: Corpus) -> tuple[Tensor, list[Tensor]]:
    """The texts' embeddings, and each batch's answers if the model has a head."""
    task = network.task
    embeddings = torch.empty(len(corpus), task.dimension)
    answers = []
    for batch in network.stream(corpus, network.backbone.depth):
        embeddings[batch.rows] = network.run(task.embed, batch).cpu()
        found = network.run(task.answers, batch, only=task.answer_tokens(batch))
        if found is not None:
            answers.append(found.cpu())
    return embeddings, answers
