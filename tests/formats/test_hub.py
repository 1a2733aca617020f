"""Pushing and loading, with the hub's real client and a local stand-in for its server."""

import json
import pickle

import model_hub
import numpy as np
import pytest
import safetensors.torch
import tiny
import torch
from huggingface_hub import constants, get_session
from huggingface_hub.hf_api import api
from samples import ROOT

from conceptlayers import ConceptFeatures, ConceptFillMask, ConceptModel, InputError, attach
from conceptlayers.cli import main

TEXTS = ["The wine was expensive.", ""]


def kept(name):
    return ConceptModel.from_pretrained(ROOT / "tests/formats" / name / "model", device="cpu")


@pytest.fixture
def hub(tmp_path, monkeypatch):
    """The stand-in, with its user logged in. No request can go anywhere else."""
    client_class = type(get_session())
    send = client_class.send

    def local_send(client, request, **options):
        if not str(request.url).startswith(f"{hub.url}/"):
            pytest.fail(f"A request was about to go to {request.url}.")
        return send(client, request, **options)

    with model_hub.serve() as hub:
        monkeypatch.setattr(client_class, "send", local_send)
        monkeypatch.setattr(api, "endpoint", hub.url)
        # transformers keeps its first endpoint.
        monkeypatch.setattr("transformers.utils.hub._hf_api", None, raising=False)
        template = hub.url + "/{repo_id}/resolve/{revision}/{filename}"
        monkeypatch.setattr(constants, "ENDPOINT", hub.url)
        monkeypatch.setattr(constants, "HUGGINGFACE_CO_URL_TEMPLATE", template)
        monkeypatch.setattr(constants, "HF_HUB_CACHE", str(tmp_path / "cache"))
        monkeypatch.setattr(constants, "HF_HUB_DISABLE_XET", True)
        monkeypatch.setattr(constants, "HF_HUB_OFFLINE", False)
        monkeypatch.setenv("HF_TOKEN", model_hub.TOKEN)
        monkeypatch.chdir(tmp_path)
        yield hub


def test_each_revision_comes_back_as_it_was_pushed(hub, monkeypatch):
    encoder, classifier = kept("2-encoder"), kept("1-classifier")
    first = encoder.push_to_hub("concepts")
    classifier.push_to_hub("ada/concepts")
    repository = hub.repositories["ada/concepts"]
    assert repository.private
    assert 'from_pretrained("ada/concepts")' in repository.files()["README.md"].decode()
    assert "original/modules.json" in repository.files(first).keys() - repository.files().keys()
    for offline in (False, True):
        monkeypatch.setattr(constants, "HF_HUB_OFFLINE", offline)
        latest = ConceptModel.from_pretrained("ada/concepts", device="cpu")
        assert latest.predict(TEXTS).equals(classifier.predict(TEXTS))
        older = ConceptModel.from_pretrained("ada/concepts", revision=first, device="cpu")
        edit = {"steer": {"price": 1}}
        assert np.array_equal(older.encode(TEXTS, **edit), encoder.encode(TEXTS, **edit))


def test_only_listed_files_are_downloaded_and_each_is_checked(hub):
    kept("2-encoder").push_to_hub("ada/concepts")
    repository = hub.repositories["ada/concepts"]
    repository.commit(repository.files() | {"original/model.bin": b"a pickle"})
    ConceptModel.from_pretrained("ada/concepts")
    assert "original/model.bin" not in hub.downloads
    repository.commit(repository.files() | {"concepts.safetensors": b"other"})
    with pytest.raises(InputError, match="is missing or has changed"):
        ConceptModel.from_pretrained("ada/concepts")


def test_a_private_model_needs_its_token_and_a_public_one_none(hub, monkeypatch):
    monkeypatch.setenv("HF_TOKEN", "another")
    model = kept("2-encoder")
    with pytest.raises(InputError, match=r"Can't push to ada/closed: .*hf auth login"):
        model.push_to_hub("ada/closed")
    model.push_to_hub("ada/closed", token=model_hub.TOKEN)
    model.push_to_hub("ada/open", token=model_hub.TOKEN, private=False)
    with pytest.raises(InputError, match="closed to you"):
        ConceptModel.from_pretrained("ada/closed")
    assert ConceptModel.from_pretrained("ada/closed", token=model_hub.TOKEN).concepts
    assert ConceptModel.from_pretrained("ada/open").concepts


def test_a_hub_id_goes_wherever_a_folder_does(hub, capsys, tmp_path):
    def printed(*arguments, status=0):
        assert main(list(arguments)) == status
        output = capsys.readouterr()
        return output.err if status else output.out

    model = kept("2-encoder")
    first = model.push_to_hub("ada/concepts")
    model.drop("food").push_to_hub("ada/concepts")
    hub.downloads.clear()
    assert "missing.csv" in printed("encode", "ada/concepts", "missing.csv", status=1)
    assert "with --out" in printed("drop", "ada/concepts", "price", status=1)
    assert hub.downloads == ["conceptlayers.json"], "mistakes are found before the download"
    (tmp_path / "in.txt").write_text(TEXTS[0])
    scores = printed("encode", "ada/concepts", "in.txt", "--values", "scores", "--revision", first)
    assert scores.startswith("price,food,")
    left = json.loads(printed("drop", "ada/concepts", "price", "--out", "out", "--json"))
    assert left["concepts"] == ConceptModel.from_pretrained("out").concepts == ["service", "person"]
    features = ConceptFeatures("ada/concepts", options={"revision": first}).fit(TEXTS)
    assert "food" in features.get_feature_names_out()
    with pytest.raises(InputError, match="is a saved model with concepts"):
        attach("ada/concepts", TEXTS)

    kept("2-decoder").push_to_hub("ada/writer")
    assert printed("generate", "ada/writer", "the food", "--max-new-tokens", "2")
    masked = kept("1-masked_lm")
    masked.push_to_hub("ada/filler")
    from_hub, own = (
        ConceptFillMask(m, recipe="paper", paraphrases=None) for m in ("ada/filler", masked)
    )
    assert from_hub("The [MASK] was burnt.") == own("The [MASK] was burnt.")


def test_a_folder_comes_before_a_hub_id(hub):
    kept("2-encoder").push_to_hub("ada/concepts")
    kept("2-encoder").drop("food").save_pretrained("ada/concepts")
    assert "food" not in ConceptModel.from_pretrained("ada/concepts").concepts


def test_a_public_repository_is_refused_unless_that_is_asked_for(hub):
    model = kept("2-encoder")
    hub.add("ada/open", {".gitattributes": b"*"})
    for options in ({}, {"private": True}):
        with pytest.raises(InputError, match=r"it is public.*private=False"):
            model.push_to_hub("ada/open", **options)
    assert len(hub.repositories["ada/open"].commits) == 1
    assert not hub.large_files
    model.push_to_hub("ada/open", private=False)
    assert ConceptModel.from_pretrained("ada/open").concepts == model.concepts


def test_what_was_written_on_the_hub_is_kept(hub):
    header = b"---\nlicense: mit\n---\n"
    hub.add("ada/concepts", {"README.md": header}, private=True)
    model, repository = kept("2-encoder"), hub.repositories["ada/concepts"]
    model.push_to_hub("ada/concepts")
    card = repository.files()["README.md"] + b"\nAsk Ada.\n"
    assert card.startswith(header) and card.count(b"---") == 2
    repository.commit(repository.files() | {"README.md": card, "original/NOTICE": b"mine"})
    model.drop("person").push_to_hub("ada/concepts")
    expected = card.replace(b"4 concepts", b"3 concepts").replace(b", person", b"")
    assert repository.files()["README.md"] == expected != card
    assert repository.files()["original/NOTICE"] == b"mine"


def test_a_push_never_undoes_another(hub, monkeypatch):
    kept("2-encoder").push_to_hub("ada/concepts")
    first, second = (ConceptModel.from_pretrained("ada/concepts") for _ in range(2))
    first.drop("food").push_to_hub("concepts")
    with pytest.raises(InputError, match="has changed since this model was loaded"):
        second.drop("price").push_to_hub("concepts")
    second.push_to_hub("concepts", overwrite=True)

    repository, save = hub.repositories["ada/concepts"], second._original.task.save

    def meanwhile(folder):
        repository.commit(repository.files() | {"README.md": b"mine"})
        save(folder)

    monkeypatch.setattr(second._original.task, "save", meanwhile)
    with pytest.raises(InputError, match="someone else pushed meanwhile"):
        second.drop("service").push_to_hub("concepts")
    assert repository.files()["README.md"] == b"mine"


def files_of(folder):
    files = (file for file in folder.rglob("*") if file.is_file())
    return {file.relative_to(folder).as_posix(): file.read_bytes() for file in files}


def test_a_linked_original_and_its_encoder_are_fetched_with_the_token(hub, monkeypatch, tmp_path):
    hub.add("ada/plain", files_of(ROOT / "tests/formats/1-classifier/model/original"), private=True)
    hub.add("ada/encoder", files_of(tiny.ENCODER), private=True)
    model = tiny.attached("ada/plain", encoder="ada/encoder")
    model.save_pretrained("out", link_original=True)
    assert sorted(files_of(tmp_path / "out")) == [
        "README.md",
        "conceptlayers.json",
        "concepts.safetensors",
    ]
    monkeypatch.setenv("HF_TOKEN", "another")
    monkeypatch.setattr(constants, "HF_HUB_CACHE", str(tmp_path / "empty"))
    with pytest.raises(InputError, match="Can't load the model 'ada/plain'"):
        ConceptModel.from_pretrained("out")
    loaded = ConceptModel.from_pretrained("out", token=model_hub.TOKEN, device="cpu")
    edit = {"attenuate": {"price": 0}}
    assert loaded.predict(TEXTS, **edit).equals(model.predict(TEXTS, **edit))
    assert model_hub.TOKEN.encode() not in pickle.dumps(loaded)


def test_an_original_with_only_pickled_weights_is_never_linked(hub, capsys, tmp_path, monkeypatch):
    files = files_of(ROOT / "tests/formats/1-classifier/model/original")
    torch.save(safetensors.torch.load(files.pop("model.safetensors")), tmp_path / "weights")
    hub.add("ada/old", files | {"pytorch_model.bin": (tmp_path / "weights").read_bytes()})
    assert main(["attach", "--model", "ada/old", "--out", "out", "--link-original"]) == 1
    assert "aren't in safetensors" in capsys.readouterr().err
    assert "pytorch_model.bin" not in hub.downloads

    monkeypatch.setenv("DISABLE_SAFETENSORS_CONVERSION", "1")  # It would ask another server.
    model = tiny.attached("ada/old")
    with pytest.raises(InputError, match="aren't in safetensors"):
        model.save_pretrained("out", link_original=True)
    model.save_pretrained("out")
    assert (
        ConceptModel.from_pretrained("out", device="cpu")
        .predict(TEXTS)
        .equals(model.predict(TEXTS))
    )


def test_each_failure_is_one_line(hub, monkeypatch):
    model = kept("2-encoder")
    hub.add("ada/plain", {"config.json": b"{}", "model.safetensors": b"large"})
    load = ConceptModel.from_pretrained
    for call, message in [
        (lambda: load("out/model"), "There is no folder out/model, .* doesn't exist"),
        (lambda: load("ada/plain"), "lacks conceptlayers.json"),
        (lambda: load("ada/plain", revision="v2"), "no such revision"),
        (lambda: model.push_to_hub("ada/plain", private=False), "holds a model without concepts"),
        (lambda: model.push_to_hub("other/concepts"), "you may not"),
        (lambda: model.push_to_hub("a/b/c"), "must be in the form"),
        (lambda: model.push_to_hub("ada/linked", link_original=True), "without its original"),
    ]:
        with pytest.raises(InputError, match=rf"^.*{message}.*\Z"):
            call()
    assert list(hub.repositories) == ["ada/plain"]
    assert not hub.downloads
    monkeypatch.setattr(constants, "HF_HUB_OFFLINE", True)
    for call in (load, model.push_to_hub):
        with pytest.raises(InputError, match="the hub can't be reached"):
            call("ada/concepts")
