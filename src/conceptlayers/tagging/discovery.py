"""Discovering the concepts of a corpus, with no labels.

A review speaks of several things, so its passages are clustered, and give its aspects. A message or
a news item is about one thing, so its passages are clustered as one, and give its intent or topic.
"""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np
import torch
from torch import Tensor
from torch.nn.functional import normalize

from conceptlayers.tagging.background import Background
from conceptlayers.tagging.clusters import TEXTS_PER_CONCEPT, find_clusters
from conceptlayers.tagging.concepts import LinearClassifier, NamedConcept
from conceptlayers.tagging.naming import Namer, opinion_words
from conceptlayers.tagging.passages import Passages
from conceptlayers.tagging.protocols import Encoder
from conceptlayers.tagging.sample import PassageSample
from conceptlayers.tagging.settings import ReadingSettings
from conceptlayers.tagging.splitting import GRAMMAR
from conceptlayers.words import STOP_WORDS, WORD, content_stems, fold, is_content_word

_MOST_UNITS = 10_000
# Texts are about one thing each if their passages have this cosine with each other on average, or
# if they are no reviews and have at most so many passages on average.
_COHERENT = 0.14
_SHORT = 2.5
# Texts are reviews if this share of their passages have a word of judgement.
_JUDGING = 0.3
# Reviews are cut into more clusters than are wanted, since many are chatter or have one name.
_SPARE_CLUSTERS = 3
_FEWEST_REVIEW_CLUSTERS = 60
_ATTEMPTS = 3
_SLOPE = 8.0  # the log odds between the mean of a concept's passages and that of the others
_OPINIONS = "great good excellent nice amazing terrible bad awful poor disappointing"


@dataclass(frozen=True)
class Units:
    """What is clustered: passages, or whole texts."""

    strings: list[str]
    embeddings: Tensor  # (units, size)
    of_passage: Tensor  # (passages,): each passage's unit, or -1 if it has none
    coverage: Tensor  # (units,): the share of its text's characters that it has
    rows: Tensor  # (units,): the place of its text
    are_reviews: bool

    @classmethod
    def of(cls, passages: Passages, embeddings: Tensor, settings: ReadingSettings) -> Self:
        """Choose the units, and leave out greetings, signatures and repeats."""
        words = [WORD.findall(string) for string in passages.strings]
        opinions = opinion_words(GRAMMAR)
        judging = [not opinions.isdisjoint(map(fold, own)) for own in words]
        telling = torch.tensor(_telling(passages, words, settings.language), dtype=torch.bool)
        rows = torch.from_numpy(passages.rows)
        lengths = torch.tensor([float(len(string)) for string in passages.strings]) * telling
        are_reviews = bool(np.mean(judging) >= _JUDGING)
        are_short = int(telling.sum()) <= _SHORT * len(rows[telling].unique())
        is_coherent = _coherence(embeddings[telling], rows[telling]) >= _COHERENT
        by_text = is_coherent or (are_short and not are_reviews)

        groups: dict[int, list[int]] = {}
        for place in telling.nonzero()[:, 0].tolist():
            groups.setdefault(int(passages.rows[place]) if by_text else place, []).append(place)
        units: dict[str, int] = {}
        of_passage = torch.full((len(passages),), -1)
        firsts = []
        for places in groups.values():
            string = "\n".join(passages.strings[place] for place in places)
            if string not in units and len(units) < _MOST_UNITS:
                units[string] = len(units)
                firsts.append(places[0])
            of_passage[places] = units.get(string, -1)
        kept = of_passage >= 0
        sums = embeddings.new_zeros(len(units), embeddings.shape[1])
        sums.index_add_(0, of_passage[kept], (embeddings * lengths[:, None])[kept])
        totals = torch.zeros(len(passages.texts)).index_add(0, rows, lengths)
        coverage = torch.tensor([float(len(string)) for string in units]) / totals[rows[firsts]]
        return cls([*units], normalize(sums), of_passage, coverage, rows[firsts], are_reviews)


@dataclass(frozen=True)
class Discovered:
    concept: NamedConcept
    direction: Tensor  # (size,): a unit vector amid its passages' embeddings


def discover(
    sample: PassageSample, count: int, own: Sequence[NamedConcept] = ()
) -> list[Discovered]:
    """At most `count` concepts that are named unlike the user's `own`, the commonest first."""
    if count < 1 or not sample.is_readable:
        return []
    passages, embeddings, reader = (
        sample.passages,
        torch.from_numpy(sample.embeddings),
        sample.blank,
    )
    taken = [concept.name for concept in own]
    encoder, background, settings = reader.encoder, reader.background, reader.settings
    units = Units.of(passages, embeddings, settings)
    if len(units.strings) < 2 * TEXTS_PER_CONCEPT:
        return []
    points = units.embeddings
    wanted = count
    if units.are_reviews:
        points = _without_opinions(points, encoder)
        wanted = max(_FEWEST_REVIEW_CLUSTERS, min(_SPARE_CLUSTERS * count, count + 60))
    namer = Namer.of(
        units.strings, units.rows, units.coverage, units.are_reviews, encoder, settings
    )
    for _ in range(_ATTEMPTS):
        directions = find_clusters(points, wanted)
        labels = (points @ directions.T).argmax(1)
        named = namer.name(points, labels, taken)
        # A cluster with no name of its own gives no concept, so a few more are cut.
        if len(named) >= count or units.are_reviews or wanted >= len(points) // TEXTS_PER_CONCEPT:
            break
        wanted += count - len(named) + 1

    found = []
    for name, clusters in named.items():
        is_member = torch.isin(labels, torch.tensor(clusters))
        inside = is_member[units.of_passage] & (units.of_passage >= 0)
        if not inside.all():
            keywords = (content_stems(name, settings.language),) if units.are_reviews else ()
            classifiers = (_classifier(embeddings, inside, background),)
            concept = NamedConcept(name, "texts", keywords=keywords, classifiers=classifiers)
            direction = normalize(directions[clusters].mean(0), dim=0)
            found.append((len(units.rows[is_member].unique()), Discovered(concept, direction)))
    largest = [each for _, each in sorted(found, key=lambda pair: -pair[0])[:count]]
    counts = sample.counts(each.concept for each in largest)
    return [largest[place] for place in np.argsort(np.negative(counts), kind="stable")]


def _telling(passages: Passages, words: list[list[str]], language: str) -> list[bool]:
    """Whether each passage may tell what its text is about. A greeting or a signature doesn't."""
    lower = Counter(word for own in words for word in own if word.islower())
    upper = Counter(word.lower() for own in words for word in own[1:] if not word.islower())
    stop_words = STOP_WORDS[language]

    def is_plain(word: str) -> bool:
        is_name = (
            language != "german"
            and lower[word.lower()] <= upper[word.lower()]
            and not word.islower()
        )
        return is_content_word(word, stop_words) and not is_name

    alone = np.bincount(passages.rows)[passages.rows] == 1
    repeats = Counter(passages.strings)
    footer = max(10, len(passages.texts) // 10)  # as in "Sent from my phone"
    return [
        bool(is_alone or (repeats[string] < footer and (len(own) > 5 or any(map(is_plain, own)))))
        for string, own, is_alone in zip(passages.strings, words, alone, strict=True)
    ]


def _coherence(embeddings: Tensor, rows: Tensor) -> float:
    """The mean cosine between two passages of one text, over the texts that have several."""
    _, texts, counts = rows.unique(return_inverse=True, return_counts=True)
    centred = normalize(embeddings - embeddings.mean(0))
    sums = embeddings.new_zeros(len(counts), embeddings.shape[1]).index_add(0, texts, centred)
    cosines = (sums.square().sum(1) - counts) / (counts * (counts - 1))
    return float(cosines[counts > 1].mean().nan_to_num(1))


def _without_opinions(embeddings: Tensor, encoder: Encoder) -> Tensor:
    """Remove the main directions in which "a great thing" and the like differ from "a thing"."""
    nouns = ("thing", "day", "place")
    frames = ("a {1} {0}", "the {0} was {1}")
    opinions = ["", *_OPINIONS.split()]
    texts = [frame.format(noun, word) for word in opinions for frame in frames for noun in nouns]
    means = (
        torch.from_numpy(encoder.embed(texts))
        .unflatten(0, (len(opinions), len(frames), len(nouns)))
        .mean(2)
    )
    directions = torch.linalg.svd((means[1:] - means[0]).flatten(0, 1), full_matrices=False).Vh[:4]
    return normalize(embeddings - embeddings @ directions.T @ directions)


def _classifier(embeddings: Tensor, inside: Tensor, background: Background) -> LinearClassifier:
    """The classifier of the passages `inside` a concept. It finds about as many as there are."""
    difference = embeddings[inside].mean(0) - embeddings[~inside].mean(0)
    weights = torch.from_numpy(background.whitening(floor=2, power=1)) @ difference
    weights *= _SLOPE / (weights @ difference)
    scores = (embeddings @ weights).sort(descending=True).values
    count = min(int(inside.sum()), len(scores) - 1)
    return LinearClassifier(weights.numpy(), -float(scores[count - 1 : count + 1].mean()))
