"""Choosing the passages whose answers would teach a concept most."""

from collections.abc import Iterable
from itertools import islice

import numpy as np
import pandas as pd

from conceptlayers.backbones.texts import Text
from conceptlayers.ontology.descriptions import name_key
from conceptlayers.tagging.concepts import NamedConcept
from conceptlayers.tagging.reader import Reader
from conceptlayers.words import WORD

_SHORTLIST = 300  # So many passages near the threshold are read exactly.
_JUDGED_TEXTS = 2000  # For a statement, which is slow to read, only the first texts are searched.
_FEWEST_WORDS = 3  # Nobody can say what "25 ozs" is about.
_SURE_EVERY = 10  # One question in ten is a sure mention, since only those reveal a sure mistake.
_SURE = 1.0  # log odds
_LIKENESS_COST = 2.0  # in log odds, for a cosine of 1 with a passage that is asked already


def doubtful(
    reader: Reader, concept: NamedConcept, texts: Iterable[Text], count: int
) -> pd.DataFrame:
    """Passages that are unlike each other. Most are near the threshold, and some are sure."""
    reader = reader.with_concepts([concept])
    if concept.judges:
        texts = islice(texts, _JUDGED_TEXTS)
    random = np.random.default_rng(concept.answers)
    table = _shortlist(reader, texts, max(_SHORTLIST, 4 * count), random)
    strings = table.pop("string").tolist()
    embeddings = reader.embed(strings)
    logits = reader.scorer.score(embeddings, strings, table.pop("whole").tolist())[:, 0]
    table["probability"] = reader.settings.probabilities(logits)
    log_odds = logits / reader.settings.temperature

    # Answers leave a sure mention sure, so each round draws other ones.
    from_sure = (_SURE - log_odds).clip(min=0) + random.random(len(table))
    likeness = np.zeros(len(table))
    chosen: list[int] = []
    for turn in range(1, min(count, len(table)) + 1):
        wants_sure = turn % _SURE_EVERY == _SURE_EVERY // 2
        distances = from_sure if wants_sure else np.abs(log_odds)
        costs = distances + _LIKENESS_COST * likeness
        costs[chosen] = np.inf
        chosen.append(best := int(costs.argmin()))
        likeness = np.maximum(likeness, embeddings @ embeddings[best])
    return table.iloc[chosen].reset_index(drop=True)


def _shortlist(
    reader: Reader, texts: Iterable[Text], count: int, random: np.random.Generator
) -> pd.DataFrame:
    """By fast reading, the different passages nearest to the threshold, and random mentions."""
    kept: list[pd.DataFrame] = []
    for reading in reader.read(texts, fast=True):
        passages, logits = reading.passages, reading.logits[:, 0]
        words = np.array([len(WORD.findall(string)) for string in passages.strings], int)
        # A passage that refers to the one before can't be judged alone.
        (places,) = np.nonzero(~passages.refers_back & (words >= _FEWEST_WORDS))
        table = reading.table(places, np.zeros_like(places)).assign(
            string=np.array(passages.strings, object)[places],
            whole=np.array(passages.wholes(), object)[places],
            distance=np.abs(logits[places]),
            draw=random.random(len(places)) + (logits[places] <= 0),
        )
        table = pd.concat([*kept, table], ignore_index=True)
        table = table[~table["passage"].map(name_key).duplicated()]
        ranks = table[["distance", "draw"]].rank(method="first")
        kept = [table[(ranks["distance"] <= count) | (ranks["draw"] <= count / _SURE_EVERY)]]
    return kept[0].drop(columns=["distance", "draw"])
