"""Our weld beside a plain loop, and beside the machine's rate of matrix multiplication."""

import statistics
from collections.abc import Iterator
from dataclasses import replace

import pandas as pd
import torch
from torch import nn

from benchmarks.plain import PlainLoop
from benchmarks.setting import CONCEPTS, WELD_DTYPE, Setting
from benchmarks.timing import Row, alternate, medians, ratio
from conceptlayers.bottleneck.layer import Bottleneck
from conceptlayers.bottleneck.network import Network
from conceptlayers.bottleneck.settings import default_schedule
from conceptlayers.bottleneck.vectors import plain_vectors
from conceptlayers.bottleneck.weld.schedule import Schedule
from conceptlayers.bottleneck.weld.training import weld
from conceptlayers.ontology.edges import general_ontology

_CUT, _EPOCHS, _SIDE, _PRODUCTS = 5, 4, 2048, 10


def against_a_plain_loop(setting: Setting) -> Iterator[Row]:
    network, texts = _unwelded(setting), setting.texts[:256]

    def ours(texts: list[str] = texts) -> None:
        weld(network, [setting.cached(texts, _CUT)], Schedule(None, _EPOCHS))

    def plain(texts: list[str] = texts) -> None:
        list(PlainLoop(setting.peer, _CUT, network.layers[_CUT]).steps(texts, _EPOCHS, 0))

    for warm_up in (ours, plain):
        warm_up(texts[:4])
    times = alternate({"ours": ours, "plain": plain}, rounds=3)
    yield Row(
        f"a weld of {_EPOCHS} epochs with its cache, times as fast as the plain loop",
        ratio(times["plain"], times["ours"]),
        f"{len(texts)} texts: {medians(times['ours'], times['plain'])}",
    )


def against_the_machine(setting: Setting) -> Iterator[Row]:
    reviews = pd.read_parquet(setting.data / "yelp_polarity/train.parquet")["text"].tolist()
    published = replace(default_schedule("paper", 1), tokens=None, epochs=1)
    yield _share_of_peak("tuned, AG News", setting, setting.texts[:500], Schedule(None, 1))
    yield _share_of_peak("paper, AG News", setting, setting.texts[:1000], published)
    yield _share_of_peak("paper, Yelp", setting, reviews[:500], published)


def _share_of_peak(name: str, setting: Setting, texts: list[str], schedule: Schedule) -> Row:
    network, corpus = _unwelded(setting), setting.cached(texts, _CUT)
    square = torch.randn(_SIDE, _SIDE, dtype=WELD_DTYPE)
    jobs = {
        "weld": lambda: weld(network, [corpus], schedule),
        "products": lambda: [square @ square for _ in range(_PRODUCTS)],
    }
    work = {
        "weld": operations(network) * len(corpus.tokens.ids),
        "products": _PRODUCTS * 2 * _SIDE**3,
    }
    times = alternate(jobs, rounds=5)
    ours, peak = ([work[name] / t / 1e9 for t in times[name]] for name in jobs)
    return Row(
        f"a weld step ({name}), as a share of the matrix-multiply rate",
        ratio(ours, peak),
        f"{statistics.median(ours):.0f} against {statistics.median(peak):.0f} GFLOP/s",
    )


def operations(network: Network) -> int:
    """In the suffix's linear maps, to weld on one token. Attention and padding count as waste.

    A weight is multiplied and added forwards, for its own gradient, and for its input's. The
    first block's queries, keys and values need no gradient for their input.
    """
    suffix = network.backbone.blocks[network.cuts[-1] :]
    weights = sum(part.weight.numel() for part in suffix.modules() if isinstance(part, nn.Linear))
    return 2 * (3 * weights - 3 * network.backbone.width**2)


def _unwelded(setting: Setting) -> Network:
    """Which concepts a layer has makes no difference to the time."""
    original, names = Network(setting.original), sorted(general_ontology())[:CONCEPTS]
    layer = Bottleneck.pseudo_inverse(names, plain_vectors(original, names, _CUT))
    return original.with_layer(_CUT, layer)
