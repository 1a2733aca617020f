"""Which texts are judged for praise and complaints. Judging costs more than all other reading."""

import logging
from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import pandas as pd

from conceptlayers.backbones.texts import Text, joined
from conceptlayers.themes.budget import affordable_sample
from conceptlayers.themes.sentiment import Sentiment
from conceptlayers.themes.tally import Tally
from conceptlayers.words import language_of

logger = logging.getLogger(__name__)

_JUDGED = 8000  # pairs of a text and a concept
_FEWEST_JUDGED = 100  # of a concept


def judged(tally: Tally, model: str, device: str, known: pd.DataFrame | None = None) -> Tally:
    """The tally with sentiment for a random sample of each concept's texts, or for all of them.

    `known` has the `row`, `start` and `sentiment` of all passages of some random texts.
    """
    mentions = tally.mentions.assign(sentiment=np.nan)
    if known is not None:
        mentions = tally.mentions.merge(known, "left", ["row", "start"])
    has_mentions = np.zeros_like(tally.occurs)
    has_mentions[tally.places(mentions)] = True
    costs = np.ones(len(has_mentions), np.int64)
    sampled = affordable_sample(has_mentions, costs, _JUDGED, _FEWEST_JUDGED)
    is_wanted = sampled[tally.places(mentions)] & mentions["sentiment"].isna()
    if known is not None:  # Those that got no sentiment there would get none now.
        is_wanted &= ~mentions["row"].isin(known["row"])
    wanted = with_sentiment(mentions[is_wanted], tally.texts, model, device)
    mentions.loc[is_wanted, "sentiment"] = wanted["sentiment"]

    has_tone = np.zeros_like(tally.occurs)
    has_tone[tally.places(mentions[mentions["sentiment"].notna()])] = True
    return replace(tally, mentions=mentions, judged=has_tone)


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
        is_read = readable[places]
        passages = mentions["passage"][is_read].tolist()
        values[is_read] = sentiment.of(passages, [wholes[place] for place in places[is_read]])
    return mentions.assign(sentiment=values)
