"""Continue neutral openings towards each class, by each method."""

from pathlib import Path

import pandas as pd

from conceptlayers.studies.steering import directions, writing
from conceptlayers.studies.steering.labelled import Labelled, read_rows


def run(
    out: Path,
    *,
    model: Path,
    data: Labelled,
    methods: list[tuple[str, float]],
    openings: list[str],
    prompt: str,
    per_class: int,
    sampling: writing.SamplingOptions,
    seed: int,
    device: str,
) -> None:
    """A method is a variant's name with a strength."""
    attachment = writing.load_attached(model, device)
    variants = {variant for variant, _ in methods}
    baselines = {}
    if "random" in variants:
        drawn = directions.random_directions(attachment, seed)
        baselines["random"] = directions.steered_along(attachment, drawn)
    if "class_means" in variants:
        means = directions.class_mean_directions(attachment, read_rows(data)["attached"])
        baselines["class_means"] = directions.steered_along(attachment, means)

    cases = writing.crossed(attachment.names, openings, per_class)
    concepts = cases["concept"].tolist()
    options = writing.continuation_options(sampling)
    samples = []
    for variant, strength in methods:
        prompts = cases["opening"]
        if variant == "prompt":
            prompts = (
                cases["concept"].map(lambda name: prompt.replace("{}", name.lower())) + prompts
            )
        writer = baselines.get(variant, attachment)
        texts = writing.write(writer, prompts.tolist(), concepts, strength, options, seed)
        samples.append(cases.assign(scope="towards", variant=variant, factor=strength, text=texts))
        print(f"wrote {len(texts)} samples: {variant} at {strength:g}")
    pd.concat(samples).to_parquet(out / "samples.parquet", index=False)
