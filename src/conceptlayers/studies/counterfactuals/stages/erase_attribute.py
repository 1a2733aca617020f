"""Erase an attribute from biographies in several ways, and predict their professions."""

import json
from pathlib import Path
from typing import Any

import pandas as pd
from sklearn.linear_model import LogisticRegression

from conceptlayers.attachment.attach import attach
from conceptlayers.errors import InputError
from conceptlayers.studies.counterfactuals.baselines import fit_leace, project_out
from conceptlayers.studies.counterfactuals.config import Bios
from conceptlayers.studies.shared.loading import Encoder
from conceptlayers.studies.shared.metrics import Floats


def run(out: Path, *, encoder: Encoder, data: Path, settings: Bios, seed: int) -> None:
    """Write each variant's predictions for the test rows. The texts name people, and stay out."""
    train = pd.read_parquet(data / "train.parquet").head(settings.train_rows)
    test = pd.read_parquet(data / "test.parquet")
    bios = pd.concat([train, test], ignore_index=True)
    name = settings.attribute
    bios["group"], groups = pd.factorize(bios["group"], sort=True)
    if len(groups) != 2:
        raise InputError(f"The biographies need two values of {name}, and have {len(groups)}.")
    train = bios.iloc[: len(train)]
    test = bios.iloc[len(train) :]

    fitted = train["text"].head(settings.attach_rows).tolist()
    contrast = {name: settings.contrast}
    model = attach(encoder["folder"], fitted, contrast, seed=seed, device=encoder["device"])
    texts = bios["text"].tolist()
    unedited = model.encode(texts)
    leace = fit_leace(unedited[train.index], train["group"], train["label"])
    variants = {
        "unedited": unedited,
        "main": model.encode(texts, attenuate={name: 0.0}),
        "name": project_out(unedited, model.encode(name)),
        "leace": leace(unedited),
    }

    def head(embeddings: Floats, rows: pd.DataFrame) -> Any:
        regression = LogisticRegression(C=settings.logistic_c, max_iter=1000)
        return regression.fit(embeddings[rows.index], rows["label"])

    usual_group = train.groupby("label")["group"].transform(lambda own: own.mode()[0])
    stereotypes = train[train["group"] == usual_group]
    kept = head(unedited, train)
    outcomes = []
    for variant, embeddings in variants.items():
        heads = {
            "kept": kept,
            "refitted": head(embeddings, train),
            "confounded": head(embeddings, stereotypes),
        }
        predictions = {kind: each.predict(embeddings[test.index]) for kind, each in heads.items()}
        outcomes.append(test[["label", "group"]].assign(variant=variant, **predictions))
    pd.concat(outcomes).to_parquet(out / "outcomes.parquet", index=False)
    rows = {"attached": len(fitted), "train": len(train), "test": len(test)}
    (out / "rows.json").write_text(json.dumps(rows), encoding="utf-8")
