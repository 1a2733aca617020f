"""Models as people bring them: with their own code, adapters, prompts or odd weights."""

import copy
import json
import pickle

import numpy as np
import peft
import pytest
import tiny
import torch
import transformers
from numpy.testing import assert_allclose
from safetensors.torch import load_file, save_file
from sentence_transformers import CrossEncoder, SentenceTransformer, SparseEncoder
from sentence_transformers.sentence_transformer.modules import Dense, Normalize
from tiny import DECODER, SMALL, byte_pairs, untrained, word_pieces
from torch.nn.functional import normalize

from conceptlayers import ConceptModel, InputError
from conceptlayers.backbones.blocks import Route
from conceptlayers.backbones.corpus import Corpus
from conceptlayers.backbones.loading import check_loadable, load_backbone

TEXTS = ["The price was high. We sat by the window.", "Good food"]
PROMPTS = {"query": "query: ", "document": "passage: "}


def bert(head=""):
    return untrained("bert", head, **SMALL)


def configured(folder, **changes):
    config = folder / "config.json"
    config.write_text(json.dumps(json.loads(config.read_text()) | changes))


def own_scores(model, embeddings):
    """The scores of the library's own embeddings."""
    attachment = model._attachment
    centred = normalize(torch.tensor(embeddings)) - attachment.statistics.centre
    return normalize(centred) @ attachment.rows.vectors.T


@pytest.fixture
def folder(tmp_path):
    tiny.sentence_encoder(bert(), word_pieces()).save(str(tmp_path), create_model_card=False)
    return tmp_path


@pytest.mark.parametrize("kind", ["bert", "of_its_own"])
def test_an_encoder_with_its_own_code_is_refused(folder, kind):
    code = {"AutoConfig": "own.OwnConfig", "AutoModel": "own.JinaBertModel"}
    configured(folder, model_type=kind, auto_map=code)
    (folder / "own.py").write_text("raise SystemExit('It was run.')")
    with pytest.raises(InputError, match=r"has its own code.*pass the object"):
        load_backbone(folder)


def test_a_checkpoint_that_transformers_has_since_taken_in_is_loaded(folder):
    configured(folder, auto_map={"AutoModel": "modeling_bert.BertModel"})
    assert load_backbone(folder).depth == 3


@pytest.mark.parametrize(("lost", "is_used"), [("layer.1.output", True), ("pooler", False)])
def test_no_weight_that_is_used_is_random(folder, lost, is_used):
    weights = load_file(folder / "model.safetensors")
    kept = {name: value.clone() for name, value in weights.items() if lost not in name}
    del weights
    save_file(kept, folder / "model.safetensors")
    if is_used:
        with pytest.raises(InputError, match=r"lacks encoder\.layer\.1\.output"):
            load_backbone(folder)
    else:
        assert load_backbone(folder).depth == 3


class Doubling(transformers.BertForSequenceClassification):
    def forward(self, *arguments, **options):
        output = super().forward(*arguments, **options)
        output.logits = 2 * output.logits
        return output


def test_an_object_with_its_own_code_works_and_is_never_saved_without_it(tmp_path):
    theirs, tokenizer = Doubling(bert().config).eval(), word_pieces()
    model = tiny.attached(theirs, tokenizer)
    expected = theirs(**tokenizer(TEXTS[:1], return_tensors="pt")).logits.detach()
    assert_allclose(model.predict(TEXTS[:1], logits=True), expected, atol=1e-4)
    with pytest.raises(InputError, match="its Doubling has its own code"):
        model.save_pretrained(tmp_path / "out")
    assert not list(tmp_path.iterdir())


def test_an_encoder_that_cannot_be_read_as_it_encodes_is_refused():
    encoder = tiny.sentence_encoder(bert(), word_pieces())
    encoder.extend([Dense(32, 32), Normalize()])
    with pytest.raises(InputError, match="scores would be wrong"):
        load_backbone(encoder)


def test_a_sparse_encoder_is_refused_by_its_name_or_as_an_object(tmp_path):
    sparse = SparseEncoder(tiny.saved(bert("ForMaskedLM"), word_pieces(), tmp_path / "plain"))
    sparse.save(str(tmp_path / "splade"), create_model_card=False)
    with pytest.raises(InputError, match="a SparseEncoder"):
        check_loadable(tmp_path / "splade", "cpu")
    with pytest.raises(InputError, match="a SparseEncoder"):
        load_backbone(sparse)


ENCODERS = {
    "prompts": lambda **options: tiny.sentence_encoder(bert(), word_pieces(), **options),
    "unpooled": lambda **options: tiny.sentence_encoder(
        bert(), byte_pairs("<s> $A </s>"), include_prompt=False, **options
    ),
    "template": lambda **options: tiny.sentence_encoder(
        untrained("qwen3", "", **DECODER),
        byte_pairs(chat_template=tiny.TEMPLATE),
        "lasttoken",
        **options,
    ),
}


@pytest.mark.parametrize("name", ENCODERS)
@pytest.mark.parametrize(
    ("prompts", "default"), [(PROMPTS, None), (PROMPTS, "query"), ({"query": "query: "}, None)]
)
def test_texts_and_passages_are_read_as_the_library_reads_a_document(name, prompts, default):
    theirs = ENCODERS[name](prompts=prompts, default_prompt_name=default)
    model = tiny.attached(theirs)
    texts = [*TEXTS, "  Spaces around it. "]
    expected = (theirs.encode if default else theirs.encode_document)(texts, batch_size=1)
    assert_allclose(model.concept_scores(texts), own_scores(model, expected), atol=1e-4)
    assert_allclose(model._attachment.reader.encoder.embed(texts), expected, atol=1e-4)
    words = model.word_scores(texts[2]).index
    assert [texts[2][start:end] for _, start, end in words] == ["Spaces", "around", "it", "."]


def test_a_long_text_keeps_the_end_of_its_template():
    theirs = ENCODERS["template"]()
    backbone, long = load_backbone(theirs, device="cpu"), "The food was good. " * 99
    (ids,) = backbone.token_ids([backbone.prompted(long)])
    assert ids == theirs.preprocess([long])["input_ids"][0].tolist()
    parts = [backbone.prompted(part) for _, part in backbone.windows(long)]
    assert max(map(len, backbone.token_ids(parts, 999))) <= theirs.max_seq_length


def test_a_folder_that_saved_no_rules_goes_on_scoring_with_the_first_prompt(tmp_path):
    theirs = ENCODERS["prompts"](prompts=PROMPTS)
    tiny.attached(theirs).save_pretrained(tmp_path / "old")
    manifest = json.loads((tmp_path / "old/conceptlayers.json").read_text())
    del manifest["rules"], manifest["checksum"]
    (tmp_path / "old/conceptlayers.json").write_text(json.dumps(manifest))
    ConceptModel.from_pretrained(tmp_path / "old").save_pretrained(tmp_path / "again")
    for name in ("old", "again"):
        model = ConceptModel.from_pretrained(tmp_path / name, device="cpu")
        expected = own_scores(model, theirs.encode_query(TEXTS))
        assert_allclose(model.concept_scores(TEXTS), expected, atol=1e-4)


def test_a_cross_encoders_folder_keeps_its_prompt(tmp_path):
    head = untrained("bert", "ForSequenceClassification", **SMALL, num_labels=1)
    theirs = tiny.cross_encoder(head, word_pieces(), prompts=PROMPTS, default_prompt_name="query")
    theirs.save(str(tmp_path / "theirs"), create_model_card=False)
    model, pairs = tiny.attached(tmp_path / "theirs"), [tuple(TEXTS)]
    assert not np.allclose(theirs.predict(pairs), theirs.predict(pairs, prompt=""), atol=1e-4)
    assert_allclose(model.predict(pairs).iloc[0], theirs.predict(pairs), atol=1e-5)
    words = model.word_scores(pairs[0]).index.get_level_values("word")
    assert "".join(words) == "".join(TEXTS).replace(" ", "")
    model.save_pretrained(tmp_path / "ours")
    inside = CrossEncoder(str(tmp_path / "ours/original"), device="cpu")
    assert_allclose(inside.predict(pairs), theirs.predict(pairs), atol=1e-6)


def test_a_tokenizer_keeps_its_side_for_padding(tmp_path):
    model = tiny.attached(untrained("llama", "ForSequenceClassification", **DECODER), byte_pairs())
    model.save_pretrained(tmp_path)
    assert model.tokenizer.padding_side == "left"
    assert transformers.AutoTokenizer.from_pretrained(tmp_path / "original").padding_side == "left"


def test_a_classifier_that_reads_its_padding_is_refused():
    with pytest.raises(InputError, match="depends on the other texts"):
        load_backbone(
            untrained("convbert", "ForSequenceClassification", **SMALL), tokenizer=word_pieces()
        )


@pytest.mark.parametrize("attention", ["sdpa", "eager"])
@torch.no_grad()
def test_weights_in_a_causal_model_are_a_causal_mask_with_their_logarithms(attention):
    theirs = untrained("qwen3", "ForCausalLM", **DECODER)
    theirs.set_attn_implementation(attention)
    backbone = load_backbone(theirs, tokenizer=byte_pairs(), device="cpu", precision="float32")
    (batch,) = backbone.batches(backbone.tokenize(TEXTS[:1]))
    length = batch.ids.shape[1]
    weights = torch.linspace(0.2, 2, length)[None]
    mask = weights.log() + torch.full((length, length), -torch.inf).triu(1)
    expected = theirs(batch.ids, attention_mask=mask[None, None]).logits
    found = backbone.run(backbone.task.logits, batch, Route(weights=weights))
    assert_allclose(found, expected, atol=1e-4)


def test_states_too_large_for_float16_are_cached(tmp_path):
    theirs = untrained("gemma3_text", "ForCausalLM", **DECODER)
    theirs.model.embed_tokens.weight.data[1] *= 1e6  # Gemma's start marker has such a state.
    backbone = load_backbone(theirs, tokenizer=byte_pairs(), device="cpu", precision="float32")
    (batch,) = Corpus.of(backbone, TEXTS[:1]).cached(tmp_path / "states", [2], 10**6).batches(2)
    expected = theirs(batch.ids, output_hidden_states=True).hidden_states[2].detach()
    assert expected.abs().max() > 10 * torch.finfo(torch.float16).max
    assert ((batch.states - expected).norm(dim=-1) < 1e-3 * expected.norm(dim=-1)).all()


def lora(**options):
    return peft.LoraConfig(r=2, target_modules=["query"], init_lora_weights=False, **options)


@pytest.mark.parametrize("how", ["wrapped", "added", "encoder"])
def test_an_adapter_is_merged_and_saved(how, tmp_path):
    tokenizer = word_pieces()
    inputs = tokenizer(TEXTS, padding=True, return_tensors="pt")
    theirs = (
        tiny.sentence_encoder(bert(), tokenizer)
        if how == "encoder"
        else bert("ForSequenceClassification")
    )

    def expected():
        if how == "encoder":
            return theirs.encode(TEXTS)
        return theirs.eval()(**inputs).logits.softmax(1).detach().numpy()

    before = expected()
    if how == "wrapped":
        theirs = peft.get_peft_model(theirs, lora(task_type="SEQ_CLS"))
        theirs.classifier.modules_to_save["default"].bias.data[0] += 1
    else:
        theirs.add_adapter(lora())
    adapted = expected()
    assert not np.allclose(adapted, before, atol=1e-3)
    tiny.attached(theirs, None if how == "encoder" else tokenizer).save_pretrained(tmp_path)
    loaded = ConceptModel.from_pretrained(tmp_path, device="cpu")
    assert_allclose(
        (loaded.encode if how == "encoder" else loaded.predict)(TEXTS), adapted, atol=1e-4
    )
    assert np.array_equal(expected(), adapted), "the caller's model keeps its adapter"


def test_an_adapter_that_cannot_be_merged_or_comes_by_name_is_refused(tmp_path):
    tuning = peft.PromptTuningConfig(task_type="SEQ_CLS", num_virtual_tokens=2)
    with pytest.raises(InputError, match="can't be merged"):
        load_backbone(
            peft.get_peft_model(bert("ForSequenceClassification"), tuning), tokenizer=word_pieces()
        )
    peft.get_peft_model(bert(), lora()).save_pretrained(tmp_path)
    with pytest.raises(InputError, match="is an adapter"):
        check_loadable(tmp_path, "cpu")


@pytest.mark.filterwarnings("ignore")
def test_quantised_weights_are_refused(folder):
    packed = torch.ao.quantization.quantize_dynamic(bert(), {torch.nn.Linear})
    with pytest.raises(InputError, match="quantised"):
        load_backbone(packed, tokenizer=word_pieces())
    configured(folder, quantization_config={"quant_method": "bitsandbytes", "load_in_4bit": True})
    with pytest.raises(InputError, match="quantised"):
        check_loadable(folder, "cpu")


def test_a_device_map_works_on_one_device_and_is_refused_with_offloading(folder, tmp_path_factory):
    whole = SentenceTransformer(str(folder), model_kwargs={"device_map": "cpu"})
    model = tiny.attached(whole)
    for twin in (model, copy.copy(model).to("cpu"), pickle.loads(pickle.dumps(model))):
        assert_allclose(twin.encode(TEXTS), whole.encode(TEXTS), atol=1e-5)
    places = {"embeddings": "cpu", "encoder": "disk", "pooler": "cpu"}
    offloaded = transformers.AutoModel.from_pretrained(
        folder, device_map=places, offload_folder=tmp_path_factory.mktemp("offload")
    )
    with pytest.raises(InputError, match="without `device_map`"):
        load_backbone(offloaded)


@pytest.mark.parametrize("kind", ["gemma3", "qwen3_5"])
def test_a_nested_decoder_is_loaded_by_its_name(kind, tmp_path):
    vision = {"hidden_size": 8, "intermediate_size": 8, "num_hidden_layers": 1, "depth": 1}
    vision |= {"num_attention_heads": 1, "num_heads": 1, "image_size": 32}
    theirs = tiny.with_images(kind, vision, layer_types=["full_attention"] * 3)
    backbone = load_backbone(
        tiny.saved(theirs, byte_pairs(), tmp_path), device="cpu", precision="float32"
    )
    (batch,) = backbone.batches(backbone.tokenize(TEXTS[:1]))
    assert backbone.task.kind == "decoder"
    assert_allclose(
        backbone.run(backbone.task.logits, batch), theirs(batch.ids).logits.detach(), atol=1e-4
    )
