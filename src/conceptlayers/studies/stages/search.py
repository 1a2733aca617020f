"""Choose a concept set for a cut, and measure the corpus's states there."""

import json
from collections.abc import Sequence
from pathlib import Path

import numpy as np
from safetensors.torch import save_file
from torch import Tensor

from conceptlayers.concepts import concept_vectors
from conceptlayers.moments import Moments
from conceptlayers.ontology.edges import read_edges
from conceptlayers.search import conceptual_search
from conceptlayers.selection import greedy_selection, principal_components
from conceptlayers.studies.candidates import Broad, Reachable, enough
from conceptlayers.studies.config import Components, Greedy, Search, Selection
from conceptlayers.studies.loading import Encoder, Texts, load_backbone, load_corpus, load_model


def run(
    out: Path,
    *,
    encoder: Encoder,
    model: Path | None,
    cut: int,
    context: Texts,
    context_tokens: int | None,
    selection: Selection,
    count: int,
    ontology: Path | None = None,
    candidates: Reachable | Broad | None = None,
    centred: bool = False,
    seed: int = 0,
) -> None:
    teacher = load_backbone(encoder)
    prefix, corpus = load_model(teacher, model), load_corpus(teacher, context, "train")
    moments = Moments.measure(
        prefix, corpus.head(context_tokens) if context_tokens else corpus, cut
    )

    def embed(names: Sequence[str]) -> Tensor:
        return concept_vectors(prefix, names, cut, centre=moments.mean if centred else None)

    if isinstance(selection, Components):
        names = [f"Component {rank + 1}" for rank in range(count)]
        vectors = principal_components(moments.token_covariance, count)
    else:
        assert ontology and candidates, "the plan gives these to every other method"
        edges = read_edges(ontology / "edges.tsv")
        names = enough(candidates, edges, count)
        if isinstance(selection, Search) and isinstance(candidates, Reachable):
            graph, initial = candidates.start(edges)
            names = conceptual_search(
                graph,
                lambda batch: moments.variance(embed(batch)).tolist(),
                initial,
                count,
                threshold=selection.threshold,
                step=selection.step,
            )
        elif isinstance(selection, Greedy):
            chosen = greedy_selection(embed(names), moments.token_covariance, count)
            names = [names[i] for i in chosen]
        else:
            names = [names[i] for i in np.random.default_rng(seed).permutation(len(names))[:count]]
        vectors = embed(names)

    moments.save(out / "moments.safetensors")
    save_file({"vectors": vectors.float()}, out / "vectors.safetensors")
    (out / "concepts.json").write_text(json.dumps(names, indent=1), encoding="utf-8")
