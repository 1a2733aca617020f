"""The sets of concepts that the study compares. All of them come from one survey of the texts."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Self

import numpy as np
import torch
from sklearn.cluster import KMeans
from torch import Tensor
from torch.nn.functional import normalize

from conceptlayers.attachment.fitting import fit_attachment
from conceptlayers.attachment.scores import MappedMeanings
from conceptlayers.attachment.state import Attachment
from conceptlayers.attachment.survey import Survey
from conceptlayers.ontology.vocabulary import Vocabulary
from conceptlayers.reading.concepts import define
from conceptlayers.reading.sample import Sample
from conceptlayers.studies.discovery.measures import commonest_classes
from conceptlayers.studies.shared.metrics import Floats, Labels

_KMEANS_STARTS = 5


@dataclass(frozen=True)
class Variant:
    """Concepts that each stand for a class. A text gets the class of its top concept."""

    vectors: Floats  # (concepts, size)
    classes: Labels  # (concepts,)
    offsets: Floats  # (concepts,): added to the scores

    @classmethod
    def of(cls, vectors: Tensor, classes: Labels) -> Self:
        return cls(vectors.numpy(), classes, np.zeros(len(vectors), np.float32))

    @classmethod
    def load(cls, file: Path) -> Self:
        with np.load(file) as arrays:
            return cls(**arrays)

    def save(self, file: Path) -> None:
        file.parent.mkdir(exist_ok=True)
        np.savez(file, **vars(self))

    def top(self, meanings: Floats) -> Labels:
        """Find the top concept of each of the (texts, size) meanings."""
        top: Labels = (meanings @ self.vectors.T + self.offsets).argmax(1)
        return top

    def predict(self, meanings: Floats) -> Labels:
        return self.classes[self.top(meanings)]


def unlabelled_variants(
    survey: Survey, sample: Sample, attachment: Attachment, labels: Labels, seed: int
) -> dict[str, Variant]:
    """Return the discovered concepts, their bare names, and two controls of the same number.

    The `labels` of the survey's texts only say which class each finished concept stands for.
    """
    count = len(attachment.names)
    clusters = KMeans(count, n_init=_KMEANS_STARTS, random_state=seed)
    clusters.fit(normalize(survey.meanings).numpy())
    topics = _random_topics(count, seed)
    random = fit_attachment(survey, sample, [], count, topics)
    vectors = {
        "main": attachment.rows.vectors,
        "bare_names": survey.encoder.embed(attachment.names),
        "kmeans": normalize(torch.from_numpy(clusters.cluster_centers_)),
        "random_concepts": random.rows.vectors,
    }
    meanings = meanings_as_read(survey, attachment)
    variants = {}
    for name, own in vectors.items():
        top = (meanings @ own.T).argmax(1).numpy()
        variants[name] = Variant.of(own, commonest_classes(top, labels, len(own)))
    return variants


def named_variants(survey: Survey, sample: Sample, names: Sequence[str]) -> dict[str, Variant]:
    """Return the classes' names as concepts and, for a sentence encoder, as plain embeddings."""
    classes = np.arange(len(names))
    attachment = fit_attachment(survey, sample, define(names), len(names))
    variants = {"main": Variant.of(attachment.rows.vectors, classes)}
    if survey.features is None:
        embeddings = survey.encoder.embed(names)
        # A meaning is an embedding less the centre, so the offsets give back the plain cosine.
        offsets = embeddings @ survey.centre
        variants["plain_cosine"] = Variant(embeddings.numpy(), classes, offsets.numpy())
    return variants


def meanings_as_read(survey: Survey, attachment: Attachment) -> Tensor:
    """Return the (texts, size) meanings that an attachment reads in a survey's texts."""
    mapped = attachment.meanings
    if not isinstance(mapped, MappedMeanings):
        return survey.meanings
    assert survey.features is not None
    return (survey.features - mapped.mean) @ mapped.weight


def _random_topics(count: int, seed: int) -> Vocabulary:
    """Draw so few of the packaged topics that `attach` has no choice among them."""
    topics = Vocabulary.of("general").candidates
    drawn = np.random.default_rng(seed).permutation(list(topics))[:count].tolist()
    return Vocabulary({name: topics[name] for name in drawn})
