"""The command `check`, which writes a sheet of texts to answer, and measures a concept by it."""

import json
import math
from argparse import Namespace
from typing import TYPE_CHECKING

from conceptlayers.cli import output
from conceptlayers.cli.inputs import load_tagger, texts_of
from conceptlayers.cli.model_commands import judge_of
from conceptlayers.errors import InputError
from conceptlayers.io.files import write_text
from conceptlayers.ontology.descriptions import name_key

if TYPE_CHECKING:
    from conceptlayers.checking.result import Check


def check(options: Namespace) -> None:
    from conceptlayers.checking import sheets

    _check_options(options)
    answers = sheets.read_sheets(options.answers)
    if others := answers.keys() - {name_key(options.concept)}:
        raise InputError(f"The answers are about {min(others)!r}, and not {options.concept!r}.")
    texts = list(texts_of(options.file, options))
    tagger = load_tagger(options)
    if options.judge:
        _report(tagger.check(options.concept, texts, judge=judge_of(options), n=options.n), options)
        return

    sampling = tagger.sampling(options.concept, texts)
    given: dict[int, bool] = {}
    if answers:
        result = sheets.answered(sampling, answers[name_key(options.concept)])
        given = dict(zip(result.answers["row"], result.answers["answer"], strict=True))
        _report(result, options)
    if options.out:
        count = len(given) + options.n
        write_text(options.out, sheets.sheet(sampling, count, given))
        if not options.json:
            print(f"Wrote {options.out}. Answer yes or no there, from the top. You may stop early.")
        elif not answers:
            print(json.dumps({"out": str(options.out), "rows": len(sampling.drawn(count))}))


def _check_options(options: Namespace) -> None:
    if bool(options.judge) == bool(options.out or options.answers):
        raise InputError(
            "Give --out to write a sheet, --answers to read one, or else --judge to ask a model."
        )
    output.check_path(options.out, options.file, (".csv",))
    output.check_new_sheet(options.out)


def _report(result: "Check", options: Namespace) -> None:
    if not options.json:
        print(result)
        return
    figures = {
        name: None if math.isnan(value) else value
        for name, value in vars(result).items()
        if isinstance(value, float)
    }
    mistakes = {"missed": result.missed, "wrongly_tagged": result.wrongly_tagged}
    about = {"concept": result.concept, "answers": len(result.answers)}
    print(json.dumps(about | figures | mistakes))
