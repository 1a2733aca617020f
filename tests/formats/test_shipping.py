"""A model in other code: scikit-learn, and whatever takes a sentence encoder."""

import asyncio
import copy
import pickle

import joblib
import numpy as np
import pandas as pd
import pytest
import torch
from numpy.testing import assert_allclose
from samples import ROOT, demo_rows
from sentence_transformers import SentenceTransformer
from sklearn.base import clone
from sklearn.compose import make_column_transformer
from sklearn.exceptions import NotFittedError
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import cross_val_score, cross_validate
from sklearn.pipeline import make_pipeline

from conceptlayers import ConceptFeatures, ConceptModel, InputError, attach

TINY = ROOT / "tests/formats/2-encoder/model"
TEXTS = ["The pasta was lovely, but the prices are far too high.", "Rude staff.", ""]


def test_a_pipeline_learns_from_named_scores(attached, tmp_path):
    rows = demo_rows("restaurant_aspects")[::2]
    priced = rows["price"].notna()
    head = LogisticRegression(C=10)
    pipeline = make_pipeline(ConceptFeatures(attached), head).set_output(transform="pandas")
    found = cross_val_score(pipeline, rows["text"], priced, cv=2, scoring="roc_auc")
    scores = attached.concept_scores(rows["text"])
    assert_allclose(
        found, cross_val_score(head, scores, priced, cv=2, scoring="roc_auc"), atol=0.01
    )
    assert found.min() > 0.75

    pipeline.fit(rows["text"], priced)
    assert head.feature_names_in_[head.coef_.argmax()] == "price"
    pd.testing.assert_frame_equal(pipeline[0].transform(rows["text"][:5]), scores[:5], atol=1e-4)
    joblib.dump(pipeline, tmp_path / "pipeline")
    loaded = joblib.load(tmp_path / "pipeline")
    assert np.array_equal(loaded.predict_proba(TEXTS), pipeline.predict_proba(TEXTS))


def test_a_plain_model_gets_its_concepts_from_each_training_fold(sentences):
    features = ConceptFeatures(TINY / "original", ["food", "wine"], options={"seed": 1})
    pipeline = make_pipeline(features, LogisticRegression())
    folds = cross_validate(
        pipeline, sentences, [0, 1] * 120, cv=2, return_estimator=True, return_indices=True
    )
    for fitted, rows in zip(folds["estimator"], folds["indices"]["train"], strict=True):
        expected = attach(TINY / "original", [sentences[r] for r in rows], ["food", "wine"], seed=1)
        assert_allclose(fitted[0].transform(TEXTS), expected.concept_scores(TEXTS), atol=1e-5)


def test_a_clone_shares_the_weights_and_a_fit_keeps_its_columns():
    model = ConceptModel.from_pretrained(TINY)
    features = ConceptFeatures(model).fit(TEXTS)
    twin = clone(features)
    assert twin.model._backbone is model._backbone
    with pytest.raises(NotFittedError):
        twin.transform(TEXTS)
    model.drop("food")
    assert list(features.get_feature_names_out()) == ["price", "food", "service", "person"]
    assert features.transform(TEXTS).shape == (3, 4)


@pytest.mark.parametrize("column", ["text", ["text"]], ids=str)
def test_it_takes_one_column_of_a_table(column):
    table = pd.DataFrame({"text": TEXTS, "stars": [3, 1, 2]}, index=[7, 8, 9])
    columns = make_column_transformer((ConceptFeatures(TINY), column), remainder="passthrough")
    found = columns.set_output(transform="pandas").fit_transform(table)
    expected = ConceptModel.from_pretrained(TINY).concept_scores(table["text"])
    assert found["conceptfeatures__food"].equals(expected["food"])


@pytest.mark.parametrize(
    ("options", "given", "message"),
    [
        ({}, "one text", "not a str"),
        ({}, iter(TEXTS), "not a list_iterator"),
        ({}, [TEXTS], "two of pairs, not 3"),
        ({}, ["a", None], "Text 1 is no string"),
        ({"concepts": 5}, TEXTS, "`concepts` can't be set"),
    ],
)
def test_bad_input_to_the_features_names_its_cause(options, given, message):
    with pytest.raises(InputError, match=message):
        ConceptFeatures(TINY, **options).fit_transform(given)


@pytest.mark.parametrize(
    ("form", "edit"),
    [
        ("attached", {"attenuate": {"price": 0}, "steer": {"football": 0.5}}),
        ("fitted", {"attenuate": {"price": 0}}),
    ],
)
def test_an_edited_encoder_makes_its_edit_however_it_is_called(form, edit, request):
    model = request.getfixturevalue(form)
    encoder = model.edited(**edit)
    expected = model.encode(TEXTS, **edit)
    assert not np.allclose(expected, model.encode(TEXTS), atol=1e-2)
    for found in (
        encoder.encode(TEXTS),
        encoder.encode_query(TEXTS, batch_size=1),
        encoder(encoder.preprocess(TEXTS))["sentence_embedding"].cpu(),
        asyncio.run(encoder.aembed_documents(TEXTS)),
        [asyncio.run(encoder.aembed_query(text)) for text in TEXTS],
    ):
        assert_allclose(found, expected, atol=1e-5)


def test_an_edited_encoder_passes_other_libraries_checks():
    model = ConceptModel.from_pretrained(TINY)
    encoders = [model.edited(steer={"price": strength}) for strength in (1, 1, 2)]
    encoders.append(ConceptModel.from_pretrained(TINY).drop("food").edited(steer={"price": 1}))
    assert isinstance(encoders[0], SentenceTransformer), "MTEB's check"
    assert "sentence_transformers" in str(type(encoders[0])), "BERTopic's check"
    first, same, *others = (encoder.model_card_data.model_name for encoder in encoders)
    assert first == same not in others, "MTEB caches results under this name"


def test_an_edited_encoder_and_its_model_leave_each_other_alone():
    model = ConceptModel.from_pretrained(TINY, device="cpu")
    model.prompts = {"query": "order: ", "document": "table: "}
    steer = {"price": 1}
    encoder = model.edited(steer=steer)
    query = model.encode_query(TEXTS[0], steer=steer)
    documents = model.encode_document(TEXTS, steer=steer)
    steer["price"] = -1
    model.drop("price").max_seq_length = 3
    for twin in (encoder, pickle.loads(pickle.dumps(encoder)), copy.deepcopy(encoder)):
        assert_allclose(twin.embed_query(TEXTS[0]), query, atol=1e-6)
        assert_allclose(twin.embed_documents(TEXTS), documents, atol=1e-6)
    encoder.to("meta")
    assert encoder._model._backbone.device.type == "meta"
    assert model.device == torch.device("cpu")


def test_an_edit_is_never_dropped_in_silence(tmp_path):
    model = ConceptModel.from_pretrained(TINY)
    encoder = model.edited(steer={"price": 1})
    for call, message in [
        (lambda: encoder.save_pretrained(str(tmp_path)), "without its edit"),
        (lambda: attach(encoder, list(map(str, range(60)))), "has concepts already"),
        (lambda: model.edited(attenuate={"prize": 0}), "Nearest: 'price'"),
        (
            ConceptModel.from_pretrained(TINY.parents[1] / "2-classifier/model").edited,
            "Only a sentence encoder",
        ),
    ]:
        with pytest.raises(InputError, match=message):
            call()
