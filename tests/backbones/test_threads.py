"""One model serves many threads. No call moves it, or makes another wait."""

import copy
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
import torch
from samples import ROOT

from conceptlayers import ConceptModel
from conceptlayers.backbones.texts import call_tokenizer, unshared

TEXTS = ["The price was high. Good food.", "Good."]


@pytest.fixture(params=["1", "2-encoder"])
def model(request):
    return ConceptModel.from_pretrained(
        ROOT / "tests/formats" / request.param / "model", device="cpu"
    )


@pytest.fixture
def other_device(monkeypatch):
    """Any GPU is torch's `meta` device, on which tensors have no values."""
    monkeypatch.setattr("conceptlayers.model.pick_device", lambda name: torch.device("meta"))


@pytest.mark.parametrize("form", ["fitted", "attached"])
def test_many_threads_get_the_serial_results(form, sentences, request):
    model = request.getfixturevalue(form)
    long = " ".join(sentences[:24])
    calls = [
        lambda: model.encode([long, *sentences[:3]], attenuate={"price": 0}),
        lambda: model.encode(sentences[3:9], multiply={"price": 3}),
        lambda: model.concept_scores([*sentences[:5], ""]).to_numpy(),
        lambda: repr(model.explain("The prices are far too high.")),
        lambda: model.word_scores(sentences[0]).to_numpy(),
        lambda: np.array(model.truncated([long, "Short."] * 50)),
    ]
    expected = [call() for call in calls]
    with ThreadPoolExecutor(8) as pool:
        found = list(pool.map(lambda call: call(), calls * 3))
    for result, serial in zip(found, expected * 3, strict=True):
        assert np.array_equal(result, serial)


@pytest.mark.parametrize("device", ["cuda", torch.device("cuda:1"), 0], ids=str)
def test_encoding_on_another_device_leaves_the_model_where_it_is(model, device, other_device):
    expected, seen = model.encode(TEXTS), []

    def meanwhile(_, given):
        if given[0].is_meta:
            seen.append(model.encode(TEXTS))
            raise KeyboardInterrupt  # It could compute no further.

    with (
        model._backbone.base.get_input_embeddings().register_forward_pre_hook(meanwhile),
        pytest.raises(KeyboardInterrupt),
    ):
        model.encode(TEXTS, device=device)
    assert model.device.type == "cpu"
    assert np.array_equal(seen, [expected])


def test_a_call_that_is_under_way_ends_as_it_began_when_its_model_moves(model, other_device):
    edit = {"attenuate": {"price": 0.5}, "batch_size": 1}
    expected, twin = model.encode(TEXTS, **edit), copy.copy(model)

    def move(*_):
        model.to("cuda")

    with model._backbone.blocks[0].register_forward_hook(move):
        assert np.array_equal(model.encode(TEXTS, **edit), expected)
    assert model.device.type == "meta"
    assert np.array_equal(twin.encode(TEXTS, **edit), expected)


def test_no_thread_waits_for_the_tokenizer_or_meets_anothers_settings(model):
    expected = model.encode(TEXTS)
    with unshared(model.tokenizer) as held, ThreadPoolExecutor(1) as pool:
        held(TEXTS, truncation=True, max_length=3)
        assert np.array_equal(pool.submit(model.encode, TEXTS).result(60), expected)
        assert held.backend_tokenizer.truncation["max_length"] == 3


def test_the_users_own_calls_of_the_tokenizer_and_ours_never_meet(model):
    model.tokenizer(TEXTS, padding="max_length", truncation=True, max_length=5)
    theirs = model.tokenizer.backend_tokenizer
    before = (theirs.padding, theirs.truncation)
    model.encode(TEXTS)
    model.explain(TEXTS[0])
    assert [len(ids) for ids in call_tokenizer(model.tokenizer, TEXTS).input_ids] == [10, 4]
    assert (theirs.padding, theirs.truncation) == before
