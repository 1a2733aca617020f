"""Finding any model's blocks. The oracle is the model's own forward pass, with a plain hook."""

import numpy as np
import pytest
import torch
from numpy.testing import assert_allclose
from tiny import untrained

from conceptlayers import InputError
from conceptlayers.backbones.corpus import Corpus
from conceptlayers.backbones.loading import load_backbone
from conceptlayers.backbones.tasks import Classifier
from conceptlayers.bottleneck.layer import Bottleneck
from conceptlayers.bottleneck.network import Network

TEXTS = ["The soldiers fought a war.", "Das Essen war gut, but the food was far too dear."]
STACKS = "bert distilbert mpnet roberta xlm-roberta modernbert electra deberta-v2 roformer"


@pytest.mark.parametrize("kind", STACKS.split())
@pytest.mark.parametrize("head", ["SequenceClassification", "TokenClassification", "MaskedLM"])
@torch.no_grad()
def test_a_plain_stack_runs_with_a_layer_from_tokens_or_from_cached_states(backbone, kind, head):
    model = untrained(kind, f"For{head}")
    opened = load_backbone(model, tokenizer=backbone.tokenizer, device="cpu", precision="float32")
    layer = Bottleneck.pseudo_inverse("abcdefgh", torch.randn(8, 32))
    network = Network(opened).with_layer(2, layer)

    inputs = backbone.tokenizer(TEXTS, padding=True, return_tensors="pt")
    inputs.pop("token_type_ids")
    unchanged = model(**inputs).logits
    block = model.base_model.get_submodule(opened._blocks_path)[2]
    block.register_forward_pre_hook(lambda _, given: (layer(given[0]), *given[1:]))
    expected = model(**inputs).logits
    kept = inputs.attention_mask.bool() if expected.ndim == 3 else slice(None)
    assert not np.allclose(expected[kept], unchanged[kept], atol=0.05)

    for source, tolerance in ((TEXTS, 1e-4), (Corpus.of(opened, TEXTS), 0.03)):
        (batch,) = network.batches(source)
        assert_allclose(
            network.run(opened.task.logits, batch)[kept], expected[kept], atol=tolerance
        )
    assert opened.model(**inputs).logits.equal(unchanged), "outside a route, gates do nothing"


@pytest.mark.parametrize(
    ("kind", "sizes", "reason"),
    [
        ("albert", {}, "no single list"),
        ("bert", {"num_hidden_layers": 1}, "two or more blocks"),
        ("t5", {"d_ff": 8}, "an encoder and a decoder"),
        ("longformer", {"attention_window": 64}, "one state for each token"),
        ("deberta-v2", {"conv_kernel_size": 3}, "changes the states between"),
    ],
)
def test_any_other_model_is_refused(backbone, kind, sizes, reason):
    with pytest.raises(InputError, match=f"Can't cut a '{kind}' model: .*{reason}"):
        load_backbone(untrained(kind, "", **sizes), tokenizer=backbone.tokenizer)


@pytest.mark.parametrize(
    ("kind", "settings", "expected"),
    [
        ("modernbert", {"classifier_pooling": "cls"}, [[True, False]]),
        ("modernbert", {"classifier_pooling": "mean"}, None),
        ("gpt2", {}, None),
    ],
)
def test_the_first_token_counts_more_only_where_the_head_reads_it(kind, settings, expected):
    task = Classifier(untrained(kind, "ForSequenceClassification", **settings), tokenizer=None)
    focus = task.focus(torch.ones(1, 2))
    assert (None if focus is None else focus.tolist()) == expected
