"""Which words of a text can carry a concept, in English and eleven other languages."""

import re
from collections import Counter
from collections.abc import Collection, Iterable
from functools import lru_cache

import Stemmer
from bm25s import stopwords

Span = tuple[int, int]  # the start and the end of a piece of a text, in characters

# What is worked out for a word is remembered for so many, as most words of a text are no news.
CACHED_WORDS = 2**17

# NLTK's English list lacks the modal verbs and much else. These are the other words of the Glasgow
# IR group's list that are no topics, and some informal ones.
_MORE_ENGLISH = """across actually afterwards almost alone along already also although always among
amongst amoungst another anyhow anyone anything anyway anywhere around back became become becomes
becoming beforehand behind beside besides beyond bottom cannot cant co con could couldnt cry de
describe didnt doesnt done dont due eg eight either eleven else elsewhere enough etc even ever every
everyone everything everywhere except fifteen fifty fill find first five former formerly forty found
four front full get getting give go got hasnt hence hereafter hereby herein hereupon however hundred
ie im inc indeed isnt ive keep last latter latterly least less like ltd made many may meanwhile
might mine moreover mostly move much must namely near neither never nevertheless next nine nobody
none noone nothing nowhere often one onto others otherwise part per perhaps please put rather really
said see seem seemed seeming seems serious several show side since sincere six sixty somehow someone
something sometime sometimes somewhere still take ten thence thereafter thereby therefore therein
thereupon third though three throughout thru thus together toward towards twelve twenty two un upon
us via well whatever whence whenever whereafter whereas whereby wherein whereupon wherever whether
whither whoever whole whose within without wont would yet
"""
_OTHERS = "german dutch french spanish portuguese italian russian swedish norwegian danish turkish"
STOP_WORDS = {
    "english": frozenset({*stopwords.STOPWORDS_EN_PLUS, *_MORE_ENGLISH.split()}),
    **{
        name: frozenset(getattr(stopwords, f"STOPWORDS_{name.upper()}")) for name in _OTHERS.split()
    },
    "unknown": frozenset[str](),
}
# Texts are in a language if its stop words make up this share of their words.
_LANGUAGE_SHARE = 0.1

# These stop words belong to the word before them, as in "top up".
PARTICLES = frozenset({"up", "out", "off", "down"})

# The look-arounds reject pieces of markup, addresses and codes: "#39;s", "reuters.com", "A320".
WORD = re.compile(
    r"(?<![\w&#@<;'\u2019-])(?<!\w\.)"
    r"[^\W\d_]+(?:['\u2019-][^\W\d_]+)*"
    r"(?![\w@=]|['\u2019.-]\w|://)(?<!\bquot)"
)


def fold(word: str) -> str:
    """The form under which a word is counted and looked up."""
    return word.lower().replace("\u2019", "'")


def language_of(texts: Iterable[str]) -> str:
    """The key in `STOP_WORDS` of the texts' main language."""
    counts = Counter(fold(word) for text in texts for word in WORD.findall(text))
    uses = {name: sum(counts[word] for word in words) for name, words in STOP_WORDS.items()}
    best = max(uses, key=uses.__getitem__)
    return best if uses[best] >= _LANGUAGE_SHARE * counts.total() else "unknown"


def is_content_word(word: str, stop_words: Collection[str]) -> bool:
    """Whether a word can carry a concept. A contraction counts as its first part."""
    folded = fold(word)
    stem = folded.partition("'")[0]
    return len(folded) > 1 and folded not in stop_words and stem not in stop_words


def content_words(text: str, stop_words: Collection[str]) -> list[Span]:
    """Where a text's content words lie. A word takes in the particle that follows it."""
    spans: list[Span] = []
    for word in WORD.finditer(text):
        if spans and fold(word[0]) in PARTICLES and text[spans[-1][1] : word.start()] == " ":
            spans[-1] = (spans[-1][0], word.end())
        elif is_content_word(word[0], stop_words):
            spans.append(word.span())
    return spans


def content_stems(text: str, language: str) -> tuple[str, ...]:
    """The different stems of a text's content words."""
    words = (word for word in WORD.findall(text) if is_content_word(word, STOP_WORDS[language]))
    return tuple(dict.fromkeys(stem(fold(word), language) for word in words))


@lru_cache(CACHED_WORDS)
def stem(word: str, language: str) -> str:
    """A folded word without its ending, so that "prices" and "priced" are one."""
    if language == "unknown":
        return word
    stemmer = Stemmer.Stemmer(language, maxCacheSize=0)  # One can't serve two threads.
    stemmed: str = stemmer.stemWord(word)
    return stemmed
