"""Concepts that are statements. `statements.tsv` and `denials.tsv` are model-written.

The defaults were chosen with `denials.tsv`, and without `statements.tsv`.
"""

import copy
import json
import pickle

import pandas as pd
import pytest
from safetensors import safe_open
from samples import ROOT, SST2, demo_rows

from conceptlayers import ConceptModel, InputError, Tagger, attach

ROWS = pd.read_csv(ROOT / "tests/tagging/statements.tsv", sep="\t")
DENIALS = pd.read_csv(ROOT / "tests/tagging/denials.tsv", sep="\t")
PRICES = ["The price is outrageous.", "Not expensive at all."]


def right_rows(tagger, rows, **options):
    tags = tagger.tag(rows.text, **options)
    return sum(
        tags.at[row.Index, row.concept] == (row.mentions == "yes") for row in rows.itertuples()
    )


@pytest.fixture(scope="module")
def tagger():
    return Tagger.fit(demo_rows("yelp_polarity").text, ["price", *ROWS.concept.unique()])


@pytest.fixture(scope="module")
def dear(tagger):
    return copy.copy(tagger).drop({*tagger.concepts} - {"price", "too expensive"})


def test_a_statement_is_told_from_its_denial(tagger):
    assert tagger.statements == [*ROWS.concept.unique()]
    assert right_rows(tagger, ROWS) >= 30
    assert right_rows(tagger, ROWS, fast=True) >= 29


def test_without_a_judge_it_is_not(dear):
    """This is the control."""
    blind = copy.copy(dear).drop("too expensive").add("too expensive", judge=False)
    assert not blind.statements
    assert blind.tag(PRICES)["too expensive"].tolist() == [True, True]


def test_a_texts_tags_do_not_depend_on_its_batch(dear, sentences, remembering_judge, monkeypatch):
    monkeypatch.setattr("conceptlayers.tagging.nli.NliJudge.entails", remembering_judge)
    together = dear.mentions([*sentences[:60], *PRICES])
    apart = pd.concat([dear.mentions(text) for text in [*sentences[:60], *PRICES]])
    assert together.probability.tolist() == pytest.approx(apart.probability.tolist(), abs=1e-3)


def test_a_folder_holds_the_judge_only_if_reading_needs_it(dear, tmp_path, monkeypatch):
    copy.copy(dear).drop("too expensive").save_pretrained(tmp_path / "topics")
    assert not (tmp_path / "topics/judges").exists()
    dear.save_pretrained(tmp_path / "both")
    with safe_open(tmp_path / "both/judges/0/model.safetensors", "pt") as weights:
        assert weights.get_slice("classifier.weight").get_dtype() == "F16"
    assert str(tmp_path) not in json.dumps((tmp_path / "both/conceptlayers.json").read_text())

    monkeypatch.setattr("conceptlayers.tagging.text_classifier.shared_classifier", out_of_reach)
    loaded = Tagger.from_pretrained(tmp_path / "both")
    pd.testing.assert_frame_equal(loaded.mentions(ROWS.text), dear.mentions(ROWS.text))
    rows = DENIALS[DENIALS.concept.isin(["stopped working", "worried"])]
    assert right_rows(loaded.add(rows.concept.unique()), rows) == len(rows)
    assert right_rows(pickle.loads(pickle.dumps(loaded)), rows) == len(rows)


def out_of_reach(*_):
    raise InputError("Can't load the model.")


def test_without_the_default_judge_a_concept_is_still_added_with_a_note(dear, monkeypatch, caplog):
    topics = copy.copy(dear).drop("too expensive")
    monkeypatch.setattr("conceptlayers.tagging.text_classifier.shared_classifier", out_of_reach)
    assert topics.add("wine").tag("The red wine was superb.").wine.item()
    assert "judge is out of reach" in caplog.text


def test_a_statement_survives_renaming_merging_and_teaching(dear):
    renamed = copy.copy(dear).rename({"too expensive": "c1"})
    assert renamed.tag(PRICES).c1.tolist() == [True, False]
    merged = renamed.add("wine").merge(["c1", "wine"], "bill")
    assert merged.tag(PRICES).bill.tolist() == [True, False]
    for name, taught in {"bill": merged, "too expensive": copy.copy(dear)}.items():
        taught.teach(name, yes="My wallet is still crying.")
        assert taught.tag(["My wallet is still crying.", *PRICES])[name].tolist() == [
            True,
            True,
            False,
        ]


def test_a_definition_goes_to_the_judge(dear):
    coded = copy.copy(dear).add({"C7": "threatens to cancel the subscription"})
    texts = ["I will cancel my subscription if this goes on.", "I will never cancel my plan."]
    assert coded.tag(texts).C7.tolist() == [True, False]


def test_an_attached_model_removes_a_statement_and_not_its_denial(attached_classifier, tmp_path):
    copy.copy(attached_classifier).add("too expensive").save_pretrained(tmp_path / "model")
    model = ConceptModel.from_pretrained(tmp_path / "model")
    texts = [f"The pasta was lovely. {price}" for price in PRICES]
    expected = model.predict(["The pasta was lovely.", texts[1]])
    found = model.predict(texts, attenuate={"too expensive": 0})
    pd.testing.assert_frame_equal(found, expected, atol=1e-5)
    with pytest.raises(InputError, match="too expensive"):
        model.export(tmp_path / "model.onnx")


def test_a_model_that_is_no_nli_model_is_refused(sentences, backbone):
    with pytest.raises(InputError, match="no label for entailment"):
        attach(backbone.model, sentences[:60], ["price"], judge=SST2)
