"""Other ways to find themes. Each gives the (texts, themes) tags of the training and test rows."""

from collections.abc import Sequence

import numpy as np
from sklearn.cluster import KMeans

from conceptlayers.studies.reading.measures import Tags
from conceptlayers.studies.shared.metrics import Floats
from conceptlayers.tagging.reader import Reader


def whole_texts(train: Floats, test: Floats, count: int, seed: int) -> tuple[Tags, Tags]:
    """k-means on the texts' embeddings."""
    clusters = KMeans(count, n_init=3, random_state=seed).fit(train)
    one_hot = np.eye(count, dtype=bool)
    return one_hot[clusters.labels_], one_hot[clusters.predict(test)]


def passages(
    reader: Reader, train: Sequence[str], test: Sequence[str], count: int, seed: int
) -> tuple[Tags, Tags]:
    """k-means on the plain embeddings of our own passages. A text has each passage's cluster."""
    splits = [reader.split(texts) for texts in (train, test)]
    embedded = [reader.encoder.embed(split.strings) for split in splits]
    tags = [np.zeros((len(texts), count), bool) for texts in (train, test)]
    clustered = whole_texts(embedded[0], embedded[1], count, seed)
    for own, split, clusters in zip(tags, splits, clustered, strict=True):
        np.logical_or.at(own, split.rows, clusters)
    return tags[0], tags[1]


def bertopic(
    texts: tuple[list[str], list[str]], embedded: tuple[Floats, Floats], count: int, seed: int
) -> tuple[Tags, Tags]:
    """BERTopic at its defaults, reduced to `count` topics. Its outliers have none."""
    from bertopic import BERTopic

    model = BERTopic(nr_topics=count + 1)  # Outliers count as one.
    model.umap_model.random_state = seed
    train, _ = model.fit_transform(texts[0], embedded[0])
    test, _ = model.transform(texts[1], embedded[1])
    return np.equal.outer(train, range(count)), np.equal.outer(test, range(count))
