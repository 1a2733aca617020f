"""The phrases of a corpus that could name a concept."""

from collections import Counter, defaultdict
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from conceptlayers.tagging.splitting import GRAMMAR
from conceptlayers.words import PARTICLES, WORD, fold, is_content_word

_MAX_PHRASE_WORDS = 4
# Among so many texts, a phrase that only one of them has is no name.
_LARGE_CORPUS = 500
# A phrase is a fragment if this share of its texts have it inside one longer phrase.
_FRAGMENT_SHARE = 0.75

# A phrase is cut short, like "Saturn's mysterious", unless this share of its uses end there.
_MIN_COMPLETE_SHARE = 0.25

_NOUN_SHARE = 0.15  # of a word's uses

# The folded words of a phrase.
Phrase = tuple[str, ...]


@dataclass(frozen=True)
class PhraseIndex:
    """The phrases of a corpus: those of each text, and how each is spelt and how common it is."""

    of_text: list[list[Phrase]]
    spelling: dict[Phrase, str]
    text_counts: Counter[Phrase]


def _runs(text: str) -> Iterator[list[str]]:
    """Yield each run of words that only spaces separate."""
    run: list[str] = []
    end = 0
    for word in WORD.finditer(text):
        if run and text[end : word.start()] != " ":
            yield run
            run = []
        run.append(word[0])
        end = word.end()
    if run:
        yield run


class _Occurrence(NamedTuple):
    """One use of a phrase in a text."""

    phrase: Phrase
    spelling: str
    opens_run: bool
    complete: bool  # whether no content word follows it directly, and no particle such as "up"


def _occurrences(text: str, stop_words: Collection[str]) -> Iterator[_Occurrence]:
    """Yield each use of a phrase in a text."""
    for run in _runs(text):
        folded = tuple(fold(word) for word in run)
        content = [*(is_content_word(word, stop_words) for word in run), False]
        goes_on = [
            each or word in PARTICLES for each, word in zip(content, (*folded, ""), strict=True)
        ]
        for first in range(len(run)):
            if not content[first]:
                continue
            for last in range(first, min(first + _MAX_PHRASE_WORDS, len(run))):
                if folded[last] in folded[first:last]:
                    break
                if content[last] or (folded[last] in PARTICLES and content[last - 1]):
                    words = slice(first, last + 1)
                    spelling = " ".join(run[words])
                    yield _Occurrence(folded[words], spelling, first == 0, not goes_on[last + 1])


def _fragments(text_counts: Counter[Phrase], min_texts: int) -> set[Phrase]:
    """Return the phrases that seldom stand alone, such as "Red" beside "Red Sox"."""
    fragments = set()
    for phrase, count in text_counts.items():
        if len(phrase) > 1 and count >= min_texts:
            for part in (phrase[1:], phrase[:-1]):
                if count >= _FRAGMENT_SHARE * text_counts[part]:
                    fragments.add(part)
    return fragments


def likely_nouns(texts: Sequence[str]) -> set[str]:
    """The folded words that often follow one such as "the" or "great", or precede "is"."""
    before_nouns = GRAMMAR.determiners | GRAMMAR.adjectives
    uses: Counter[str] = Counter()
    as_noun: Counter[str] = Counter()
    for run in (run for text in texts for run in _runs(text)):
        words = [*map(fold, run), ""]
        for before, word, after in zip(["", *words], words, words[1:], strict=False):
            uses[word] += 1
            as_noun[word] += before in before_nouns or after in GRAMMAR.copulas
    return {word for word, count in as_noun.items() if count >= _NOUN_SHARE * uses[word]}


def index_phrases(texts: Sequence[str], stop_words: Collection[str]) -> PhraseIndex:
    """Find the phrases that could name a concept.

    A phrase has up to four words, and begins and ends with a content word. It is spelt as the
    texts mostly spell it within a sentence, so names and German nouns keep their capitals.
    """
    of_text = [
        list(dict.fromkeys(use.phrase for use in _occurrences(text, stop_words))) for text in texts
    ]
    text_counts = Counter(phrase for phrases in of_text for phrase in phrases)
    min_texts = 2 if len(texts) >= _LARGE_CORPUS else 1
    common = {phrase for phrase, count in text_counts.items() if count >= min_texts}
    common -= _fragments(text_counts, min_texts=3)

    uses: Counter[Phrase] = Counter()
    complete_uses: Counter[Phrase] = Counter()
    votes: defaultdict[Phrase, defaultdict[str, float]] = defaultdict(lambda: defaultdict(float))
    for text in texts:
        for use in _occurrences(text, stop_words):
            if use.phrase in common:
                uses[use.phrase] += 1
                complete_uses[use.phrase] += use.complete
                # Capitals prove little at the start of a sentence, and headlines are full of them.
                weight = 3.0 if use.spelling.islower() else 1.0
                votes[use.phrase][use.spelling] += 0.1 * weight if use.opens_run else weight
    usable = {
        phrase: max(forms, key=forms.__getitem__)
        for phrase, forms in votes.items()
        # Without stop words, nearly every phrase would seem to be cut short.
        if not stop_words or complete_uses[phrase] >= _MIN_COMPLETE_SHARE * uses[phrase]
    }
    return PhraseIndex(
        of_text=[[phrase for phrase in phrases if phrase in usable] for phrases in of_text],
        spelling=usable,
        text_counts=Counter({phrase: text_counts[phrase] for phrase in usable}),
    )
