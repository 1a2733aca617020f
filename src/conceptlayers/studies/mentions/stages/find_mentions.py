"""Attach concepts by name, and compare their tags with people's, before and after teaching."""

import copy
import json
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd

from conceptlayers.attachment.attach import attach
from conceptlayers.attachment.model import AttachedModel
from conceptlayers.reading.concepts import define
from conceptlayers.reading.matching import MatchingSettings, match
from conceptlayers.reading.reader import Reader
from conceptlayers.studies.mentions import baselines
from conceptlayers.studies.mentions.config import Corpus
from conceptlayers.studies.mentions.labelled import read_splits
from conceptlayers.studies.mentions.measures import calibration_error, macro_f1, share_error
from conceptlayers.studies.shared.metrics import Floats, estimate


def run(
    out: Path,
    *,
    model: Path,
    files: list[Path],
    corpus: Corpus,
    answers: list[int],
    answers_a_round: int,
    nli: Path | None,
    nli_characters: int,
    resamples: int,
    seed: int,
    device: str,
) -> None:
    train, test = read_splits(corpus, files)
    names = list(train.columns[1:])
    texts = test["text"].tolist()
    attached = attach(model, train["text"], names, seed=seed, device=device)

    reader = attached._attachment.reader
    passages = reader.split(texts)
    meanings = reader.meanings(passages.strings)

    def probabilities(reader: Reader) -> Floats:
        """What `tag` compares with a half. The test rows' passages are embedded only once."""
        return reader.settings.probabilities(reader.scored(passages, meanings).strongest())

    unaided = match(
        define(names),
        reader.encoder,
        reader.background,
        reader.settings.language,
        MatchingSettings(lexicon=False),
    )
    embedded = attached.encode(train["text"].tolist()), attached.encode(texts)
    known = train[names].to_numpy()
    variants = {
        "main": probabilities(reader),
        "fast": attached.tag(texts, fast=True).to_numpy(),
        "no_lexicon": probabilities(replace(reader, concepts=tuple(unaided))),
        "all_yes": np.ones((len(texts), len(names))),
        "keywords": baselines.keyword_search(texts, names),
        "plain_cosine": baselines.plain_cosine(
            embedded[0], known, embedded[1], attached.encode(names)
        ),
        "labelled_head": baselines.labelled_head(embedded[0], known, embedded[1]),
    }
    if nli:
        count = max(1, int((test["text"].str.len().cumsum() <= nli_characters).sum()))
        variants["nli"] = baselines.zero_shot(nli, texts[:count], names, str(attached.device))
    for count, taught in _lessons(attached, train, answers, answers_a_round):
        variants[f"taught_{count}"] = probabilities(taught._attachment.reader)

    metrics = []
    for variant, found in variants.items():
        rows = np.stack([found, test[names].to_numpy()[: len(found)]], 1).astype(float)
        measures = {"macro_f1": macro_f1, "share_error": share_error}
        if variant == "main" or variant.startswith("taught"):
            measures["calibration_error"] = calibration_error
        for metric, measure in measures.items():
            metrics.append(
                {"variant": variant, "metric": metric, **estimate(rows, resamples, seed, measure)}
            )
    for column, name in enumerate(names):
        rows = np.stack([variants["main"][:, [column]], test[[name]].to_numpy()], 1)
        figures = {
            "f1": macro_f1(rows),
            "share": (rows[:, 0] > 0.5).mean(),
            "true_share": rows[:, 1].mean(),
        }
        metrics += [
            {"variant": "main", "metric": metric, "concept": name, "value": value}
            for metric, value in figures.items()
        ]
    pd.DataFrame(metrics).to_csv(out / "test.csv", index=False)
    (out / "summary.json").write_text(
        json.dumps({"train": len(train), "test": len(test)}), encoding="utf-8"
    )


def _lessons(
    model: AttachedModel, train: pd.DataFrame, answers: list[int], a_round: int
) -> Iterator[tuple[int, AttachedModel]]:
    """Yield the model after so many answers for each concept.

    It asks about passages of the training rows, and people's label of the passage's text answers.
    """
    model = copy.copy(model)
    unasked = dict.fromkeys(model.concepts, train.drop_duplicates("text"))
    given = 0
    for count in sorted(answers):
        while given < count:
            for name, rows in unasked.items():
                asked = rows.iloc[
                    model.doubtful(name, rows["text"], min(a_round, count - given))["row"].unique()
                ]
                if len(asked):
                    model.teach(
                        name, yes=asked["text"][asked[name]], no=asked["text"][~asked[name]]
                    )
                unasked[name] = rows.drop(asked.index)
            given += min(a_round, count - given)
        yield count, model
