"""Yes and no, as people type them into a sheet."""

from conceptlayers.errors import InputError
from conceptlayers.io.columns import fold

# pandas writes 1.0 and 0.0 in a column with missing values.
_YES = ("yes", "y", "true", "1", "1.0", "x")
_NO = ("no", "n", "false", "0", "0.0")


def parse_answer(cell: str, where: str) -> bool | None:
    """None stands for an empty cell. `where` names it in an error."""
    given = fold(cell)
    if given and given not in _YES + _NO:
        raise InputError(f"{where}: the answer {cell!r:.40} is neither yes nor no")
    return given in _YES if given else None
