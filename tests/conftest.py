import gc
import hashlib
import json
import os
import shutil
from pathlib import Path

import numpy as np
import pytest
from hypothesis import settings
from samples import MINILM, NAMES, ROOT, SST2, demo_rows

# Two test processes run side by side, and torch would give each all of the cores.
os.environ.setdefault("OMP_NUM_THREADS", "1")
gc.set_threshold(50_000)  # as the command sets it

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=50)
settings.load_profile("seeded")

MANY = 30  # Fewer texts are quicker to embed again than to remember.


def pytest_collection_modifyitems(items):
    """Start with the files that run Snakemake, so that no process is left with one at the end."""
    items.sort(key=lambda item: not hasattr(item.module, "snakemake"))


@pytest.fixture(scope="session", autouse=True)
def wandb_home(tmp_path_factory):
    """W&B stages artifacts in the user's home otherwise."""
    for name in ("WANDB_DATA_DIR", "WANDB_CACHE_DIR"):
        os.environ[name] = str(tmp_path_factory.mktemp("wandb"))


@pytest.fixture(scope="session", autouse=True)
def remembering_judge(pytestconfig):
    """Many fits ask the default judge the same questions, and it answers each only once.

    All test processes share the answers, in pytest's cache, until the judge's code or the pinned
    packages change. The fixture's value is the method that remembers nothing.
    """
    from conceptlayers.studies.engine.code import code_digests
    from conceptlayers.studies.reading.caching import VectorCache
    from conceptlayers.tagging.nli import DEFAULT_JUDGE, NliJudge

    made_by = f"{code_digests(NliJudge.__module__)} {(ROOT / 'requirements.txt').read_text()}"
    file = pytestconfig.cache.mkdir("judge") / hashlib.sha256(made_by.encode()).hexdigest()
    entails = NliJudge.entails

    def remembered(judge, pairs):
        if judge.source != DEFAULT_JUDGE or not pairs:
            return entails(judge, pairs)

        def ask(keys):
            return entails(judge, [tuple(json.loads(key)) for key in keys])

        # A connection serves one thread, and the app has many.
        return VectorCache(file).get([*map(json.dumps, pairs)], ask)[:, 0]

    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(NliJudge, "entails", remembered)
        yield entails


@pytest.fixture(scope="session", autouse=True)
def remembering_encoders():
    """Many fits embed the same names and the same corpus, which each encoder now does once.

    Passages are remembered only as a whole list, so a text's batch could still change its result.
    """
    from conceptlayers.tagging.encoder import TransformerEncoder

    compute, memories = TransformerEncoder._embeddings, {}

    def memory_of(encoder):
        """Encoders that agree on a sentence to the last bit are copies of one."""
        signature = compute(encoder, ["Which encoder is this?"], "float32").tobytes()
        return memories.setdefault(signature, {})

    def embed(encoder, texts, precision="float32"):
        known = memory_of(encoder) if len(texts) >= MANY else {}
        if (call := (precision, *texts)) not in known:
            known[call] = compute(encoder, texts, precision)
        return known[call].copy()

    def embed_names(encoder, names):
        if len(names) < MANY:
            return compute(encoder, names, "float32")
        known = memory_of(encoder)
        if new := [name for name in names if name not in known]:
            known.update(zip(new, compute(encoder, new, "float32"), strict=True))
        return np.stack([known[name] for name in names])

    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(TransformerEncoder, "embed", embed)
        patch.setattr(TransformerEncoder, "embed_names", embed_names)
        yield


@pytest.fixture
def small_sample(monkeypatch):
    """Detect encodings from 64 KB, so that a small file can show that the rest is streamed."""
    monkeypatch.setattr("conceptlayers.io.decoding._SAMPLE", 2**16)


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
    from conceptlayers.backbones.loading import load_backbone

    return load_backbone(MINILM, device="cpu", precision="float32")


@pytest.fixture(scope="session")
def original(backbone):
    from conceptlayers.bottleneck.network import Network

    return Network(backbone)


@pytest.fixture(scope="session")
def texts():
    """Few, but of very different lengths, so that padding matters."""
    reviews = demo_rows("yelp_polarity", "test").text.tolist()
    return [*reviews[:8], "", "Good.", " ".join(reviews[8:12])]


@pytest.fixture(scope="session")
def corpus(backbone, tmp_path_factory):
    from conceptlayers.backbones.corpus import Corpus

    texts = Corpus.of(backbone, demo_rows("yelp_polarity").text.tolist()[:120])
    return texts.cached(tmp_path_factory.mktemp("cache") / "states", [4, 5, 6], 10**9)


@pytest.fixture(scope="session")
def conceptualized(original):
    """The paper's layer at 5|6, not welded."""
    from conceptlayers.bottleneck.layer import Bottleneck
    from conceptlayers.bottleneck.vectors import plain_vectors

    layer = Bottleneck.pseudo_inverse(NAMES, plain_vectors(original, NAMES, 5))
    return original.with_layer(5, layer)


@pytest.fixture(scope="session")
def sentences():
    return demo_rows("restaurant_aspects").text.tolist()


@pytest.fixture(scope="session")
def fitted(backbone, sentences):
    """A model as a user gets it, from few candidates and a short weld."""
    from conceptlayers import conceptualize
    from conceptlayers.ontology.edges import general_ontology

    return conceptualize(
        backbone.model,
        [*sentences, *demo_rows("ag_news").text[:100]],
        40,
        include={"price": "price", "sport": ["a football match", "the tennis final"]},
        ontology=sorted(general_ontology())[::10],
        weld_tokens=8000,
        precision="float32",
    )


@pytest.fixture(scope="session")
def attached(backbone, sentences):
    """Tests that change its concepts take a `copy.copy`."""
    from conceptlayers import attach

    texts = [*sentences, *demo_rows("ag_news").text[:80]]
    return attach(backbone.model, texts, 10, include=["price", "service", "football"])


@pytest.fixture(scope="session")
def attached_classifier(sentences):
    from conceptlayers import attach

    return attach(SST2, sentences[::2], ["price", "service", "food"], device="cpu")


@pytest.fixture(scope="session")
def saved(fitted, tmp_path_factory):
    folder = tmp_path_factory.mktemp("saved") / "model"
    fitted.save_pretrained(folder)
    return folder


@pytest.fixture
def page():
    """A tab in headless Chromium."""
    from playwright.sync_api import sync_playwright

    if not (chromium := shutil.which("chromium") or shutil.which("google-chrome")):
        pytest.skip("Chromium is not installed")
    flags = ["--disable-background-networking", "--disable-component-update", "--disable-quic"]
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=chromium, args=flags)
        yield browser.new_page()
        browser.close()
