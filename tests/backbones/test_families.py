"""Each kind of model, for real. The oracle is its own library's forward pass, with a hook."""

import copy
import pickle
import re

import numpy as np
import pytest
import torch
import transformers
from numpy.testing import assert_allclose
from samples import NAMES, ROOT
from sentence_transformers import SentenceTransformer

from conceptlayers import ConceptFillMask, ConceptModel, InputError, conceptualize

E5 = {"query": "query: ", "document": "passage: "}
MODELS = {
    "mpnet": "sentence-transformers/all-mpnet-base-v2",
    "multilingual": "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2",
    "e5": "intfloat/e5-small-v2",
    "sst2": "distilbert/distilbert-base-uncased-finetuned-sst-2-english",
    "bert": "google-bert/bert-base-uncased",
    "modernbert": "answerdotai/ModernBERT-base",
}
MASKED = ("bert", "modernbert")
TEXTS = ["The soldiers fought a war.", "Das Essen war gut, but the food was far too dear.", ""]


def load(name):
    if name == "sst2" or name in MASKED:
        task = "text-classification" if name == "sst2" else "fill-mask"
        return transformers.pipeline(task, MODELS[name], device="cpu").model
    return SentenceTransformer(MODELS[name], device="cpu", prompts=E5 if name == "e5" else None)


# test_table.py has every family in the quick tier, untrained.
TIERS = {"sst2": "full"}


@pytest.fixture(
    scope="module",
    params=[
        pytest.param(name, marks=getattr(pytest.mark, TIERS.get(name, "slow"))) for name in MODELS
    ],
)
def family(request, sentences):
    """The name, the caller's model, its weights before the fit, and the fitted model."""
    theirs = load(request.param)
    before = copy.deepcopy(theirs.state_dict())
    texts = [" ".join(text.split()[:8]) for text in sentences[::4]]
    ours = conceptualize(theirs, texts, NAMES, weld_tokens=400, precision="float32", device="cpu")
    return request.param, theirs, before, ours


def test_only_the_last_block_changes_and_not_in_the_callers_model(family):
    _, theirs, before, ours = family
    backbone = ours._network.backbone
    assert all(value.equal(before[key]) for key, value in theirs.state_dict().items())
    assert all(parameter.requires_grad for parameter in theirs.parameters())
    welded = backbone.model.state_dict()
    changed = [key for key in before if not welded[key].equal(before[key])]
    assert changed
    assert all(re.search(rf"\.layers?\.{backbone.depth - 1}\.", key) for key in changed)


def test_the_output_is_the_librarys_own_with_the_layer_hooked_in(family):
    name, _, _, ours = family
    backbone, (cut, layer) = ours._network.backbone, ours._network.layer_at(None)
    batch = backbone.tokenizer(TEXTS, padding=True, return_tensors="pt")
    mask = batch.attention_mask.bool()

    def with_layer(_, given):
        """ModernBERT has attention sinks, which pass as they are."""
        lengths = given[0].norm(dim=-1, keepdim=True)
        sinks = lengths > 8 * lengths.median()
        assert sinks.any() == (name == "modernbert")
        return torch.where(sinks, given[0], layer(given[0])), *given[1:]

    with backbone.blocks[cut].register_forward_pre_hook(with_layer):
        if name == "sst2":
            expected = backbone.model(**batch).logits.softmax(1)
        elif name in MASKED:
            expected = backbone.model(**batch).logits[mask]
        else:
            expected = backbone.model.encode_query(TEXTS)
    if name == "sst2":
        found = ours.predict(TEXTS)[["NEGATIVE", "POSITIVE"]]
    elif name in MASKED:
        found = ours._network.run(backbone.task.logits, backbone.batch_of(batch))[mask]
    else:
        found = ours.encode_query(TEXTS)
    assert_allclose(found, expected, atol=1e-3)


def test_words_keep_their_offsets_and_leave_out_the_prompt(family):
    words = family[-1].word_scores(TEXTS[0])
    assert "".join(words.index.get_level_values("word")) == TEXTS[0].replace(" ", "")
    assert all(TEXTS[0][start:end] == word for word, start, end in words.index)


def test_a_concept_is_highest_on_a_word_that_carries_it(family):
    words = family[-1].word_scores(TEXTS[0])
    assert words["War"].idxmax()[0] in ("soldiers", "fought", "war", "war.")


def test_a_saved_model_comes_back_whole(family, tmp_path):
    name, _, _, ours = family
    ours.save_pretrained(tmp_path)
    loaded = ConceptModel.from_pretrained(tmp_path, device="cpu")
    for read in ("encode_query", "concept_scores", *["predict"] * (name == "sst2")):
        assert np.array_equal(getattr(loaded, read)(TEXTS), getattr(ours, read)(TEXTS))
    assert loaded.fidelity == ours.fidelity
    measures = {"sst2": "agreement", **dict.fromkeys(MASKED, "completions")}
    assert measures.get(name, "neighbours") in loaded.fidelity


def test_a_model_can_be_pickled(family):
    ours = family[-1]
    twin = pickle.loads(pickle.dumps(ours))
    edit = {"attenuate": {"War": 0}}
    assert np.array_equal(twin.encode(TEXTS, **edit), ours.encode(TEXTS, **edit))


def test_what_each_kind_does_besides(family):
    name, _, _, ours = family
    if name == "e5":
        assert np.array_equal(ours.encode_document(TEXTS[0]), ours.encode(f"passage: {TEXTS[0]}"))
        assert ours.concept_scores(TEXTS[0]).equals(ours.concept_scores(f"passage: {TEXTS[0]}"))
    elif name == "sst2":
        change = ours.predict(TEXTS[0]) - ours.predict(TEXTS[0], attenuate={"War": 0})
        assert_allclose(ours.contributions(TEXTS[0]).loc["War"], change.iloc[0], atol=1e-4)
        assert ours.tokenizer.mask_token == "[MASK]"
        with pytest.raises(InputError, match="Only a sentence encoder has max_seq_length"):
            ours.max_seq_length = 8
        with pytest.raises(InputError, match="no masked LM"):
            ConceptFillMask(ours, paraphrases=None)
    elif name in MASKED:
        fill, sentence = (
            ConceptFillMask(ours, paraphrases=None),
            "The army won the war with [MASK].",
        )
        plain = fill(sentence)
        assert fill(sentence, attenuate={"War": 0}) != plain == fill(sentence, attenuate={"War": 1})
    else:
        lengths = np.linalg.norm(ours.encode(TEXTS), axis=1)
        assert np.allclose(lengths, 1, atol=1e-4) == (name == "mpnet"), "its own normalisation"


@pytest.mark.parametrize(
    ("model", "message"),
    [
        ("distilbert/distilbert-base-cased-distilled-squad", "a DistilBertForQuestionAnswering"),
        (ROOT / "tests/formats/1/model", "is a saved model with concepts"),
        ("/no/such/folder", "Can't load the model"),
        (torch.nn.Linear(2, 2), "not a Linear"),
    ],
)
def test_an_unsupported_model_gets_a_clear_error(sentences, model, message):
    with pytest.raises(InputError, match=message):
        conceptualize(model, sentences, NAMES)
