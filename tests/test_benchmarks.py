"""That the benchmarks compare like with like. Nothing here is timed."""

import time

import numpy as np
import pytest
from torch.utils.flop_counter import FlopCounterMode

from benchmarks.__main__ import BENCHMARKS
from benchmarks.plain import PlainLoop
from benchmarks.race import papers_layer
from benchmarks.timing import CPU_TIME, alternate, ratio
from benchmarks.welds import operations
from conceptlayers.backbones.corpus import Corpus
from conceptlayers.bottleneck.network import Network
from conceptlayers.bottleneck.recipes import Site
from conceptlayers.bottleneck.weld.schedule import Schedule
from conceptlayers.bottleneck.weld.training import distillation_loss, weld


def test_jobs_take_turns_and_ratios_pair_their_rounds():
    calls = []
    times = alternate({name: lambda name=name: calls.append(name) for name in "ab"}, rounds=3)
    assert "".join(calls) == "abbaab"
    assert [len(times[name]) for name in "ab"] == [3, 3]
    assert ratio([2, 30, 400], [1, 10, 40]) == "3.00 (2.00-10.00)"


def test_cpu_time_leaves_out_waiting():
    jobs = {"wait": lambda: time.sleep(0.3)}
    assert alternate(jobs, 1, CPU_TIME)["wait"][0] < 0.25 < alternate(jobs, 1)["wait"][0]


def test_the_command_imports_and_the_races_peer_gets_the_papers_layer(original, corpus):
    assert "race" in BENCHMARKS
    layer = papers_layer(Site.measure(original, 5, corpus), 4)
    assert (layer.recipe, layer.names[0], len(layer.names)) == ("paper", "Topics", 4)


def test_the_plain_loop_minimises_our_loss(conceptualized, backbone, texts):
    loop = PlainLoop(backbone.model, 5, conceptualized.layers[5])
    ours = distillation_loss(conceptualized, Corpus.of(backbone, texts), np.arange(len(texts)))
    assert loop.loss(texts).item() == pytest.approx(ours.item(), rel=1e-3)
    before = loop.loss(texts[:4]).item()
    assert list(loop.steps(texts[:4], epochs=2, warmup=0)) == [1, 2]
    assert loop.loss(texts[:4]).item() < before


@pytest.mark.parametrize("cut", [4, 5])
def test_a_weld_is_credited_with_no_more_work_than_torch_counts(conceptualized, corpus, cut):
    network, text = (
        Network(conceptualized.original, {cut: conceptualized.layers[5]}),
        corpus.head(1),
    )
    with FlopCounterMode(display=False) as counter:
        weld(network, [text], Schedule(None, 1))
    assert 0.95 < operations(network) * len(text.tokens.ids) / counter.get_total_flops() <= 1
