"""A `Tagger` alone, and as the tagger of an attached model."""

import copy
import pickle
import subprocess
import sys

import numpy as np
import pandas as pd
import pytest
from samples import MINILM

from conceptlayers import ConceptModel, InputError, Tagger, attach
from conceptlayers.formats.folder import Folder

NAMES = ["price", "service"]
REVIEW = "The pasta was lovely, but the prices are far too high."


@pytest.fixture(scope="module")
def tagger(sentences):
    return Tagger.fit(sentences, 6, include=NAMES)


def assert_same_reading(first, second, texts):
    for fast in (False, True):
        found = (each.mentions(texts, fast=fast) for each in (first, second))
        pd.testing.assert_frame_equal(*found, atol=1e-3)


def test_it_reads_as_a_model_that_is_attached_on_the_same_texts(tagger, sentences):
    model = attach(MINILM, sentences, 6, include=NAMES)
    assert (tagger.concepts, tagger.fidelity) == (model.concepts, model.fidelity)
    assert_same_reading(tagger, model, sentences)
    assert "price" in [finding.name for finding in tagger.explain(REVIEW).concepts]


def test_a_text_is_explained_among_others_as_it_is_alone(tagger, sentences, monkeypatch):
    monkeypatch.setattr("conceptlayers.tagging.reader._BATCH_CHARACTERS", 500)
    texts = [*sentences[:20], "", "Das Essen war sehr gut, aber die Preise sind zu hoch.", REVIEW]
    together = list(tagger.explanations(iter(texts)))
    assert [*map(str, together)] == [str(tagger.explain(text)) for text in texts]
    passages = [
        [row, finding.name, passage.text]
        for row, explanation in enumerate(together)
        for finding in explanation.concepts
        for passage in finding.passages
    ]
    mentions = tagger.mentions(texts)[["row", "concept", "passage"]]
    assert len(passages) > 10
    assert sorted(passages) == sorted(mentions.to_numpy().tolist())


def test_no_fitted_passage_is_so_near_a_threshold_that_rounding_would_decide(tagger, sentences):
    logits = np.concatenate([reading.logits for reading in tagger._reader.read(sentences)])
    assert np.abs(logits).min() > 2e-5


def test_it_is_revised_saved_and_loaded_with_no_other_model(tagger, sentences, tmp_path):
    revised = copy.copy(tagger).add({"wine": "a glass of red"}).merge(["wine", "price"], "bill")
    revised.teach("bill", yes=["It cost an arm and a leg."], no=["A prize-winning chef."])
    assert tagger.concepts[:2] == NAMES
    revised.save_pretrained(tmp_path / "out")
    loaded = Tagger.from_pretrained(tmp_path / "out")
    assert_same_reading(loaded, revised, sentences[:40])
    assert loaded.tag("It cost an arm and a leg.")["bill"].item()
    assert "Tagger.from_pretrained" in (tmp_path / "out/README.md").read_text()
    with pytest.raises(InputError, match="holds a tagger"):
        ConceptModel.from_pretrained(tmp_path / "out")


def test_a_pickle_holds_none_of_the_fitted_texts(tagger, sentences):
    pickled = pickle.dumps(tagger)
    assert not any(text.encode() in pickled for text in sentences)
    assert_same_reading(pickle.loads(pickled), tagger, sentences[:20])


def test_a_model_and_its_tagger_change_together(attached):
    model = copy.copy(attached)
    tagger = model.tagger
    tagger.add("wine")
    model.rename({"price": "cost"})
    assert model.concepts == tagger.concepts != attached.concepts
    assert list(model.concept_scores(REVIEW)) == tagger.concepts


def test_a_classifiers_tagger_loads_without_it_and_never_replaces_it(
    attached_classifier, sentences, tmp_path, monkeypatch
):
    attached_classifier.save_pretrained(tmp_path / "model")
    with monkeypatch.context() as patch:
        patch.setattr(Folder, "original", lambda *_: pytest.fail("the classifier was loaded"))
        tagger = Tagger.from_pretrained(tmp_path / "model")
    assert_same_reading(tagger, attached_classifier, sentences[:20])
    with pytest.raises(InputError, match="holds a whole model"):
        tagger.save_pretrained(tmp_path / "model")
    attached_classifier.tagger.save_pretrained(tmp_path / "alone")
    assert_same_reading(Tagger.from_pretrained(tmp_path / "alone"), tagger, sentences[:20])


def test_what_it_cannot_do_is_refused_by_name(tagger, sentences, saved):
    with pytest.raises(InputError, match="has a bottleneck"):
        Tagger.from_pretrained(saved)
    with pytest.raises(InputError, match="contrast"):
        Tagger.fit(sentences, {"gender": {"he": "she"}})
    with pytest.raises(InputError, match="contrast"):
        tagger.add({"gender": {"he": "she"}})


def test_importing_it_needs_no_torch():
    code = "import sys; from conceptlayers import Tagger; assert 'torch' not in sys.modules"
    subprocess.run([sys.executable, "-c", code], check=True)
