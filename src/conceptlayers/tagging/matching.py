"""From a concept's name to its classifiers, with no labels.

"The waiter was rude" is far from the bare word "service", so the fitted texts widen a name:

1. It moves towards the texts' words that are nearest to it, such as "staff".
2. It takes the topics that lie near it, and their close neighbours. A topic that is nearer to
   another of the concepts goes to that one. A broad name, such as "food", may take many more topics
   than name it, and a specific one, such as "pizza", hardly any.
3. A linear discriminant tells its topics from the rest.

The threshold thus lies between two sets of topics, however many passages each has. So a concept
that most texts mention is found as readily as a rare one.
"""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

import torch
from torch import Tensor
from torch.nn.functional import normalize

from conceptlayers.ontology.descriptions import name_key
from conceptlayers.tagging.background import Background
from conceptlayers.tagging.concepts import LinearClassifier, NamedConcept, cosine_classifier
from conceptlayers.tagging.lexicon import is_topic, kinds_of, lexicon
from conceptlayers.tagging.protocols import Encoder
from conceptlayers.tagging.reader import Reader
from conceptlayers.tagging.wordings import directions
from conceptlayers.words import content_stems

_CONJUNCTION = re.compile(" and | or |[,&/]")
_SOFTNESS = 0.033  # A topic's share in a concept fades over about this range of cosines.
_NEIGHBOURS = 5  # of a topic
_MANY_TOPICS = 12  # A concept that has so many is broad in these texts.


@dataclass(frozen=True)
class MatchingSettings:
    """How far a name is widened. They were chosen on the training rows of eight corpora."""

    lexicon: bool = True  # whether packaged lists explain a rare name, and a category's kinds
    synonym: float = 0.6  # A word of the texts is a keyword from this cosine with the name,
    near_words: float = 0.4  # and it pulls the name if it has this share of the best cosines.
    touching: float = 0.35  # Without a topic at this cosine, the texts don't touch a concept.
    anchoring: float = 0.67  # It starts from the topics with this share of the best one's cosine.
    belonging: float = 0.29  # A topic belongs if its cosine is so far above the unrelated ones',
    surrounded: float = 0.54  # or if this share of its neighbours do.
    # A name of several words, such as "card arrival", means something narrow. Its topics need this
    # share of the best one's cosine.
    narrowness: float = 0.65
    # A concept may take `growth` times as many passages as its clear topics have, times the
    # exponential of `breadth_gain` times its name's breadth.
    clear: float = 0.4
    growth: float = 4.6
    breadth_gain: float = 4.0
    threshold: float = 0.61  # on the way from the other topics' mean to that of its own
    naming: float = 0.3  # Under this cosine with the name, a topic goes into the second plane,
    unnamed_threshold: float = 0.7  # which has this threshold.
    slope: float = 8.0  # the log odds that are gained on that whole way
    # From these cosines, a passage plainly speaks of a name that the texts don't touch, of one that
    # they do, and of one of its kinds.
    untouched_match: float = 0.4
    touched_match: float = 0.58
    kind_match: float = 0.52


@dataclass(frozen=True)
class _Wordings:
    """The ways in which some concepts are put: each name alone, and with its examples."""

    owners: Tensor  # (wordings,): the place of its concept
    seeds: Tensor  # (wordings, size): its direction
    narrow: Tensor  # (wordings, 1)
    breadth: Tensor  # (wordings, 1): 0.5 for a typical category, and -0.5 for a typical thing


def match(
    concepts: Sequence[NamedConcept],
    reader: Reader,
    settings: MatchingSettings = MatchingSettings(),
) -> list[NamedConcept]:
    """The concepts with their classifiers and keywords. Examples add to what the name finds."""
    if all(concept.pairs for concept in concepts):
        return list(concepts)
    encoder, background, language = reader.encoder, reader.background, reader.settings.language
    wordings = _wordings(concepts, encoder, language, settings)
    belonging = _belonging(wordings, background, settings)
    matched = []
    for place, concept in enumerate(concepts):
        rows = (wordings.owners == place).nonzero()[:, 0].tolist()
        classifiers = [
            detector
            for row in rows
            for detector in _classifiers(
                wordings.seeds[row],
                bool(wordings.narrow[row]),
                belonging[row],
                background,
                settings,
            )
        ]
        if rows and settings.lexicon:
            # With few topics, the texts show few of a category's kinds, such as tennis for sports.
            is_broad = belonging[rows].sum(1).max() >= _MANY_TOPICS
            limit = settings.touched_match if is_broad else settings.kind_match
            classifiers += [
                cosine_classifier(kind, limit)
                for kind in directions(encoder, kinds_of(concept.name))
            ]
        words = [concept.name] if rows else []
        if rows and not wordings.narrow[rows[0]]:
            cosines = torch.from_numpy(background.word_vectors) @ wordings.seeds[rows[0]]
            words += [background.words[word] for word in (cosines >= settings.synonym).nonzero()]
        keywords = tuple(dict.fromkeys(content_stems(word, language) for word in words))
        matched.append(replace(concept, classifiers=tuple(classifiers), keywords=keywords))
    return matched


def discriminant(difference: Tensor, background: Background) -> Tensor:
    """The (size,) weights that best tell two groups apart. Their means then score 1 apart."""
    weights = torch.from_numpy(background.whitening(floor=2, power=1)) @ difference
    return weights / (weights @ difference)


def _wordings(
    concepts: Sequence[NamedConcept], encoder: Encoder, language: str, settings: MatchingSettings
) -> _Wordings:
    glosses = lexicon().glosses if settings.lexicon else {}
    listed = []
    for place, concept in enumerate(concepts):
        examples = concept.phrases or glosses.get(name_key(concept.name), ())
        if not concept.pairs:
            # "Science and technology" has all that either of its parts has.
            parts = _CONJUNCTION.split(concept.name) if settings.lexicon else []
            topics = [(part.strip(),) for part in parts if is_topic(part.strip())]
            wordings = dict.fromkeys([(concept.name,), (concept.name, *examples), *topics])
            listed += [(place, phrases) for phrases in wordings]
    embedded = directions(encoder, [phrase for _, phrases in listed for phrase in phrases])
    groups = torch.from_numpy(embedded).split([len(phrases) for _, phrases in listed])
    broad = torch.from_numpy(directions(encoder, lexicon().broad).mean(0))
    specific = torch.from_numpy(directions(encoder, lexicon().specific).mean(0))
    axis = (broad - specific) / (broad - specific).square().sum()
    breadth = torch.stack([(own[0] - (broad + specific) / 2) @ axis for own in groups])
    return _Wordings(
        owners=torch.tensor([place for place, _ in listed]),
        seeds=normalize(torch.stack([own.mean(0) for own in groups])),
        narrow=torch.tensor([[_is_narrow(phrases, language)] for _, phrases in listed]),
        breadth=breadth.clamp(-0.45, 0.4)[:, None],
    )


def _is_narrow(phrases: Sequence[str], language: str) -> bool:
    """Whether a lone name is qualified, as "card arrival" is and "food and drink" isn't."""
    parts = _CONJUNCTION.split(phrases[0])
    return len(phrases) == 1 and any(len(content_stems(part, language)) > 1 for part in parts)


def _towards_words(wordings: _Wordings, words: Tensor, settings: MatchingSettings) -> Tensor:
    """Move each seed towards the nearest of the texts' (words, size) words."""
    vectors = seeds = wordings.seeds
    if len(words) < 100:  # The nearest of so few need not be near.
        return seeds
    for _ in range(2):
        cosines = vectors @ words.T
        near = cosines >= settings.near_words * cosines.topk(3).values.mean(1, keepdim=True)
        vectors = normalize(seeds + 1.3 * normalize(near.float() @ words))
    return torch.where(wordings.narrow, seeds, vectors)


def _belonging(wordings: _Wordings, background: Background, settings: MatchingSettings) -> Tensor:
    """(wordings, topics): how surely each topic belongs to each wording, from 0 to 1."""
    topics = torch.from_numpy(background.topics)
    sizes = torch.from_numpy(background.sizes)
    if len(topics) <= _NEIGHBOURS:
        return topics.new_zeros(len(wordings.seeds), len(topics))
    as_named = wordings.seeds @ normalize(topics).T
    touched = as_named.amax(1, keepdim=True) > settings.touching
    clear = (_over(as_named, settings.clear) * sizes).sum(1, keepdim=True)
    room = clear * settings.growth * (settings.breadth_gain * wordings.breadth).exp()

    seeds = _towards_words(wordings, torch.from_numpy(background.word_vectors), settings)
    cosines = seeds @ normalize(topics).T
    anchors = cosines * (cosines >= settings.anchoring * cosines.amax(1, keepdim=True))
    # What the whole corpus is about, such as "hotel", would otherwise seem near to every name.
    whitening = torch.from_numpy(background.whitening(floor=20, power=0.5))
    whitened = normalize(topics @ whitening)
    nearness, neighbours = (whitened @ whitened.T).fill_diagonal_(-1).topk(_NEIGHBOURS)
    nearness = normalize(nearness.clamp(min=1e-3), p=1)
    for _ in range(2):
        cosines = normalize((seeds + normalize(anchors @ topics)) @ whitening) @ whitened.T
        # Meanings are centred, so a common concept pushes all other topics below 0.
        unrelated = (cosines < settings.belonging) * sizes
        usual = (cosines * unrelated).sum(1, True) / unrelated.sum(1, True).clamp(min=1)
        near = _over(cosines, settings.belonging + usual)
        surrounded = _over((near[:, neighbours] * nearness).sum(2), settings.surrounded)
        closest = _over(cosines, settings.narrowness * cosines.amax(1, keepdim=True))
        belonging = torch.where(wordings.narrow, near * closest, torch.maximum(near, surrounded))
        claims = torch.where((near > 0.5) & touched, cosines, -1)
        rivals = [
            claims.masked_fill((wordings.owners == owner)[:, None], -1) for owner in wordings.owners
        ]
        belonging *= _over(cosines, torch.stack([each.amax(0) for each in rivals]))
        order = (cosines + as_named).argsort(1, descending=True)
        taken = (belonging * sizes).gather(1, order).cumsum(1)
        fits = (taken <= room) | (taken <= taken[:, :1])
        belonging *= touched & torch.empty_like(fits).scatter(1, order, fits)
        anchors = belonging * (belonging > 0.5)
    return belonging


def _over(cosines: Tensor, limit: Tensor | float) -> Tensor:
    """A soft `cosines > limit`, so that little depends on how the topics happened to be cut."""
    return torch.sigmoid((cosines - limit) / _SOFTNESS)


def _classifiers(
    seed: Tensor,
    narrow: bool,
    belonging: Tensor,
    background: Background,
    settings: MatchingSettings,
) -> Iterator[LinearClassifier]:
    """Yield one wording's classifiers, given how surely each of the (topics,) belongs to it."""
    stricter = 0.1 * narrow
    is_own = belonging > 0.5
    if is_own.all() or not is_own.any():
        yield cosine_classifier(seed.numpy(), settings.untouched_match + stricter)
        return
    yield cosine_classifier(seed.numpy(), settings.touched_match + stricter)
    topics = torch.from_numpy(background.topics)
    others = (1 - belonging) * torch.from_numpy(background.sizes)
    inside = belonging @ topics / belonging.sum()
    outside = others @ topics / others.sum()
    weights = settings.slope * discriminant(inside - outside, background)
    bias = -float(outside @ weights) - settings.slope * (settings.threshold + stricter / 2)
    yield LinearClassifier(weights.numpy(), bias)
    # That plane leans on the topics that use the name. A broad concept gets a second one for its
    # other topics, such as the dishes of "food".
    unnamed = belonging * is_own * (normalize(topics) @ seed < settings.naming)
    if not narrow and unnamed.count_nonzero() >= _MANY_TOPICS:
        weights = settings.slope * discriminant(
            unnamed @ topics / unnamed.sum() - outside, background
        )
        yield LinearClassifier(
            weights.numpy(), -float(outside @ weights) - settings.slope * settings.unnamed_threshold
        )
