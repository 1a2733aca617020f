"""Pushing and loading, with the hub's real client and a local stand-in for its server."""

import json

import model_hub
import numpy as np
import pytest
from huggingface_hub import constants
from huggingface_hub.hf_api import api
from huggingface_hub.utils import httpx
from samples import ROOT

from conceptlayers import ConceptFeatures, ConceptFillMask, ConceptModel, InputError, attach
from conceptlayers.cli import main

TEXTS = ["The wine was expensive.", ""]


def kept(name):
    return ConceptModel.from_pretrained(ROOT / "tests/formats" / name / "model", device="cpu")


@pytest.fixture
def hub(tmp_path, monkeypatch):
    """The stand-in, with its user logged in. No request can go anywhere else."""
    send = httpx.Client.send

    def local_send(client, request, **options):
        if not str(request.url).startswith(f"{hub.url}/"):
            pytest.fail(f"A request was about to go to {request.url}.")
        return send(client, request, **options)

    with model_hub.serve() as hub:
        monkeypatch.setattr(httpx.Client, "send", local_send)
        monkeypatch.setattr(api, "endpoint", hub.url)
        monkeypatch.setattr("transformers.utils.hub._hf_api", None)  # It keeps its first endpoint.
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


def test_each_failure_is_one_line(hub, monkeypatch):
    model = kept("2-encoder")
    hub.add("ada/plain", {"config.json": b"{}", "model.safetensors": b"large"})
    load = ConceptModel.from_pretrained
    for call, message in [
        (lambda: load("out/model"), "There is no folder out/model, .* doesn't exist"),
        (lambda: load("ada/plain"), "lacks conceptlayers.json"),
        (lambda: load("ada/plain", revision="v2"), "no such revision"),
        (lambda: model.push_to_hub("ada/plain"), "holds a model without concepts"),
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
