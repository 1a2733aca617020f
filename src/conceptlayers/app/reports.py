"""The library's page of themes, for an uploaded file or as the audit of the server's texts."""

import base64
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import NamedTuple

import pandas as pd

from conceptlayers.app import markup
from conceptlayers.errors import InputError
from conceptlayers.io.decoding import COMPRESSIONS
from conceptlayers.io.reading import SUFFIXES, column_names, read_rows
from conceptlayers.themes.result import Themes

MAX_BYTES = 20_000_000  # of a file, and as many characters of its texts, as it may be compressed
MAX_ROWS = 50_000
LIMITS = f"at most {MAX_BYTES // 10**6} MB and {MAX_ROWS:,} rows"
TOO_LARGE = f"The page takes {LIMITS}. The command `conceptlayers themes` takes more."


class Upload(NamedTuple):
    """A visitor's file. The browser sends it with each request, so the server keeps none."""

    name: str
    content: bytes

    def columns(self) -> list[str]:
        with self._on_disk() as path:
            return column_names(path)

    def read(self, column: str | None, by: str | None) -> "tuple[list[str], pd.Series[str] | None]":
        """The texts, and the values by which they are to be compared."""
        if by and by == column:
            raise InputError("Compare the texts by another column than their own.")
        rows: list[list[str]] = []
        size = 0
        with self._on_disk() as path:
            for row in read_rows(path, [column, by] if by else [column]):
                rows.append(row.cells)
                size += sum(map(len, row.cells))
                if len(rows) > MAX_ROWS or size > MAX_BYTES:
                    raise InputError(TOO_LARGE)
        texts = [cells[0] for cells in rows]
        if not any(character.isalpha() for text in texts for character in text):
            raise InputError(
                f"There are no words in {f'the column “{column}”' if column else 'it'}."
            )
        return texts, pd.Series([cells[1] for cells in rows], name=by) if by else None

    @contextmanager
    def _on_disk(self) -> Iterator[Path]:
        """The file under a name of ours, while errors call it by the visitor's."""
        known = {*SUFFIXES, *COMPRESSIONS}
        suffixes = [each for each in Path(self.name.lower()).suffixes[-2:] if each in known]
        if not (set(suffixes) & set(SUFFIXES) and self.name.lower().endswith(suffixes[-1])):
            raise InputError(f"Can't read {self.name}: save it as one of {', '.join(SUFFIXES)}.")
        with TemporaryDirectory() as folder:
            path = Path(folder, "upload" + "".join(suffixes))
            path.write_bytes(self.content)
            try:
                yield path
            except InputError as error:
                raise InputError(str(error).replace(str(path), self.name)) from None


def framed(found: Themes, name: str) -> str:
    """The page in a frame that can't reach the app, and a link that saves it as `name`.html."""
    page = found.to_html()
    return markup.filled(
        "frame", page=page, data=base64.b64encode(page.encode()).decode(), name=name
    )
