"""The order of categories that are the points of a scale: "4 stars", "Strongly agree", "2.10".

Each kind of scale has a function that takes a column's distinct values, in lower case. It returns
a rank for each, or None unless all of them belong to one such scale.
"""

import re
from collections.abc import Sequence
from typing import Any

_VERSION = re.compile(r"(?!\d\d?\.\d\d?\.20\d\d)v?(\d+(?:\.\d+)*)([-+ ].*|[a-z]+\d*)?")  # No date.
_AMOUNT = re.compile(
    r"(?:(?P<below>under|below|less than|fewer than|up to|<=?)|(?P<above>over|above|more than|>))?"
    r" ?(?P<currency>[$€£]?)(?P<whole>-?\d+(?:,\d\d\d)*)(?:[.,](?P<decimals>\d+))?(?P<thousands>k)?"
    r"(?P<rest>(\W.*)?)"
)
# What may follow an amount beside its unit: the other end of a range, and plurals.
_NO_UNIT = re.compile(r"\b(to|or|and|more|over|older|above|less|fewer|under|up)\b|\dk|s\b|[\W\d]")
_DAYS = {"minute": 1 / 1440, "hour": 1 / 24, "day": 1, "week": 7, "month": 30, "year": 365}
_DEGREES = {
    "not at all": -4, "not": -2, "not very": -1, "not so": -1, "not too": -1,
    "slightly": 0.5, "a little": 0.5, "somewhat": 1, "tend to": 1, "fairly": 1.2, "moderately": 1.5,
    "quite": 1.7, "mostly": 1.8, "": 2, "very": 3, "highly": 3.5, "strongly": 3.5, "extremely": 4,
    "completely": 5, "totally": 5,
}  # fmt: skip
_GRADED = re.compile(rf"({'|'.join(sorted(_DEGREES, key=len, reverse=True))})\b ?(.*)")
_MIDDLE = re.compile(r"neither .*|neutral|undecided|average|fair|ok|okay|medium|moderate|mixed")
_OPPOSITES = {
    "bad": "good", "poor": "good", "low": "high", "difficult": "easy", "hard": "easy",
    "negative": "positive", "oppose": "support",
}  # fmt: skip
# Scales whose points are different words. Those joined by / have one rank.
_LADDERS = (
    "never, almost never, very rarely, rarely/seldom, occasionally, sometimes, often/frequently, "
    "very often/usually/most of the time, almost always, always",
    "never, yearly, quarterly, monthly, weekly, daily",
    "terrible/awful, very poor/very bad, poor/bad, below average, fair, average/ok/okay/neutral, "
    "above average, good, very good, great, excellent, outstanding",
    "definitely not, probably not, maybe/might or might not, probably/probably yes, "
    "definitely/definitely yes",
    "much worse, worse, somewhat worse, the same/about the same, somewhat better, better, "
    "much better",
    "low, medium/normal, high, urgent, critical",
    "detractor, passive, promoter",
)


def in_scale_order(values: Sequence[str], as_versions: bool = False) -> list[str] | None:
    """Return the values from the lowest to the highest, or None if they are no scale."""
    as_versions = as_versions or any(re.match(r"v\d|\d+\.\d+\.", value) for value in values)
    for rank in [_versions] if as_versions else [_stars, _amounts, _ladder, _degrees]:
        if (ranks := rank(values)) and len(set(ranks)) > 1:
            return [value for _, value in sorted(zip(ranks, values, strict=True))]
    return None


def are_versions(values: Sequence[str], is_named: bool) -> bool:
    """Tell versions from decimals, by the column's name or by a pair such as 2.9 and 2.10."""
    ends = {value.partition(".")[2] for value in values} - {""}
    passes_ten = ends & {"10", "20", "30"} and any(len(end) == 1 for end in ends)
    is_padded = any(re.match(r"0\d", end) for end in ends)
    return bool(ends and _versions(values) and (is_named or (passes_ten and not is_padded)))


def _versions(values: Sequence[str]) -> list[Any] | None:
    matches = [match for value in values if (match := _VERSION.fullmatch(value))]
    ranks = [(tuple(map(int, match[1].split("."))), not match[2]) for match in matches]
    return ranks if len(ranks) == len(values) else None


def _stars(values: Sequence[str]) -> list[Any] | None:
    are_stars = all(re.fullmatch("[★⭐☆\ufe0f]+", value) for value in values)
    return [value.count("★") + value.count("⭐") for value in values] if are_stars else None


def _amounts(values: Sequence[str]) -> list[Any] | None:
    """Amounts or ranges of one unit, lengths of time, or the numbered points of a rating."""
    ranks, units = [], set()
    for value in values:
        if not (match := _AMOUNT.fullmatch(value)):
            return None
        number = float(f"{match['whole'].replace(',', '')}.{match['decimals'] or 0}")
        time = re.search("|".join(_DAYS), match["rest"])
        number *= (1000 if match["thousands"] else 1) * (_DAYS[time[0]] if time else 1)
        ranks.append((number, bool(match["above"]) - bool(match["below"])))
        units.add("time" if time else match["currency"] + _NO_UNIT.sub("", match["rest"]))
    if "time" in units:
        return ranks if len(units) == 1 else None
    is_rating = len(set(ranks)) == len(ranks) and all(abs(number) <= 10 for number, _ in ranks)
    return ranks if is_rating or len(units - {""}) <= 1 else None


def _ladder(values: Sequence[str]) -> list[Any] | None:
    for ladder in _LADDERS:
        ranks = {word: n for n, step in enumerate(ladder.split(", ")) for word in step.split("/")}
        if len(values) > 2 and ranks.keys() >= set(values):
            return [ranks[value] for value in values]
    return None


def _degrees(values: Sequence[str]) -> list[Any] | None:
    """Degrees of one word and its opposite, as from "very unlikely" to "very likely"."""
    ranks: list[float] = []
    stems = set()
    for value in values:
        match = _GRADED.fullmatch(value)
        if not match or _MIDDLE.fullmatch(value):
            ranks.append(0)
            continue
        degree, word = match.groups("")
        stem = _OPPOSITES.get(word) or re.sub("^(dis|un)", "", word)
        stems.add(stem)
        ranks.append(_DEGREES[degree] * (1 if stem == word else -1))
    # Two plain words, such as "paid" and "unpaid", are only categories.
    is_graded = len(set(ranks) - {0}) > 1 and set(map(abs, ranks)) != {2}
    return ranks if is_graded and len(stems - {""}) <= 1 else None
