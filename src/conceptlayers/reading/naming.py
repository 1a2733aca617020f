"""Naming discovered concepts in the texts' own words."""

import math
import re
from collections import Counter
from collections.abc import Callable, Collection, Sequence

import torch
from torch import Tensor

from conceptlayers.ontology.phrases import Phrase, PhraseIndex, index_phrases
from conceptlayers.reading.discovery import TEXTS_PER_CONCEPT, discover
from conceptlayers.words import STOP_WORDS, fold

# This many phrases of each cluster are embedded.
_SHORTLIST = 40
_ATTEMPTS = 4

# A name's merit is its cosine with the concept, plus or less these.
_SHARE_WEIGHT = 0.1
_PHRASE_BONUS = 0.04
_DANGLING_COST = 0.06
_WORD_COST = 0.01
_STOP_WORD_COST = 0.015
_ENTITY_COST = 0.1
# The cost of each word of a phrase that only one text has, as happens in small corpora.
_QUOTE_COST = 0.08


# Two names whose embeddings are so alike say the same.
_DUPLICATE_COSINE = 0.9


def discover_and_name(
    texts: Sequence[str],
    meanings: Tensor,
    count: int,
    embed: Callable[[Sequence[str]], Tensor],
    stop_words: Collection[str],
    taken: Sequence[str] = (),
) -> tuple[list[str], Tensor]:
    """The names and (concepts, size) vectors of at most `count` concepts, the commonest first.

    A cluster that is too small, or has no phrase of its own, gives no concept. Then the texts are
    cut again into a few more clusters, as long as there are enough of them.
    """
    index = index_phrases(texts, stop_words)
    clusters = count
    for _ in range(_ATTEMPTS):
        vectors = discover(meanings, clusters)
        names = _name_concepts(index, meanings, vectors, embed, stop_words, taken)
        named = {name: place for place, name in enumerate(names) if name is not None}
        if len(named) >= count or clusters >= len(texts) // TEXTS_PER_CONCEPT:
            break
        clusters += count - len(named) + 1
    return [*named][:count], vectors[[*named.values()][:count]]


def _shortlist(index: PhraseIndex, counts: Counter[Phrase]) -> list[Phrase]:
    """Return a cluster's most telling phrases, given how many of its texts have each."""

    def tf_idf(phrase: Phrase) -> float:
        rarity = math.log(1 + len(index.of_text) / index.text_counts[phrase])
        # A longer phrase is rarer by nature, and tends to be the better name.
        return (counts[phrase] - 0.9) * rarity * min(len(phrase), 2)

    return sorted(counts, key=tf_idf, reverse=True)[:_SHORTLIST]


def _readability(
    phrase: Phrase, uses: int, size: int, index: PhraseIndex, stop_words: Collection[str]
) -> float:
    """Return what to add to the cosine of a name that `uses` of a cluster's `size` texts have."""
    words = index.spelling[phrase].split()
    share = uses / size
    merit = _SHARE_WEIGHT * math.sqrt(share) - _WORD_COST * len(words)
    merit -= _STOP_WORD_COST * sum(word in stop_words for word in phrase)
    if len(words) > 1:
        merit += -_DANGLING_COST if phrase[-1] in index.dangling_words else _PHRASE_BONUS
    if index.text_counts[phrase] == 1:
        merit -= _QUOTE_COST * len(words)
    # Outside German, capitals mark an entity: a good name only if most of the cluster has it.
    if share < 0.5 and stop_words != STOP_WORDS["german"]:
        merit -= _ENTITY_COST * sum(word[0].isupper() for word in words) / len(words)
    return merit


def _stems(phrase: Phrase, stop_words: Collection[str]) -> frozenset[str]:
    """Return a key that phrases share if they differ only in order, endings or stop words."""
    words = re.split(r"[ -]", " ".join(phrase))
    kept = [word for word in words if word not in stop_words or word in ("not", "no")]
    return frozenset(re.sub(r"(ing|ed|es|en|e|s|n)$", "", word) for word in kept)


def _name_concepts(
    index: PhraseIndex,
    meanings: Tensor,
    vectors: Tensor,
    embed: Callable[[Sequence[str]], Tensor],
    stop_words: Collection[str],
    taken: Sequence[str] = (),
) -> list[str | None]:
    """Name each discovered vector with a phrase of the texts that it wins.

    No name nearly repeats another, or one of `taken`. A vector for which no such phrase is left
    gets None, and should be dropped.
    """
    labels = (meanings @ vectors.T).argmax(dim=1).tolist()
    sizes = Counter(labels)
    counts: list[Counter[Phrase]] = [Counter() for _ in vectors]
    for label, phrases in zip(labels, index.of_text, strict=True):
        counts[label].update(phrases)
    pool = list(dict.fromkeys(phrase for count in counts for phrase in _shortlist(index, count)))
    names: list[str | None] = [None] * len(vectors)
    if not pool:
        return names
    embedded = embed([*(index.spelling[phrase] for phrase in pool), *taken])
    embeddings = dict(zip(pool, embedded, strict=False))

    offers = []
    for label, count in enumerate(counts):
        for phrase in count.keys() & embeddings.keys():
            cosine = float(embeddings[phrase] @ vectors[label])
            merit = cosine + _readability(phrase, count[phrase], sizes[label], index, stop_words)
            offers.append((merit, label, phrase))

    used_stems = {_stems(tuple(fold(name).split()), stop_words) for name in taken}
    used_embeddings = embedded[len(pool) :]
    for _, label, phrase in sorted(offers, reverse=True):
        if names[label] is not None or _stems(phrase, stop_words) in used_stems:
            continue
        if (used_embeddings @ embeddings[phrase] > _DUPLICATE_COSINE).any():
            continue
        names[label] = index.spelling[phrase]
        used_stems.add(_stems(phrase, stop_words))
        used_embeddings = torch.cat([used_embeddings, embeddings[phrase][None]])
    return names
