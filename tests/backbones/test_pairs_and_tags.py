"""A real cross-encoder and a real tagger, beside their own libraries with a plain hook."""

from contextlib import contextmanager

import numpy as np
import pytest
import torch
import transformers
from numpy.testing import assert_allclose
from samples import NAMES, demo_rows
from scipy.stats import spearmanr
from sentence_transformers import CrossEncoder

from conceptlayers import ConceptModel, InputError, attach, conceptualize
from conceptlayers.backbones.sampling import hold_out, sample_texts

pytestmark = pytest.mark.full

PAIRS = [("who won the war", "The soldiers won the war."), ("cheap food", "Tennis is a sport.")]
TAGGED = "Angela Merkel met the soldiers in Ouagadougou."


@contextmanager
def layer_hooked_in(model):
    cut, layer = model._network.layer_at(None)
    block = model._network.backbone.blocks[cut]
    hook = block.register_forward_pre_hook(lambda _, given: (layer(given[0]), *given[1:]))
    yield model._network.backbone.model
    hook.remove()


@pytest.fixture(scope="module")
def pairs():
    """Half of the queries are the start of their text, and half that of another."""
    texts = [" ".join(text.split()[:14]) for text in demo_rows("ag_news").text[:150]]
    return [(texts[row - row % 2][:25], text) for row, text in enumerate(texts)]


@pytest.fixture(scope="module")
def cross_encoder():
    return CrossEncoder("cross-encoder/ms-marco-MiniLM-L6-v2", device="cpu")


@pytest.fixture(scope="module")
def reranker(cross_encoder, pairs):
    return conceptualize(cross_encoder, pairs, NAMES, weld_tokens=2000, precision="float32")


@pytest.fixture(scope="module")
def tagger():
    texts = [" ".join(text.split()[:8]) for text in demo_rows("dbpedia_14").content[::4]]
    with torch.inference_mode():  # The fit turns gradients back on.
        return conceptualize("dslim/bert-base-NER", texts, NAMES, weld_tokens=500, device="cpu")


def test_a_pair_is_scored_with_its_token_types(reranker):
    inputs = reranker.tokenizer(PAIRS, padding=True, return_tensors="pt")
    with layer_hooked_in(reranker) as model:
        expected = model(**inputs).logits
        untyped = model(inputs.input_ids, inputs.attention_mask).logits
    assert not np.allclose(untyped, expected, atol=0.01)
    assert_allclose(reranker.predict(PAIRS, logits=True), expected, atol=1e-3)
    assert reranker.predict(PAIRS[0]).equals(reranker.predict(PAIRS[:1]))
    assert_allclose(reranker.predict(np.array(PAIRS)), expected.sigmoid(), atol=1e-4)


def test_an_attached_reranker_is_the_original_on_pairs_of_any_length(cross_encoder, pairs):
    model = attach(cross_encoder, pairs[::2], ["war", "sport"], device="cpu")
    long = "The soldiers won the war. " * 2000
    given = [*PAIRS, ("who won", long), (long, "Tennis is a sport.")]
    expected = cross_encoder.predict([(query[:9000], text[:9000]) for query, text in given])
    assert_allclose(model.predict(given, logits=True, batch_size=2).iloc[:, 0], expected, atol=1e-4)
    assert model.truncated(given) == [False, False, True, True]
    assert model.explain(given[-1]).readable
    assert model.word_scores(given[-1]).index[-2] == ("sport", len(long) + 13, len(long) + 18)
    assert model.audit(PAIRS).texts == len(model.encode(PAIRS)) == 2


def test_a_rerankers_fidelity_is_a_rank_correlation_that_can_fail(reranker, cross_encoder, pairs):
    _, held_out = hold_out(sample_texts(pairs, 0))
    ours = reranker.predict(held_out, logits=True).iloc[:, 0]
    expected = spearmanr(cross_encoder.predict(held_out), ours).statistic
    assert reranker.fidelity["rank_correlation"] == pytest.approx(expected, abs=0.02)
    scores = -torch.arange(1.0, 9)[:, None]
    reversed_order = reranker._network.task.agreement(scores, scores.flip(0))
    assert reversed_order == {"rank_correlation": pytest.approx(-1)}


def test_a_pair_is_explained_by_the_words_of_both_parts(reranker):
    words = reranker.word_scores(PAIRS[0]).index
    text = reranker.explain(PAIRS[0]).text
    assert [text[start:end] for _, start, end in words] == text.replace(".", " .").split()
    change = reranker.predict(PAIRS[:1]) - reranker.predict(PAIRS[:1], attenuate={"War": 0})
    assert_allclose(reranker.contributions(PAIRS[0]).loc["War"], change.iloc[0], atol=1e-4)


@pytest.mark.slow
def test_a_reranker_is_saved_and_exported_with_its_token_types(reranker, tmp_path):
    onnxruntime = pytest.importorskip("onnxruntime")
    reranker.save_pretrained(tmp_path / "model")
    ConceptModel.from_pretrained(tmp_path / "model", device="cpu").export(tmp_path / "model.onnx")
    inputs = dict(reranker.tokenizer(PAIRS, padding=True, return_tensors="np"))
    inputs["factors"] = np.ones(len(NAMES), np.float32)
    found, _ = onnxruntime.InferenceSession(tmp_path / "model.onnx").run(None, inputs)
    assert_allclose(found, reranker.predict(PAIRS), atol=1e-4)


def test_each_word_is_tagged_as_its_first_piece(tagger, tmp_path):
    with layer_hooked_in(tagger) as model:
        tag = transformers.pipeline("ner", model, tokenizer=tagger.tokenizer, device="cpu")
        pieces = {piece["start"]: piece for piece in tag(TAGGED, ignore_labels=[])}
    tagger.save_pretrained(tmp_path)
    found = ConceptModel.from_pretrained(tmp_path).predict(["", TAGGED, "Rain."]).loc[1]
    assert [word for word, _, _ in found.index] == TAGGED.replace(".", " .").split()
    for (_, start, _), row in found.iterrows():
        assert row.idxmax() == pieces[start]["entity"]
        assert row.max() == pytest.approx(pieces[start]["score"], abs=1e-3)
    with pytest.raises(InputError, match="predicts nothing for a whole text"):
        tagger.contributions(TAGGED)


def test_a_tagger_that_finds_nothing_keeps_no_tags(tagger):
    tags = torch.tensor([0] * 98 + [3, 4])
    assert tagger._network.task.agreement(tags, 0 * tags) == {"tags": 0}
    assert 0 <= tagger.fidelity["tags"] < 1
