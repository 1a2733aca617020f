import io
import json
import signal
import subprocess
import sys
from unittest.mock import Mock

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from samples import ROOT

from conceptlayers import ConceptModel
from conceptlayers.cli import main

TEXTS = ["NA", "", "The prices, sadly, are too high.", "null", "word " * 300 + "end"]
TINY = ROOT / "tests/formats/2-encoder/model"
TABLE = pd.DataFrame({"id": range(5), "Review": TEXTS})
WRITERS = {
    "csv": lambda path: TABLE.to_csv(path, index=False),
    "tsv": lambda path: TABLE.to_csv(path, index=False, sep="\t"),
    "jsonl": lambda path: TABLE.to_json(path, orient="records", lines=True),
    "parquet": TABLE.to_parquet,
}


@pytest.mark.parametrize("suffix", WRITERS)
def test_rows_line_up_in_every_format(run, fitted, saved, suffix, caplog, monkeypatch):
    monkeypatch.setattr("conceptlayers.cli.text_commands._BATCH", (2, 10**6))
    WRITERS[suffix](f"in.{suffix}")
    arguments = ["--column", "review", "--attenuate", "price=0", "--out", "out.npy", "--json"]
    summary = json.loads(run("encode", saved, *arguments, f"in.{suffix}"))
    assert summary == {"out": "out.npy", "rows": 5, "truncated": 1}
    assert "1 of 5 texts were truncated" in caplog.text
    assert_allclose(np.load("out.npy"), fitted.encode(TEXTS, attenuate={"price": 0}), atol=1e-4)


def test_standard_input_to_scores_and_explanations(run, fitted, saved, monkeypatch):
    def piped(*arguments):
        monkeypatch.setattr("sys.stdin", io.TextIOWrapper(io.BytesIO("\n".join(TEXTS).encode())))
        return run(*arguments)

    scores = pd.read_csv(io.StringIO(piped("encode", saved, "--values", "scores")))
    pd.testing.assert_frame_equal(
        scores, fitted.concept_scores(TEXTS), check_dtype=False, atol=1e-3
    )
    explained = json.loads(piped("explain", saved, "--json", "--top", "2"))
    assert [item["text"] for item in explained] == TEXTS
    assert explained[2]["concepts"][0]["name"] == "price"
    assert str(fitted.explain(TEXTS[2])) in run("explain", saved, "--top", 5, TEXTS[2])


def test_fit_takes_own_concepts_and_an_ontology(run, sentences, tmp_path):
    (tmp_path / "texts.txt").write_text("\n".join(sentences[::4]))
    (tmp_path / "o.tsv").write_text("parent\tchild\nAll\tWine\nAll\tNoise\n")
    own = ["--include", "=1+1", "--define", "wait", "a long queue", "--define", "wait", "slow"]
    rest = ["--ontology", "o.tsv", "--concepts", "4", "--weld-tokens", "300", "--json"]
    summary = json.loads(run("fit", "texts.txt", "--out", "out", *own, *rest))
    assert summary["concepts"][:2] == ["=1+1", "wait"]
    assert summary["fidelity"] == ConceptModel.from_pretrained("out").fidelity
    assert run("encode", "out", "texts.txt", "--values", "scores").startswith("'=1+1,wait,")


@pytest.mark.parametrize(
    ("arguments", "status", "message"),
    [
        ("fit missing.csv --out out", 1, "missing.csv"),
        ("fit in.csv --out out", 1, "--column"),
        ("fit in.csv --column review --out out", 1, "Too few texts"),
        ("fit in.csv --out ..", 1, "Won't save over"),
        ("fit in.csv", 2, "required: --out"),
        ("explain nowhere text", 1, "no folder nowhere"),
        ("encode MODEL in.csv --out in.csv", 1, "would replace the input"),
        ("encode MODEL in.csv --out out.xlsx", 1, "--out must be a file that ends in"),
        ("encode MODEL in.csv --attenuate price", 2, "--attenuate"),
        ("encode MODEL in.csv --column review --attenuate prize=0 --out o.npy", 1, "Nearest"),
        ("encode MODEL in.csv --column review --values predictions", 1, "Only a classifier"),
        ("encode MODEL in.csv --column review --prompt-name x", 1, "no prompt 'x'"),
        ("explain MODEL text --device cpu:x", 1, "'cpu:x' is not available"),
        ("encode MODEL in.csv --prompt query", 2, "unrecognized arguments: --prompt"),
        ("audit MODEL in.csv --column review --out in.csv/a.html", 1, "in.csv is a file"),
        ("export MODEL --out in.csv/model.onnx", 1, "in.csv is a file"),
        ("explain MODEL text --revision v1", 1, "only a hub id has revisions"),
        ("generate MODEL text --seed 99999999999999999999", 2, "--seed: must be less than"),
        ("drop MODEL price", 1, "Only a model from `attach` can drop"),
        ("attach in.csv --column review --out out --link-original", 1, "drop --link-original"),
        ("export MODEL --out model.txt", 1, "ends in .onnx"),
        ("complete [MASK] --distance nan", 2, "--distance: must be 0 or more"),
    ],
)
def test_an_error_is_one_line_and_leaves_nothing(run, saved, tmp_path, arguments, status, message):
    WRITERS["csv"]("in.csv")
    line = run(*(saved if word == "MODEL" else word for word in arguments.split()), status=status)
    assert line.startswith("Error: ")
    assert message in line
    assert [file.name for file in tmp_path.iterdir()] == ["in.csv"]


def test_help_imports_nothing_heavy():
    code = (
        "import atexit, sys; from conceptlayers.cli import main\n"
        "atexit.register(lambda: print({'torch', 'pandas', 'numpy'} & set(sys.modules)))\n"
        "main(['fit', '--help'])"
    )
    done = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, check=True)
    assert "--include NAME" in done.stdout
    assert done.stdout.endswith("set()\n")


def test_attach_revise_explain_and_audit(run, sentences, tmp_path):
    table = pd.DataFrame({"id": 1, "Text": [*sentences[::4], "=Café prices"]})
    table.to_csv("in.csv", sep=";", index=False, encoding="cp1252")
    assert "price, " in run("attach", "in.csv", "--out", "m", "--include", "price", "--concepts", 6)
    run("add", "m", "tennis", "--define", "queue", "a long wait", "--contrast", "sex", "he", "she")
    run("rename", "m", "queue", "=wait")
    names = json.loads(run("drop", "m", "tennis", "--json", "--out", "n"))["concepts"]
    assert names[-2:] == ["=wait", "sex"]
    assert "tennis" in ConceptModel.from_pretrained("m").concepts
    assert "price" in run("explain", "n", "The prices are absurd.")
    assert "price" in run("audit", "n", "in.csv", "--out", "audit.html")
    assert "Audit of" in (tmp_path / "audit.html").read_text()
    run("audit", "n", "in.csv", "--out", "audit.csv")
    assert "'=wait" in pd.read_csv("audit.csv")["concept"].tolist()
    assert "takes --labels" in run("audit", "n", "in.csv", "--labels", "id", status=1)


def test_a_termination_in_mid_fit_leaves_no_cache(run, sentences, tmp_path, monkeypatch):
    def terminate(*_, **__):
        assert list(tmp_path.glob("scratch/*/train/*.f16"))
        signal.raise_signal(signal.SIGTERM)

    (tmp_path / "scratch").mkdir()
    (tmp_path / "texts.txt").write_text("\n".join(sentences[::4]))
    monkeypatch.setattr("tempfile.tempdir", str(tmp_path / "scratch"))
    monkeypatch.setattr("conceptlayers.bottleneck.conceptualize.weld", terminate)
    arguments = ["--model", str(TINY / "original"), "--include", "food", "--concepts", "1"]
    with pytest.raises(SystemExit, match="143"):
        main(["fit", "texts.txt", "--out", "out", *arguments])
    assert not list(tmp_path.glob("scratch/conceptlayers*"))


def test_a_termination_in_mid_save_leaves_no_draft(run, tmp_path, monkeypatch):
    monkeypatch.setattr(
        "conceptlayers.formats.writing.save_file", lambda *_: signal.raise_signal(signal.SIGTERM)
    )
    with pytest.raises(SystemExit, match="143"):
        main(["drop", str(TINY), "food", "--out", "out"])
    assert not list(tmp_path.iterdir())


def test_the_app_samples_the_whole_of_a_sorted_file(run, tmp_path, monkeypatch):
    pytest.importorskip("gradio")
    texts = [f"{stars} stars, number {n}" for stars in (1, 5) for n in range(5000)]
    (tmp_path / "sorted.txt").write_text("\n".join(texts))
    start = Mock()
    monkeypatch.setattr("conceptlayers.app.page.start", start)
    run("app", TINY, "--texts", "sorted.txt")
    served = start.call_args.args[1]
    assert len(set(served)) == 5000
    assert np.mean([text.startswith("5") for text in served]) == pytest.approx(0.5, abs=0.02)
