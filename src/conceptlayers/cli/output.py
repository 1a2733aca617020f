"""Where a command may write, and printing JSON."""

import json
import os
import sys
from collections.abc import Iterable
from pathlib import Path
from typing import Any

from conceptlayers.errors import InputError
from conceptlayers.formats.manifest import check_writable


def check_path(out: Path | None, source: str, suffixes: tuple[str, ...]) -> None:
    """Refuse an --out that has the wrong ending, is the input, or can't be written."""
    if out is None:
        return
    if out.suffix.lower() not in suffixes or out.is_dir():
        raise InputError(f"--out must be a file that ends in {' or '.join(suffixes)}, not {out}.")
    if _is_source(out, source):
        raise InputError(f"--out {out} would replace the input.")
    check_writable(out)


def _is_source(out: Path, source: str) -> bool:
    """Tell whether `out` is the input under any name, or the file behind standard input."""
    try:
        read = os.fstat(sys.stdin.fileno()) if source == "-" else Path(source).stat()
        return os.path.samestat(read, out.stat())
    except OSError:  # One of the two is not a file.
        return False


def print_json(items: Iterable[Any]) -> None:
    """One JSON list, with an item on each line."""
    opening = "["
    for item in items:
        print(opening, json.dumps(item, default=str), sep="", end="")
        opening = ",\n"
    print("[]" if opening == "[" else "]")


def check_new_sheet(out: Path | None) -> None:
    """Refuse to replace a sheet of questions, since a person may have answered it."""
    if out and out.exists():
        raise InputError(f"{out} may hold your answers. Delete it, or name another --out.")
