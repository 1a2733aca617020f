"""Embed an ontology's candidates once, for every search that grounds them in a corpus."""

import json
from pathlib import Path

from safetensors.torch import save_file

from conceptlayers.bottleneck.vectors import directions
from conceptlayers.ontology.edges import read_edges
from conceptlayers.studies.shared.candidates import Broad
from conceptlayers.studies.shared.loading import Encoder, load_original


def run(out: Path, *, encoder: Encoder, ontology: Path, candidates: Broad) -> None:
    names = candidates.names(read_edges(ontology / "edges.tsv"))
    save_file({"directions": directions(load_original(encoder), names)}, out / "all.safetensors")
    (out / "names.json").write_text(json.dumps(names), encoding="utf-8")
