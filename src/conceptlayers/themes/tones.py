"""Which texts are judged for praise and complaints. Judging costs more than all other reading."""

import logging
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Self

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from conceptlayers.backbones.texts import Text, joined
from conceptlayers.themes.budget import affordable_sample
from conceptlayers.themes.grouping import Groups
from conceptlayers.themes.sentiment import Sentiment
from conceptlayers.themes.tally import Tally
from conceptlayers.words import language_of

logger = logging.getLogger(__name__)

# So many pairs of a text and a concept are judged, or one for each fifty texts if that is more.
_JUDGED = 8000
_TEXTS_FOR_ONE = 50
_FEWEST_JUDGED = 100  # of a concept
_FEWEST_QUOTED = 3  # of a concept in a group


@dataclass(frozen=True)
class Sampled:
    """Both arrays are (texts, concepts)."""

    judged: NDArray[np.bool_]  # a random sample of each concept's texts, or all of them
    quoted: NDArray[np.bool_]  # those, and a few from each group, so that even a small one has some

    @classmethod
    def of(cls, occurs: NDArray[np.bool_], groups: Groups | None) -> Self:
        costs = np.ones(len(occurs), np.int64)
        budget = max(_JUDGED, len(occurs) / _TEXTS_FOR_ONE)
        chosen = affordable_sample(occurs, costs, budget, _FEWEST_JUDGED)
        quoted = chosen.copy()
        for own in groups.members() if groups else ():
            quoted[own] |= affordable_sample(occurs[own], costs[own], 0, _FEWEST_QUOTED)
        return cls(chosen, quoted)


def judged(tally: Tally, sampled: Sampled, model: str, device: str) -> Tally:
    """The tally with only the sampled mentions, and with their sentiment."""
    mentions = tally.mentions[sampled.quoted[tally.places(tally.mentions)]]
    mentions = with_sentiment(mentions, tally.texts, model, device)
    known = np.zeros_like(tally.occurs)
    known[tally.places(mentions[mentions["sentiment"].notna()])] = True
    return replace(tally, mentions=mentions, judged=sampled.judged & known)


def with_sentiment(
    mentions: pd.DataFrame, texts: Sequence[Text], model: str, device: str
) -> pd.DataFrame:
    """Add the column `sentiment`. It is NaN in texts whose language the model doesn't know."""
    values = np.full(len(mentions), np.nan)
    if len(mentions):
        sentiment = Sentiment.load(model, device)
        places, rows = pd.factorize(mentions["row"])
        wholes = [joined(texts[row]) for row in rows]
        readable = np.array(sentiment.model.readable(wholes, language_of(wholes[:1000])))
        if not readable.all():
            logger.warning(
                "%d of %d texts get no sentiment, as its model doesn't know their language. Name "
                "a multilingual one, such as nlptown/bert-base-multilingual-uncased-sentiment.",
                (~readable).sum(),
                len(readable),
            )
        values[readable[places]] = sentiment.of(mentions["passage"][readable[places]].tolist())
    return mentions.assign(sentiment=values)
