"""Choose a concept set for a cut, and measure the corpus's states there."""

import json
from pathlib import Path

from safetensors.torch import load_file, save_file
from torch import Tensor

from conceptlayers.bottleneck.recipes import Pool, Site, choose_concepts
from conceptlayers.bottleneck.settings import Selection
from conceptlayers.ontology.descriptions import describe
from conceptlayers.ontology.edges import read_edges
from conceptlayers.ontology.twins import without_twins
from conceptlayers.studies.shared.candidates import Broad, Reachable, at_least
from conceptlayers.studies.shared.loading import Encoder, Texts, load_corpus, load_network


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
    include: tuple[str, ...] = (),
    ontology: Path | None = None,
    candidates: Reachable | Broad | None = None,
    ground: bool = False,
    known: Path | None = None,
    seed: int = 0,
) -> None:
    """With no ontology, the concepts are just those to `include`. `known` has directions."""
    prefix = load_network(encoder, model)
    site = Site.measure(prefix, cut, load_corpus(prefix, context, "train").head(context_tokens))
    own = describe(include)
    directions = _directions(known) if known else {}
    pool = Pool(own, directions=directions)
    if ontology and isinstance(candidates, Reachable):
        graph, initial = candidates.start(read_edges(ontology / "edges.tsv"))
        pool = Pool(own, graph=graph, initial=initial)
    elif ontology and candidates:
        offered = describe(at_least(count, candidates, read_edges(ontology / "edges.tsv")))
        pool = Pool(own, without_twins(prefix.backbone, own, offered), directions=directions)

    names, vectors = choose_concepts(site, pool, count, selection, ground, seed)
    site.moments.save(out / "moments.safetensors")
    save_file({"vectors": vectors}, out / "vectors.safetensors")
    (out / "concepts.json").write_text(json.dumps(names, indent=1), encoding="utf-8")


def _directions(folder: Path) -> dict[str, Tensor]:
    """What the stage `directions` wrote, by name."""
    names = json.loads((folder / "names.json").read_bytes())
    return dict(zip(names, load_file(folder / "all.safetensors")["directions"], strict=True))
