"""A check as a CSV sheet for a person. It doesn't show what the tagger said.

Each row's `id` holds its text's place and the check's fingerprint. So rows can be sorted or left
blank, and a spreadsheet may respell the texts, without any answer going to the wrong text.
"""

import csv
import io
import re
from collections import defaultdict
from collections.abc import Iterable, Mapping
from dataclasses import dataclass

from conceptlayers.backbones.texts import joined
from conceptlayers.checking.result import Check
from conceptlayers.checking.sampling import Sampling, check_fingerprint
from conceptlayers.errors import InputError
from conceptlayers.io.answers import parse_answer
from conceptlayers.io.escaping import spreadsheet
from conceptlayers.io.reading import read_rows
from conceptlayers.ontology.descriptions import name_key

# It starts with a word, so that no spreadsheet takes it for a number or a date.
_ID = re.compile(r"text-(\d{1,12})-([0-9a-f]+-[0-9a-f]+)")
_LONGEST_CELL = 32_000  # characters, about all that Excel holds
_WORDS = {True: "yes", False: "no", None: ""}


@dataclass(frozen=True)
class Answer:
    where: str  # its file and line
    row: int
    fingerprint: str
    is_yes: bool


def sheet(sampling: Sampling, count: int, answers: Mapping[int, bool]) -> str:
    """The first `count` texts to ask about, with all answers that there are already."""
    written = io.StringIO()
    written.write("\N{ZERO WIDTH NO-BREAK SPACE}")  # Without it, Excel doesn't read UTF-8.
    writer = csv.writer(written, lineterminator="\n", quoting=csv.QUOTE_ALL)
    writer.writerow(["concept", "text", "answer", "id"])
    for row in dict.fromkeys([*answers, *sampling.drawn(count)]):
        cells = map(spreadsheet, [sampling.concept, joined(sampling.texts[row])[:_LONGEST_CELL]])
        writer.writerow(
            [*cells, _WORDS[answers.get(row)], f"text-{row + 1}-{sampling.fingerprint}"]
        )
    return written.getvalue()


def read_sheets(files: Iterable[str]) -> dict[str, list[Answer]]:
    """The answers of some sheets, by the `name_key` of their concept."""
    answers = defaultdict(list)
    for file in files:
        is_empty = True
        for where, (concept, cell, identity) in read_rows(file, ["concept", "answer", "id"]):
            if (is_yes := parse_answer(cell, where)) is None:
                continue
            if not (parts := _ID.fullmatch(identity.strip().lower())):
                raise InputError(f"{where}: the id {identity!r:.50} is not one that `check` wrote")
            answer = Answer(where, int(parts[1]) - 1, parts[2], is_yes)
            answers[name_key(concept)].append(answer)
            is_empty = False
        if is_empty:
            raise InputError(f"{file} has no answers. Put yes or no under 'answer'.")
    return dict(answers)


def answered(sampling: Sampling, answers: Iterable[Answer]) -> Check:
    """The check that a concept's answers give. They must have been drawn by this sampling."""
    given: dict[int, bool] = {}
    for answer in answers:
        check_fingerprint(answer.fingerprint, sampling.fingerprint, f"{answer.where}: the sheet")
        if given.setdefault(answer.row, answer.is_yes) != answer.is_yes:
            raise InputError(f"{answer.where}: another row has the opposite answer for this text")
    return sampling.check(given)
