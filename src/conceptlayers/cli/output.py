"""Writing rows as they come, so that memory doesn't grow with their number."""

import csv
import json
import os
import sys
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any, TextIO

import numpy as np

from conceptlayers.errors import InputError
from conceptlayers.formats.manifest import check_writable
from conceptlayers.io.escaping import spreadsheet
from conceptlayers.io.files import atomic_path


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


def write_rows(parts: Iterator[Any], out: Path | None, as_json: bool) -> None:
    """`parts` are arrays, or data frames whose columns have names."""
    if out is None and as_json:
        named = (p.to_dict("records") if hasattr(p, "columns") else p.tolist() for p in parts)
        print_json(row for rows in named for row in rows)
    elif out is None:
        _csv(parts, sys.stdout)
    else:
        with atomic_path(out) as draft:
            if out.suffix.lower() == ".npy":
                _npy(parts, draft)
            else:
                with draft.open("w", encoding="utf-8", newline="") as file:
                    _csv(parts, file)


def print_json(items: Iterable[Any]) -> None:
    """One JSON list, with an item on each line."""
    opening = "["
    for item in items:
        print(opening, json.dumps(item), sep="", end="")
        opening = ",\n"
    print("[]" if opening == "[" else "]")


def _csv(parts: Iterator[Any], file: TextIO) -> None:
    for place, part in enumerate(parts):
        if not place:
            names = getattr(part, "columns", map(str, range(part.shape[1])))
            csv.writer(file, lineterminator="\n").writerow(map(spreadsheet, names))
        np.savetxt(file, part, "%.9g", ",")


def _npy(parts: Iterator[Any], path: Path) -> None:
    # NumPy pads a header so that the number of rows can be rewritten in place.
    header: dict[str, Any] = {"descr": "<f4", "fortran_order": False}
    rows = 0
    with path.open("wb") as file:
        for part in parts:
            rows += len(part)
            file.seek(0)
            np.lib.format.write_array_header_1_0(file, header | {"shape": (rows, part.shape[1])})
            file.seek(0, 2)
            file.write(np.asarray(part, "<f4").tobytes())
