"""Do the concepts that contribute most point at the words on which a prediction rests?

A contribution is measured by an edit inside the layer, so another such edit could only confirm it.
This deletes words from the text instead, and runs the whole model again.
"""

from pathlib import Path

import numpy as np
import pandas as pd
import torch
from torch import Tensor, nn

from conceptlayers.auditing.contributions import contributions
from conceptlayers.backbones.batch import Batch
from conceptlayers.backbones.tasks import Inputs
from conceptlayers.backbones.words import Alignment, Words
from conceptlayers.bottleneck.editing import LayerEdit, LayerFindings
from conceptlayers.bottleneck.heads import Head
from conceptlayers.bottleneck.network import Network
from conceptlayers.studies.shared.loading import Encoder, load_network
from conceptlayers.studies.shared.metrics import estimate

_VARIANTS = ["main", "random_concepts", "random_words", "gradient"]


def run(
    out: Path,
    *,
    encoder: Encoder,
    model: Path,
    data: Path,
    heads: Path,
    rows: int,
    removed: int,
    resamples: int,
    seed: int,
) -> None:
    """Compare the drops in the predicted class's probability, on the first test `rows`."""
    network = load_network(encoder, model)
    head = Head.load(heads / "0.safetensors")
    texts = pd.read_parquet(data / "test.parquet")["text"].head(rows)
    rng = np.random.default_rng(seed)
    drops = pd.DataFrame([deletion_drops(network, head, text, removed, rng) for text in texts])

    figures = {(variant, "probability_drop"): drops[variant] for variant in _VARIANTS}
    figures["main", "probability_drop_delta"] = drops["main"] - drops["random_concepts"]
    figures["gradient", "probability_drop_delta"] = drops["main"] - drops["gradient"]
    table = [
        {"variant": variant, "metric": metric, "k": removed}
        | estimate(values.to_numpy(), resamples, seed)
        for (variant, metric), values in figures.items()
    ]
    pd.DataFrame(table).to_csv(out / "test.csv", index=False)


@torch.no_grad()
def deletion_drops(
    network: Network, head: nn.Module, text: str, removed: int, rng: np.random.Generator
) -> dict[str, float]:
    """Measure what a text's prediction loses when each variant deletes the words that it chose.

    All variants delete equally many: `removed`, or fewer if the text has fewer concepts or words.
    """
    backbone = network.backbone
    (batch,) = network.stream([backbone.prompted(text)], network.cuts[-1])
    words = Alignment.of(backbone, text, batch.body[0]).all_words()
    if not words.spans:
        return dict.fromkeys(_VARIANTS, 0.0)

    def probabilities(inputs: Inputs) -> Tensor:
        return torch.softmax(head(network.task.embed(inputs).cpu()), 1)

    before = network.run(probabilities, batch)[0]
    predicted = int(before.argmax())
    findings = LayerFindings(network, [backbone.prompted(text)], None)
    (effects,) = torch.from_numpy(
        contributions(findings, LayerEdit(network, {}, None), probabilities)
    )
    present = effects.any(1).nonzero()[:, 0]
    ranked = present[effects[present, predicted].argsort(descending=True)].tolist()
    count = min(removed, len(ranked), len(words.spans))
    members = words.members.to(backbone.device)
    scores = network.layers[batch.depth].word_scores(batch, 0, members)
    saliency = members.float() @ _gradient_times_state(network, head, batch, predicted)
    chosen = {
        "main": _strongest_words(scores, ranked[:count]),
        "random_concepts": _strongest_words(scores, rng.permutation(ranked)[:count].tolist()),
        "random_words": rng.permutation(len(words.spans))[:count].tolist(),
        "gradient": saliency.topk(count).indices.tolist(),
    }
    shortened = [backbone.prompted(_without(words, places)) for places in chosen.values()]
    after = torch.softmax(head(torch.from_numpy(network.embeddings(shortened))), 1)
    return dict(zip(chosen, (before - after)[:, predicted].tolist(), strict=True))


def _strongest_words(scores: Tensor, concepts: list[int]) -> list[int]:
    """Give each concept in turn its best word that is still free, by (words, concepts) scores."""
    chosen: list[int] = []
    for concept in concepts:
        best_first = scores[:, concept].argsort(descending=True).tolist()
        chosen.append(next(word for word in best_first if word not in chosen))
    return chosen


def _gradient_times_state(network: Network, head: nn.Module, batch: Batch, label: int) -> Tensor:
    """Score the (length,) tokens of one text by how much their states raise a class's logit."""
    states = batch.states.detach().clone().requires_grad_()
    with torch.enable_grad():
        embedding = network.run(network.task.embed, batch.at(batch.depth, states, batch.sinks))
        logits = head(embedding.cpu())[0]
        (gradient,) = torch.autograd.grad(logits[label] - logits.mean(), states)
    return (gradient * batch.states).sum(-1)[0].float()


def _without(words: Words, places: list[int]) -> str:
    """Delete some words. What the model never read goes too, or it would move up into view."""
    text = words.text[: words.spans[-1][1]]
    for start, end in sorted((words.spans[place] for place in places), reverse=True):
        text = text[:start] + text[end:]
    return text
