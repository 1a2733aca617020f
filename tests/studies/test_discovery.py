"""The discovery study, against the public interface and plain pandas."""

import shutil

import numpy as np
import pandas as pd
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st
from runs import snakemake, stored
from samples import ROOT, demo_rows

from conceptlayers import AttachedModel, ConceptModel
from conceptlayers.attachment.fitting import fit_attachment, survey_texts
from conceptlayers.backbones.loading import load_backbone
from conceptlayers.errors import InputError
from conceptlayers.reading.concepts import define
from conceptlayers.studies.discovery.measures import (
    class_names,
    commonest_classes,
    is_stop_word,
    pooled_share,
)
from conceptlayers.studies.discovery.plan import STOP_LIST
from conceptlayers.studies.discovery.variants import meanings_as_read
from conceptlayers.studies.pipeline import Pipeline
from conceptlayers.studies.shared.sources import DEMO

pytestmark = pytest.mark.usefixtures("no_data_folder")


@given(st.lists(st.tuples(st.integers(0, 4), st.integers(0, 3)), min_size=1))
def test_a_concept_stands_for_the_mode_of_its_texts(pairs):
    rows = pd.DataFrame(pairs, columns=["top", "label"])
    modes = rows.groupby("top").label.agg(lambda labels: labels.mode()[0])
    expected = modes.reindex(range(6), fill_value=rows.label.mode()[0])
    assert commonest_classes(*rows.to_numpy().T, 6).tolist() == expected.tolist()


def test_classes_are_named_in_the_order_of_their_labels():
    assert class_names(["card_arrival", "top_up"], None) == ["card arrival", "top up"]
    assert class_names(["0", "1"], None) is None
    assert class_names(["0", "1"], ["World", "Sports"]) == ["World", "Sports"]
    assert class_names(["sports", "world"], ["World", "Sports"]) == ["Sports", "World"]
    with pytest.raises(InputError, match="2 classes, but `classes` names 1"):
        class_names(["0", "1"], ["World"])


def test_stop_words_are_counted_over_concepts_and_not_over_texts():
    words = ["The", "Go up", "top up", "don\N{RIGHT SINGLE QUOTATION MARK}t"]
    found = [is_stop_word(word, {"the", "go", "up", "don't"}) for word in words]
    assert found == [True, True, False, True]
    assert pooled_share(np.array([[1, 1], [0, 3]])) == 0.25


def test_a_classifiers_training_texts_are_scored_as_its_users_would_see():
    classifier = load_backbone(ROOT / "tests/formats/1-classifier/model/original", device="cpu")
    texts = demo_rows("banking77").text.tolist()[:50]
    survey, sample = survey_texts(classifier, texts)
    attachment = fit_attachment(survey, sample, define(["card", "refund"]), 2)
    meanings = torch.nn.functional.normalize(meanings_as_read(survey, attachment))
    expected = AttachedModel(attachment, {}).concept_scores(texts)
    assert np.allclose(meanings @ attachment.rows.vectors.T, expected, atol=1e-3)


def test_a_data_folder_without_the_intents_gets_the_stand_in_and_says_so(tmp_path):
    root = shutil.copytree(DEMO, tmp_path / "data")
    overrides = f"experiment=demo studies=[discovery] data.source=folder data.root={root} "
    overrides += "ontology.source=demo"

    def title():
        jobs = Pipeline(ROOT / "conf", tmp_path, {"overrides": overrides}).jobs.values()
        (tables,) = (job for job in jobs if job.stage == "discovery_tables")
        return tables.arguments["parts"][0]["title"]

    assert title() == "Banking77"
    shutil.rmtree(root / "banking77")
    assert "model-written stand-in" in title()


@pytest.mark.slow
def test_the_studys_figures_are_those_of_the_public_interface(tmp_path, backbone):
    snakemake(tmp_path, "experiment=demo studies=[discovery] concepts.count=12")
    results = tmp_path / "results/demo"
    metrics = pd.read_csv(results / "metrics.csv").set_index(["metric", "variant"])
    (data,) = stored(tmp_path, "data")
    (fitted,) = stored(tmp_path, "discover")
    train, test = (pd.read_parquet(data / f"{split}.parquet") for split in ("train", "test"))
    model = ConceptModel.from_pretrained(fitted / "model", device="cpu")
    embed = backbone.model.encode

    def accuracy(score):
        tops = [np.argmax(score(rows.text.tolist()), axis=1) for rows in (train, test)]
        stands_for = pd.crosstab(tops[0], train.label).idxmax(axis=1)
        return np.mean(stands_for.reindex(tops[1]).to_numpy() == test.label)

    centre = embed(train.text.tolist()).mean(0)
    intents = [name.replace("_", " ") for name in sorted({*demo_rows("banking77").intent})]
    nearest = (embed(test.text.tolist()) @ embed(intents).T).argmax(1)
    explanations = [model.explain(text) for text in test.text]
    strongest = [each.words[0].text.lower().split()[0] for text in explanations for each in text]
    smart = STOP_LIST.read_text().split("\n", 2)[2].split()
    expected = {
        ("top_accuracy", "main"): accuracy(model.concept_scores),
        ("top_accuracy", "bare_names"): accuracy(
            lambda texts: (embed(texts) - centre) @ embed(model.concepts).T
        ),
        ("class_accuracy", "plain_cosine"): np.mean(nearest == test.label),
        ("covered", "main"): np.mean([len(text) > 0 for text in explanations]),
        ("stop_words", "main"): np.mean([word in smart for word in strongest]),
    }
    assert metrics.value[list(expected)].to_dict() == pytest.approx(expected, abs=1e-5)
    assert metrics.ci_low["top_accuracy_delta", "random_concepts"] > 0.2
    assert metrics.value["class_accuracy", "main"] > 0.8

    names = pd.read_csv(results / "tables/discovery_names_banking77.csv")
    assert names.Concept.tolist() == model.concepts
    assert names["Test texts"].sum() == len(test)
    assert all("demo data" in table.read_text() for table in results.glob("tables/discovery*"))
    assert '<section id="discovery">' in (results / "report.html").read_text()
    assert "attach" not in (results / "tables/claims.md").read_text()
