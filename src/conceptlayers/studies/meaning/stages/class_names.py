"""With a task's class names as concepts: is the best-scoring one the true class?"""

from pathlib import Path

import numpy as np
import pandas as pd
from scipy.optimize import linear_sum_assignment
from sklearn.preprocessing import normalize

from conceptlayers.bottleneck.network import Network
from conceptlayers.errors import InputError
from conceptlayers.studies.shared.loading import Encoder, Texts, load_corpus, load_network
from conceptlayers.studies.shared.metrics import Floats, Labels, estimate
from conceptlayers.studies.shared.summary import read_json

_DRAWS = 20  # of unrelated names


def run(
    out: Path,
    *,
    encoder: Encoder,
    model: Path,
    unrelated: Path,
    texts: Texts,
    data: Path,
    embeddings: Path,
    resamples: int,
    seed: int,
) -> None:
    """`model` has the class names, and `unrelated` random ones. `embeddings` are the original's."""
    named = load_network(encoder, model)
    order = _label_order(named.names(), read_json(data / "summary.json")["classes"])
    plain_names = normalize(Network(named.original).embeddings(named.names()))[order]
    random = load_network(encoder, unrelated)

    def labels(split: str) -> Labels:
        return pd.read_parquet(data / f"{split}.parquet")["label"].to_numpy()

    def scores(network: Network, split: str) -> Floats:
        return network.scores(load_corpus(network, texts, split))

    draws = draw_names(scores(random, "train"), labels("train"), len(order), seed)
    for split in ("validation", "test"):
        truth = labels(split)
        main = 1.0 * (scores(named, split)[:, order].argmax(1) == truth)
        plain = 1.0 * ((np.load(embeddings / f"{split}.npy") @ plain_names.T).argmax(1) == truth)
        figures = {
            ("main", "class_accuracy"): main,
            ("plain_cosine", "class_accuracy"): plain,
            ("plain_cosine", "class_accuracy_delta"): main - plain,
            ("unrelated_names", "class_accuracy"): share_right(scores(random, split), truth, draws),
        }
        rows = [
            {"variant": variant, "metric": metric, **estimate(values, resamples, seed)}
            for (variant, metric), values in figures.items()
        ]
        pd.DataFrame(rows).to_csv(out / f"{split}.csv", index=False)


def draw_names(
    scores: Floats, labels: Labels, classes: int, seed: int
) -> list[tuple[Labels, Labels]]:
    """Draw a concept for each class, several times, from the columns of (texts, concepts) scores.

    A draw is its columns and their classes. They are matched one to one so that most of these
    texts come out right. An arbitrary match would score chance, whatever the concepts are.
    """
    rng = np.random.default_rng(seed)
    draws: list[tuple[Labels, Labels]] = []
    for _ in range(_DRAWS):
        columns = rng.permutation(scores.shape[1])[:classes]
        counts = np.zeros((len(columns), classes))
        np.add.at(counts, (scores[:, columns].argmax(1), labels), 1)
        _, matched = linear_sum_assignment(counts, maximize=True)
        draws.append((columns, matched))
    return draws


def share_right(scores: Floats, labels: Labels, draws: list[tuple[Labels, Labels]]) -> Floats:
    """Find, for each text, the share of the draws whose best concept has the text's class."""
    right = [classes[scores[:, columns].argmax(1)] == labels for columns, classes in draws]
    shares: Floats = np.mean(right, axis=0)
    return shares


def _label_order(concepts: list[str], classes: list[str]) -> list[int]:
    """Find each class's concept: by name if the labels are these very names, and else by place."""
    names = [name.casefold() for name in concepts]
    if len(names) != len(classes):
        raise InputError(
            f"The data set has {len(classes)} classes, but `classes` names {len(names)}."
        )
    if set(names) == set(classes):
        return [names.index(label) for label in classes]
    return list(range(len(names)))
