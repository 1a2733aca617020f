"""`themes --save`, and the commands on a tagger's folder and on an attached model's."""

import io
import json
import shutil
from pathlib import Path

import pandas as pd
import pytest

from conceptlayers import ConceptModel, Tagger
from conceptlayers.cli import main
from conceptlayers.formats.folder import Folder
from conceptlayers.tagger import tagger as tagger_module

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
    ],
)
def test_a_refusal_comes_before_any_work(run, made, saved, tmp_path, arguments, message):
    folders = {"TAGGER": made / "tagger", "CLASSIFIER": made / "classifier", "BOTTLENECK": saved}
    before = [*map(manifest, folders.values())]
    assert message in run(*(folders.get(word, word) for word in arguments.split()), status=1)
    assert [*map(manifest, folders.values())] == before
    assert not [*tmp_path.iterdir()]


def test_what_is_saved_during_the_fit_is_not_replaced(run, made, monkeypatch):
    fit = tagger_module.fit_and_summarise

    def overtaken(*arguments, **options):
        shutil.copytree(made / "tagger", "out")
        return fit(*arguments, **options)

    monkeypatch.setattr(tagger_module, "fit_and_summarise", overtaken)
    options = ["--include", "wine", "--concepts", 1, "--no-sentiment", "--save", "out"]
    assert "already" in run("themes", made / "in.csv", *options, status=1)
    assert manifest("out") == manifest(made / "tagger")
