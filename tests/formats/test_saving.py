import copy
import errno
import hashlib
import json
import os
import shutil
import subprocess
import sys

import numpy as np
import pytest
from samples import ROOT
from sentence_transformers import SentenceTransformer
from transformers import AutoModel, BertConfig, BertModel

from conceptlayers import ConceptModel, InputError, Tagger, conceptualize
from conceptlayers.fill_mask.conceptualized import ConceptualizedLM
from conceptlayers.formats.manifest import VERSION, check_target, read_manifest

TEXTS = ["The prices are too high.", ""]


@pytest.fixture
def folder(saved, tmp_path):
    """A copy to spoil. Only the original's weights are shared."""
    spoilt = shutil.copytree(saved, tmp_path / "model", ignore=shutil.ignore_patterns("model.*"))
    os.link(saved / "original/model.safetensors", spoilt / "original/model.safetensors")
    return spoilt


def edit(path, change):
    content = json.loads(path.read_text())
    change(content)
    path.write_text(json.dumps(content))


@pytest.mark.full
def test_a_new_offline_process_gives_identical_output(fitted, saved, tmp_path):
    code = (
        "import sys, numpy, conceptlayers\n"
        f"model = conceptlayers.ConceptModel.from_pretrained({str(saved)!r})\n"
        f"numpy.save('out', model.encode({TEXTS}, attenuate={{'price': 0}}))\n"
        "assert not {'snakemake', 'hydra', 'wandb', 'gradio'} & set(sys.modules)"
    )
    offline = os.environ | {"HF_HUB_OFFLINE": "1", "HF_HOME": str(tmp_path / "empty")}
    subprocess.run([sys.executable, "-c", code], cwd=tmp_path, env=offline, check=True)
    assert np.array_equal(
        np.load(tmp_path / "out.npy"), fitted.encode(TEXTS, attenuate={"price": 0})
    )


KEPT = sorted((ROOT / "tests/formats").glob("[0-9]*"))
FORMS = {kept: read_manifest(kept / "model")["form"] for kept in KEPT}
ATTACHED = [kept for kept in KEPT if FORMS[kept] == "attachment"]
OPENED = [
    pytest.param(kept, opener, id=f"{kept.name}-{opener.__name__}")
    for kept, form in FORMS.items()
    for opener in {"attachment": [ConceptModel, Tagger], "tagger": [Tagger]}.get(form, [])
]


@pytest.fixture
def offline(monkeypatch, tmp_path_factory):
    monkeypatch.setattr("huggingface_hub.constants.HF_HUB_OFFLINE", True)
    monkeypatch.setattr(
        "huggingface_hub.constants.HF_HUB_CACHE", str(tmp_path_factory.mktemp("hub"))
    )


@pytest.fixture
def in_float32(monkeypatch):
    """A judge runs in bf16 where the CPU is fast at it, and the kept figures must hold on any."""
    monkeypatch.setattr("conceptlayers.tagging.text_classifier.uses_bfloat16", lambda *_: False)


def test_a_folder_of_each_format_version_is_kept():
    assert {int(folder.name.partition("-")[0]) for folder in KEPT} == set(range(1, VERSION + 1))


@pytest.mark.usefixtures("offline", "in_float32")
@pytest.mark.parametrize("kept", KEPT, ids=lambda folder: folder.name)
def test_a_kept_folder_gives_what_it_gave_when_saved(kept, tmp_path):
    """The folders hold tiny untrained models, and what their release returned. Never remake one.

    `3-taught` has a taught concept, a merged one with a taught part, and one that was merged and
    then taught. `3-from-2` is `2-classifier`, after it was taught, merged and saved in format 3.
    `4-tagger` and `4-classifier` hold a judge, and `4-encoder` reads with a prompt.
    """
    expected = json.loads((kept / "expected.json").read_bytes())
    texts, edit = expected.pop("texts"), expected.pop("edit", None)
    if kept.name.startswith("2"):  # Its passages are corrected: see the test of format 2.
        expected = {name: value for name, value in expected.items() if name not in BY_PASSAGES}
    opener = Tagger if FORMS[kept] == "tagger" else ConceptModel
    opener.from_pretrained(kept / "model").save_pretrained(tmp_path)
    for folder in (kept / "model", tmp_path):
        model = opener.from_pretrained(folder, device="cpu")
        for name, value in expected.items():
            if name in READERS:
                assert np.allclose(READERS[name](model, texts, edit), value, atol=2e-4), name
            else:
                assert getattr(model, name) == value


@pytest.mark.parametrize("kept", ATTACHED, ids=lambda folder: folder.name)
@pytest.mark.usefixtures("offline", "in_float32")
def test_a_kept_attachment_opens_as_a_tagger_that_reads_the_same(kept, tmp_path):
    expected = json.loads((kept / "expected.json").read_bytes())
    texts = expected["texts"]
    model = ConceptModel.from_pretrained(kept / "model", device="cpu")
    Tagger.from_pretrained(kept / "model").save_pretrained(tmp_path)
    for folder in (kept / "model", tmp_path):
        tagger = Tagger.from_pretrained(folder, device="cpu")
        assert tagger.concepts == expected["concepts"]
        assert tagger.mentions(texts).equals(model.mentions(texts))
        for name in expected.keys() & {"tags", "mentions", "fast"}:
            assert np.allclose(READERS[name](tagger, texts, None), expected[name], atol=2e-4), name


@pytest.mark.parametrize(("kept", "opener"), OPENED)
@pytest.mark.usefixtures("offline")
def test_teaching_and_saving_go_on_from_a_kept_folder(kept, opener, tmp_path):
    texts = ["The food was old.", "We had coffee and bread.", "The music is lovely."]
    loaded = opener.from_pretrained(kept / "model", device="cpu")

    def probability(model, concept):
        return model.doubtful(concept, texts[:1])["probability"].item()

    for concept in (name for name in loaded.concepts if name != "person"):  # That is a contrast.
        before = probability(loaded, concept)
        answer = "no" if before > 0.5 else "yes"
        taught = copy.copy(loaded).teach(concept, **{answer: texts[0]})
        assert (probability(taught, concept) > before) == (answer == "yes")
        assert probability(loaded, concept) == before
        assert (
            taught.tag(texts).drop(columns=concept).equals(loaded.tag(texts).drop(columns=concept))
        )
    for _ in range(2):  # The second save replaces the first.
        taught.save_pretrained(tmp_path)
    assert (
        opener.from_pretrained(tmp_path, device="cpu")
        .mentions(texts)
        .equals(taught.mentions(texts))
    )


@pytest.mark.parametrize("name", ["2-encoder", "2-classifier", "2-decoder"])
def test_format_2_attenuates_by_leaving_out_the_mentioned_passages(name):
    model = ConceptModel.from_pretrained(ROOT / "tests/formats" / name / "model", device="cpu")
    sentences = ["The price was high.", "Good service.", "The food was cold.", "I left.", "No."]
    text = " ".join(sentences)
    read = model.predict if model.kind == "classifier" else model.encode
    sizes = []
    for concept, passages in model.mentions(text).groupby("concept")["passage"]:
        rest = [each for each in sentences if each[:-1] not in set(passages)]
        without = read([text], attenuate={concept: 0})
        if model.kind == "classifier" and not rest:
            assert without.isna().all(axis=None)
        else:
            assert np.allclose(without, read([" ".join(rest)]), atol=1e-6)
        assert not np.allclose(without, read([text]), atol=1e-4)
        sizes.append(len(rest))
    assert any(sizes), "some concept is in a part of the text"


def contributions(model, texts, _):
    if model.kind != "classifier":
        return model.contributions(texts[0], lambda embeddings: embeddings[:, :2])
    whole = model.predict(texts[0]) - model.predict("")
    return model.contributions(texts[0]).fillna(whole.iloc[0])


def predictions(model, texts, edit):
    """An emptied text has NaN, where the kept values have the output for an empty one."""
    return model.predict(texts, attenuate=edit).fillna(model.predict("").iloc[0])


def log_probabilities(model, _, edit):
    masked_lm = ConceptualizedLM(model._edit(edit))
    return masked_lm.log_probabilities(["The [MASK] was too high."])[0, :20]


BY_PASSAGES = {"attenuated", "predictions", "contributions"}
READERS = {
    "embeddings": lambda model, texts, _: model.encode(texts),
    "scores": lambda model, texts, _: model.concept_scores(texts),
    "words": lambda model, texts, _: model.word_scores(texts[0]),
    "attenuated": lambda model, texts, edit: model.encode(texts, attenuate=edit),
    "multiplied": lambda model, texts, edit: model.encode(texts, multiply=edit),
    "predictions": predictions,
    "tags": lambda model, texts, _: model.tag(texts),
    "mentions": lambda model, texts, _: model.mentions(texts)[["start", "end", "probability"]],
    "fast": lambda model, texts, _: model.mentions(texts, fast=True)["probability"],
    "contributions": contributions,
    "log_probabilities": log_probabilities,
    "generated": lambda model, texts, edit: [
        model.tokenizer(text).input_ids
        for text in model.generate(texts[0], steer=dict.fromkeys(edit, 3), max_new_tokens=8)
    ],
    "steered": lambda model, texts, edit: model.encode(texts, steer=dict.fromkeys(edit, 1)),
}


def test_it_holds_only_data_and_a_card(fitted, saved):
    assert {f.suffix for f in saved.rglob("*.*")} <= {".json", ".safetensors", ".md", ".txt"}
    card = (saved / "README.md").read_text()
    assert "price, sport, " in card
    assert f"{round(fitted.fidelity['cosine'], 3):g}" in card


def test_the_weights_are_as_readable_as_any_new_file(saved, tmp_path):
    (tmp_path / "new").touch()
    modes = {file.stat().st_mode for file in saved.rglob("*.*")}
    assert modes == {(tmp_path / "new").stat().st_mode}


def test_an_unwritable_place_is_refused_before_a_fit(tmp_path, monkeypatch):
    monkeypatch.setattr("os.access", lambda path, _: path != tmp_path)  # Root may write anywhere.
    with pytest.raises(InputError, match="isn't writable"):
        check_target(tmp_path / "new/model")
    with pytest.raises(InputError, match="it isn't writable"):
        check_target(tmp_path)


def test_a_mount_point_is_refused_before_a_fit(tmp_path, monkeypatch):
    monkeypatch.setattr("os.path.ismount", lambda path: path == tmp_path)
    with pytest.raises(InputError, match="Name a folder inside it"):
        check_target(tmp_path)
    check_target(tmp_path / "model")


def test_plain_libraries_never_drop_the_layer_in_silence(saved, backbone):
    for load in (SentenceTransformer, AutoModel.from_pretrained):
        with pytest.raises((OSError, ValueError)):
            load(str(saved))
    inside = SentenceTransformer(str(saved / "original"), device="cpu")
    assert np.array_equal(inside.encode(TEXTS), backbone.model.encode(TEXTS))


def test_saving_replaces_a_model_and_nothing_else(fitted, folder, tmp_path):
    (folder / ".DS_Store").touch()
    fitted.save_pretrained(folder)
    (folder / "original/notes.txt").write_text("mine")
    for target in (folder, tmp_path, folder / "README.md", folder / "README.md/below"):
        with pytest.raises(InputError, match="save"):
            fitted.save_pretrained(target)
    assert (folder / "original/notes.txt").read_text() == "mine"


@pytest.mark.parametrize("method", ["save_pretrained", "export"])
def test_what_is_no_path_is_refused(fitted, method):
    with pytest.raises(InputError, match="Expected a path to write to, not a NoneType"):
        getattr(fitted, method)(None)


def test_a_failed_save_leaves_the_old_model(fitted, folder, monkeypatch):
    def full(_):
        raise OSError("No space left on device")

    monkeypatch.setattr(fitted._network.original.task, "save", full)
    with pytest.raises(OSError, match="No space"):
        fitted.save_pretrained(folder)
    assert list(folder.parent.iterdir()) == [folder]
    assert ConceptModel.from_pretrained(folder).concepts == fitted.concepts


@pytest.mark.parametrize("room", [1000, 50_000, 600_000])
def test_a_disk_that_fills_in_any_file_gives_one_line(backbone, sentences, tmp_path, room):
    """The system refuses to let a file grow, in turn in each of the libraries that write."""
    resource = pytest.importorskip("resource")
    sizes = {"hidden_size": 4, "intermediate_size": 4, "num_attention_heads": 1}
    small = BertModel(BertConfig(num_hidden_layers=2, **sizes))
    model = conceptualize(
        small, sentences[::4], ["food"], tokenizer=backbone.tokenizer, weld_tokens=50
    )
    limits = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (room, limits[1]))
    try:
        with pytest.raises(OSError, match=r"Can't save to .*out: File too large\.$") as raised:
            model.save_pretrained(tmp_path / "out")
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)
    assert raised.value.errno == errno.EFBIG
    assert not list(tmp_path.iterdir())


def test_a_file_managers_litter_does_not_stop_a_load(tmp_path):
    folder = shutil.copytree(KEPT[0] / "model", tmp_path / "model")
    for name in (".DS_Store", "._config.json", "Thumbs.db"):
        (folder / "original" / name).touch()
    assert ConceptModel.from_pretrained(folder).concepts


def flip_a_bit(folder):
    data = bytearray((folder / "concepts.safetensors").read_bytes())
    data[-1] ^= 1
    (folder / "concepts.safetensors").write_bytes(data)


def foreign_module(folder):
    edit(folder / "original/modules.json", lambda modules: modules[1].update(type="os.system"))
    digest = hashlib.sha256((folder / "original/modules.json").read_bytes()).hexdigest()
    manifest(lambda m: m["files"].update({"original/modules.json": digest}))(folder)


def manifest(change):
    """Change a manifest that has no checksum, as in the older formats."""
    return lambda folder: edit(
        folder / "conceptlayers.json", lambda m: [m.pop("checksum"), change(m)]
    )


@pytest.mark.parametrize(
    ("spoil", "message"),
    [
        (flip_a_bit, "concepts.safetensors is missing or has changed"),
        (lambda f: (f / "original/tokenizer.json").unlink(), "tokenizer.json is missing"),
        (lambda f: (f / "conceptlayers.json").write_text('{"format'), "is damaged"),
        (lambda f: (f / "conceptlayers.json").unlink(), "no conceptualized model"),
        (manifest(lambda m: m.update(format_version=99)), "format version 99.*Upgrade"),
        (manifest(lambda m: m.update(layers=[])), "no valid 'layers'"),
        (manifest(lambda m: m["layers"][0].update(cut=4)), "doesn't fit"),
        (manifest(lambda m: m["layers"][0]["concepts"].pop()), "39 concept names"),
        (manifest(lambda m: m["files"].update({"../x": ""})), "outside"),
        (lambda f: (f / "original/pytorch_model.bin").touch(), "no pickle or code"),
        (lambda f: (f / "original/adapter_config.json").touch(), "adapter_config.json, which was"),
        (foreign_module, "Refusing the module 'os.system'"),
        (shutil.rmtree, "no folder"),
    ],
)
def test_a_damaged_folder_gets_a_clear_error(folder, spoil, message):
    spoil(folder)
    with pytest.raises(InputError, match=message):
        ConceptModel.from_pretrained(folder)
