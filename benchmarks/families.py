"""How faithful `conceptualize` keeps a classifier or a masked LM, on reviews that it never saw.

python -m benchmarks.families DATA classifier|masked_lm
"""

import argparse
import tempfile
from pathlib import Path

import pandas as pd

from conceptlayers import conceptualize
from conceptlayers.backbones.corpus import Corpus
from conceptlayers.bottleneck.weld.fidelity import measure_fidelity
from conceptlayers.bottleneck.weld.texts import split

# The model, and its numbers of training and test reviews.
KINDS = {
    "classifier": ("distilbert/distilbert-base-uncased-finetuned-sst-2-english", 1000, 600),
    "masked_lm": ("google-bert/bert-base-uncased", 250, 40),
}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="a data folder, as the workflow reads")
    parser.add_argument("kind", choices=KINDS)
    parser.add_argument("--out", type=Path, help="where to keep the model")
    options = parser.parse_args()
    name, *sizes = KINDS[options.kind]
    train, test = (
        pd.read_parquet(options.data / f"yelp_polarity/{part}.parquet").text.sample(
            n, random_state=0
        )
        for part, n in zip(("train", "test"), sizes, strict=True)
    )
    model = conceptualize(name, train, include=["price", "food"])
    print("held out of the fit:", model.fidelity, flush=True)
    if options.out:
        model.save_pretrained(options.out)

    network = model._network
    # `split` masks a masked LM's texts. Its larger part is nine tenths of them.
    tokens, _ = split(network.original, test.tolist(), 10**9, seed=0)
    with tempfile.TemporaryDirectory() as scratch:
        depths = [*network.cuts, network.original.depth]
        corpus = Corpus(network.original, tokens).cached(Path(scratch, "test"), depths, 10**10)
        print("test reviews:", measure_fidelity(network, corpus, corpus))


if __name__ == "__main__":
    main()
