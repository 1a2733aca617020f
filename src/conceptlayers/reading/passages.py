"""Dividing a text into passages, each of which says one thing.

Layout and sentence ends always divide. A comma or an "and" divides only where the subject turns,
so "the waiter was rude and ignored us" stays whole. There is no parser, as a million texts must
take minutes: a few lists of words, in `grammar.toml`, stand in for one.
"""

import re
import tomllib
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, fields
from functools import cache, cached_property
from importlib.resources import files
from itertools import dropwhile
from typing import NamedTuple, Self

# A longer passage is cut, so that it fits into any encoder and one remark in it isn't drowned.
_LONGEST = 320  # characters
# A line of at least this length may have been wrapped by a mail program, and not by its writer.
_WRAPPED_LINE = 55  # characters
# So many words say something, even if none of them is a known verb.
_ENOUGH_WORDS = 6

_BLOCK_TAGS = "br|p|div|li|ul|ol|tr|td|th|h[1-6]|hr|table|blockquote|body|html"
_TAG = r"</?[a-zA-Z][a-zA-Z0-9]*(?:\s[^<>]{0,300})?/?>"
_DASHES = "\u2013\u2014"
_BULLETS = "•·▪●◦‣►✓✔"
_CLOSING_QUOTES = "\"'\u2019\u201d»"
_WIDE_STOPS = "\u3002\uff01\uff1f\uff1b"
_BOUNDARIES = {
    "line": r"\n\s*|\r\s*",
    "layout": rf"[\t\f\v\u2028\u2029|{_BULLETS}{_WIDE_STOPS}]|\\n|<(?i:/?(?:{_BLOCK_TAGS}))\b[^<>]{{0,300}}>",
    "tag": _TAG,
    "stop": rf"[.!?…]++[{_CLOSING_QUOTES}]*+",
    "semicolon": r";(?=\s)",
    "dash": rf"(?<=\s)[-{_DASHES}]++(?=\s)|--++|\u2014|(?<=\w)-(?= (?!and |or |to ))",
    "colon": r":(?=\s)",
    "opening": r"(?<!\w)[(\[]",
    "closing": r"[)\]]",
    "comma": r",(?!\d)|\uff0c",
    # A title that runs on into its text: "Perfect location This is a great hotel".
    "title": r" (?<=[a-z] )(?=(?:Th(?:e|is|ere)|We|Our|My|It|Very|Stayed) [a-z])",
}
_EDGES = f" \t\n\r\f\v\xa0.,;:!?…*_#>=~()[]-{_DASHES}{_BULLETS}{_WIDE_STOPS}"
_BRACKETS = {")": "(", "]": "["}
_LEADING_MARKUP = re.compile(rf"{_TAG}|\+ |\d{{1,2}}[.)] ")
_TRAILING_TAG = re.compile(rf"{_TAG}$")
_PRESENT = re.compile(r"\w\w[^su']s$")  # as in "the battery lasts"
_LETTER_OR_DIGIT = re.compile(r"[^\W_]")


class Passage(NamedTuple):
    """A stretch of a text, without the punctuation and the "and" or "but" around it."""

    start: int
    end: int
    refers_back: bool  # whether its subject is that of the passage before, as in "It was cold"


@dataclass(frozen=True)
class Grammar:
    """The lists of words that `grammar.toml` explains."""

    abbreviations: frozenset[str]
    turns: frozenset[str]
    additions: frozenset[str]
    openers: frozenset[str]
    subjects: frozenset[str]
    pronouns: frozenset[str]
    determiners: frozenset[str]
    relatives: frozenset[str]
    subordinators: frozenset[str]
    copulas: frozenset[str]
    verbs: frozenset[str]
    adjectives: frozenset[str]

    @classmethod
    def of(cls, lists: Mapping[str, str]) -> Self:
        """The grammar whose lists are these, with spaces between their words."""
        return cls(**{name: frozenset(words.split()) for name, words in lists.items()})

    @classmethod
    @cache
    def packaged(cls) -> Self:
        """The grammar that a new model gets."""
        source = files("conceptlayers.reading").joinpath("grammar.toml")
        return cls.of(tomllib.loads(source.read_text(encoding="utf-8")))

    def lists(self) -> dict[str, str]:
        """What `of` takes."""
        return {each.name: " ".join(sorted(getattr(self, each.name))) for each in fields(self)}

    @cached_property
    def boundary(self) -> re.Pattern[str]:
        """Finds each place at which a passage may end. The group's name says what is there."""
        turns = "|".join(map(re.escape, sorted(self.turns)))
        additions = "|".join(map(re.escape, sorted(self.additions)))
        kinds = _BOUNDARIES | {
            "turn": rf" (?i:(?:even )?(?:{turns}))(?=[ ,])",
            "comma": rf"{_BOUNDARIES['comma']}| (?i:{additions})(?= )",
        }
        return re.compile("|".join(f"(?P<{name}>{pattern})" for name, pattern in kinds.items()))

    @cached_property
    def conjunction(self) -> re.Pattern[str]:
        """Matches an "and" or a "but" that leads on to more words."""
        words = "|".join(map(re.escape, sorted(self.turns | self.additions)))
        return re.compile(rf"(?i:{words}),? (?=\s*\w)")

    @cached_property
    def finite(self) -> frozenset[str]:
        """The words that make a clause of the words around them."""
        return self.copulas | self.verbs | self.subjects

    @cached_property
    def function_words(self) -> frozenset[str]:
        """The words that are no noun."""
        joining = self.turns | self.additions | self.relatives | self.subordinators
        return joining | self.finite | self.openers | self.determiners


def split(text: str, grammar: Grammar) -> list[Passage]:
    """A text's passages, in order. They don't overlap."""
    passages: list[Passage] = []
    for pieces in _sentences(text, grammar):
        for start, end, refers_back in _clauses(text, pieces, grammar):
            for part in _shortened(text, start, end):
                first, last = _trimmed(text, *part, grammar)
                if _LETTER_OR_DIGIT.search(text, first, last):
                    passages.append(Passage(first, last, refers_back and bool(passages)))
    return passages


class _Piece(NamedTuple):
    """The words between two places at which a passage may end."""

    start: int
    end: int
    after: str  # the kind of boundary before it


def _sentences(text: str, grammar: Grammar) -> Iterator[list[_Piece]]:
    """Yield the pieces of each sentence, line or bullet."""
    pieces: list[_Piece] = []
    start = line_start = 0
    after = ""
    for found in grammar.boundary.finditer(text):
        kind = found.lastgroup or ""
        if kind == "line":
            wrapped = _is_wrapped(text, line_start, found, grammar)
            line_start = found.end()
            if wrapped:
                continue
        elif kind == "tag" or not _divides(text, start, found, grammar):
            continue
        pieces.append(_Piece(start, found.start(), after))
        start, after = found.end(), kind
        if kind in ("line", "layout", "stop", "semicolon", "title"):
            yield pieces
            pieces = []
    yield [*pieces, _Piece(start, len(text), after)]


def _is_wrapped(text: str, line_start: int, found: re.Match[str], grammar: Grammar) -> bool:
    """Whether a sentence goes on after a line break."""
    if found[0].count("\n") > 1 or not text[found.end() : found.end() + 1].isalnum():
        return False
    last = _word_before(text, found.start())
    is_long = found.start() - line_start >= _WRAPPED_LINE
    leads_on = last in grammar.determiners or last in grammar.additions
    return leads_on or (is_long and (text[found.end()].islower() or last in grammar.function_words))


def _divides(text: str, start: int, found: re.Match[str], grammar: Grammar) -> bool:
    """Whether a boundary is real. That of "approx. 5", "a.com" or "at The Ritz" isn't."""
    if found.lastgroup == "title":
        return _word_before(text, found.start()) not in grammar.function_words
    if found.lastgroup == "semicolon":
        return not {"&", "#"} & set(_word_before(text, found.start()))  # as in "&amp;"
    if found.lastgroup != "stop":
        return True
    before = _word_before(text, found.start())
    following = text[found.end() : found.end() + 2]
    if following[:1].isalnum():  # The space may have been forgotten: "good.The", "ok...but".
        whole = before + text[found.start() : found.end() + 80].split()[0]
        is_address = "/" in whole or "@" in whole or whole.startswith("www")
        return not is_address and (len(found[0]) > 1 or (following.istitle() and len(before) > 1))
    if found[0] != ".":
        return True
    is_initial = before[-1:].isalpha() and before[-2:-1] in ("", ".")  # "J.", "e.g." or "p.m."
    opens_line = text[max(0, start - 1) : start] in "\n>" and found.start() - start <= 2
    is_numbered = (before == "no" and following[1:].isdigit()) or (opens_line and before.isdigit())
    if is_initial and before.endswith(".m"):
        return following[1:].isupper()
    return not (is_initial or is_numbered or before in grammar.abbreviations)


def _word_before(text: str, place: int) -> str:
    words = text[max(0, place - 80) : place].rsplit(None, 1)
    return words[-1].lstrip("(\"'").lower() if words and not text[place - 1].isspace() else ""


def _clauses(text: str, pieces: list[_Piece], grammar: Grammar) -> list[Passage]:
    """Join a sentence's pieces wherever the subject stays the same."""
    clauses: list[Passage] = []
    said: list[str] = []  # the last words of the last clause
    for start, end, after in pieces:
        words = text[start:end].lower().replace("\u2019", "'").split()
        if not words:
            continue
        core = list(dropwhile(grammar.openers.__contains__, words)) or words
        if not clauses:
            clauses.append(Passage(start, end, core[0] in grammar.pronouns))
            said = words
        elif after == "closing" and not _has_subject(core, grammar):
            # The brackets interrupted a clause, which now goes on.
            if len(clauses) > 1 and text[clauses[-1].start - 1] in "([":
                clauses.pop()
            clauses[-1] = clauses[-1]._replace(end=end)
        elif _starts_anew(said, words, core, after, grammar):
            is_fragment = after == "turn" and not _has_subject(core, grammar)
            clauses.append(Passage(start, end, is_fragment or core[0] in grammar.pronouns))
            said = words
        else:
            clauses[-1] = clauses[-1]._replace(end=end)
            said = said[-20:] + words
    return clauses


def _starts_anew(
    said: list[str], words: list[str], core: list[str], after: str, grammar: Grammar
) -> bool:
    """Whether a piece's `words` start a passage. Its `core` lacks any "also" or "very"."""
    if after in ("dash", "opening"):
        return (len(words) > 1 or words[0] in grammar.adjectives) and len(said) > 1
    if after == "turn":
        return len(said) > 1
    if not _is_complete(said, grammar):
        return False
    if after == "colon" or _has_subject(core, grammar):
        return True
    # In a list of verdicts, as in "lovely pasta, far too expensive", each stands alone.
    is_verdict = core[0] in grammar.adjectives and len(core) < len(words)
    return is_verdict and grammar.finite.isdisjoint(said)


def _is_complete(words: list[str], grammar: Grammar) -> bool:
    """Whether words say something by themselves. "The food" and "it has large" wait for more."""
    has_verb = not grammar.finite.isdisjoint(words)
    if words[-1] in grammar.adjectives:
        if len(words) > 1 and words[-2] in grammar.determiners:
            return False
        is_predicate = not grammar.copulas.isdisjoint(words) or words[0] in grammar.subjects
        return is_predicate or (not has_verb and _has_noun(words, grammar))
    if has_verb or len(words) >= _ENOUGH_WORDS:
        return True
    has_verdict = not grammar.adjectives.isdisjoint(words) or any(map(_is_past_tense, words))
    return len(words) > 1 and has_verdict


def _has_subject(words: list[str], grammar: Grammar) -> bool:
    """Whether words name what they speak of, and say something of it."""
    first = words[0]
    if first in grammar.subjects:
        return len(words) > 1
    if first in grammar.relatives or first in grammar.finite:
        return False
    if first in grammar.subordinators:  # as in "for dessert we had cake"
        return not grammar.subjects.isdisjoint(words[2:])
    if first.endswith(("ed", "ing")) and grammar.copulas.isdisjoint(words[1:2]):
        return False  # as in "ignored us", but not "parking is hard"
    return _has_own_verb(words, grammar) or _is_verdict(words, grammar)


def _has_own_verb(words: list[str], grammar: Grammar) -> bool:
    """Whether a verb follows a noun. That of an inner clause, as in "forgot that we were", doesn't count."""
    for place, word in enumerate(words[1:_ENOUGH_WORDS], 1):
        if word in grammar.subjects or word in grammar.relatives or word == "to":
            return False
        is_past = _is_past_tense(word) and words[place - 1] not in grammar.determiners
        is_present = place == 2 and words[0] in grammar.determiners and _PRESENT.search(word)
        if word in grammar.finite or is_past or (is_present and _has_noun(words[1:2], grammar)):
            return words[0] in grammar.determiners or _has_noun(words[:place], grammar)
    return False


def _is_verdict(words: list[str], grammar: Grammar) -> bool:
    """Whether words judge a thing with no verb, as "terrible service" and "the staff friendly" do."""
    words = list(dropwhile(grammar.determiners.__contains__, words))
    after_adjectives = list(dropwhile(grammar.adjectives.__contains__, words))
    if len(after_adjectives) < len(words):
        return _has_noun(after_adjectives[:1], grammar)
    return (
        2 <= len(words) <= 4 and words[-1] in grammar.adjectives and _has_noun(words[:1], grammar)
    )


def _has_noun(words: list[str], grammar: Grammar) -> bool:
    """Whether one of the words may be a noun, as no list has it."""
    return any(
        word not in grammar.function_words and word not in grammar.adjectives for word in words
    )


def _is_past_tense(word: str) -> bool:
    return word.endswith("ed") and len(word) > 4


def _shortened(text: str, start: int, end: int) -> Iterator[tuple[int, int]]:
    """Yield parts of at most `_LONGEST` characters, cut at a comma or else a space."""
    while end - start > _LONGEST:
        limits = (start + _LONGEST // 3, start + min(_LONGEST, (end - start) * 2 // 3))
        places = (text.rfind(mark, *limits) for mark in (", ", " ", "\n"))
        cut = next((place for place in places if place > 0), limits[1])
        yield start, cut
        start = cut
    yield start, end


def _trimmed(text: str, start: int, end: int, grammar: Grammar) -> tuple[int, int]:
    """A stretch without the punctuation, bullets, tags and conjunctions at its ends."""
    limit = end
    while True:
        start = end - len(text[start:end].lstrip(_EDGES))
        found = grammar.conjunction.match(text, start, end) or _LEADING_MARKUP.match(
            text, start, end
        )
        if not found:
            break
        start = found.end()
    while True:
        end = start + len(text[start:end].rstrip(_EDGES))
        found = _TRAILING_TAG.search(text, start, end + 1) if text.startswith(">", end) else None
        if not found:
            break
        end = found.start()
    # A bracket that opened inside the passage is closed there too.
    closing = text[end : min(end + 1, limit)]
    opening = _BRACKETS.get(closing)
    if opening and text.rfind(opening, start, end) > text.rfind(closing, start, end):
        end += 1
    return start, end
