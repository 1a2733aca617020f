"""Each cell of the table in docs/models.md. The oracle is the model's own library."""

import copy
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
import pytest
import tiny
import torch
from numpy.testing import assert_allclose
from samples import ROOT
from sentence_transformers import CrossEncoder, SentenceTransformer, SparseEncoder
from tiny import DECODER, SMALL, byte_pairs, untrained, word_pieces

from conceptlayers import ConceptModel, InputError
from conceptlayers.tagging.concepts import LinearClassifier

KEPT = "We sat by the window."
TEXTS = [f"The price was high. {KEPT}", "Good food", f"{KEPT} The music was very loud all evening."]
PROMPTS = {"query": "query: ", "document": "passage: "}
VISION = {
    "hidden_size": 8,
    "intermediate_size": 8,
    "num_hidden_layers": 1,
    "num_attention_heads": 1,
}


def encoder(kind, **sizes):
    return tiny.sentence_encoder(untrained(kind, "", **SMALL | sizes), word_pieces()), None


def with_head(kind, head="SequenceClassification", **sizes):
    return untrained(kind, f"For{head}", **SMALL | sizes), word_pieces()


def causal_encoder(**template):
    model, tokenizer = untrained("qwen3", "", **DECODER), byte_pairs("$A </s>", **template)
    return tiny.sentence_encoder(model, tokenizer, "lasttoken", prompts=PROMPTS), None


def decoder(kind, **sizes):
    return untrained(kind, "ForCausalLM", **DECODER | sizes), byte_pairs()


def t5_encoder():
    model = untrained("t5", "ForTextEncoding", **SMALL, d_ff=8, d_kv=16)
    return tiny.sentence_encoder(model, word_pieces()), None


def splade(folder):
    name = tiny.saved(*with_head("bert", "MaskedLM"), folder / "plain")
    SparseEncoder(name, device="cpu").save(str(folder / "splade"), create_model_card=False)
    return folder / "splade", None


def generative_reranker(_):
    model, _ = decoder("qwen3")
    tokenizer = byte_pairs(unk_token="<pad>")
    return tiny.cross_encoder(model, tokenizer), None


# For each row of the table, the models that stand for it. Each comes with its tokenizer.
FAMILIES = {
    "BERT, RoBERTa, MPNet, ModernBERT": {
        "bert": lambda _: encoder("bert"),
        "roberta": lambda _: with_head("roberta"),
        "mpnet": lambda _: encoder("mpnet"),
        "modernbert": lambda _: with_head("modernbert", local_attention=8),
    },
    "DeBERTa": {"deberta": lambda _: with_head("deberta-v2")},
    "T5 encoders, such as GTR": {"t5-encoder": lambda _: t5_encoder()},
    "causal encoders, such as Qwen3-Embedding": {"qwen3-embedding": lambda _: causal_encoder()},
    "encoders with a chat template": {
        "templated": lambda _: causal_encoder(chat_template=tiny.TEMPLATE)
    },
    "cross-encoders, with any default prompt": {
        "cross-encoder": lambda _: (
            tiny.cross_encoder(
                *with_head("bert", num_labels=1), prompts=PROMPTS, default_prompt_name="query"
            ),
            None,
        )
    },
    "classifiers built on a decoder": {
        "llama-classifier": lambda _: (
            untrained("llama", "ForSequenceClassification", **DECODER, pad_token_id=2),
            byte_pairs(),
        ),
        "gpt2-classifier": lambda _: (
            untrained("gpt2", "ForSequenceClassification", **SMALL, pad_token_id=None),
            byte_pairs("$A", pad_token=None),
        ),
    },
    "GPT-2, Llama, Qwen3, Gemma 3": {
        "gpt2": lambda _: (untrained("gpt2", "ForCausalLM", **SMALL), byte_pairs("$A")),
        "llama": lambda _: decoder("llama"),
        "qwen3": lambda _: decoder("qwen3"),
        "gemma3": lambda _: (
            tiny.with_images("gemma3", VISION | {"image_size": 32}, sliding_window=6),
            byte_pairs(),
        ),
    },
    "Qwen3.5": {
        "qwen3.5": lambda _: (
            tiny.with_images(
                "qwen3_5",
                {"depth": 1, "hidden_size": 8, "intermediate_size": 8, "num_heads": 1},
                layer_types=["linear_attention", "linear_attention", "full_attention"],
                **{f"linear_num_{part}_heads": 2 for part in ("key", "value")},
                **{f"linear_{part}_head_dim": 8 for part in ("key", "value")},
            ),
            byte_pairs(),
        )
    },
    "Gemma 4": {
        "gemma4": lambda _: (
            tiny.with_images(
                "gemma4",
                None,
                num_hidden_layers=4,
                layer_types=["sliding_attention", "full_attention"] * 2,
                num_kv_shared_layers=2,
                global_head_dim=16,
                vocab_size_per_layer_input=1500,
                hidden_size_per_layer_input=4,
            ),
            byte_pairs(),
        )
    },
    "ALBERT, Longformer, encoder-decoders": {
        "albert": lambda _: with_head("albert"),
        "longformer": lambda _: with_head("longformer", attention_window=64),
        "t5": lambda _: (untrained("t5", "", **SMALL, d_ff=8), word_pieces()),
    },
    "SPLADE, generative rerankers": {"splade": splade, "reranker": generative_reranker},
}


def documented():
    """The first table's cells, by their row and their column."""
    lines = (ROOT / "docs/models.md").read_text(encoding="utf-8").split("\n\n| ")[1].splitlines()
    rows = [[cell.strip(" `") for cell in line.strip("|").split("|")] for line in lines]
    return {row[0]: dict(zip(rows[0], row, strict=True)) for row in rows[2:] if len(row) > 1}


@dataclass
class Family:
    can: dict
    theirs: object
    tokenizer: object

    @property
    def texts(self):
        is_paired = isinstance(self.theirs, CrossEncoder)
        return [("The food?", text) for text in TEXTS] if is_paired else TEXTS

    @cached_property
    def attached(self):
        """An untrained encoder finds a concept anywhere, so here only its name does."""
        model = tiny.attached(self.theirs, self.tokenizer)
        attachment = model._attachment
        never = (LinearClassifier(np.zeros_like(attachment.reader.background.centre), -3.0),)
        concepts = [
            replace(each, classifiers=never, keywords=each.keywords[:1])
            for each in attachment.reader.concepts
        ]
        model._attachment = replace(attachment, reader=attachment.reader.with_concepts(concepts))
        found = model.mentions(self.texts[:1]).query("concept == 'price'")
        assert found["passage"].tolist() == ["The price was high"]
        return model

    @cached_property
    def welded(self):
        return tiny.welded(self.theirs, self.tokenizer)

    @torch.no_grad()
    def expected(self, texts, model=None):
        model = self.theirs if model is None else model
        if isinstance(model, SentenceTransformer):
            return model.encode_document(texts, batch_size=1)
        if isinstance(model, CrossEncoder):
            return model.predict(texts, batch_size=1)[:, None]
        inputs = [self.tokenizer(text, return_tensors="pt").input_ids for text in texts]
        if model.can_generate():
            return torch.cat([model.base_model(ids)[0].mean(1) for ids in inputs])
        return torch.cat([model(ids).logits.softmax(1) for ids in inputs])


def output(model, texts, **edit):
    read = {"classifier": model.predict, "sentence_encoder": model.encode_document}
    return np.asarray(read.get(model.kind, model.encode)(texts, **edit))


def differ(first, second):
    return not np.allclose(first, second, atol=1e-4)


@pytest.fixture(
    scope="module",
    params=[(row, name) for row, models in FAMILIES.items() for name in models],
    ids=lambda param: param[1],
)
def family(request, tmp_path_factory):
    row, name = request.param
    return Family(documented()[row], *FAMILIES[row][name](tmp_path_factory.mktemp("model")))


def test_each_row_has_its_models():
    assert list(documented()) == list(FAMILIES)


def test_attach(family, tmp_path):
    if family.can["attach"] == "no":
        assert set(family.can.values()) == {"no", family.can["family"]}
        with pytest.raises(InputError, match=r"Can't (cut|give concepts to) a"):
            tiny.attached(family.theirs, family.tokenizer)
        return
    model, texts = family.attached, family.texts
    plain = output(model, texts)
    assert_allclose(plain, family.expected(texts), atol=1e-4)

    shortened = KEPT if isinstance(texts[0], str) else (texts[0][0], KEPT)
    without = output(model, texts, attenuate={"price": 0})
    assert_allclose(without[:1], family.expected([shortened]), atol=1e-4)
    assert differ(without[0], plain[0])

    steered = output(model, texts, steer={"food": 1})
    assert differ(steered, plain)
    assert_allclose(steered, output(model, texts, steer={"food": 1}, batch_size=1), atol=1e-4)

    if model.kind == "decoder":
        greedy = {"max_new_tokens": 6, "do_sample": False}
        for text, written in zip(texts, model.generate(texts, **greedy), strict=True):
            ids = family.tokenizer(text, return_tensors="pt").input_ids
            whole = family.theirs.generate(ids, **greedy)[0]
            assert text + written == family.tokenizer.decode(whole, skip_special_tokens=True)
        assert model.generate(texts, steer={"food": 9}, **greedy) != model.generate(texts, **greedy)

    model.save_pretrained(tmp_path)
    loaded = ConceptModel.from_pretrained(tmp_path, device="cpu")
    assert_allclose(output(loaded, texts, steer={"food": 1}), steered, atol=1e-5)
    assert_allclose(loaded.concept_scores(texts), model.concept_scores(texts), atol=1e-5)


def test_attenuate_by_a_fraction(family):
    if family.can["attach"] == "no":
        return
    model, texts = family.attached, family.texts
    if family.can["attenuate by a fraction"] == "no":
        with pytest.raises(InputError, match="takes no weights"):
            output(model, texts, attenuate={"price": 0.5})
        return
    halved = output(model, texts, attenuate={"price": 0.5})
    assert differ(halved[0], output(model, texts)[0])
    # A batch without padding gets no mask from its model, and one with padding does.
    assert_allclose(output(model, texts[:1], attenuate={"price": 0.5}), halved[:1], atol=1e-4)
    nearly_all = output(model, texts[:1], attenuate={"price": 1 - 1e-6})
    assert_allclose(nearly_all, family.expected(texts[:1]), atol=1e-4)


def test_bottleneck(family, tmp_path):
    if family.can["bottleneck"] == "no":
        with pytest.raises(InputError, match=r"Can't (cut|give)|can't have a bottleneck"):
            tiny.welded(family.theirs, family.tokenizer)
        return
    model, texts = family.welded, family.texts
    backbone, (cut, layer) = model._backbone, model._network.layer_at(None)
    twin = copy.deepcopy(family.theirs)
    base = next(part for part in twin.modules() if type(part) is type(backbone.base))
    base.load_state_dict(backbone.base.state_dict())
    block = base.get_submodule(backbone._blocks_path)[cut]
    block.register_forward_pre_hook(lambda _, given: (layer(given[0]), *given[1:]))
    assert_allclose(output(model, texts), family.expected(texts, twin), atol=1e-4)
    assert differ(output(model, texts), family.expected(texts))

    model.save_pretrained(tmp_path)
    loaded = ConceptModel.from_pretrained(tmp_path, device="cpu")
    edit = {"attenuate": {"price": 0.5}}
    assert_allclose(output(loaded, texts, **edit), output(model, texts, **edit), atol=1e-5)


@pytest.mark.slow
@pytest.mark.parametrize("form", ["attached", "welded"])
def test_onnx(family, form, tmp_path):
    if family.can["attach" if form == "attached" else "bottleneck"] == "no":
        return
    onnxruntime = pytest.importorskip("onnxruntime")
    model = getattr(family, form)
    if family.can["ONNX"] not in ("yes", "bottleneck" if form == "welded" else "yes"):
        with pytest.raises(InputError, match=r"export|ONNX"):
            model.export(tmp_path / "model.onnx")
        return
    model.export(tmp_path / "model.onnx")
    session = onnxruntime.InferenceSession(tmp_path / "model.onnx")
    prompt = model._backbone.task.default_prompt
    read = model.predict if model.kind == "classifier" else model.encode
    for factor in (1, 0.5):
        # A graph for single texts takes no token types.
        batch = model.tokenizer([prompt + TEXTS[0]], return_tensors="np")
        inputs = {name: batch[name] for name in ("input_ids", "attention_mask")}
        found, _ = session.run(None, inputs | {"factors": np.float32([factor, 1, 1])})
        assert_allclose(found, read(TEXTS[:1], attenuate={"price": factor}), atol=1e-3)
