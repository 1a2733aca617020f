"""Read a data set's training texts once, and make every set of concepts from that reading."""

import json
from pathlib import Path

import numpy as np
import pandas as pd

from conceptlayers.attachment import saving
from conceptlayers.attachment.fitting import fit_attachment, survey_texts
from conceptlayers.backbones.loading import load_backbone
from conceptlayers.backbones.sampling import sample_texts
from conceptlayers.formats.folder import save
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
    texts = sample_texts(list(label_of), seed)
    survey, sample = survey_texts(backbone, texts)
    attachment = fit_attachment(survey, sample, [], count)
    save(
        saving.contents(attachment, linked=True),
        {"original": model_name},
        out / "model",
        original=model,
    )

    truth = np.array([label_of[text] for text in texts[: len(survey.texts)]])
    by_metric = {"top_accuracy": unlabelled_variants(survey, sample, attachment, truth, seed)}
    if names:
        by_metric["class_accuracy"] = named_variants(survey, sample, names)
    for metric, variants in by_metric.items():
        for name, variant in variants.items():
            variant.save(out / metric / f"{name}.npz")
    summary = {"texts": len(survey.texts), "classes": names or labels}
    (out / "summary.json").write_text(json.dumps(summary), encoding="utf-8")
