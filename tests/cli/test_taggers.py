"""`themes --save`, and the commands on a tagger's folder and on an attached model's."""

import io
import json
import shutil
from pathlib import Path

import pandas as pd
import pytest
from chat_server import chat_server
from samples import ROOT

from conceptlayers import ConceptModel, Tagger
from conceptlayers.cli import main
from conceptlayers.formats.folder import Folder
from conceptlayers.tagger import tagger as tagger_module

KEPT = ROOT / "tests/formats"
REVIEW = "The pasta was lovely, but the prices are far too high."


@pytest.fixture(scope="module")
def made(sentences, attached_classifier, tmp_path_factory):
    """A folder with in.csv, the `tagger` and themes.csv of one command, and a `classifier`."""
    made = tmp_path_factory.mktemp("made")
    pd.DataFrame({"text": sentences[::3]}).to_csv(made / "in.csv", index=False)
    own = ["--include", "price", "--include", "service", "--concepts", 4, "--no-sentiment"]
    outputs = ["--save", made / "tagger", "--out", made / "themes.csv"]
    assert main([*map(str, ["themes", made / "in.csv", *own, *outputs])]) == 0
    attached_classifier.save_pretrained(made / "classifier")
    return made


def manifest(folder):
    return Path(folder, "conceptlayers.json").read_text()


def test_the_saved_tagger_gives_the_same_themes(run, made):
    assert Tagger.from_pretrained(made / "tagger").concepts[:2] == ["price", "service"]
    run("themes", made / "in.csv", "--model", made / "tagger", "--no-sentiment", "--out", "a.csv")
    pd.testing.assert_frame_equal(pd.read_csv("a.csv"), pd.read_csv(made / "themes.csv"))


@pytest.mark.parametrize("kind", ["tagger", "classifier"])
def test_reading_needs_only_the_tagger(run, made, sentences, kind, monkeypatch):
    folder, file, texts = made / kind, made / "in.csv", sentences[::3]
    if kind == "classifier":
        monkeypatch.setattr(Folder, "original", lambda *_: pytest.fail("The model was loaded."))
    tagger = Tagger.from_pretrained(folder)
    tags = pd.read_csv(io.StringIO(run("tag", folder, file, "--jobs", 1)))
    assert tags.price.any()
    pd.testing.assert_frame_equal(tags, tagger.tag(texts))
    assert str(tagger.explain(REVIEW)) in run("explain", folder, REVIEW)
    asked = json.loads(run("doubtful", folder, "price", file, "--top", 5, "--json"))
    assert [row["passage"] for row in asked] == [*tagger.doubtful("price", texts).passage]
    assert "price" in run("themes", file, "--model", folder, "--no-sentiment")


@pytest.mark.parametrize("kind", ["tagger", "classifier"])
def test_a_change_keeps_the_kind_of_folder(run, made, attached_classifier, kind):
    run("add", made / kind, "tennis", "football", "golf", "--out", "out")
    run("merge", "out", "tennis", "football", "--into", "sport")
    run("drop", "out", "golf")
    run("rename", "out", "price", "cost")
    Path("answers.csv").write_text("text,answer\nThe portions are tiny.,yes\nA good chef.,no\n")
    run("teach", "out", "cost", "answers.csv")
    before, after = Tagger.from_pretrained(made / kind), Tagger.from_pretrained("out")
    assert after.concepts == ["cost", *before.concepts[1:], "sport"]
    assert not before.tag("The portions are tiny.").price.item()
    assert after.tag("The portions are tiny.").cost.item()
    assert json.loads(manifest("out"))["form"] == json.loads(manifest(made / kind))["form"]
    if kind == "classifier":
        predicted = ConceptModel.from_pretrained("out").predict(REVIEW)
        pd.testing.assert_frame_equal(predicted, attached_classifier.predict(REVIEW))


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("themes missing.csv --save TAGGER", "holds a saved tagger or model already"),
        ("themes missing.csv --save CLASSIFIER", "holds a saved tagger or model already"),
        ("themes missing.csv --save ..", "Won't save over"),
        ("themes missing.csv --save out --out out/themes.html", "an --out outside it"),
        ("themes missing.csv --save out --model TAGGER", "none to --save"),
        ("themes missing.csv --model BOTTLENECK", "has a bottleneck"),
        ("tag BOTTLENECK missing.csv", "has a bottleneck"),
        ("doubtful BOTTLENECK price missing.csv", "has a bottleneck"),
        ("teach BOTTLENECK price missing.csv", "has a bottleneck"),
        ("drop TAGGER price --out CLASSIFIER", "which a tagger would replace"),
        ("encode TAGGER missing.csv", "`conceptlayers attach`"),
        ("audit TAGGER missing.csv --labels stars", "`conceptlayers attach`"),
        ("generate TAGGER Hello", "`conceptlayers attach`"),
        ("export TAGGER --out model.onnx", "`conceptlayers attach`"),
        ("complete [MASK] --model TAGGER", "holds a tagger"),
        ("attach TEXTS --model TAGGER --out out", "holds a tagger, and no model"),
        ("attach TEXTS --model CLASSIFIER --out out", "is a saved model with concepts"),
    ],
)
def test_a_refusal_comes_before_any_work(run, made, saved, tmp_path, arguments, message):
    folders = {"TAGGER": made / "tagger", "CLASSIFIER": made / "classifier", "BOTTLENECK": saved}
    before = [*map(manifest, folders.values())]
    paths = folders | {"TEXTS": made / "in.csv"}
    assert message in run(*(paths.get(word, word) for word in arguments.split()), status=1)
    assert [*map(manifest, folders.values())] == before
    assert not [*tmp_path.iterdir()]


@pytest.mark.parametrize("command", ["attach", "teach", "drop"])
def test_another_models_lessons_are_replaced_only_with_overwrite(run, made, command):
    source = KEPT / "3-encoder/model"
    Path("answers.csv").write_text("text,answer\nThe bread was dry.,no\n")
    plain = ["--model", source / "original", "--include", "wine", "--concepts", 1]
    arguments = {
        "attach": [made / "in.csv", *plain, "--judge", "none"],
        "teach": [source, "food", "answers.csv"],
        "drop": [source, "food"],
    }[command]
    shutil.copytree(KEPT / "2-encoder/model", "untaught")
    run(command, *arguments, "--out", "untaught")

    shutil.copytree(KEPT / "3-taught/model", "out")
    run("teach", "out", "food", "answers.csv", "--out", "out")  # Its own lessons stay.
    taught = manifest("out")
    assert "lessons would be lost" in run(command, *arguments, "--out", "out", status=1)
    assert manifest("out") == taught
    run(command, *arguments, "--out", "out", "--overwrite")
    assert Tagger.from_pretrained("out").concepts == Tagger.from_pretrained("untaught").concepts
    assert "people" not in Tagger.from_pretrained("out").concepts


def test_a_chat_server_is_asked_so_many_questions(run, made, tmp_path, monkeypatch):
    monkeypatch.setattr("conceptlayers.tagging.chat.cached_assets_path", lambda _: tmp_path)
    monkeypatch.setenv("CONCEPTLAYERS_API_KEY", "ours")
    add = ["add", made / "tagger", "wine", "--file", made / "in.csv", "--out", "out"]
    assert "Give its address as --judge" in run(*add, "--judge-model", "small", status=1)
    with chat_server(lambda _: "no") as (address, requests):
        run(*add, "--judge", address, "--judge-model", "small", "--questions", 12)
    assert [key for _, key in requests] == ["Bearer ours"] * 12


def test_what_is_saved_during_the_fit_is_not_replaced(run, made, monkeypatch):
    fit = tagger_module.fit_and_summarise

    def overtaken(*arguments, **options):
        shutil.copytree(made / "tagger", "out")
        return fit(*arguments, **options)

    monkeypatch.setattr(tagger_module, "fit_and_summarise", overtaken)
    options = ["--include", "wine", "--concepts", 1, "--no-sentiment", "--save", "out"]
    assert "already" in run("themes", made / "in.csv", *options, status=1)
    assert manifest("out") == manifest(made / "tagger")
