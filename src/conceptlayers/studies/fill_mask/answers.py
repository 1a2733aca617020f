"""People's answers to ProtoQA's questions, and matching a completion to them."""

import json
import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

from conceptlayers.errors import InputError
from conceptlayers.fill_mask.words import STOP_WORDS, stem

# A question's clusters, each a count or a share of people, and the strings that they gave.
Clusters = list[tuple[float, list[str]]]


@dataclass(frozen=True)
class Question:
    """A masked sentence, with the answers that people gave to its question."""

    id: str
    sentence: str
    clusters: Clusters
    crowdsourced: bool  # Only there did people sort many strings into each cluster.

    @cached_property
    def words(self) -> dict[str, int]:
        """The cluster of each answer that is one word, once "a", "his" and the like are dropped.

        A word in two clusters goes to the larger.
        """
        found: dict[str, int] = {}
        for place, (_, answers) in sorted(enumerate(self.clusters), key=lambda c: -c[1][0]):
            for answer in answers:
                words = re.findall(r"[\w'-]+", answer.casefold())
                content = [word for word in words if word not in STOP_WORDS] or words
                if len(content) == 1:
                    found.setdefault(content[0], place)
        return found

    @cached_property
    def _stems(self) -> dict[str, int]:
        return {stem(word): place for word, place in reversed(self.words.items())}

    def match(self, word: str) -> int | None:
        """Find the cluster that has this word, or else another form of it."""
        return self.words.get(word.casefold(), self._stems.get(stem(word)))

    def coverage(self, guesses: Sequence[str]) -> float:
        """Return the share of people whose cluster some guess matches. A cluster counts once."""
        found = {self.match(guess) for guess in guesses}
        counts = [count for count, _ in self.clusters]
        return sum(count for place, count in enumerate(counts) if place in found) / sum(counts)


def read_answers(path: Path) -> dict[str, Clusters]:
    """Read each question's clusters from a file in ProtoQA's JSON Lines format."""
    found: dict[str, Clusters] = {}
    for number, line in enumerate(path.read_bytes().splitlines(), start=1):
        try:
            if line.strip():
                record = json.loads(line)
                clusters = record["answers"]["clusters"].values()
                found[record["metadata"]["id"]] = [
                    (int(c["count"]), c["answers"]) for c in clusters
                ]
        except (ValueError, KeyError, TypeError, AttributeError) as error:
            raise InputError(f"{path}, line {number}, is no ProtoQA record: {error!r}") from None
    return found


def hub_answers(rows: Iterable[dict[str, Any]]) -> dict[str, Clusters]:
    """Read each question's clusters from the hub's rows. Its two subsets name them differently."""
    found = {}
    for row in rows:
        clusters = row.get("answers-cleaned") or row["answer-clusters"]
        found[row["id"]] = list(zip(clusters["count"], clusters["answers"], strict=True))
    return found


def load_questions(folder: Path) -> list[Question]:
    """Read what the `questions` stage wrote."""
    records = json.loads((folder / "questions.json").read_text(encoding="utf-8"))
    return [Question(**record) for record in records]
