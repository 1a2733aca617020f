"""Discovering the concepts of a corpus, with no labels.

The texts or their passages are clustered. A cluster takes the name that, by the judge, holds for
its passages and not for others, or else it is dropped. That name is then learnt as a user's would
be, and kept only if the judge accepts the passages that it finds. An intent such as "close my
account" is hard to learn from its name, so it may keep its cluster's passages instead.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
import torch
from numpy.typing import NDArray

from conceptlayers.io.progress import progress
from conceptlayers.tagging.arrays import Floats, unit
from conceptlayers.tagging.background import FEWEST_TEXTS
from conceptlayers.tagging.clusters import MIN_CLUSTER_SIZE, TEXTS_PER_CONCEPT, find_clusters
from conceptlayers.tagging.concepts import CLEARANCE, LinearClassifier, NamedConcept
from conceptlayers.tagging.learning import Learner
from conceptlayers.tagging.naming import Namer
from conceptlayers.tagging.nli import NliJudge
from conceptlayers.tagging.protocols import Encoder
from conceptlayers.tagging.sample import PassageSample
from conceptlayers.tagging.units import Units, is_boilerplate
from conceptlayers.tagging.wordings import directions
from conceptlayers.words import content_stems

Places = NDArray[np.intp]

# More clusters are cut than are wanted, since many are chatter or share a name: so many times as
# many, and at most so many more.
_SPARE_CLUSTERS = (3, 60)
_ASKED = 8  # passages, from which the judge's share of yes is taken
# A name is taken at once if it holds for this share of a cluster's passages. Else the best one
# needs the second share, and must hold for so much less of other passages.
_CLEARLY, _AT_LEAST, _CONTRAST = 0.75, 0.6, 0.35
# Learning a name takes so many questions. A fit of 30 concepts learns all, and one of 100 the 9
# commonest. The others count their clusters' passages.
_QUESTIONS = 120
_LEARNT = 900
# Nobody asked for a discovered name, so a wrong passage under it is worse than a missed one. Its
# logits are lowered by this, since about half of the passages that barely pass are wrong.
_MARGIN = 1.5
# The judge must give this share of a learnt name's passages at least these log odds,
_PRECISION, _SURE = 0.85, 1.5
_ELSEWHERE = 0.3  # and accept the name for at most this share of all other passages.
# The judge accepts a vague name, such as "device", for almost anything. So three quarters of a
# name's passages must also have this cosine with it, and of a cluster's the second.
_NEAR, _CLUSTER_NEAR = 0.1, 0.2
_OVERLAP = 0.35  # Two concepts are one if this share of the passages of either are those of both.
_SLOPE = 8.0  # the logits between the mean of a cluster's passages and that of the others
_OPINIONS = "great good excellent nice amazing terrible bad awful poor disappointing"


@dataclass(frozen=True)
class Discovered:
    concept: NamedConcept
    direction: Floats  # (size,): a unit vector amid its passages' embeddings


def discover(
    sample: PassageSample, count: int, own: Sequence[NamedConcept] = (), nli: NliJudge | None = None
) -> list[Discovered]:
    """At most `count` concepts that are unlike the user's `own`, the commonest first."""
    if count < 1 or not sample.is_readable:
        return []
    units = Units.of(sample.passages, sample.embeddings, sample.blank.settings.language)
    if len(units.strings) < 2 * TEXTS_PER_CONCEPT:
        return []
    found = _Discovery(sample, units, nli).concepts(count, own)
    counts = sample.counts(each.concept for each in found)
    return [found[place] for place in np.argsort(np.negative(counts), kind="stable")]


class _Discovery:
    def __init__(self, sample: PassageSample, units: Units, nli: NliJudge | None) -> None:
        reader = sample.blank
        self.sample = sample
        self.units = units
        self.namer = Namer(units, reader.encoder, reader.settings.language)
        self.learner = Learner(reader, sample.examples, nli)
        self.nli = self.learner.nli  # It is None if it doesn't know the texts' language.
        self.is_boilerplate = is_boilerplate(sample.passages)

    def concepts(self, count: int, own: Sequence[NamedConcept]) -> list[Discovered]:
        found: list[Discovered] = []
        taken = [self._mentions(concept) for concept in own if not concept.judges]
        tried = [concept.name for concept in own]
        for members, direction in progress(self._clusters(count), "naming themes"):
            inside = np.isin(self.units.of_passage, members)
            name = self._name(self.namer.candidates(members, direction), inside, direction, tried)
            if name is None:
                continue
            tried.append(name)
            is_learnt = self.nli and len(found) < _LEARNT / count and len(members) > 1
            concept = self._concept(name, inside) if is_learnt else self._of_cluster(name, inside)
            if concept is None:
                continue
            mentions = self._mentions(concept)
            overlaps = [(mentions & each).sum() / max(1, (mentions | each).sum()) for each in taken]
            if max(overlaps, default=0) < _OVERLAP and self._are_telling(mentions):
                found.append(Discovered(concept, direction))
                taken.append(mentions)
            if len(found) == count:
                break
        return found

    def _clusters(self, count: int) -> list[tuple[Places, Floats]]:
        """Each cluster's units and its direction. Those of the most texts come first."""
        units = self.units
        points = units.embeddings
        if units.are_reviews:
            points = _without_opinions(points, self.sample.blank.encoder)
        times, more = _SPARE_CLUSTERS
        wanted = min(times * count, count + more)
        wanted = max(wanted, more) if units.are_passages else (wanted + count) // 2
        centres = find_clusters(torch.from_numpy(points), wanted).numpy()
        labels = (points @ centres.T).argmax(1)
        # The copies of a whole text are a cluster by themselves.
        is_copied = np.zeros(len(labels), bool)
        if not units.are_passages:
            copies = np.bincount(units.of_passage[units.of_passage >= 0])
            for unit_at in np.flatnonzero(copies >= FEWEST_TEXTS):
                is_copied[unit_at] = self._texts(units.of_passage == unit_at) >= FEWEST_TEXTS
        clusters = [(np.array([at]), points[at]) for at in np.flatnonzero(is_copied)]
        others = [
            (np.flatnonzero((labels == at) & ~is_copied), each) for at, each in enumerate(centres)
        ]
        sizes = [self._texts(np.isin(units.of_passage, members)) for members, _ in others]
        order = np.argsort(np.negative(sizes), kind="stable")
        return clusters + [others[at] for at in order if sizes[at] >= MIN_CLUSTER_SIZE]

    def _name(
        self, candidates: list[str], inside: NDArray[np.bool_], direction: Floats, tried: list[str]
    ) -> str | None:
        """The candidate that holds for a cluster's passages. None if that has been tried before."""
        if self.nli and candidates and self.units.are_passages:
            says = self.nli.are_statements(candidates)
            candidates = [name for name, each in zip(candidates, says, strict=True) if not each]
        if not self.units.are_passages:  # Another intent may need only a narrower name.
            candidates = [name for name in candidates if not self.namer.twin(name, tried)]
            inside = self._central(inside, direction)
        shares = {}
        for name in candidates:
            if self.namer.twin(name, tried):
                return None
            if not self.nli:
                return name
            share = self._share(name, inside)
            if share >= _AT_LEAST and share - self._share(name, ~inside) >= _CONTRAST:
                shares[name] = share
                if share >= _CLEARLY:
                    break
        return max(shares, key=shares.__getitem__, default=None)

    def _concept(self, name: str, inside: NDArray[np.bool_]) -> NamedConcept | None:
        """The concept that is learnt from a cluster's name, or else the cluster's own."""
        assert self.nli
        if self.units.are_passages:
            return self._learnt(name)
        (is_statement,) = self.nli.are_statements([name])
        if not is_statement and (learnt := self._learnt(name)):
            mentions = self._mentions(learnt)
            if self._are_telling(mentions) and self._texts(mentions) > self._texts(inside) / 2:
                return learnt
        own = self._of_cluster(name, inside)
        if own is None or self._nearness(name, self._mentions(own)) < _CLUSTER_NEAR:
            return None
        return own if self._share(name, self._mentions(own), 2 * _ASKED) >= _CLEARLY else None

    def _are_telling(self, mentions: NDArray[np.bool_]) -> bool:
        """Whether several texts have these passages, and they are no greeting or signature."""
        is_common = self._texts(mentions) >= MIN_CLUSTER_SIZE
        return is_common and bool(self.is_boilerplate[mentions].mean() < 0.5)

    def _learnt(self, name: str) -> NamedConcept | None:
        """The concept of a name, cut to where the judge is sure of most of its passages."""
        concept = self.learner.named(NamedConcept(name, "texts"), _QUESTIONS)
        logits = self._logits(concept) - _MARGIN
        if self._nearness(name, logits > 0) < _NEAR:
            return None
        if self._share(name, logits <= 0, 2 * _ASKED) > _ELSEWHERE:
            return None
        places, odds = self._judged(name, logits > 0, 3 * _ASKED)
        order = np.argsort(-logits[places])
        precisions = np.cumsum(odds[order] > _SURE) / np.arange(1, len(order) + 1)
        kept = np.flatnonzero(precisions >= _PRECISION).max(initial=-1) + 1
        if kept < len(order) / 4:
            return None
        shift = _MARGIN + (0 if kept == len(order) else logits[places[order[kept]]] + CLEARANCE)
        return replace(concept, classifiers=(concept.classifiers[0].scaled(1, -shift),))

    def _of_cluster(self, name: str, inside: NDArray[np.bool_]) -> NamedConcept | None:
        """A linear discriminant, which finds about as many passages as the cluster has."""
        if inside.all():
            return None
        embeddings, background = self.sample.embeddings, self.sample.blank.background
        difference = embeddings[inside].mean(0) - embeddings[~inside].mean(0)
        weights = background.whitening(floor=2) @ difference
        weights *= _SLOPE / (weights @ difference)
        scores = -np.sort(-embeddings @ weights)
        bias = -float(scores[inside.sum() - 1 : inside.sum() + 1].mean()) - CLEARANCE
        concept = NamedConcept(name, "texts", classifiers=(LinearClassifier(weights, bias),))
        if self.nli:
            return concept
        # Other clusters of this name are skipped, and with no judge only its words can find them.
        language = self.sample.blank.settings.language
        return replace(concept, keywords=(content_stems(name, language),))

    def _nearness(self, name: str, among: NDArray[np.bool_]) -> float:
        """The lower quartile of some passages' cosines with a name, or 0 if there are none."""
        (direction,) = directions(self.sample.blank.encoder, [name])
        cosines = self.sample.embeddings[among] @ direction
        return float(np.quantile(cosines, 0.25)) if len(cosines) else 0

    def _share(self, name: str, among: NDArray[np.bool_], count: int = _ASKED) -> float:
        """The share of some random passages for which the judge accepts a name."""
        _, odds = self._judged(name, among, count)
        return float(np.sum(odds > 0) / max(1, len(odds)))

    def _judged(self, name: str, among: NDArray[np.bool_], count: int) -> tuple[Places, Floats]:
        """Some random passages, and the judge's log odds that each is about a name."""
        assert self.nli
        places = np.random.default_rng(0).permutation(np.flatnonzero(among))[:count]
        return places, self.nli.is_about(
            [name], [self.sample.passages.strings[at] for at in places]
        )

    def _central(self, inside: NDArray[np.bool_], direction: Floats) -> NDArray[np.bool_]:
        """Of each text's passages `inside`, only the one that is nearest to the direction."""
        places = np.flatnonzero(inside)
        places = places[np.argsort(-self.sample.embeddings[places] @ direction)]
        firsts = np.unique(self.sample.passages.rows[places], return_index=True)[1]
        return np.isin(np.arange(len(inside)), places[firsts])

    def _logits(self, concept: NamedConcept) -> Floats:
        scorer = self.sample.blank.with_concepts([concept]).scorer
        return scorer.score(self.sample.embeddings, self.sample.passages.strings)[:, 0]

    def _mentions(self, concept: NamedConcept) -> NDArray[np.bool_]:
        return self._logits(concept) > 0

    def _texts(self, passages: NDArray[np.bool_]) -> int:
        return len(np.unique(self.sample.passages.rows[passages]))


def _without_opinions(embeddings: Floats, encoder: Encoder) -> Floats:
    """Remove the main directions in which "a great thing" and the like differ from "a thing"."""
    nouns = ("thing", "day", "place")
    frames = ("a {1} {0}", "the {0} was {1}")
    opinions = ["", *_OPINIONS.split()]
    texts = [frame.format(noun, word) for word in opinions for frame in frames for noun in nouns]
    means = encoder.embed(texts).reshape(len(opinions), len(frames), len(nouns), -1).mean(2)
    differences = (means[1:] - means[0]).reshape(-1, means.shape[-1])
    axes = np.linalg.svd(differences, full_matrices=False).Vh[:4]
    return unit(embeddings - embeddings @ axes.T @ axes)
