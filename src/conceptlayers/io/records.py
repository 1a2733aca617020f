"""The rows of JSON Lines, or of one JSON array."""

import json
from collections.abc import Iterator, Sequence

from conceptlayers.errors import InputError
from conceptlayers.io.cells import as_text
from conceptlayers.io.columns import Column, Row, find_column, fold, has_columns, match_columns
from conceptlayers.io.decoding import look_ahead

_LOOK_AHEAD = 10_000
# Numbers stay as typed. NaN is how Python writes a missing value.
_DECODER = json.JSONDecoder(parse_int=str, parse_float=str, parse_constant=float)

# Where a JSON value stands, and the value.
_Values = Iterator[tuple[str, object]]


def json_rows(lines: Iterator[str], origin: str, columns: Sequence[Column]) -> Iterator[Row]:
    """Yield a row for each object. Bare values, such as strings, are a table of one column.

    An object may leave out an empty cell, but a column that the first ones all lack is refused.
    """
    head, lines = look_ahead(lines, _LOOK_AHEAD, until=str.strip)
    is_array = "".join(head).lstrip().startswith("[")
    values = (_array_items if is_array else _line_values)(lines, origin)
    keys: dict[str, str] = {}

    def shows_the_columns(item: tuple[str, object]) -> bool:
        if not isinstance(item[1], dict):
            return item[1] is not None
        keys.update((fold(key), key) for key in item[1])
        return has_columns(keys, columns)

    _, values = look_ahead(values, _LOOK_AHEAD, until=shows_the_columns)
    names = match_columns(list(keys.values()), columns, origin) if keys else columns
    for where, value in values:
        if isinstance(value, dict):
            found = [find_column(list(value), name, where) for name in names]
            if value and not any(found) and keys.keys().isdisjoint(map(fold, value)):
                raise InputError(f"{where} has no column {names[0]!r}, nor any of those above it")
            yield Row(where, [as_text(value[key], where) if key else "" for key in found])
        elif value is None or list(names) == [None]:
            yield Row(where, [as_text(value, where)] * len(names))
        else:
            raise InputError(f"{where}: not a JSON object with the column {names[0]!r}")


def _line_values(lines: Iterator[str], origin: str) -> _Values:
    for number, line in enumerate(lines, start=1):
        if not line.strip():
            continue
        where = f"{origin}, line {number}"
        try:
            value = _DECODER.decode(line)
        except (json.JSONDecodeError, RecursionError) as error:
            reason = getattr(error, "msg", "nested too deeply")
            raise InputError(
                f"{where}: bad JSON ({reason}); write one object a line, or one array of objects"
            ) from error
        yield where, value


def _array_items(pieces: Iterator[str], origin: str) -> _Values:
    import ijson

    number = 0
    try:
        for item in ijson.items(ijson.from_iter(piece.encode() for piece in pieces), "item"):
            number += 1
            yield f"{origin}, item {number}", item
    except (ijson.JSONError, UnicodeDecodeError) as error:
        reason = str(error).splitlines()[0].strip()
        raise InputError(f"{origin}: bad JSON after {number} items ({reason})") from error
