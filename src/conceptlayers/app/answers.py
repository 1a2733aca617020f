"""A model's answer to a text, before and after an edit. Each kind of model has its own."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from itertools import islice
from typing import Any

import numpy as np
from sklearn.preprocessing import normalize

from conceptlayers.backbones.texts import Text, joined
from conceptlayers.fill_mask.conceptualized import ConceptualizedLM
from conceptlayers.fill_mask.sentences import checked
from conceptlayers.fill_mask.words import is_content
from conceptlayers.model import ConceptModel

Keywords = Mapping[str, Any]  # `attenuate`, `steer` and `cut`

_SHOWN = 6
_SEARCHED_TOKENS = 1000  # for content words, among a mask's likeliest


@dataclass(frozen=True)
class Answer:
    """The things that a model answers, each with its value before the edit and now."""

    title: str
    about: str  # what the values are
    rows: list[tuple[str, float, float]]
    flip: tuple[str, str] | None = None  # a classifier's old and new label, if the edit changed it

    @property
    def moved(self) -> bool:
        """Whether the edit shows in the three decimals that the page prints."""
        return any(round(before, 3) != round(now, 3) for _, before, now in self.rows)


def prediction(model: ConceptModel, text: Text, edit: Keywords) -> Answer:
    """A classifier's highest labels. They keep their order, so that a row doesn't jump."""
    before = model.predict([text]).iloc[0]
    now = model.predict([text], **edit).iloc[0]
    shown = sorted(_top_k(np.maximum(before, now)))
    flip = (str(before.idxmax()), str(now.idxmax()))
    about = "The model's output for each label."
    rows = _rows(list(before.index), before, now, shown)
    flipped = model.exclusive_labels and flip[0] != flip[1]
    return Answer("Prediction", about, rows, flip if flipped else None)


def tags(model: ConceptModel, text: Text, edit: Keywords) -> Answer:
    """A token classifier's likeliest tags, without the commonest one, which is usually O."""
    before = model.predict([text])
    now = model.predict([text], **edit).reindex(before.index, fill_value=0)  # Words may be gone.
    kept = before.columns.drop([before.sum().idxmax()])
    names = [f"{word}: {tag}" for word in before.index.get_level_values("word") for tag in kept]
    old = before[kept].to_numpy().ravel()
    new = now[kept].to_numpy().ravel()
    rows = _rows(names, old, new, sorted(_top_k(np.maximum(old, new))))
    return Answer("Tag", "The probability of each word's tag.", rows)


def completions(model: ConceptModel, text: Text, edit: Keywords) -> Answer:
    """The content words that a masked LM now finds likeliest at the mask."""
    sentence = checked(joined(text))
    (before,) = np.exp(ConceptualizedLM.of(model).log_probabilities([sentence]))
    lm = ConceptualizedLM.of(model, **edit)
    (now,) = np.exp(lm.log_probabilities([sentence]))
    likeliest = ((token, lm.word(token, sentence)) for token in _top_k(now, _SEARCHED_TOKENS))
    rows = (
        (word, float(before[token]), float(now[token]))
        for token, word in likeliest
        if word and is_content(word)
    )
    return Answer("Completion", "The probability of each word.", list(islice(rows, _SHOWN)))


class Index:
    """Texts that an encoder has embedded, among which it finds a query's nearest."""

    def __init__(self, model: ConceptModel, texts: Sequence[str]) -> None:
        self._texts = list(dict.fromkeys(texts))
        self._embeddings = normalize(model.encode_document(self._texts))

    def nearest(self, model: ConceptModel, text: Text, edit: Keywords) -> Answer:
        """The texts that are now nearest to `text`."""
        before = self._cosines(model.encode_query([text]))
        now = self._cosines(model.encode_query([text], **edit))
        rows = _rows(self._texts, before, now, _top_k(now))
        return Answer("Nearest texts", "The cosine of each text's embedding with yours.", rows)

    def _cosines(self, query: Any) -> Any:
        return self._embeddings @ normalize(query)[0]


def _top_k(values: Any, count: int = _SHOWN) -> list[int]:
    indices: list[int] = np.argsort(-np.asarray(values), kind="stable")[:count].tolist()
    return indices


def _rows(
    names: Sequence[str], before: Any, now: Any, shown: list[int]
) -> list[tuple[str, float, float]]:
    before, now = np.asarray(before), np.asarray(now)
    return [(names[index], float(before[index]), float(now[index])) for index in shown]
