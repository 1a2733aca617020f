"""Tag Parquet files on a Ray cluster. It needs the `ray` extra.

    python -m examples.tag_with_ray MODEL SOURCE OUT --workers 32 --fast

Every machine must reach all three: MODEL is the folder or hub id of a tagger or an attached model,
and the others may be in a bucket. SOURCE has a column "text". OUT gets its other columns, and one
for each concept.
"""

import argparse

import pyarrow
import ray

from conceptlayers import Tagger


class TagBatch:
    """Ray makes one in each worker, so the tagger is loaded once there."""

    def __init__(self, model: str, fast: bool, device: str = "cpu") -> None:
        self.tagger = Tagger.from_pretrained(model, device=device)
        self.fast = fast

    def __call__(self, batch: pyarrow.Table) -> pyarrow.Table:
        texts = [text or "" for text in batch["text"].to_pylist()]
        tagged = batch.drop_columns("text")
        for concept, column in self.tagger.tag(texts, fast=self.fast).items():
            if concept in tagged.column_names:
                raise ValueError(f"A column and a concept are both named {concept!r}.")
            tagged = tagged.append_column(concept, pyarrow.array(column))
        return tagged


def tag(model: str, source: str, out: str, workers: int, fast: bool, gpus: float = 0) -> None:
    ray.data.read_parquet(source).map_batches(
        TagBatch,
        fn_constructor_args=(model, fast, "cuda" if gpus else "cpu"),
        compute=ray.data.ActorPoolStrategy(size=workers),
        num_cpus=1,
        num_gpus=gpus,  # Ray then shows each worker only its own GPU.
        batch_size=4096,
        batch_format="pyarrow",
    ).write_parquet(out, mode=ray.data.SaveMode.ERROR)  # A second run would add its rows again.


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    for name in ("model", "source", "out"):
        parser.add_argument(name)
    parser.add_argument("--workers", type=int, default=1, help="leave a core or more for reading")
    parser.add_argument("--fast", action="store_true")
    parser.add_argument("--gpus", type=float, default=0, help="for each worker, such as 1 or 0.25")
    options = parser.parse_args()
    ray.init("auto")  # the cluster that is running, or the one that RAY_ADDRESS names
    tag(**vars(options))
