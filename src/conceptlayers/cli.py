"""The `conceptlayers` command. Heavy imports wait until the arguments are known to be good."""

import argparse
import json
import os
import sys
from collections.abc import Sequence

from conceptlayers.errors import InputError
from conceptlayers.fill_mask.sentences import checked


def main(arguments: Sequence[str] | None = None) -> int:
    options = _parser().parse_args(arguments)
    try:
        options.command(options)
    except InputError as error:
        print(f"Error: {error}", file=sys.stderr)
        return 1
    return 0


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        "conceptlayers", description="Named concepts in language models."
    )
    commands = parser.add_subparsers(required=True, metavar="command")
    about = "fill a [MASK] with ranked concepts"
    complete = commands.add_parser("complete", help=about, description=about)
    complete.set_defaults(command=_complete)
    add = complete.add_argument
    add("sentence", help='such as "I squeezed myself into the [MASK]."')
    add(
        "--model",
        default="google-bert/bert-base-uncased",
        help="a masked LM (default: %(default)s)",
    )
    add("--recipe", choices=["tuned", "paper"], default="tuned", help="default: %(default)s")
    add(
        "--paraphrases",
        default="auto",
        metavar="auto|none|FILE",
        help="from a local instruction model (default), none, or from a JSON file",
    )
    add(
        "--cut",
        type=float,
        metavar="DISTANCE",
        help="larger for coarser concepts, 0 for single words",
    )
    add(
        "--top", type=int, default=10, metavar="N", help="concepts to show, 0 for all (default: 10)"
    )
    add("--device", default="auto", help="cpu, cuda or mps (default: the best there is)")
    add("--json", action="store_true", help="print a list of {label, words, weight}")
    return parser


def _complete(options: argparse.Namespace) -> None:
    sentence = checked(options.sentence)
    for name in ("top", "cut"):
        if not (getattr(options, name) or 0) >= 0:
            raise InputError(f"--{name} must be 0 or more.")
    if not sys.stderr.isatty():
        os.environ.setdefault("HF_HUB_DISABLE_PROGRESS_BARS", "1")
    from conceptlayers.fill_mask.pipeline import ConceptFillMask

    paraphrases = None if options.paraphrases.lower() == "none" else options.paraphrases
    ranking = ConceptFillMask(
        options.model, recipe=options.recipe, paraphrases=paraphrases, device=options.device
    )(sentence)
    concepts = (ranking if options.cut is None else ranking.cut(options.cut))[: options.top or None]
    if options.json:
        print(
            json.dumps([{"label": c.label, "words": c.words, "weight": c.weight} for c in concepts])
        )
        return
    width = max((len(concept.label) for concept in concepts), default=0)
    lines = [f"{c.weight:.3f}  {c.label:{width}}  {', '.join(c.words)}" for c in concepts]
    print("\n".join(lines) or "No completion was left.")
