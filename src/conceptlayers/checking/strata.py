"""A stratified sample of texts by the tagger's score, and what its answers say of all texts.

The texts are cut into strata by their score, and those where the tagger is least sure are sampled
most (Neyman's allocation). Each stratum's share of true mentions gets a beta posterior. The
intervals come from filling in the unanswered texts, many times, by those posteriors.
"""

from dataclasses import dataclass
from typing import Self

import numpy as np
from numpy.typing import NDArray
from scipy.special import expit

Values = NDArray[np.float64]
Places = NDArray[np.intp]

# The log odds at which the strata end. 0 must be one, so that a stratum is all tagged or all not.
_EDGES = np.array([-3.0, -1.5, 0.0, 1.5])
_IS_TAGGED = np.append(_EDGES, np.inf) > 0
_LEAST_ERROR = 0.01  # The allocation trusts no stratum to have a lower share of mistakes.
_PRIOR_ANSWERS = 1.0  # A stratum's prior is worth so many answers,
_PRIOR_FLOOR = 0.3  # and its mean is the tagger's probability, but no nearer to 0 or 1 than this.
_IMPUTATIONS = 10_000
_QUANTILES = (0.025, 0.975)


@dataclass(frozen=True)
class Strata:
    of_text: Places  # (texts,): each one's stratum
    sizes: NDArray[np.int64]  # (strata,)
    expected: Values  # (strata,): the tagger's mean probability

    @classmethod
    def of(cls, log_odds: Values) -> Self:
        """`log_odds` has the tagger's for each text."""
        of_text = np.searchsorted(_EDGES, log_odds)
        sizes = np.bincount(of_text, minlength=len(_IS_TAGGED))
        expected = np.bincount(of_text, expit(log_odds), len(sizes)) / sizes.clip(1)
        return cls(of_text, sizes, expected)

    @property
    def is_tagged(self) -> NDArray[np.bool_]:
        """(texts,)"""
        return _IS_TAGGED[self.of_text]

    def order(self, seed: int) -> Places:
        """All texts, in the order to ask about them. Any first part is a stratified sample."""
        random = np.random.default_rng(seed)
        rates = self.expected.clip(_LEAST_ERROR, 1 - _LEAST_ERROR)
        weights = self.sizes * np.sqrt(rates * (1 - rates))
        turns = np.empty(len(self.of_text))
        for stratum in np.flatnonzero(self.sizes):
            members = random.permutation(np.flatnonzero(self.of_text == stratum))
            # The jitter keeps a text's place from giving its stratum away.
            steps = np.arange(len(members)) + random.random(len(members))
            turns[members] = steps / weights[stratum]
        return np.argsort(turns)

    def estimates(
        self, places: Places, answers: NDArray[np.bool_], unscored: int = 0
    ) -> dict[str, float]:
        """The share, precision and recall, each with the ends of its 95% interval.

        `answers` says whether the texts at `places` mention the concept. The strata's texts may be
        a random sample themselves, and then `unscored` says how many others there are.
        """
        asked = np.bincount(self.of_text[places], minlength=len(self.sizes))
        yes = np.bincount(self.of_text[places], answers, len(self.sizes))
        prior = self.expected.clip(_PRIOR_FLOOR, 1 - _PRIOR_FLOOR)

        random = np.random.default_rng(0)
        shape = (_IMPUTATIONS, len(self.sizes))
        rates = random.beta(
            yes + _PRIOR_ANSWERS * prior, asked - yes + _PRIOR_ANSWERS * (1 - prior), shape
        )
        sizes = self.sizes + random.multinomial(unscored, random.dirichlet(self.sizes, shape[0]))
        imputed = _measures((yes + random.binomial(sizes - asked, rates)).astype(float), sizes)

        # The estimate itself is the usual one, which takes no prior where a stratum has answers.
        means = np.where(asked > 0, yes / asked.clip(1), self.expected)
        figures = {}
        for name, value in _measures(means * self.sizes, self.sizes).items():
            known = imputed[name][~np.isnan(imputed[name])]
            low, high = np.quantile(known, _QUANTILES) if len(known) else (np.nan, np.nan)
            figures[name] = float(value)
            figures[f"{name}_low"] = float(np.fmin(low, value))
            figures[f"{name}_high"] = float(np.fmax(high, value))
        return figures


def _measures(true: Values, sizes: NDArray[np.int64]) -> dict[str, Values]:
    """From (..., strata) counts of true mentions and of texts. A share of no texts is NaN."""
    found = true[..., _IS_TAGGED].sum(-1)
    with np.errstate(invalid="ignore"):
        return {
            "share": true.sum(-1) / sizes.sum(-1),
            "precision": found / sizes[..., _IS_TAGGED].sum(-1),
            "recall": found / true.sum(-1),
        }
