"""Teach one concept to tell two intents apart, with a few examples of each."""

from pathlib import Path

import pandas as pd

from conceptlayers.attachment.attach import attach
from conceptlayers.errors import InputError
from conceptlayers.studies.mentions.config import Intent
from conceptlayers.studies.shared.files import read_table
from conceptlayers.studies.shared.metrics import estimate


def run(
    out: Path,
    *,
    model: Path,
    files: list[Path],
    settings: Intent,
    resamples: int,
    seed: int,
    device: str,
) -> None:
    """Write the share of each kind of test message that the concept matches, before and after."""
    train, test = (read_table(file, ["text", "intent"]) for file in files)
    kinds = {settings.wanted.casefold(): "wanted", settings.unwanted.casefold(): "unwanted"}
    for rows in (train, test):
        rows["kind"] = rows["intent"].str.casefold().map(kinds).fillna("others")
    if train["kind"].nunique() < 3:
        raise InputError(
            f"mentions.intent needs messages of {', '.join(kinds)} and of other intents."
        )
    attached = attach(model, train["text"], [settings.name], seed=seed, device=device)
    examples = train.sample(frac=1, random_state=seed).groupby("kind")["text"]
    tags = {"main": attached.tag(test["text"])}
    yes, no = (examples.get_group(kind).head(settings.examples) for kind in ("wanted", "unwanted"))
    tags["taught"] = attached.teach(settings.name, yes, no).tag(test["text"])
    metrics = [
        {
            "variant": variant,
            "metric": f"{kind}_matched",
            **estimate(own.to_numpy(), resamples, seed),
        }
        for variant, found in tags.items()
        for kind, own in found[settings.name].groupby(test["kind"])
    ]
    pd.DataFrame(metrics).assign(concept=settings.name).to_csv(out / "test.csv", index=False)
