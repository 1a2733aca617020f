"""Naming clusters in the texts' own words, so that a name holds for all of a cluster's passages.

A name has no opinion in it, and is no person's. In reviews it is the noun of the thing that is
judged: clusters of one noun are joined, and a cluster that is far from any noun is chatter.
Elsewhere a telling detail, such as "inning", gives way to its category in the packaged ontology.
"""

import math
from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import Self

import torch
from torch import Tensor
from torch.nn.functional import normalize

from conceptlayers.tagging.lexicon import categories_of, is_topic, lexicon
from conceptlayers.tagging.phrases import Phrase, PhraseIndex, index_phrases
from conceptlayers.tagging.protocols import Encoder
from conceptlayers.tagging.settings import ReadingSettings
from conceptlayers.tagging.splitting import GRAMMAR, Grammar
from conceptlayers.tagging.wordings import plain_word
from conceptlayers.words import STOP_WORDS, WORD, content_stems, fold

_SHORTLIST = 40  # So many phrases of each cluster are embedded.
_FEWEST_TEXTS = 3  # that a concept comes from, so that it gives no one text away

# A name's merit is its cosine with the cluster, plus or less these.
_SHARE_WEIGHT = 0.3  # times the root of the share of the cluster that has the phrase
# Outside reviews, times the share that lacks the phrase's rarest word. "Charged twice" may lie amid
# all the messages about a charge, but it holds for few of them.
_NARROWNESS_COST = 0.3
_PHRASE_BONUS = 0.06
_TOPIC_BONUS = 0.12  # for one of the packaged ontology's topics, which are broad
_DANGLING_COST = 0.06
_WORD_COST = 0.01
_STOP_WORD_COST = 0.015
_QUOTE_COST = 0.08  # for each word of a phrase that only one text has, as in small corpora
_QUALIFIER_COST = 0.06  # in reviews, for each word before the noun

# A name is a detail if under this share of its cluster have it. Its category must have at least the
# second share of its cosine with the cluster.
_DETAIL_SHARE = 0.5
_CATEGORY_FIT = 0.75

_TWINS = 0.88  # Two names with this cosine say the same.
_REVIEW_TWINS = 0.72  # the same for nouns, whose clusters are then joined
_CHATTER = 0.4  # In reviews, a cluster is no theme unless its name has this merit,
_SHORTFALL = 0.2  # and comes this near to the best phrase, which may be a city or an opinion.
_RAREST_NOUN = 0.04  # the share of its cluster that must have it
_SAME_THEME = 0.68  # the cosine from which two clusters of reviews are joined, whatever their nouns
_PERSON = 0.05  # how much more a word must be like people's names than like other names


def opinion_words(grammar: Grammar) -> frozenset[str]:
    return grammar.adjectives | {*lexicon().opinions}


@dataclass(frozen=True)
class _Offer:
    """A name that a cluster could have."""

    merit: float
    cluster: int
    name: str


@dataclass(frozen=True)
class Namer:
    """Knows the phrases of the units that are clustered, which are passages or whole texts."""

    index: PhraseIndex
    stems: list[set[str]]  # outside reviews, of each unit's content words
    rows: Tensor  # (units,): the place of each unit's text
    coverage: Tensor  # (units,): the share of that text that it has
    nouns: frozenset[Phrase] | None  # in reviews, the phrases that name a thing
    encoder: Encoder
    settings: ReadingSettings
    _embeddings: dict[str, Tensor] = field(default_factory=dict)

    @classmethod
    def of(
        cls,
        strings: Sequence[str],
        rows: Tensor,
        coverage: Tensor,
        are_reviews: bool,
        encoder: Encoder,
        settings: ReadingSettings,
    ) -> Self:
        index = index_phrases(strings, STOP_WORDS[settings.language])
        if are_reviews:
            qualities = {(quality,) for quality in lexicon().glosses}
            nouns = _noun_phrases(strings, index, settings) | qualities
            index = _with_qualities(index, strings)
            return cls(index, [], rows, coverage, nouns, encoder, settings)
        stems = [{*content_stems(string, settings.language)} for string in strings]
        return cls(index, stems, rows, coverage, None, encoder, settings)

    def name(
        self, embeddings: Tensor, labels: Tensor, taken: Sequence[str]
    ) -> dict[str, list[int]]:
        """Each name with its clusters, given the units' embeddings and their (units,) clusters.

        A cluster gets none if it is chatter, or if all its phrases repeat a name or one of `taken`.
        """
        offers = [
            offer
            for cluster, counts in self._candidates(labels).items()
            for offer in self._offers(
                cluster, counts, embeddings[labels == cluster], labels == cluster
            )
        ]
        named: dict[str, list[int]] = {name: [] for name in taken}
        centroids = normalize(
            torch.zeros(int(labels.max()) + 1, embeddings.shape[1]).index_add(0, labels, embeddings)
        )
        done: dict[int, str] = {}
        for offer in sorted(offers, key=lambda offer: -offer.merit):
            if offer.cluster in done:
                continue
            name = offer.name
            twin = self._twin(name, [*named])
            if self.nouns is not None and twin is None:
                cosines = {
                    other: centroids[own[0]] @ centroids[offer.cluster]
                    for other, own in named.items()
                    if own
                }
                twin = next(
                    (other for other, cosine in cosines.items() if cosine >= _SAME_THEME), None
                )
            if twin is None or self.nouns is not None:
                named.setdefault(twin or name, []).append(offer.cluster)
                done[offer.cluster] = name
        # Joined clusters go by the name that holds for most of their units.
        joined = {}
        for name, clusters in named.items():
            votes: Counter[str] = Counter()
            for cluster in clusters:
                votes[done[cluster]] += int((labels == cluster).sum())
            if name not in taken:
                best = votes.most_common(1)[0][0]
                joined[name if best in joined or best in named else best] = clusters
        return joined

    def _candidates(self, labels: Tensor) -> dict[int, Counter[Phrase]]:
        """For each cluster, its most telling phrases, and how many of its units have each."""
        counts: defaultdict[int, Counter[Phrase]] = defaultdict(Counter)
        for label, phrases in zip(labels.tolist(), self.index.of_text, strict=True):
            counts[label].update(phrases)
        pool: set[Phrase] = set()
        for own in counts.values():
            ranked = sorted(own, key=lambda phrase: -self._telling(phrase, own[phrase]))
            nouns = [
                phrase
                for phrase in ranked
                if (phrase in self.nouns if self.nouns else is_topic(" ".join(phrase)))
            ]
            pool.update(
                ranked[: _SHORTLIST // 2 if self.nouns else _SHORTLIST], nouns[: _SHORTLIST // 2]
            )
        self._embed([self.index.spelling[phrase] for phrase in sorted(pool)])
        return {
            cluster: Counter({phrase: uses for phrase, uses in own.items() if phrase in pool})
            for cluster, own in counts.items()
            if len(self.rows[labels == cluster].unique()) >= _FEWEST_TEXTS
        }

    def _telling(self, phrase: Phrase, uses: int) -> float:
        rarity = math.log(1 + len(self.index.of_text) / self.index.text_counts[phrase])
        # A longer phrase is rarer by nature, and tends to be the better name.
        return (uses - 0.9) * rarity * (1 if self.nouns else min(len(phrase), 2))

    def _offers(
        self, cluster: int, counts: Counter[Phrase], embeddings: Tensor, is_member: Tensor
    ) -> list[_Offer]:
        """The names that one cluster may have. Of two with one merit, the first is better."""
        if not counts:
            return []
        spelling = self.index.spelling
        centroid = normalize(embeddings.mean(0), dim=0)
        cosines = (self._embed([spelling[phrase] for phrase in counts]) @ centroid).tolist()
        shares = {phrase: uses / len(embeddings) for phrase, uses in counts.items()}
        merits = {
            phrase: cosine + self._readability(phrase, shares[phrase])
            for phrase, cosine in zip(counts, cosines, strict=True)
        }
        floor = max(merits.values()) - _SHORTFALL
        if self.nouns is not None:
            floor = max(floor, _CHATTER)
        is_subject = float(self.coverage[is_member].mean()) > 0.6
        # A narrow name stays on offer, for a cluster whose broader ones go to others.
        narrowness = self._narrowness([*counts], is_member)
        offers = []
        for phrase, merit in merits.items():
            is_allowed = merit >= floor and self._is_allowed(phrase, shares[phrase], is_subject)
            if is_allowed and not self._names_a_person(phrase):
                names = [*self._categories(phrase, shares[phrase], centroid), spelling[phrase]]
                offers += [_Offer(merit - narrowness[phrase], cluster, name) for name in names]
        return offers

    def _categories(self, phrase: Phrase, share: float, centroid: Tensor) -> list[str]:
        """The categories that name a cluster better than a phrase that a `share` of it has."""
        name = self.index.spelling[phrase]
        is_detail = self.nouns is None and share < _DETAIL_SHARE and name.islower()
        if not (is_detail and self.settings.language == "english"):
            return []
        least = _CATEGORY_FIT * (self._embed([name]) @ centroid)
        return [each for each in categories_of(name) if self._embed([each]) @ centroid >= least]

    def _narrowness(self, phrases: list[Phrase], is_member: Tensor) -> dict[Phrase, float]:
        """What each phrase loses for saying more than most of a cluster's units do."""
        if self.nouns is not None:
            return dict.fromkeys(phrases, 0.0)
        members = is_member.nonzero()[:, 0].tolist()
        uses = Counter(stem for unit in members for stem in self.stems[unit])
        language = self.settings.language
        rarest = (
            min((uses[stem] for stem in content_stems(" ".join(phrase), language)), default=0)
            for phrase in phrases
        )
        costs = (_NARROWNESS_COST * (1 - count / len(members)) for count in rarest)
        return dict(zip(phrases, costs, strict=True))

    def _readability(self, phrase: Phrase, share: float) -> float:
        """What to add to the cosine of a name that a `share` of its cluster has."""
        merit = _SHARE_WEIGHT * math.sqrt(share) - _WORD_COST * len(phrase)
        merit -= _STOP_WORD_COST * sum(
            word in STOP_WORDS[self.settings.language] for word in phrase
        )
        if self.nouns is not None:
            merit -= _QUALIFIER_COST * (len(phrase) - 1)
        elif is_topic(" ".join(phrase)):
            merit += _TOPIC_BONUS
        elif len(phrase) > 1:
            merit += -_DANGLING_COST if phrase[-1] in self.index.dangling_words else _PHRASE_BONUS
        if self.index.text_counts[phrase] == 1:
            merit -= _QUOTE_COST * len(phrase)
        return merit

    def _is_allowed(self, phrase: Phrase, share: float, is_subject: bool) -> bool:
        """`is_subject` says whether the cluster's texts are mostly about it."""
        words = self.index.spelling[phrase].split()
        # Outside German, capitals mark a place or a product.
        capitals = [
            word for word in words if word.istitle() or (word.isupper() and self._is_place(word))
        ]
        if self.settings.language != "german" and capitals:
            return is_subject and share >= 0.4
        if self.nouns is not None:
            return phrase in self.nouns and share >= _RAREST_NOUN
        judges = not opinion_words(GRAMMAR).isdisjoint(phrase)
        stop_words = STOP_WORDS[self.settings.language]
        is_vague = all(word in lexicon().vague or word in stop_words for word in phrase)
        return not is_vague and not (
            judges and (share < 0.3 or len(phrase) == 1 or {*lexicon().opinions} & {*phrase})
        )

    def _is_place(self, word: str) -> bool:
        """Whether an abbreviation is a name, as "NYC" is and "TV" isn't."""
        places = normalize(self._embed(lexicon().places).mean(0), dim=0)
        return bool(
            self._embed([word])[0]
            @ (places - normalize(torch.from_numpy(plain_word(self.encoder)), dim=0))
            > 0
        )

    def _names_a_person(self, phrase: Phrase) -> bool:
        people = normalize(self._embed(lexicon().people).mean(0), dim=0)
        others = [
            self._embed(lexicon().places).mean(0),
            self._embed(lexicon().brands).mean(0),
            torch.from_numpy(plain_word(self.encoder)),
        ]
        words = self._embed(list(phrase))
        margins = words @ people - (words @ normalize(torch.stack(others)).T).amax(1)
        return bool((margins > _PERSON).any())

    def _twin(self, name: str, others: list[str]) -> str | None:
        """The one of `others` that says the same as `name`, if there is one."""
        if not others:
            return None
        glosses = lexicon().glosses  # They hold the synonyms that an encoder doesn't know.
        stems = self._stems(name)
        for other in others:
            is_gloss = other in glosses.get(name, ()) or name in glosses.get(other, ())
            if is_gloss or stems == self._stems(other):
                return other
        cosines = self._embed(others) @ self._embed([name])[0]
        limit = _TWINS if self.nouns is None else _REVIEW_TWINS
        return others[int(cosines.argmax())] if cosines.max() > limit else None

    def _stems(self, name: str) -> set[str]:
        """What a name says, whatever its words' order and endings."""
        return {*content_stems(name, self.settings.language)} | ({"not", "no"} & {*name.split()})

    def _embed(self, names: Sequence[str]) -> Tensor:
        if new := [name for name in names if name not in self._embeddings]:
            self._embeddings.update(
                zip(new, torch.from_numpy(self.encoder.embed(new)), strict=True)
            )
        return torch.stack([self._embeddings[name] for name in names])


def _with_qualities(index: PhraseIndex, strings: Sequence[str]) -> PhraseIndex:
    """The index, as if each unit that says "clean" or "dirty" had the noun "cleanliness" too."""
    opinions = opinion_words(GRAMMAR)
    judged = {(name,): opinions & {*gloss} for name, gloss in lexicon().glosses.items()}
    qualities = {name: words for name, words in judged.items() if len(words) > 1}
    of_text = []
    for string, phrases in zip(strings, index.of_text, strict=True):
        words = {*map(fold, WORD.findall(string))}
        implied = [name for name, signs in qualities.items() if signs & words]
        of_text.append(list(dict.fromkeys([*phrases, *implied])))
    spelling = {name: name[0] for name in qualities} | index.spelling
    counts = Counter(phrase for phrases in of_text for phrase in phrases)
    return replace(index, of_text=of_text, spelling=spelling, text_counts=counts)


def _noun_phrases(
    strings: Sequence[str], index: PhraseIndex, settings: ReadingSettings
) -> frozenset[Phrase]:
    """The phrases of one or two words that name a thing: they often follow "the" or "great"."""
    grammar = GRAMMAR
    before_nouns = grammar.determiners | grammar.adjectives
    uses: Counter[Phrase] = Counter()
    as_noun: Counter[Phrase] = Counter()
    as_adjective: Counter[Phrase] = Counter()
    before_adjectives = grammar.copulas | grammar.openers
    for string in strings:
        words = ["", *map(fold, WORD.findall(string)), "is"]
        for size in (1, 2):
            for place in range(1, len(words) - size):
                phrase = tuple(words[place : place + size])
                uses[phrase] += 1
                is_subject = (
                    words[place + size] in grammar.copulas and place + size < len(words) - 1
                )
                as_noun[phrase] += words[place - 1] in before_nouns or is_subject
                as_adjective[phrase] += words[place - 1] in before_adjectives
    excluded = opinion_words(grammar) | STOP_WORDS[settings.language]
    return frozenset(
        phrase
        for phrase in index.spelling
        if len(phrase) <= 2
        and as_noun[phrase] >= max(1, uses[phrase] / 5)
        and as_noun[phrase[-1:]] >= uses[phrase[-1:]] / 5
        and excluded.isdisjoint(phrase)
        and phrase[-1] not in lexicon().vague
        and all(as_adjective[word,] <= uses[word,] / 7 for word in phrase)
        and not any(word.endswith(("ed", "less")) and len(word) > 5 for word in phrase)
    )
