"""The text of a cell: making it from a typed value, and telling when it stands for no value."""

import math
import re

from conceptlayers.errors import InputError

MISSING = {"", "na", "n/a", "#n/a", "nan", "nat", "none", "null", "-"}
# How surveys word the choice of giving no answer.
NO_ANSWER = re.compile(
    r"(i )?((do|did|does|can|have) ?n?(not|.?t) (know|remember|recall|apply|say|answer|use|tr[yi])"
    r"|(would |'d )?(prefer|rather) not|not (sure|applicable|stated|answered|rated)"
    r"|no (answer|opinion|response|rating)|unsure|unknown|refused|declined|skipped).*",
    re.IGNORECASE,
)


def is_missing(cell: str) -> bool:
    """Whether a cell among numbers, dates or the points of a scale stands for no value."""
    return cell.lower() in MISSING or bool(NO_ANSWER.fullmatch(cell))


def as_text(value: object, where: str) -> str:
    """Return a value as text. A null and NaN, which is how pandas writes one, are empty."""
    if value is None or (isinstance(value, float) and math.isnan(value)):
        return ""
    if isinstance(value, list | dict):
        raise InputError(f"{where}: the value is nested (a list or an object), not a text")
    if isinstance(value, bool):
        return str(value).lower()
    try:
        text = value.decode() if isinstance(value, bytes) else str(value)
        text.encode()
    except UnicodeDecodeError as error:
        raise InputError(f"{where}: the value is not UTF-8 text") from error
    except UnicodeEncodeError as error:  # JSON can spell what no tokenizer takes.
        raise InputError(f"{where}: half of a character ({text[error.start]!r})") from error
    return text


def too_long(where: str, limit: int) -> InputError:
    return InputError(f"{where}: over {limit:,} characters; split the text")
