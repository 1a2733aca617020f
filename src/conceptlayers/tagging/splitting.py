"""Dividing a text into passages, each of which says one thing.

Layout and sentence ends always divide. A comma or an "and" divides only where the subject turns,
so "the waiter was rude and ignored us" stays whole. There is no parser, as a million texts must
take minutes: a few lists of words, in `grammar.toml`, stand in for one. For the same reason,
passages are plain tuples, which are several times quicker to make than named ones.
"""

import re
import tomllib
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from functools import cached_property
from importlib.resources import files
from itertools import dropwhile
from typing import Self

# A longer passage is cut, so that it fits into any encoder and one remark in it isn't drowned.
_LONGEST = 320  # characters
# A line of at least this length may have been wrapped by a mail program, and not by its writer.
_WRAPPED_LINE = 55  # characters
# So many words say something, even if none of them is a known verb.
_ENOUGH_WORDS = 6
# "It was cold" is about the passage before it. A longer one has mostly moved on.
REFERRING_WORDS = 6

_BLOCK_NAMES = "br|p|div|li|ul|ol|tr|td|th|h[1-6]|hr|table|blockquote|body|html"
_BLOCK_TAG = rf"<(?i:/?(?:{_BLOCK_NAMES}))\b[^<>]{{0,300}}>"
_TAG = r"</?[a-zA-Z][a-zA-Z0-9]*(?:\s[^<>]{0,300})?/?>"
_DASHES = "\u2013\u2014"
_BULLETS = "•·▪●◦‣►✓✔"
_CLOSING_QUOTES = "\"'\u2019\u201d»"
_WIDE_STOPS = "\u3002\uff01\uff1f\uff1b"
EMOJI = "[\u2600-\u27bf\u2b50\U0001f300-\U0001faff\ufe0f\u200d]"
# The marks at which a passage may end, the commonest first.
_MARKS = {
    "stop": rf"[.!?…]++[{_CLOSING_QUOTES}]*+",
    "comma": r",(?!\d)|\uff0c",
    "line": r"[\n\r]\s*",
    "layout": rf"[\t\f\v\u2028\u2029|{_BULLETS}{_WIDE_STOPS}]|\\n|{_BLOCK_TAG}",
    "separator": rf"(?<= )[/*]++(?= )|{EMOJI}++(?= *\w)",
    "tag": _TAG,
    "semicolon": r";(?=\s)",
    "dash": rf"(?<=\s)[-{_DASHES}]++(?=\s)|--++|\u2014|(?<=\w)-(?= (?!and |or |to ))",
    "colon": r":(?=\s)",
    "opening": r"(?<!\w)[(\[]",
    "closing": r"[)\]]",
}
# These open a text into which its title runs on: "Perfect location This is a great hotel".
_AFTER_TITLE = ("The", "This", "There", "We", "Our", "My", "It", "Very", "Stayed")
_SENTENCE_ENDS = frozenset({"stop", "line", "layout", "semicolon", "title"})
_EDGES = f" \t\n\r\f\v\xa0.,;:!?…*_#>=~()[]-{_DASHES}{_BULLETS}{_WIDE_STOPS}"
# In "anything but good", the "but" means "except".
_BEFORE_EXCEPT = frozenset({"anything", "nothing", "everything", "all", "help"})
# A mail that is quoted in a reply: its header, and the lines that start with ">" after that.
_QUOTED_MAIL = re.compile(r"^(?:On .*\n?.*|.*)wrote:\s*(?:^>.*\n?)+", re.MULTILINE)
_BRACKETS = {")": "(", "]": "["}
_TRAILING_TAG = re.compile(rf"{_TAG}$")
_PRESENT = re.compile(r"\w\w[^su']s$")  # as in "the battery lasts"
_LETTER_OR_DIGIT = re.compile(r"[^\W_]")


# The start and end of a stretch of a text, without the punctuation and the "and" or "but" around
# it, and whether its subject is that of the passage before, as in "It was cold".
Passage = tuple[int, int, bool]
# The start and end of the words between two boundaries, and the kind of the one before them.
_Piece = tuple[int, int, str]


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
    def packaged(cls) -> Self:
        source = files("conceptlayers.tagging").joinpath("grammar.toml")
        lists = tomllib.loads(source.read_text(encoding="utf-8"))
        return cls(**{name: frozenset(words.split()) for name, words in lists.items()})

    @cached_property
    def boundary(self) -> re.Pattern[str]:
        """Finds each place at which a passage may end. The group's name says what is there."""
        words = {
            "addition": rf"(?i:{_any_of(self.additions)})(?= )",
            "title": rf"(?<=[a-z] )(?=(?:{_any_of(_AFTER_TITLE)}) [a-z])",
            "turn": rf"(?i:(?:even )?(?:{_any_of(self.turns)}))(?=[ ,])",
        }
        small = "".join(word[0] for word in ("even", *self.additions, *self.turns))
        initials = re.escape(small + small.upper() + "".join(word[0] for word in _AFTER_TITLE))
        # The two look-aheads only save time: most places fail on them, before any kind is tried.
        return re.compile(rf" (?=[{initials}])(?:{_named(words)})|(?=[^\w ])(?:{_named(_MARKS)})")

    @cached_property
    def run_on(self) -> re.Pattern[str]:
        """Finds a verdict such as "was great", if a `subject` and its own "was" follow at once."""
        copula, opener, adjective = map(_any_of, (self.copulas, self.openers, self.adjectives))
        following = rf"(?= (?:the )?(?P<subject>\w+) (?:{copula}) )"
        return re.compile(rf" (?:{copula})(?: (?:{opener}))* (?:{adjective}){following}")

    @cached_property
    def lead_in(self) -> re.Pattern[str]:
        """Matches all the punctuation, bullets, tags and conjunctions before a passage's words."""
        conjunction = rf"(?i:{_any_of(self.turns | self.additions)}),? (?=\s*\w)"
        return re.compile(rf"(?:[{re.escape(_EDGES)}]|{conjunction}|{_TAG}|\+ |\d\d?[.)] )*+")

    @cached_property
    def finite(self) -> frozenset[str]:
        """The words that make a clause of the words around them."""
        return self.copulas | self.verbs | self.subjects

    @cached_property
    def function_words(self) -> frozenset[str]:
        """The words that name or describe nothing."""
        joining = self.turns | self.additions | self.relatives | self.subordinators
        return joining | self.finite | self.openers | self.determiners

    @cached_property
    def no_nouns(self) -> frozenset[str]:
        return self.function_words | self.adjectives


def _any_of(words: Iterable[str]) -> str:
    return "|".join(map(re.escape, sorted(words)))


def _named(patterns: Mapping[str, str]) -> str:
    return "|".join(f"(?P<{name}>{pattern})" for name, pattern in patterns.items())


GRAMMAR = Grammar.packaged()


def split(text: str) -> list[Passage]:
    """A text's passages, in order. They don't overlap."""
    if "wrote:" in text:
        text = _QUOTED_MAIL.sub(lambda quoted: "\n" * len(quoted[0]), text)
    passages: list[Passage] = []
    for start, end, refers_back in _clauses(text, _pieces(text)):
        while start < end:
            cut = end if end - start <= _LONGEST else _cut(text, start, end)
            first, last = _trimmed(text, start, cut)
            if _LETTER_OR_DIGIT.search(text, first, last):
                refers_back = refers_back and text.count(" ", first, last) < REFERRING_WORDS
                passages.append((first, last, refers_back and bool(passages)))
            start = cut
    return passages


def _pieces(text: str) -> list[_Piece]:
    """Cut a text at each real boundary."""
    pieces = []
    start = line_start = 0
    after = "line"
    for found in GRAMMAR.boundary.finditer(text):
        kind = found.lastgroup or ""
        if kind == "stop":
            divides = _ends_sentence(text, start, found)
        elif kind == "line":
            divides = not _is_wrapped(text, line_start, found)
            line_start = found.end()
        elif kind == "title":  # but not "at The Ritz"
            divides = _word_before(text, found.start()) not in GRAMMAR.function_words
        elif kind == "turn":
            divides = _word_before(text, found.start()) not in _BEFORE_EXCEPT
        elif kind == "semicolon":  # but not "&amp;"
            divides = {"&", "#"}.isdisjoint(_word_before(text, found.start()))
        else:
            divides = kind != "tag"
        if divides:
            pieces.append((start, found.start(), after))
            start, after = found.end(), kind
    pieces.append((start, len(text), after))
    if not GRAMMAR.run_on.search(text):
        return pieces
    return [part for piece in pieces for part in _without_run_ons(text, piece)]


def _without_run_ons(text: str, piece: _Piece) -> list[_Piece]:
    """Cut a piece such as "food was great service was terrible" after each verdict."""
    start, end, after = piece
    pieces = []
    for found in GRAMMAR.run_on.finditer(text, start, end):
        if found["subject"].lower() not in GRAMMAR.no_nouns:
            pieces.append((start, found.end(), after))
            start, after = found.end(), "comma"
    return [*pieces, (start, end, after)]


def _is_wrapped(text: str, line_start: int, found: re.Match[str]) -> bool:
    """Whether a sentence goes on after a line break."""
    if found[0].count("\n") > 1 or not text[found.end() : found.end() + 1].isalnum():
        return False
    last = _word_before(text, found.start())
    is_long = found.start() - line_start >= _WRAPPED_LINE
    leads_on = last in GRAMMAR.determiners or last in GRAMMAR.additions
    return leads_on or (is_long and (text[found.end()].islower() or last in GRAMMAR.function_words))


def _ends_sentence(text: str, start: int, found: re.Match[str]) -> bool:
    """Whether the stop of a piece from `start` is one. That of "approx. 5" or "a.com" isn't."""
    place, end = found.span()
    before = _word_before(text, place)
    following = text[end : end + 2]
    if following[:1].isalnum():  # The space may have been forgotten: "good.The", "ok...but".
        whole = before + text[place : end + 80].split()[0]
        is_address = "/" in whole or "@" in whole or whole.startswith("www")
        return not is_address and (end - place > 1 or (following.istitle() and len(before) > 1))
    if found[0] != ".":
        return True
    if before[-2:-1] in ("", ".") and before[-1:].isalpha():  # "J.", "e.g." or "p.m."
        return before.endswith(".m") and following[1:].isupper()
    if before.isdigit():  # It may number a list's item.
        return place - start > 2 or text[max(0, start - 1) : start] not in "\n>"
    return not (before in GRAMMAR.abbreviations or (before == "no" and following[1:].isdigit()))


def _word_before(text: str, place: int) -> str:
    if not place or text[place - 1].isspace():
        return ""
    return text[place - 80 if place > 80 else 0 : place].rsplit(None, 1)[-1].lstrip("(\"'").lower()


def _clauses(text: str, pieces: list[_Piece]) -> list[Passage]:
    """Join the pieces of each sentence, line or bullet wherever the subject stays the same."""
    clauses: list[Passage] = []
    first = 0  # the place of this sentence's first clause
    said: list[str] = []  # the last words of the last clause
    for start, end, after in pieces:
        if after in _SENTENCE_ENDS:
            first = len(clauses)
        words = core = text[start:end].lower().replace("\u2019", "'").split()
        if not words:
            continue
        if words[0] in GRAMMAR.openers:
            core = list(dropwhile(GRAMMAR.openers.__contains__, words)) or words
        if len(clauses) == first:
            clauses.append((start, end, _refers_back(core, said)))
            said = words
        elif after == "closing" and not _has_subject(core):
            # The brackets interrupted a clause, which now goes on.
            if len(clauses) > first + 1 and text[clauses[-1][0] - 1] in "([":
                clauses.pop()
            clauses[-1] = _extended(clauses[-1], end)
        elif _starts_anew(said, words, core, after):
            is_fragment = after == "turn" and not _has_subject(core)
            clauses.append((start, end, is_fragment or _refers_back(core, said)))
            said = words
        else:
            clauses[-1] = _extended(clauses[-1], end)
            said = said[-20:] + words
    return clauses


def _refers_back(words: list[str], said: list[str]) -> bool:
    """Whether words open with a pronoun for what was `said`. "They" are not what "was lovely"."""
    is_singular = "was" in said or "is" in said
    return words[0] in GRAMMAR.pronouns and not (is_singular and words[0].startswith("they"))


def _extended(clause: Passage, end: int) -> Passage:
    start, _, refers_back = clause
    return start, end, refers_back


def _starts_anew(said: list[str], words: list[str], core: list[str], after: str) -> bool:
    """Whether a piece's `words` start a passage. Its `core` lacks any "also" or "very"."""
    if after in ("dash", "opening"):
        return (len(words) > 1 or words[0] in GRAMMAR.adjectives) and len(said) > 1
    if after == "separator":  # but not "soup / salad"
        return len(said) > 1 and len(words) > 1
    if after == "turn":
        return len(said) > 1
    if not _is_complete(said):
        return False
    if after == "colon" or _has_subject(core):
        return True
    # In a list of verdicts, as in "lovely pasta, far too expensive", each stands alone.
    is_verdict = core[0] in GRAMMAR.adjectives and len(core) < len(words)
    return is_verdict and GRAMMAR.finite.isdisjoint(said)


def _is_complete(words: list[str]) -> bool:
    """Whether words say something by themselves. "The food" and "it has large" wait for more."""
    has_verb = not GRAMMAR.finite.isdisjoint(words)
    if words[-1] in GRAMMAR.adjectives:
        if len(words) > 1 and words[-2] in GRAMMAR.determiners:
            return False
        is_predicate = not GRAMMAR.copulas.isdisjoint(words) or words[0] in GRAMMAR.subjects
        return is_predicate or (not has_verb and _has_noun(words))
    if has_verb or len(words) >= _ENOUGH_WORDS:
        return True
    has_verdict = not GRAMMAR.adjectives.isdisjoint(words) or any(map(is_past_tense, words))
    return len(words) > 1 and has_verdict


def _has_subject(words: list[str]) -> bool:
    """Whether words name what they speak of, and say something of it."""
    first = words[0]
    if first in GRAMMAR.subjects:
        return len(words) > 1
    if first in GRAMMAR.relatives or first in GRAMMAR.finite:
        return False
    if first in GRAMMAR.subordinators:  # as in "for dessert we had cake"
        return not GRAMMAR.subjects.isdisjoint(words[2:])
    if first.endswith(("ed", "ing")) and GRAMMAR.copulas.isdisjoint(words[1:2]):
        return False  # as in "ignored us", but not "parking is hard"
    return _has_own_verb(words) or _is_verdict(words)


def _has_own_verb(words: list[str]) -> bool:
    """Whether a verb follows a noun. An inner clause's, as in "forgot that we were", doesn't."""
    for place, word in enumerate(words[1:_ENOUGH_WORDS], 1):
        if word in GRAMMAR.subjects or word in GRAMMAR.relatives or word == "to":
            return False
        is_past = is_past_tense(word) and words[place - 1] not in GRAMMAR.determiners
        is_present = place == 2 and words[0] in GRAMMAR.determiners and _PRESENT.search(word)
        if word in GRAMMAR.finite or is_past or (is_present and _has_noun(words[1:2])):
            return words[0] in GRAMMAR.determiners or _has_noun(words[:place])
    return False


def _is_verdict(words: list[str]) -> bool:
    """Whether words judge a thing with no verb, as in "terrible service" or "staff friendly"."""
    words = list(dropwhile(GRAMMAR.determiners.__contains__, words))
    after_adjectives = list(dropwhile(GRAMMAR.adjectives.__contains__, words))
    if len(after_adjectives) < len(words):
        return _has_noun(after_adjectives[:1])
    return 2 <= len(words) <= 4 and words[-1] in GRAMMAR.adjectives and _has_noun(words[:1])


def _has_noun(words: list[str]) -> bool:
    """Whether one of the words may be a noun, as no list has it."""
    return not GRAMMAR.no_nouns.issuperset(words)


def is_past_tense(word: str) -> bool:
    return word.endswith("ed") and len(word) > 4 and word[-3] != "e"  # but not "speed"


def _cut(text: str, start: int, end: int) -> int:
    """Where the first part of an overlong clause ends: at a comma, or else at a space."""
    limits = (start + _LONGEST // 3, start + min(_LONGEST, (end - start) * 2 // 3))
    places = (text.rfind(mark, *limits) for mark in (", ", " ", "\n"))
    return next((place for place in places if place > 0), limits[1])


def _trimmed(text: str, start: int, limit: int) -> tuple[int, int]:
    """A stretch without the punctuation, bullets, tags and conjunctions at its ends."""
    if lead_in := GRAMMAR.lead_in.match(text, start, limit):
        start = lead_in.end()
    end = start + len(text[start:limit].rstrip(_EDGES))
    while text[end : end + 1] == ">" and (tag := _TRAILING_TAG.search(text, start, end + 1)):
        end = start + len(text[start : tag.start()].rstrip(_EDGES))
    if end < limit and (opening := _BRACKETS.get(text[end])):
        # A bracket that opened inside the passage is closed there too.
        end += text.rfind(opening, start, end) > text.rfind(text[end], start, end)
    return start, end
