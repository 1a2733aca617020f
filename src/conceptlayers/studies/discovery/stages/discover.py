"""Read a data set's training texts once, and make every set of concepts from that reading."""

import json
from pathlib import Path

import numpy as np
import pandas as pd

from conceptlayers.attachment.attach import attach_to
from conceptlayers.backbones.loading import load_backbone
from conceptlayers.backbones.sampling import sample_texts
from conceptlayers.concepts.survey import Survey
from conceptlayers.formats.saving import Saved, save
from conceptlayers.reading.space import MeaningSpace, encoder_to_borrow
from conceptlayers.studies.discovery.measures import class_names
from conceptlayers.studies.discovery.variants import named_variants, unlabelled_variants
from conceptlayers.studies.shared.summary import read_json


def run(
    out: Path,
    *,
    model: Path,
    model_name: str,
    data: Path,
    rows: int | None,
    count: int,
    classes: list[str] | None,
    seed: int,
    device: str,
) -> None:
    """Write `model/`, as `attach` would make it, and each variant as `<metric>/<variant>.npz`.

    `attach` holds some texts out to measure its coverage. Here the validation rows are those.
    """
    labels = read_json(data / "summary.json")["classes"]
    names = class_names(labels, classes)
    train = pd.read_parquet(data / "train.parquet").iloc[:rows]
    # Sampling may shorten a text, so each is sampled alone to find its label afterwards.
    label_of = {
        sample_texts([text], seed, fewest=1)[0]: label
        for text, label in zip(train["text"], train["label"], strict=True)
    }

    backbone = load_backbone(model, device=device, precision="float32")
    borrowed = encoder_to_borrow(backbone)
    texts = sample_texts(list(label_of), seed)
    survey = Survey.take(backbone, MeaningSpace.of(backbone, borrowed), texts)
    network = attach_to(survey, borrowed, {}, count)
    save(Saved(network, {"original": model_name}), out / "model", model)

    truth = np.array([label_of[text] for text in survey.texts])
    by_metric = {"top_accuracy": unlabelled_variants(survey, network.attachment, truth, seed)}
    if names:
        by_metric["class_accuracy"] = named_variants(survey, borrowed, names)
    for metric, variants in by_metric.items():
        for name, variant in variants.items():
            variant.save(out / metric / f"{name}.npz")
    summary = {"texts": len(survey.texts), "classes": names or labels}
    (out / "summary.json").write_text(json.dumps(summary), encoding="utf-8")
