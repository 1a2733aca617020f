"""The commands `doubtful`, which writes passages to be judged, and `teach`, which reads them."""

import json
import logging
from argparse import Namespace
from collections.abc import Sequence
from contextlib import nullcontext
from pathlib import Path

from conceptlayers.cli import output, tables
from conceptlayers.cli.inputs import load_tagger, texts_of
from conceptlayers.cli.model_commands import revised, revision_target
from conceptlayers.cli.tagging import MENTION_COLUMNS
from conceptlayers.errors import InputError
from conceptlayers.io.answers import parse_answer
from conceptlayers.io.columns import find_column, fold, listed
from conceptlayers.io.files import atomic_path
from conceptlayers.io.reading import column_names, read_rows

logger = logging.getLogger(__name__)

_ANSWER_NAMES = ("answer", "label", "judgement", "judgment", "verdict", "correct", "relevant")
_NO_ANSWER_NAMES = {*MENTION_COLUMNS, "sentiment", "text", "id"}


def doubtful(options: Namespace) -> None:
    output.check_path(options.out, options.file, (".csv", ".jsonl"))
    output.check_new_sheet(options.out)
    texts = texts_of(options.file, options)
    asked = load_tagger(options).doubtful(options.concept, texts, options.top).assign(answer="")
    suffix = tables.suffix_for(options.out, options.json)
    with atomic_path(options.out) if options.out else nullcontext() as draft:
        tables.write(iter([tables.as_table(asked)]), draft, suffix)
    if options.out and options.json:
        print(json.dumps({"out": str(options.out), "rows": len(asked)}))
    elif options.out:
        print(f"Wrote {len(asked)} passages to {options.out}. Answer each with yes or no there.")


def teach(options: Namespace) -> None:
    revision_target(options)
    yes, no = _judged(options)
    with revised(options) as model:
        model.teach(options.concept, yes, no)
    if not options.json:
        print(f"It has added {len(yes)} yes and {len(no)} no to what it had learnt.")


def _judged(options: Namespace) -> tuple[list[str], list[str]]:
    """The texts of a file that were answered with yes, and those with no."""
    file = options.file
    if file == "-" or Path(file).is_fifo():
        raise InputError("Name a file of judged texts: a pipe won't do.")
    names = column_names(file, options.encoding)
    text = options.column or find_column(names, "passage", file) or "text"
    answer = options.answers or _answer_column(names, text, options.concept, file)
    concept = find_column(names, "concept", file)
    yes: list[str] = []
    no: list[str] = []
    others = 0
    for where, cells in read_rows(file, [text, answer, *filter(None, [concept])], options.encoding):
        if not cells[1].strip():
            continue
        if concept and fold(cells[2]) != fold(options.concept):
            others += 1
        elif not cells[0].strip():
            raise InputError(f"{where}: there is an answer, but no text")
        else:
            (yes if parse_answer(cells[1], where) else no).append(cells[0])
    if not (yes or no):
        raise InputError(
            f"{file} has no answers about {options.concept!r}. Put yes or no under {answer!r}."
        )
    if others:
        logger.warning("%d answers are about other concepts, and were left out.", others)
    return yes, no


def _answer_column(names: Sequence[str], text: str, concept: str, file: str) -> str:
    """The column that has a usual name or the concept's, or else the only other one."""
    if not find_column(names, text, file):
        raise InputError(
            f"{file} has no column {text!r}; pass --column with one of {listed(names)}"
        )
    others = [name for name in names if fold(name) not in {*_NO_ANSWER_NAMES, fold(text)}]
    for wanted in ({"answer"}, {*_ANSWER_NAMES, fold(concept)}, {*map(fold, others)}):
        found = [name for name in others if fold(name) in wanted]
        if len(found) == 1:
            return found[0]
    if not others:
        raise InputError(f"{file} has no column of answers; add one named 'answer'")
    raise InputError(f"{file}: which column has the answers? Pass --answers with {listed(others)}")
