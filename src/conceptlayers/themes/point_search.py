"""From a sample of texts to their key points, each with its theme and its passages."""

from collections.abc import Iterator, Sequence

import numpy as np
import pandas as pd

from conceptlayers.backbones.texts import Text
from conceptlayers.ontology.descriptions import name_key
from conceptlayers.tagging.nli import NliJudge
from conceptlayers.tagging.reader import Reader
from conceptlayers.themes.counting import Rows
from conceptlayers.themes.points import FEWEST_TEXTS, Pool, find_points
from conceptlayers.themes.sentiment import CLEAR, TONES
from conceptlayers.themes.tally import Points, Tally

_MOST_PASSAGES = 20_000
_MOST_POINTS = 15  # of a tone
_NAMING = 0.5  # the least sentiment of a passage that names a point
# Sentiment errs on about this share of passages, so it finds as much praise even in help requests.
_RAREST_TONE = 0.05
_PUNCTUATION = " .!,;:*-`"  # at the ends of a point's name
_SPANS = ["row", "start", "end", "passage"]


def searched_passages(
    reader: Reader, texts: Sequence[Text], sample: Rows
) -> tuple[Rows, pd.DataFrame]:
    """The first texts of a shuffled sample, and a row for each of their passages."""
    passages = reader.split([texts[row] for row in sample])
    if len(passages) > _MOST_PASSAGES:
        sample = sample[: max(1, passages.rows[_MOST_PASSAGES])]
    places = np.flatnonzero(passages.rows < len(sample))[:_MOST_PASSAGES]
    table = {
        "row": sample[passages.rows[places]],
        "start": passages.starts[places],
        "end": passages.ends[places],
        "passage": pd.array(passages.quotes(places), "str"),
        "string": pd.array([passages.strings[place] for place in places], "str"),
        "refers_back": passages.refers_back[places],
    }
    return sample, pd.DataFrame(table)


def key_points(
    reader: Reader, tally: Tally, rows: Rows, passages: pd.DataFrame, judge: NliJudge
) -> Points:
    """The points among the `searched_passages` of some `rows`, which have their `sentiment`."""
    searched = np.zeros(len(tally.texts), bool)
    searched[rows] = True
    searched[passages["row"][passages["sentiment"].isna()]] = False
    passages = passages.dropna(subset="sentiment")
    passages = passages.assign(wording=passages["string"].map(name_key).astype(str))
    # Copies of a passage may differ in context, but they must be in one point.
    passages["sentiment"] = passages.groupby("wording")["sentiment"].transform("mean")

    points, mentions = [], [pd.DataFrame(columns=[*_SPANS, "concept", "score"])]
    for tone, sign in TONES.items():
        toned = passages[sign * passages["sentiment"] >= CLEAR]
        if len(toned) > _RAREST_TONE * len(passages):
            ranked = sorted(_points(reader, toned, judge), key=lambda each: -len(each[1]))
            for name, found in ranked[:_MOST_POINTS]:
                points.append((name, _theme(found, tally), tone))
                mentions.append(found[[*_SPANS, "score"]].assign(concept=name))
    table = pd.DataFrame(points, columns=["point", "theme", "tone"])
    joined = pd.concat(mentions[1:] or mentions, ignore_index=True)
    return Points(table, joined, searched & tally.counted)


def _points(
    reader: Reader, toned: pd.DataFrame, judge: NliJudge
) -> Iterator[tuple[str, pd.DataFrame]]:
    """Each point's name and passages, the surest first and one for each text."""
    places, _ = pd.factorize(toned["wording"])
    firsts = toned.drop_duplicates("wording")
    strings = firsts["string"].tolist()
    may_name = (firsts["sentiment"].abs() >= _NAMING) & ~firsts["refers_back"]
    texts = toned.groupby(places)["row"].nunique().to_numpy().astype(np.int64)
    pool = Pool(strings, reader.embed(strings), texts, may_name.to_numpy())
    for point in find_points(pool, judge):
        found = toned.assign(score=pd.Series(places, toned.index).map(point.odds))
        found = found.dropna(subset="score").sort_values("score", ascending=False, kind="stable")
        name = " ".join(strings[point.place].split()).strip(_PUNCTUATION)
        if found["row"].nunique() >= FEWEST_TEXTS:
            yield name, found.drop_duplicates("row")


def _theme(passages: pd.DataFrame, tally: Tally) -> str | None:
    """Of the themes that half of a point's passages mention, the most particular to them."""
    shared = tally.mentions.merge(passages[["row", "start"]])["concept"]
    shares = shared.value_counts() / len(passages)
    usual = pd.Series(tally.occurs.mean(0), tally.names)
    lifts = (shares[shares >= 0.5] - usual / 2).dropna()
    return str(lifts.idxmax()) if len(lifts) else None
