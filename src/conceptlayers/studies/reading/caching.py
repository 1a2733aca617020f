"""Models that answer no question twice, so that a design can be tried again and again."""

import json
import sqlite3
from collections.abc import Callable, Sequence
from pathlib import Path

import numpy as np

from conceptlayers.hardware import Precision
from conceptlayers.tagging.arrays import Floats
from conceptlayers.tagging.encoder import TransformerEncoder
from conceptlayers.tagging.nli import NliJudge


class VectorCache:
    """A vector for each string, in an SQLite file or, without one, in memory."""

    def __init__(self, file: Path | None = None) -> None:
        self._database = sqlite3.connect(file or ":memory:", timeout=600)
        self._database.execute("CREATE TABLE IF NOT EXISTS vectors (key PRIMARY KEY, vector)")

    def get(self, keys: Sequence[str], compute: Callable[[list[str]], Floats]) -> Floats:
        """The (keys, size) vectors. `compute` makes those of the keys that are new."""
        query = "SELECT vector FROM vectors WHERE key = ?"
        found = {key: self._database.execute(query, [key]).fetchone() for key in keys}
        if new := [key for key, row in found.items() if row is None]:
            made = {key: each.tobytes() for key, each in zip(new, compute(new), strict=True)}
            with self._database:
                self._database.executemany("REPLACE INTO vectors VALUES (?, ?)", made.items())
            found |= {key: [vector] for key, vector in made.items()}
        return np.stack([np.frombuffer(found[key][0], np.float32) for key in keys])


class CachedEncoder(TransformerEncoder):
    def __init__(self, source: str, device: str, file: Path | None = None) -> None:
        super().__init__(source, device=device)
        self._cache = VectorCache(file)

    def _embeddings(self, texts: Sequence[str], precision: Precision) -> Floats:
        embed = super()._embeddings

        def compute(keys: list[str]) -> Floats:
            return embed([key.removeprefix(f"{precision} ") for key in keys], precision)

        keys = [f"{precision} {text}" for text in texts]
        return self._cache.get(keys, compute) if keys else embed(texts, precision)


class CachedJudge(NliJudge):
    def __init__(self, source: str, device: str, file: Path | None = None) -> None:
        super().__init__(source, device)
        self._cache = VectorCache(file)

    def entails(self, pairs: Sequence[tuple[str, str]]) -> Floats:
        entails = super().entails

        def compute(keys: list[str]) -> Floats:
            return entails([tuple(json.loads(key)) for key in keys])

        return (
            self._cache.get([*map(json.dumps, pairs)], compute)[:, 0] if pairs else entails(pairs)
        )
