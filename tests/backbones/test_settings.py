"""An encoder's own settings, texts of any length, batch sizes, and early refusals."""

import shutil
from functools import partial

import numpy as np
import pytest
import torch
from numpy.testing import assert_allclose
from samples import ROOT
from sentence_transformers import SentenceTransformer
from sentence_transformers.sentence_transformer.modules import Pooling, Transformer
from torch.nn.functional import normalize
from transformers import (
    AutoModel,
    AutoTokenizer,
    PreTrainedTokenizerBase,
    RobertaConfig,
    RobertaModel,
)

import conceptlayers
from conceptlayers import ConceptFillMask, ConceptModel, InputError, Tagger, conceptualize
from conceptlayers.backbones.texts import clipped
from conceptlayers.bottleneck import candidates

KEPT = ROOT / "tests/formats"
TINY = str(KEPT / "2-encoder/model/original")
NAMES = ["food", "wine", "price"]
PROMPTS = {"query": "table order: ", "document": "time: "}
TEXT = "The food was great, but the WINE was expensive."
# An untrained encoder can learn nothing from a judge.
attach = partial(conceptlayers.attach, judge=False)
FITS = pytest.mark.parametrize("fit", [attach, conceptualize], ids=["attach", "conceptualize"])


@pytest.fixture
def few(sentences):
    return sentences[::4]


@FITS
def test_an_encoders_settings_are_saved(fit, few, tmp_path):
    cased = Transformer(TINY, do_lower_case=True, processor_kwargs={"do_lower_case": False})
    modules = [cased, Pooling(16, include_prompt=False)]
    encoder = SentenceTransformer(modules=modules, prompts=PROMPTS, truncate_dim=12, device="cpu")
    encoder.max_seq_length = 13
    model = fit(encoder, few, NAMES, device="cpu")
    expected = model.encode_query(TEXT.lower())
    for folder in ("first", "second"):
        model.save_pretrained(tmp_path / folder)
        model = ConceptModel.from_pretrained(tmp_path / folder, device="cpu")
        assert np.array_equal(model.encode_query(TEXT.upper()), expected)
        assert model.concept_scores(TEXT.upper()).equals(model.concept_scores(TEXT.lower()))


@FITS
@pytest.mark.parametrize("default", ["query", None])
def test_a_head_gets_what_encode_gives(fit, default, few):
    encoder = SentenceTransformer(TINY, prompts=PROMPTS, default_prompt_name=default, device="cpu")
    encoder.set_pooling_include_prompt(False)
    model = fit(encoder, few, NAMES, device="cpu")
    seen = []

    def head(embeddings):
        seen.append(embeddings)
        return 9 * embeddings[:, :2]

    model.contributions(TEXT, head)
    assert any(
        np.allclose(given, model.encode([TEXT]), atol=1e-5) for given in seen[3:]
    )  # after the trials
    seen.clear()
    model.audit([TEXT], head=head)
    assert any(
        np.allclose(given, model.encode([TEXT]), atol=1e-5) for given in seen[3:]
    )  # after the trials


def test_an_audit_scores_with_the_same_prompt_whether_or_not_it_has_a_head(few):
    model = attach(TINY, few, NAMES, prompts=PROMPTS)
    overview = model.audit(few).table
    assert overview["texts"].any()
    table = model.audit(few, head=lambda embeddings: 9 * embeddings[:, :2]).table
    assert table.loc[overview.index, overview.columns].equals(overview)


def test_a_score_leaves_out_the_prompt_if_the_pooling_does(few):
    encoder = SentenceTransformer(TINY, prompts=PROMPTS, device="cpu")
    encoder.set_pooling_include_prompt(False)
    model = attach(encoder, few, NAMES, device="cpu")
    attachment = model._attachment
    embedding = encoder.encode_document([TEXT], convert_to_tensor=True, normalize_embeddings=True)
    expected = normalize(embedding - attachment.statistics.centre) @ attachment.rows.vectors.T
    assert_allclose(model.concept_scores(TEXT), expected, atol=1e-5)


def reads_with(tagger, encoder, prefix):
    """Whether a tagger embeds a passage as sentence-transformers does with this prefix."""
    expected = encoder.encode([prefix + TEXT], normalize_embeddings=True)
    return np.allclose(tagger._reader.encoder.embed([TEXT]), expected, atol=1e-5)


@pytest.mark.parametrize("is_borrowed", [False, True])
@pytest.mark.parametrize("names", [["query"], ["query", "document"]])
def test_passages_are_read_with_a_prompt_that_the_user_gives(names, is_borrowed, few, tmp_path):
    source = KEPT / "2-classifier/model/original" if is_borrowed else TINY
    prompts = {name: PROMPTS[name] for name in names}
    model = attach(source, few, NAMES, encoder=TINY if is_borrowed else None, prompts=prompts)
    model.save_pretrained(tmp_path)
    plain = SentenceTransformer(TINY, device="cpu")
    for each in (model, ConceptModel.from_pretrained(tmp_path), Tagger.from_pretrained(tmp_path)):
        assert reads_with(each, plain, PROMPTS[names[-1]])
        assert not reads_with(each, plain, "")
    if not is_borrowed:
        assert_allclose(model.encode([TEXT]), plain.encode([TEXT]), atol=1e-5)


def test_e5_reads_passages_with_its_prefix_though_it_brings_none(few, tmp_path):
    e5 = "intfloat/e5-small-v2"
    tagger = Tagger.fit(few, ["price"], encoder=e5, judge=False)
    tagger.save_pretrained(tmp_path)
    plain = SentenceTransformer(e5, device="cpu")
    for each in (tagger, Tagger.from_pretrained(tmp_path)):
        assert reads_with(each, plain, "query: ")
        assert not reads_with(each, plain, "")


def test_a_length_past_the_positions_is_refused(few):
    encoder = SentenceTransformer(TINY, device="cpu")
    model = attach(encoder, few, NAMES)
    encoder.max_seq_length = 65
    with pytest.raises(InputError, match="max_seq_length is 65, and the model has 64 positions"):
        attach(encoder, few, NAMES)
    for name, value, message in [
        ("max_seq_length", 65, "has 64 positions"),
        ("max_seq_length", "64", "a whole number"),
        ("truncate_dim", 0, "at least 1"),
        ("default_prompt_name", "question", "no prompt 'question'"),
        ("prompts", "query: ", "names with their prompts"),
    ]:
        with pytest.raises(InputError, match=message):
            setattr(model, name, value)
    assert model.max_seq_length == 64


def test_a_model_without_its_tokenizer_is_refused(few, tmp_path):
    shutil.copytree(TINY, tmp_path / "model", ignore=shutil.ignore_patterns("tokenizer*"))
    with pytest.raises(InputError, match="no tokenizer files"):
        attach(tmp_path / "model", few, NAMES)
    with pytest.raises(InputError, match="must be a tokenizer, not a str"):
        attach(AutoModel.from_pretrained(TINY), few, NAMES, tokenizer=TINY)


def test_a_checkpoint_that_overstates_its_length_reads_what_it_can(few, tmp_path):
    sizes = {"hidden_size": 16, "intermediate_size": 16, "num_attention_heads": 2}
    config = RobertaConfig(vocab_size=156, num_hidden_layers=2, max_position_embeddings=64, **sizes)
    RobertaModel(config).save_pretrained(tmp_path)
    AutoTokenizer.from_pretrained(TINY).save_pretrained(tmp_path)
    model = conceptualize(tmp_path, few, NAMES, weld_tokens=50)
    assert model.max_seq_length == 62
    assert np.isfinite(model.encode("food " * 99)).all()


@pytest.mark.parametrize(
    "name", ["sentence-transformers/all-MiniLM-L6-v2", "openai-community/gpt2"]
)
def test_a_clipped_text_has_the_tokens_of_the_whole(name, sentences):
    tokenizer = AutoTokenizer.from_pretrained(name)
    prose = " ".join(sentences)
    for text in (prose, "東京は大きい。" * 2000, " " * 3000 + prose, "x" * 3000 + prose):
        start = clipped(tokenizer, text, 64)
        assert len(start) < 10_000 < len(text)
        assert tokenizer(start).input_ids[:65] == tokenizer(text).input_ids[:65]


@pytest.mark.parametrize("kept", ["2-encoder", "1-paper", "2-classifier", "2-decoder"])
def test_a_huge_text_costs_what_the_model_reads(kept, monkeypatch):
    model = ConceptModel.from_pretrained(KEPT / kept / "model")
    prose = "the food was great, but the wine was expensive. "
    short, huge = prose * 20, prose * 21_000
    methods = [model.encode, model.truncated]
    if model.form == "bottleneck":  # An attachment finds concepts in the whole of a text.
        methods += [model.concept_scores, model.word_scores, lambda text: repr(model.explain(text))]
    if model.kind == "classifier":
        methods.append(model.predict)
    expected = [method(short) for method in methods]
    tokenize = PreTrainedTokenizerBase.__call__

    def counted(tokenizer, text=None, *arguments, **options):
        assert len(str(text)) < 2000
        return tokenize(tokenizer, text, *arguments, **options)

    monkeypatch.setattr(PreTrainedTokenizerBase, "__call__", counted)
    for method, value in zip(methods, expected, strict=True):
        assert np.array_equal(method(huge), value)


def test_a_bottlenecks_names_are_mined_only_near_what_it_reads(few, monkeypatch):
    index_phrases = candidates.index_phrases
    mined = []
    monkeypatch.setattr(
        candidates,
        "index_phrases",
        lambda texts, *rest: mined.extend(texts) or index_phrases(texts, *rest),
    )
    conceptualize(
        TINY,
        [f"{text} " * 500 if row % 9 else text for row, text in enumerate(few)],
        2,
        ontology="texts",
    )
    assert 0 < max(map(len, mined)) < 2500


def test_batch_size_bounds_each_pass_and_changes_no_result(few):
    model = ConceptModel.from_pretrained(KEPT / "3-classifier/model")
    sizes = []
    embeddings = model._backbone.base.get_input_embeddings()
    methods = [model.predict, model.concept_scores, model.encode, model.contributions]
    methods.append(lambda *texts, **size: model.audit(*texts, **size).table[["texts", "flips"]])
    for method in methods:
        expected = method(few)
        sizes.clear()
        with embeddings.register_forward_pre_hook(lambda _, given: sizes.append(len(given[0]))):
            assert_allclose(method(few, batch_size=7), expected, atol=1e-4)
        assert max(sizes) == 7
        with pytest.raises(InputError, match="batch_size must be at least 1"):
            method(few, batch_size=0)


@FITS
@pytest.mark.parametrize("mode", [torch.no_grad, torch.inference_mode])
def test_a_fit_needs_no_gradients_from_its_caller(fit, mode, few):
    expected = fit(TINY, few, 3, ontology="texts").concept_scores(TEXT)
    with mode():
        model = fit(TINY, few, 3, ontology="texts")
    assert model.concept_scores(TEXT).equals(expected)


@FITS
@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"model": "/no/such/folder"}, "Can't load the model"),
        ({"device": "cuda:99"}, "not available"),
        ({"prompts": "query: "}, "names with their prompts"),
        ({"include": ["caf\udce9"]}, "half of a character"),
        ({"seed": 2**64}, "seed must be less than"),
    ],
)
def test_a_mistake_is_refused_before_any_text_is_read(fit, options, message):
    texts = iter([TEXT])
    with pytest.raises(InputError, match=message):
        fit(**{"model": TINY, "texts": texts} | options)
    assert next(texts) == TEXT


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda m: m.explain(TEXT, k="3"), "k must be at least 1, and a whole number"),
        (lambda m: m.encode(TEXT, cut=[1]), "no Concept Layer at cut"),
        (lambda m: m.drop(2), "'2' is not a concept"),
        (lambda m: m.contributions(TEXT, torch.nn.Linear(5, 2)), "embeddings of size 16"),
        (lambda m: m.audit([TEXT], head=lambda rows: ["good"] * len(rows)), "gives no numbers"),
        (lambda m: m.rename({"food": "caf\udce9"}), "half of a character"),
        (lambda m: m.add({"x": {"he": "\udce9"}}), "half of a character"),
        (lambda m: ConceptModel.from_pretrained(m), "a folder or a hub id, not AttachedModel"),
        (lambda m: ConceptFillMask(m.tokenizer), "a folder or a ConceptModel, not a BertTokenizer"),
        (lambda m: attach(m, list(map(str, range(60)))), "has concepts already"),
    ],
)
def test_bad_input_names_its_cause(call, message):
    with pytest.raises(InputError, match=message):
        call(ConceptModel.from_pretrained(KEPT / "2-encoder/model"))
