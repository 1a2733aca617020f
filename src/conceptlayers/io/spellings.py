"""What a cell may mean as a number or as a date, under each convention that can read it.

A convention is a decimal mark, or an order of day, month and year.
"""

import math
import re
from contextlib import suppress
from datetime import datetime, timedelta
from functools import lru_cache

import pandas as pd

ANY = "any"  # The key of an unambiguous value, which doesn't show the column's convention.

# For each decimal mark, a number whose thousands may be set apart by any other mark.
_NUMBERS = {
    point: re.compile(
        rf"[-+]?([1-9]\d?\d?([{marks}]\d\d\d?)*[{marks}]\d\d\d|\d+|(?=[{point}]\d))"
        rf"([{point}]\d*)?([eE][-+]?\d\d?)?"
    )
    for point, marks in {".": ", '\u2019", ",": ". '\u2019"}.items()
}
_CLOCK = re.compile(
    r"(?:T|\bat |\b)([01]?\d|2[0-3]):([0-5]\d)(?::(\d\d(?:\.\d+)?))? ?(?i:([ap])\.?m\b\.?)?"
    # The zone, in one or more ways: Europe/Berlin, Pacific Standard Time, CET, +01:00, (any).
    r"(?: ?(?:\[?[A-Z][A-Za-z]+(?:/[\w+-]+)+\]?|(?:[A-Z][A-Za-z.]+ )+Time|(?:Z|[A-Z]{2,5})\b"
    r"|[-+]\d\d?:?(?:\d\d)?|\(.*\)))*"
)
_DAYS = {
    r"(19|20)\d{6}": {ANY: "%Y%m%d"},
    r"\d{4}[-/.]\d\d?[-/.]\d\d?": {ANY: "%Y/%m/%d"},
    r"(19|20)\d\d[-/]\d\d?": {ANY: "%Y/%m"},
    r"\d\d?[-/](19|20)\d\d": {ANY: "%m/%Y"},
    r"[A-Za-z]{3}-\d\d": {ANY: "%b/%y"},  # How Excel shows a month.
    r"\d\d?[-/.] ?\d\d?[-/.] ?\d{4}": {"day": "%d/%m/%Y", "month": "%m/%d/%Y"},
    r"\d\d?/\d\d?/\d\d|\d\d\.\d\d\.\d\d": {"day": "%d/%m/%y", "month": "%m/%d/%y"},  # Not 1.2.10.
    r"\d\d?-\d\d?-\d\d": {"day": "%d/%m/%y", "month": "%m/%d/%y", "year": "%y/%m/%d"},
}
_MONTH = re.compile("jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec", re.IGNORECASE)


def as_number(value: object, cell: str) -> dict[str, float]:
    """Read a value, whose text is `cell`, with a decimal point and with a decimal comma."""
    if not isinstance(value, str):
        with suppress(ValueError):
            return {ANY: float(cell)} if math.isfinite(float(cell)) else {}
    cell = cell.strip().replace("\u2212", "-")
    return {
        point: float(re.sub(rf"[^\deE+{point}-]", "", cell).replace(",", "."))
        for point, pattern in _NUMBERS.items()
        if pattern.fullmatch(cell)
    }


def as_date(value: object, cell: str) -> dict[str, datetime]:
    """Read a value, whose text is `cell`, with the day, the month or the year first."""
    if isinstance(value, pd.Period):
        return {ANY: value.start_time}
    time = timedelta()
    # The time is taken out, as days are slow to read, and a million times share a few of them.
    if clock := _CLOCK.search(cell):
        hour, minute, second, half = clock.groups()
        hours = int(hour) % 12 + 12 * (half in "pP") if half else int(hour)
        time = timedelta(hours=hours, minutes=int(minute), seconds=float(second or 0))
        cell = f"{cell[: clock.start()]} {cell[clock.end() :]}".strip(" ,")
    return {convention: day + time for convention, day in _as_day(cell).items()}


@lru_cache(maxsize=2**14)
def _as_day(cell: str) -> dict[str, datetime]:
    days = {}
    # Digits get exact formats, because pandas swaps day and month in silence where one won't do.
    if formats := next((f for shape, f in _DAYS.items() if re.fullmatch(shape, cell)), None):
        for convention, pattern in formats.items():
            with suppress(ValueError):
                days[convention] = datetime.strptime(re.sub("[-./ ]+", "/", cell), pattern)
    elif len(cell) < 40 and _MONTH.search(cell):
        with suppress(ValueError, OverflowError):
            days[ANY] = pd.Timestamp(cell).to_pydatetime().replace(tzinfo=None)
    days = {key: day for key, day in days.items() if day.year > 1000}  # "May 3" has no year.
    # Of the years that 30-12-25 may mean, one that is still far off is not meant.
    return {key: day for key, day in days.items() if day.year <= datetime.now().year + 1} or days
