"""The command's arguments and their help."""

import argparse
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any, NoReturn

from conceptlayers.cli import flags
from conceptlayers.cli.flags import FILES, Add, at_least
from conceptlayers.io.files import output_path

_LIMITS = "A text may have 1,000,000 characters. The model reads its start, and says if it cut any."
_FEWEST = "It needs 50 or more different texts."
_RESUMES = "After a kill, the same command with --out goes on where it stopped."
_ANSWERS = "An answer is yes, y, true, 1 or x, or else no, n, false or 0. Empty ones are skipped."
_BERT = "google-bert/bert-base-uncased"


class _Parser(argparse.ArgumentParser):
    def __init__(self, **options: Any) -> None:
        super().__init__(allow_abbrev=False, **options)  # A new flag would make one ambiguous.

    def error(self, message: str) -> NoReturn:
        self.exit(2, f"Error: {message}. See {self.prog} --help.\n")


def parse(arguments: Sequence[str]) -> argparse.Namespace:
    root = _Parser(prog="conceptlayers", description="Named concepts inside language models.")
    commands = root.add_subparsers(required=True, metavar="command", dest="command")
    described: dict[str, tuple[Callable[[Add], None], str, str | None]] = {
        "themes": (_themes, "show what a file's texts are about, and who differs", _FEWEST),
        "attach": (_attach, "give a model the concepts of your texts, with no training", _FEWEST),
        "add": (_add, "add concepts to a tagger or an attached model", None),
        "drop": (_drop, "remove concepts from a tagger or an attached model", None),
        "rename": (_rename, "rename a concept of a tagger or an attached model", None),
        "merge": (_merge, "merge concepts of a tagger or an attached model", None),
        "tag": (_tag, "write the concepts that each text of a file mentions", _RESUMES),
        "doubtful": (_doubtful, "write the passages most worth judging for `teach`", None),
        "teach": (_teach, "correct a concept from a file of judged texts", _ANSWERS),
        "check": (_check, "measure a concept's precision, recall and true share", None),
        "fit": (_fit, "weld a bottleneck of concepts into a model, as in the paper", _FEWEST),
        "explain": (_explain, "show texts' concepts, and the words behind them", _LIMITS),
        "audit": (_audit, "show what is in a file, and what drives a model on it", _LIMITS),
        "encode": (_encode, "write a row of numbers for each row of a file", _LIMITS),
        "generate": (_generate, "continue a prompt, steered by concepts", None),
        "complete": (_complete, "fill a [MASK] with ranked concepts", None),
        "export": (_export, "write ONNX, or a control vector", "It needs the onnx or gguf extra."),
        "app": (_app, "explore a model or a tagger in a browser", "It needs the app extra."),
    }
    for name, (declare, about, note) in described.items():
        add = commands.add_parser(name, help=about, description=about, epilog=note).add_argument
        declare(add)
        if name != "export":
            add("--device", default="auto", help="cpu, cuda or mps (default: the best there is)")
        if name != "app":
            add("--json", action="store_true", help="print JSON")
    # Only a command's own parser lets options come before its texts or its file.
    if arguments and arguments[0] in described:
        options = argparse.Namespace(command=arguments[0])
        return commands.choices[arguments[0]].parse_intermixed_args(arguments[1:], options)
    return root.parse_args(arguments)


def _attach(add: Add) -> None:
    add("file", nargs="?", help=f"{FILES}. A decoder needs none")
    flags.fitting(add, default_ontology="texts")
    flags.contrasts(add)
    flags.judge(add)
    add(
        "--encoder",
        metavar="ID",
        help="the sentence encoder that a model borrows if it is none itself "
        "(default: all-MiniLM-L6-v2, for English)",
    )
    add("--link-original", action="store_true", help="name the model's hub id, and don't copy it")


def _add(add: Add) -> None:
    flags.saved_model(add)
    add("include", nargs="*", metavar="NAME", help="a concept")
    flags.definitions(add)
    flags.contrasts(add)
    flags.judge(add)
    add("--file", help="texts like those of the fit, with which a concept scores better")
    flags.column(add)
    flags.other_folder(add)


def _drop(add: Add) -> None:
    flags.saved_model(add)
    add("names", nargs="+", metavar="NAME")
    flags.other_folder(add)


def _rename(add: Add) -> None:
    flags.saved_model(add)
    add("old", metavar="OLD")
    add("new", metavar="NEW")
    flags.other_folder(add)


def _merge(add: Add) -> None:
    flags.saved_model(add)
    add("names", nargs="+", metavar="NAME", help="two or more concepts")
    add("--into", required=True, metavar="NAME", help="what to call the joined concept")
    flags.other_folder(add)


def _tag(add: Add) -> None:
    flags.saved_model(add)
    flags.rows(add)
    add("--out", type=Path, help="a .parquet, .csv or .jsonl file (default: CSV, printed)")
    add("--fast", action="store_true", help="use static embeddings: for millions of texts")
    add("--mentions", action="store_true", help="a row for each passage and concept, not each text")
    add("--jobs", type=at_least(1), metavar="N", help="processes (default: one for each core)")


def _doubtful(add: Add) -> None:
    flags.saved_model(add)
    add("concept")
    add("file", help=FILES)
    flags.column(add)
    add("--top", type=at_least(1), default=20, metavar="N", help="how many (default: 20)")
    add("--out", type=Path, help="a new .csv or .jsonl file (default: CSV, printed)")


def _teach(add: Add) -> None:
    flags.saved_model(add)
    add("concept")
    add("file", help='a table with a column "passage" or "text", and one of answers')
    flags.column(add)
    flags.one_column(add, "--answers", 'default: "answer", or the only other column')
    flags.other_folder(add)


def _check(add: Add) -> None:
    flags.saved_model(add)
    add("concept")
    add("file", help=FILES)
    flags.column(add)
    add("--out", type=Path, help="a new .csv sheet of texts to answer, with any --answers kept")
    flags.sheets(add)
    add("-n", "--n", type=at_least(1), default=100, help="texts to ask about (default: 100)")
    about = "in place of a person: an OpenAI-compatible server's address, or an NLI model"
    add("--judge", metavar="URL|ID", help=about)
    flags.judge_model(add)


def _fit(add: Add) -> None:
    add("file", help=FILES)
    flags.fitting(add, default_ontology="general")
    add("--cut", type=int, action="append", help="after so many blocks (default: all but one)")
    flags.recipe(add)
    add("--weld-tokens", type=at_least(1), default=800_000, metavar="N", help="default: 800000")


def _explain(add: Add) -> None:
    flags.saved_model(add)
    add("text", nargs="*", help="without any, texts come from --file or standard input")
    add("--file", help=FILES)
    flags.column(add)
    add("--top", type=at_least(1), default=5, metavar="N", help="concepts to show (default: 5)")


def _audit(add: Add) -> None:
    flags.saved_model(add)
    add("file", help=FILES)
    flags.column(add)
    flags.one_column(add, "--labels", "the right answers, to find where a classifier errs")
    _page(add)
    add("--sentiment", action="store_true", help="also count each concept's praise and complaints")


def _themes(add: Add) -> None:
    add("file", help=FILES)
    flags.column(add)
    _page(add)
    add("--concepts", type=at_least(1), metavar="N", help="how many themes (default: 30)")
    add("--include", action="append", default=[], metavar="NAME", help="a theme; repeatable")
    flags.definitions(add)
    flags.judge(add)
    add("--encoder", metavar="ID", help="a sentence encoder (default: all-MiniLM-L6-v2, English)")
    add("--seed", type=at_least(0))
    add("--save", type=output_path, metavar="FOLDER", help="keep the tagger, in a new folder")
    add("--model", dest="source", metavar="FOLDER", help="use a saved tagger or attached model")
    flags.sheets(add)
    add("--revision", help="with a hub id as --model: a branch, a tag or a commit")
    add(
        "--sentiment-model", metavar="ID", help="another classifier, to judge praise and complaints"
    )
    add("--no-sentiment", action="store_true", help="only count, with no tone and no key points")


def _page(add: Add) -> None:
    flags.one_column(add, "--by", "categories, numbers or dates by which to compare the texts")
    add("--out", type=Path, help="a .html page, or the table as .csv")


def _encode(add: Add) -> None:
    flags.saved_model(add)
    flags.rows(add)
    add("--out", type=Path, help="a .npy, .parquet, .csv or .jsonl file (default: CSV, printed)")
    add(
        "--values",
        choices=["embeddings", "scores", "predictions"],
        default="embeddings",
        help="concept scores, or a classifier's probabilities (default: %(default)s)",
    )
    flags.attenuate(add)
    flags.steer(add)
    add("--prompt-name", metavar="NAME", help="one of the encoder's prompts")


def _generate(add: Add) -> None:
    flags.saved_model(add)
    add("prompt", help="the text to continue")
    flags.steer(add)
    add("--chat", action="store_true", help="send the prompt as a user's message to a chat model")
    add("--compare", action="store_true", help="also show the unsteered text, from the same seed")
    add("--max-new-tokens", type=at_least(1), default=64, metavar="N", help="default: 64")
    add("--temperature", type=at_least(0, float), default=0.8, help="0 is greedy (default: 0.8)")
    add("--top-k", type=at_least(1), default=20, metavar="N", help="default: 20")
    add("--seed", type=at_least(0), default=0)


def _complete(add: Add) -> None:
    add("sentence", help='such as "I squeezed myself into the [MASK]."')
    add("--model", default=_BERT, help="a masked LM, plain or fitted (default: %(default)s)")
    flags.recipe(add)
    add(
        "--paraphrases",
        default="default",
        metavar="auto|none|FILE",
        help="from a local instruction model, none, or from a JSON file "
        "(default: auto for the paper recipe, else none)",
    )
    add(
        "--distance",
        type=at_least(0, float),
        help="larger for coarser concepts, 0 for single words",
    )
    add("--top", type=at_least(1), default=10, metavar="N", help="concepts to show (default: 10)")
    flags.attenuate(add)


def _export(add: Add) -> None:
    flags.saved_model(add)
    add("--out", type=Path, required=True, help="a .onnx file, or with --gguf a .gguf file")
    add("--int8", action="store_true", help="quantise the blocks: faster on a CPU, and less exact")
    add("--gguf", action="store_true", help="write --steer as a control vector for llama.cpp")
    flags.steer(add)


def _app(add: Add) -> None:
    flags.saved_model(add, default="a built-in example")
    add(
        "--texts",
        metavar="FILE",
        help="to teach on, to audit, and for an encoder to search; a random 5,000 are used",
    )
    flags.column(add)
    add("--masked-lm", help=f"to fill a mask, unless the model is one (default: {_BERT})")
    add("--port", type=int, help="default: 7860, or the next that is free")
