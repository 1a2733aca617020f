"""A decoder's weld, on a tiny untrained model. The oracle is transformers' own logits."""

import numpy as np
import pytest
import torch
import transformers
from samples import ROOT

from conceptlayers import conceptualize
from conceptlayers.backbones.corpus import Corpus
from conceptlayers.bottleneck.weld.training import next_token_loss, weld

TINY = ROOT / "tests/formats/2-decoder/model/original"
NAMES = ["price", "food"]


@torch.no_grad()
def test_the_loss_is_the_divergence_from_the_originals_next_tokens(sentences):
    network = conceptualize(TINY, sentences, NAMES, weld_tokens=500, precision="float32")._network
    corpus = Corpus.of(network.original, sentences[:1])
    (batch,) = network.batches(sentences[:1])
    original = transformers.AutoModelForCausalLM.from_pretrained(TINY)
    wanted = original(batch.ids).logits[0].softmax(1)
    found = network.run(network.task.logits, batch)[0].softmax(1)
    expected = (wanted * (wanted / found).log()).sum(1).mean().item()
    assert expected > 0
    assert next_token_loss(network, corpus, np.arange(1)).item() == pytest.approx(expected, 0.05)


def test_a_weld_that_is_worse_than_none_is_left_out(sentences, monkeypatch, caplog):
    def ruinous(*arguments, **options):
        welded, losses = weld(*arguments, **options)
        for weight in welded.backbone.blocks[-1].parameters():
            weight.data.add_(torch.randn_like(weight))
        return welded, losses

    def perplexity(welding):
        monkeypatch.setattr("conceptlayers.bottleneck.conceptualize.weld", welding)
        model = conceptualize(TINY, sentences, NAMES, weld_tokens=500, precision="float32")
        return model.fidelity["perplexity"]

    torch.manual_seed(0)
    assert perplexity(ruinous) == perplexity(lambda network, *_, **__: (network, []))
    assert "raised the perplexity" in caplog.text
