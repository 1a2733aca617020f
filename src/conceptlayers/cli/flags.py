"""The arguments that several commands share."""

import argparse
from collections.abc import Callable
from pathlib import Path
from typing import Any

Add = Callable[..., Any]  # a parser's `add_argument`

FILES = "text lines, CSV, TSV, Excel, JSON, Parquet or a folder of .txt; - is standard input"


def fitting(add: Add, default_ontology: str) -> None:
    """What `attach` and `fit` both take."""
    add("--out", type=Path, required=True, help="the folder to save the model in")
    overwrite(add)
    column(add)
    add(
        "--model",
        default="sentence-transformers/all-MiniLM-L6-v2",
        help="an encoder, classifier, masked LM or decoder (default: %(default)s)",
    )
    add("--concepts", type=at_least(1), metavar="N", help="how many in all (default: 100)")
    add("--include", action="append", default=[], metavar="NAME", help="a concept; repeatable")
    definitions(add)
    add(
        "--ontology",
        default=default_ontology,
        metavar="texts|general|wordnet|wikipedia|FILE",
        help="where the other concepts come from: general is the packaged vocabulary, and a file "
        "has the columns parent and child (default: %(default)s)",
    )
    _repeated(add, "--prompt", ("NAME", "TEXT"), 'for an encoder such as E5: query "query: "')
    add("--seed", type=at_least(0), default=0)


def definitions(add: Add) -> None:
    about = "a concept with a definition; repeat a name to give it several examples"
    _repeated(add, "--define", ("NAME", "TEXT"), about)


def judge(add: Add) -> None:
    add(
        "--judge",
        metavar="ID|URL|none",
        help="who teaches your concepts: an NLI model, or the address of an OpenAI-compatible "
        "server, which is sent some passages (default: a small NLI model)",
    )
    judge_model(add)
    about = "the most that a chat model is asked for each concept (default: 200)"
    add("--questions", type=at_least(1), metavar="N", help=about)


def judge_model(add: Add) -> None:
    add("--judge-model", metavar="NAME", help="the chat model, if that server has several")


def sheets(add: Add) -> None:
    about = "a sheet from `check`, with yes or no under `answer`; repeatable"
    add("--answers", action="append", default=[], metavar="SHEET", help=about)


def contrasts(add: Add) -> None:
    about = "a concept of word pairs, as in gender he she; repeat a name for more pairs"
    _repeated(add, "--contrast", ("NAME", "WORD", "OTHER"), about)


def saved_model(add: Add, default: str | None = None) -> None:
    """The model may be left out if `default` says what stands in for it."""
    about = "a saved model or tagger: its folder, or its id on the hub"
    if default:
        add("source", metavar="model", nargs="?", help=f"{about} (default: {default})")
    else:
        add("source", metavar="model", help=about)
    add("--revision", help="with a hub id: a branch, a tag or a commit")


def other_folder(add: Add) -> None:
    add("--out", type=Path, help="where to save the changed model (default: in its own folder)")
    overwrite(add)


def overwrite(add: Add) -> None:
    add("--overwrite", action="store_true", help="replace another model that is saved in --out")


def column(add: Add) -> None:
    one_column(add, "--column", 'the column of the texts (default: "text", or the only one)')
    add("--encoding", help="the file's (default: UTF-8, UTF-16 or Windows-1252, as detected)")


def one_column(add: Add, flag: str, about: str) -> None:
    add(flag, action=_Once, metavar="COLUMN", help=about)


class _Once(argparse.Action):
    """Refuse a second column. argparse would forget the first in silence."""

    def __call__(self, parser: Any, options: Any, value: Any, flag: str | None = None) -> None:
        if getattr(options, self.dest) not in (None, value):
            raise argparse.ArgumentError(self, "takes one column; run the command once for each")
        setattr(options, self.dest, value)


def rows(add: Add) -> None:
    """The input of a command that writes rows for its rows."""
    add("file", nargs="?", default="-", help=f"{FILES}, and the default")
    column(add)
    about = "a column to carry over unchanged, such as an id; repeatable"
    add("--keep", action="append", default=[], metavar="COLUMN", help=about)


def recipe(add: Add) -> None:
    add("--recipe", choices=["tuned", "paper"], default="tuned", help="default: %(default)s")


def attenuate(add: Add) -> None:
    _amounts(add, "--attenuate", "FACTOR", "0 removes a concept, 1 keeps it, more stresses it")


def steer(add: Add) -> None:
    _amounts(add, "--steer", "STRENGTH", "1 moves towards a concept, and -1 away from it")


def at_least(lowest: int, kind: Callable[[str], float] = int) -> Callable[[str], float]:
    """An argument's type: a number that is `lowest` or more."""

    def number(text: str) -> float:
        value = kind(text)
        if not value >= lowest:
            raise argparse.ArgumentTypeError(f"must be {lowest} or more")
        if kind is int and value >= 2**63:
            raise argparse.ArgumentTypeError("must be less than 2**63")
        return value

    return number


def _repeated(add: Add, flag: str, parts: tuple[str, ...], about: str) -> None:
    add(flag, action="append", default=[], nargs=len(parts), metavar=parts, help=about)


def _amounts(add: Add, flag: str, noun: str, about: str) -> None:
    def amount(text: str) -> tuple[str, float]:
        name, _, value = text.rpartition("=")
        return name, float(value if name else "no name")

    metavar = f"NAME={noun}"
    add(
        flag, type=amount, action="append", default=[], metavar=metavar, help=f"{about}; repeatable"
    )
