import os
from pathlib import Path

import pandas as pd
import pytest
from hypothesis import settings

from conceptlayers.studies.sources import DEMO

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=50)
settings.load_profile("seeded")

MINILM = "sentence-transformers/all-MiniLM-L6-v2"
ROOT = Path(__file__).parents[1]
NAMES = ["Economy", "Sports", "Food", "Science", "War", "Music", "Travel", "Health", "Law", "Art"]


def demo_rows(name, split="train"):
    return pd.read_csv(DEMO / name / f"{split}.tsv", sep="\t")


@pytest.fixture
def no_data_folder(monkeypatch):
    monkeypatch.delenv("CONCEPTLAYERS_DATA", raising=False)


@pytest.fixture(scope="session")
def real_data():
    if not (root := os.environ.get("CONCEPTLAYERS_DATA")):
        pytest.skip("CONCEPTLAYERS_DATA doesn't name a folder of real data")
    return Path(root)


@pytest.fixture(scope="session")
def backbone():
    from conceptlayers.backbone import Backbone

    return Backbone.load(MINILM, device="cpu", precision="float32")


@pytest.fixture(scope="session")
def original(backbone):
    from conceptlayers.model import ConceptModel

    return ConceptModel(backbone)


@pytest.fixture(scope="session")
def texts():
    """Few, but of very different lengths, so that padding matters."""
    reviews = demo_rows("yelp_polarity", "test").text.tolist()
    return [*reviews[:8], "", "Good.", " ".join(reviews[8:12])]


@pytest.fixture(scope="session")
def corpus(backbone, tmp_path_factory):
    from conceptlayers.corpus import Corpus

    texts = Corpus.of(backbone, demo_rows("yelp_polarity").text.tolist()[:120])
    return texts.cached(tmp_path_factory.mktemp("cache") / "states", [4, 5, 6], 10**9)


@pytest.fixture(scope="session")
def conceptualized(original):
    """The paper's layer at 5|6, not welded."""
    from conceptlayers.concepts import concept_vectors
    from conceptlayers.layer import ConceptLayer

    layer = ConceptLayer.pseudo_inverse(NAMES, concept_vectors(original, NAMES, 5))
    return original.with_layer(5, layer)
