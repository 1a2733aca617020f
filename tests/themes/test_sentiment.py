"""The tone of passages that are hard to read alone. The examples are model-written."""

import pytest

from conceptlayers.tagging.nli import DEFAULT_JUDGE
from conceptlayers.themes.sentiment import CLEAR, Sentiment

TONES = {
    -1: ["Friendlier staff", "Lower prices", "Please improve the service.", "Shorter queues"],
    0: ["Food", "Prices", "Parking"],
    1: ["Food 👍", "You can't beat this price", "nothing short of excellent"],
}


@pytest.mark.parametrize(("sign", "passages"), TONES.items())
def test_wishes_bare_nouns_and_idioms(sign, passages):
    values = Sentiment.load(DEFAULT_JUDGE, "cpu").of(passages)
    found = [0 if abs(value) < CLEAR else value / abs(value) for value in values]
    assert dict(zip(passages, found, strict=True)) == dict.fromkeys(passages, sign)


def test_a_doubtful_passage_leans_with_its_text():
    passage = "The food came after twenty minutes"
    starts = ["What a wonderful evening, we loved it.", "What an awful evening, we hated it."]
    texts = [f"{start} {passage}" for start in starts]
    happy, angry = Sentiment.load(DEFAULT_JUDGE, "cpu").of([passage] * 2, texts)
    assert happy > angry + CLEAR


def test_the_default_model_reads_no_german():
    texts = ["Das Essen war sehr gut, und der Preis ist nicht zu hoch.", "The food was good."]
    assert Sentiment.load(DEFAULT_JUDGE, "cpu").model.readable(texts, "german") == [False, True]
