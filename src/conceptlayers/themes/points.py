"""Key points: the specific complaints and praise that many texts share, in their own words.

This is Key Point Analysis (Bar-Haim et al. 2020). The candidates are short passages with a clear
tone. The one with the most uncovered neighbours is tried first, and the judge says which of those
neighbours entail it. A candidate whose passages another point has already is joined to that.
"""

from dataclasses import dataclass
from importlib.resources import files

import numpy as np
from numpy.typing import NDArray

from conceptlayers.io.progress import progress
from conceptlayers.tagging.arrays import Floats, unit
from conceptlayers.tagging.nli import NliJudge

Places = NDArray[np.intp]

_WORDS = (3, 10)  # of a candidate
_SPECIFIC = 0.5  # the least log odds that one is no bare verdict
_VERDICT = -1.0  # Under these, a passage is in no point, though the judge may let it entail one.
_NEAR = 0.55  # A passage with this cosine counts as a candidate's neighbour,
_FARTHEST = 0.3  # and one with less than this is never asked about.
_SHORTLIST = 800  # candidates of a tone
_TRIES = 50  # of those
_BLOCK = 12  # Neighbours are asked about in blocks of so many, until a block has hardly a match.
FEWEST_TEXTS = 3  # of a point. A passage that so many have may name one, whatever its length.
# The farther a passage is, the surer the judge must be: its log odds, plus the second number times
# the cosine's excess over `_NEAR`, must be over the first.
_SURE, _NEARNESS = 1.0, 4.0
_SHARED = 0.35  # Two points are twins if this share of one's passages are the other's,
_TWINS = (0.6, 0.5)  # or if their passages' means, and also their names, have these cosines.
_OPPOSED = -3.0  # Then one name must entail the other with these log odds, as opposites don't.
_BROADER = 1.5  # A twin's wording names both if so many times as many passages entail it.


@dataclass(frozen=True)
class Pool:
    """The different passages that have one tone."""

    strings: list[str]
    embeddings: Floats  # (passages, size)
    texts: NDArray[np.int64]  # (passages,): how many texts have each
    may_name: NDArray[np.bool_]  # (passages,): whether it is clear, and stands on its own


@dataclass
class Point:
    place: int  # in the pool, of the passage that names it
    odds: dict[int, float]  # for each of its passages, the judge's log odds
    reach: int = 0  # how many passages entail its name, those of other points too

    def take(self, twin: "Point") -> None:
        self.odds |= twin.odds
        if twin.reach > _BROADER * self.reach:
            self.place, self.reach = twin.place, twin.reach


class _Specificity:
    """The log odds that a pool's passages say what exactly was wrong or right."""

    def __init__(self, pool: Pool, judge: NliJudge) -> None:
        self._pool = pool
        self._judge = judge
        self._odds = np.full(len(pool.strings), np.nan, np.float32)

    def of(self, places: Places) -> Floats:
        """Each passage is judged once."""
        if len(new := places[np.isnan(self._odds[places])]):
            strings = [self._pool.strings[at] for at in new]
            self._odds[new] = self._judge.is_like(files(__package__) / "specifics.toml", strings)
        return self._odds[places]


def find_points(pool: Pool, judge: NliJudge) -> list[Point]:
    """A tone's points. No passage is in two of them."""
    specific = _Specificity(pool, judge)
    candidates = _candidates(pool, specific)
    is_near = pool.embeddings[candidates] @ pool.embeddings.T >= _NEAR
    is_open = np.ones(len(pool.strings), bool)
    untried = np.ones(len(candidates), bool)
    points: list[Point] = []
    for _ in progress(range(min(_TRIES, len(candidates))), "finding key points"):
        support = is_near @ (pool.texts * is_open) * (untried & is_open[candidates])
        best = int(support.argmax())
        if support[best] < 2:
            break
        # Its close neighbours would fare no better, so they aren't tried either.
        untried &= pool.embeddings[candidates] @ pool.embeddings[candidates[best]] < 0.85
        point = _matched(int(candidates[best]), pool, judge, specific)
        twin = next((each for each in points if _are_twins(point, each, pool, judge)), None)
        point.odds = {place: odds for place, odds in point.odds.items() if is_open[place]}
        if twin:
            twin.take(point)
        elif pool.texts[[*point.odds]].sum() >= 2:
            points.append(point)
        else:
            continue
        is_open[[*point.odds]] = False
    # Two points may have become twins as they grew.
    joined: list[Point] = []
    for point in points:
        if twin := next((each for each in joined if _are_twins(point, each, pool, judge)), None):
            twin.take(point)
        else:
            joined.append(point)
    return joined


def _candidates(pool: Pool, specific: _Specificity) -> Places:
    """The short passages with the most neighbours that say something specific."""
    words = np.array([len(string.split()) for string in pool.strings], int)
    is_short = (words >= _WORDS[0]) & (words <= _WORDS[1])
    (places,) = np.nonzero((is_short | (pool.texts >= FEWEST_TEXTS)) & pool.may_name)
    support = (pool.embeddings[places] @ pool.embeddings.T >= _NEAR) @ pool.texts
    places = places[np.argsort(-support, kind="stable")[: min(_SHORTLIST, (support > 1).sum())]]
    return places[specific.of(places) > _SPECIFIC]


def _matched(place: int, pool: Pool, judge: NliJudge, specific: _Specificity) -> Point:
    """A candidate with the passages that entail it."""
    point = Point(place, {place: np.inf})
    is_asked = np.arange(len(pool.strings)) == place
    while True:
        # The search follows the matches, which may word the point otherwise.
        centre = unit(pool.embeddings[place] + pool.embeddings[[*point.odds]].mean(0))
        cosines = np.where(is_asked, -1, pool.embeddings @ centre)
        block = np.argsort(-cosines)[:_BLOCK]
        block = block[cosines[block] >= _FARTHEST]
        is_asked[block] = True
        odds = judge.entails([(pool.strings[at], pool.strings[place]) for at in block])
        is_match = (odds > 0) & (odds + _NEARNESS * (cosines[block] - _NEAR) > _SURE)
        is_match[is_match] = specific.of(block[is_match]) > _VERDICT
        point.odds |= dict(zip(block[is_match].tolist(), odds[is_match].tolist(), strict=True))
        if is_match.sum() < 2:
            point.reach = len(point.odds)
            return point


def _are_twins(new: Point, old: Point, pool: Pool, judge: NliJudge) -> bool:
    if len(new.odds.keys() & old.odds.keys()) >= _SHARED * len(new.odds):
        return True
    means = [unit(pool.embeddings[[*point.odds]].mean(0)) for point in (new, old)]
    names = pool.embeddings[[new.place, old.place]]
    if means[0] @ means[1] < _TWINS[0] or names[0] @ names[1] < _TWINS[1]:
        return False
    first, second = pool.strings[new.place], pool.strings[old.place]
    return bool(judge.entails([(first, second), (second, first)]).max() > _OPPOSED)
