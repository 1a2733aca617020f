"""Concept vectors: where the prefix puts a concept's name, definition or example texts."""

from collections.abc import Mapping, Sequence

import torch
from torch import Tensor

from conceptlayers.backbone import masked_mean
from conceptlayers.errors import InputError
from conceptlayers.model import ConceptModel

# Names alone, or each name with a definition or with example texts.
Concepts = Sequence[str] | Mapping[str, str | Sequence[str]]


def concept_vectors(
    model: ConceptModel, concepts: Concepts, cut: int, *, centre: Tensor | None = None
) -> Tensor:
    """(concepts, width) unit vectors, on the CPU: the mean over each concept's texts.

    The paper's vector of a text is the mean of all its tokens' states. Given a corpus's mean state
    as `centre`, it is the mean of the content tokens less that centre. This drops what all short
    texts share, which otherwise makes every concept point nearly the same way.
    """
    backbone = model.backbone
    described = _descriptions(concepts)
    texts = [text for _, examples in described for text in examples]
    owners = torch.tensor([i for i, (_, examples) in enumerate(described) for _ in examples])
    tokens = backbone.tokenize(texts)
    pooled = torch.empty(len(texts), backbone.width)
    for rows, states, mask in model.stream(texts, cut):
        content = backbone.content_mask(*backbone.pad(tokens, rows))
        if not (filled := content.any(1).cpu().numpy()).all():
            name, _ = described[owners[rows[~filled][0]]]
            raise InputError(f"The concept {name!r} has a text with no words in it.")
        pooled[rows] = masked_mean(states, mask if centre is None else content).cpu()
    if centre is not None:
        pooled -= centre.float()
    sums = torch.zeros(len(described), backbone.width).index_add_(0, owners, pooled)
    return torch.nn.functional.normalize(sums, dim=1)


def _descriptions(concepts: Concepts) -> list[tuple[str, Sequence[str]]]:
    if isinstance(concepts, str) or not concepts:
        raise InputError("Expected a list of concept names, or a mapping of names to texts.")
    pairs = concepts.items() if isinstance(concepts, Mapping) else ((n, n) for n in concepts)
    described = [(name, [texts] if isinstance(texts, str) else texts) for name, texts in pairs]
    for name, examples in described:
        if not examples:
            raise InputError(f"The concept {name!r} has no example texts.")
    return described
