"""The real models and the model-written texts that the tests share."""

from pathlib import Path

import pandas as pd

MINILM = "sentence-transformers/all-MiniLM-L6-v2"
SST2 = "distilbert/distilbert-base-uncased-finetuned-sst-2-english"
ROOT = Path(__file__).parents[2]
# Not imported, since the library's tests also run where the workflow's packages are missing.
DEMO = ROOT / "src" / "conceptlayers" / "studies" / "demo"
NAMES = ["Economy", "Sports", "Food", "Science", "War", "Music", "Travel", "Health", "Law", "Art"]


def demo_rows(name, split="train"):
    return pd.read_csv(DEMO / name / f"{split}.tsv", sep="\t")
