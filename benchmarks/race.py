"""From texts to a validation cosine of 0.94: `conceptualize`, and the paper in a plain loop."""

import time
from collections.abc import Iterator

from benchmarks.plain import PlainLoop
from benchmarks.setting import CONCEPTS, FIT_CUT, FIT_TEXTS, Setting
from benchmarks.timing import Row, ratio, seconds
from conceptlayers.backbones.corpus import Corpus
from conceptlayers.backbones.loading import load_backbone
from conceptlayers.bottleneck.layer import Bottleneck
from conceptlayers.bottleneck.network import Network
from conceptlayers.bottleneck.recipes import Pool, Site, build_layer, choose_concepts
from conceptlayers.bottleneck.settings import RECIPES
from conceptlayers.ontology.vocabulary import Vocabulary

_GOAL, _PATIENCE = 0.94, 20
_EPOCHS, _WARMUP = 15, 500  # as published


def race(setting: Setting) -> Iterator[Row]:
    """The peer takes so long that it runs once, between two runs of ours."""

    def fit() -> None:
        setting.fitted = setting.fit()

    work = f"from texts to a cosine of {_GOAL}, times as fast as the paper in the plain loop"
    setting.peer.encode(setting.texts[:4])
    ours = [seconds(fit)]
    if (reached := setting.cosine(setting.fitted.encode(setting.validation))) < _GOAL:
        yield Row(work, "not reached", f"{reached:.4f} in {ours[0]:.0f} s")
        return
    spent, epochs, theirs = _published(setting, _PATIENCE * ours[0])
    ours.append(seconds(fit))
    yield Row(
        work,
        "over " * (theirs < _GOAL) + ratio([spent, spent], ours),
        f"{reached:.4f} in {ours[0]:.0f} and {ours[1]:.0f} s, against {theirs:.4f} "
        f"in {spent:.0f} s and {epochs:.1f} epochs",
    )


def papers_layer(site: Site, count: int) -> Bottleneck:
    """The published recipe's layer, searched from the root of the packaged ontology."""
    recipe, graph = RECIPES["paper"], Vocabulary.of(None).graph
    pool = Pool({}, graph=graph, initial=[graph.graph["root"]])
    names, vectors = choose_concepts(site, pool, count, recipe.selection, recipe.grounded)
    return build_layer(site, names, vectors, recipe.decoder, recipe.calibrated)


def _published(setting: Setting, limit: float) -> tuple[float, float, float]:
    """Seconds, epochs and cosine, at the goal or the limit. The clock stops to validate."""
    start, texts = time.perf_counter(), setting.texts[:FIT_TEXTS]
    original = load_backbone(setting.peer, device="cpu", precision="float32")
    corpus = Corpus.of(original, texts).cached(
        setting.new_path("states"), [FIT_CUT, original.depth], 10**10
    )
    layer = papers_layer(Site.measure(Network(original), FIT_CUT, corpus), CONCEPTS)
    loop = PlainLoop(setting.peer, FIT_CUT, layer)
    for epochs in loop.steps(texts, _EPOCHS, _WARMUP):
        spent = time.perf_counter() - start
        if spent >= limit or epochs.is_integer():
            cosine = setting.cosine(loop.student.encode(setting.validation))
            if spent >= limit or cosine >= _GOAL:
                break
            start = time.perf_counter() - spent
    return spent, epochs, cosine
