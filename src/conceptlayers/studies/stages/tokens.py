"""Tokenise each split of a data set."""

from pathlib import Path

from pyarrow.parquet import ParquetFile

from conceptlayers.backbone import Backbone


def run(out: Path, *, model: Path, data: Path) -> None:
    backbone = Backbone.load(str(model), device="cpu")
    for file in data.glob("*.parquet"):
        batches = ParquetFile(file).iter_batches(10_000, columns=["text"])
        texts = (text for batch in batches for text in batch["text"].to_pylist())
        backbone.tokenize(texts).save(out / file.stem)
