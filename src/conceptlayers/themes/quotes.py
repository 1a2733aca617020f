"""The passages that stand behind each figure, the most telling first."""

import html
import re
from collections.abc import Sequence

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from conceptlayers.backbones.texts import Text, joined
from conceptlayers.themes.sentiment import CLEAR

COLUMNS = ["concept", "kind", "group", "row", "before", "passage", "after", "note"]
_MOST_QUOTES = 20_000
_CONTEXT = 120  # characters on each side of a passage
_LONGEST = 400  # characters of a passage, which in a bottleneck is a whole text
_TELLING_WORDS = 8  # A passage that is much shorter says little, and one much longer rambles.
_BREAK = r"</?(?:br|p|div|li|[ou]l)(?:\s+[\w-]+=[^<>]*)?\s*/?>"
# Some exports escape a text twice, as in "&amp;#39;".
_MARKUP = re.compile(rf"(?:{_BREAK}\s*)+|&(?:amp;)?(#\d{{1,7}};|#x[\da-f]{{1,6}};|\w+;)", re.I)


def as_written(text: str) -> str:
    """A text from the web as its writer typed it, with line breaks and characters for HTML's.

    Any other tag may be what the text is about, so it stays. The result is still plain text.
    """
    return _MARKUP.sub(lambda found: html.unescape(f"&{found[1]}") if found[1] else "\n", text)


def one_a_text(mentions: pd.DataFrame) -> pd.DataFrame:
    """For each text and concept, its most telling mention. The most telling of all come first.

    `kind` is the text's tone on that concept: "praise", "complaint", or else "mention".
    """
    words = mentions["passage"].astype(str).str.count(r"\S+").clip(lower=1) / _TELLING_WORDS
    concepts = mentions.groupby(["row", "start"])["concept"].transform("size")
    worth = mentions["score"] * np.minimum(words, 1) * np.minimum(3 / words, 1) / concepts**0.25
    kind = np.full(len(mentions), "mention")
    if "sentiment" in mentions:
        tone = text_sentiment(mentions)  # It is 0 where the text wasn't judged.
        kind = np.select([tone >= CLEAR, tone <= -CLEAR], ["praise", "complaint"], "mention")
        agreement = mentions["sentiment"] * np.sign(tone)
        worth *= agreement.where(tone.abs() >= CLEAR, 0.1)
    ranked = mentions.assign(kind=kind, worth=worth)
    ranked = ranked.sort_values("worth", ascending=False, kind="stable")
    return ranked.drop_duplicates(["row", "concept"], ignore_index=True)


def text_sentiment(mentions: pd.DataFrame) -> "pd.Series[float]":
    """For each mention, how its whole text feels about its concept, from -1 to 1.

    Praise and complaints cancel out, and plain facts beside them change nothing. A passage counts
    less if it is less surely about the concept than another.
    """
    keys = [mentions["row"], mentions["concept"]]
    weights = mentions["score"] / mentions["score"].groupby(keys).transform("max")
    return (weights * mentions["sentiment"]).groupby(keys).transform("sum").clip(-1, 1)


def quoted(
    ranked: pd.DataFrame, texts: Sequence[Text], groups: NDArray[np.object_] | None = None
) -> pd.DataFrame:
    """The passages with the words around them, in the given order.

    `ranked` has the columns of `one_a_text`, and may have `note`. `groups` has each text's label.
    Of too many, each concept and kind keeps a random sample, and the rare ones keep all.
    """
    kept = ranked.reset_index(drop=True)
    shuffled = kept.sample(frac=1, random_state=0)
    turns = shuffled.groupby(["concept", "kind"], dropna=False).cumcount()
    kept = kept.loc[turns.nsmallest(_MOST_QUOTES).index.sort_values()]
    kept["group"] = None if groups is None else groups[kept["row"].to_numpy(int)]
    spans = zip(kept["row"], kept["start"], kept["end"], strict=True)
    parts = [_in_context(joined(texts[row]), start, end) for row, start, end in spans]
    around = pd.DataFrame(parts, kept.index, ["before", "passage", "after"])
    return kept.drop(columns="passage").join(around).reindex(columns=COLUMNS)


def whole_texts(texts: Sequence[Text], rows: Sequence[int], **columns: object) -> pd.DataFrame:
    """Some texts as mentions, for what belongs to no one passage."""
    whole = [joined(texts[row]) for row in rows]
    found = {"row": rows, "start": 0, "end": list(map(len, whole)), "passage": whole}
    return pd.DataFrame(found | columns, range(len(rows)))


def _in_context(text: str, start: int, end: int) -> tuple[str, str, str]:
    """A passage, with whole words before and after it."""
    first, last = max(0, start - _LONGEST), end + _LONGEST
    for markup in _MARKUP.finditer(text, first, last):  # A passage may end inside "&quot;".
        start = markup.start() if markup.start() < start < markup.end() else start
        end = markup.end() if markup.start() < end < markup.end() else end
    before, passage, after = map(as_written, (text[first:start], text[start:end], text[end:last]))
    if len(passage) > _LONGEST:
        return "", passage[:_LONGEST] + "…", ""
    if first or len(before) > _CONTEXT:
        before = "…" + re.sub(r"^\S*\s", "", before[-_CONTEXT:])
    if last < len(text) or len(after) > _CONTEXT:
        after = re.sub(r"\s\S*\Z", "", after[:_CONTEXT]) + "…"
    return before, passage, after
