"""`themes` and `audit`, which sum up a file. Each checks it before torch is imported."""

import logging
from argparse import Namespace
from typing import TYPE_CHECKING, Any

from conceptlayers.cli import output
from conceptlayers.cli.inputs import load_model, load_tagger
from conceptlayers.cli.model_commands import judging, own_concepts
from conceptlayers.cli.text_commands import check_classifier
from conceptlayers.errors import InputError
from conceptlayers.formats.manifest import check_target, saved_manifest, writing
from conceptlayers.io.reading import read_rows

if TYPE_CHECKING:
    from conceptlayers.themes.result import Themes

logger = logging.getLogger(__name__)

_THEMES = 30


def themes(options: Namespace) -> None:
    output.check_path(options.out, options.file, (".html", ".csv"))
    own = own_concepts(options)
    given = {name: getattr(options, name) for name in ("concepts", "encoder", "seed")}
    fitting = {name: value for name, value in given.items() if value is not None}
    fitting |= judging(options)
    if options.source is not None and (own or fitting):
        raise InputError(
            "With --model, the themes are that model's concepts. Change them with `add` or `drop`."
        )
    if options.answers and options.source is None:
        raise InputError("--answers needs --model, the tagger for which the sheet was drawn.")
    if options.save:
        _check_save(options)
    for sheet in options.answers:
        output.check_path(options.out, sheet, (".html", ".csv"))
    texts, (by,) = _read(options, [options.by])
    sentiment = not options.no_sentiment and (options.sentiment_model or True)
    if options.source is not None:
        from conceptlayers.checking.sheets import answered, read_sheets

        sheets = read_sheets(options.answers)
        tagger = load_tagger(options)
        checks = [answered(tagger.sampling(name, texts), sheets[name]) for name in sheets]
        _report(tagger.themes(texts, by, sentiment=sentiment, checks=checks), options)
        return
    from conceptlayers.tagger.tagger import fit_and_summarise

    count = fitting.pop("concepts", _THEMES)
    tagger, found = fit_and_summarise(
        texts, by, count, own, sentiment, device=options.device, **fitting
    )
    if options.save:
        with writing(options.save):
            _check_save(options)  # Another command may have saved there during the fit.
            tagger.save_pretrained(options.save)
    _report(found, options)
    if options.save and not options.json:
        print(f"Saved a tagger with {len(tagger.concepts)} concepts in {options.save}.")


def _check_save(options: Namespace) -> None:
    """Refuse a --save that would replace anything, since a saved tagger may have been taught."""
    folder = options.save
    if options.source is not None:
        raise InputError("With --model no tagger is fitted, so there is none to --save.")
    if options.out and options.out.resolve().is_relative_to(folder.resolve()):
        raise InputError(f"{folder} can hold only the tagger. Name an --out outside it.")
    check_target(folder)
    if saved_manifest(folder):
        raise InputError(
            f"{folder} holds a saved tagger or model already. Use that with --model in place of "
            "--save, or name another folder."
        )


def audit(options: Namespace) -> None:
    output.check_path(options.out, options.file, (".html", ".csv"))
    if options.labels:
        check_classifier(options, "--labels")
    texts, (labels, by) = _read(options, [options.labels, options.by])
    model = load_model(options)
    found = model.audit(texts, labels, by=by, sentiment=options.sentiment)
    if truncated := sum(model.truncated(texts)):
        logger.warning("The model reads only the start of %d of %d texts.", truncated, len(texts))
    _report(found, options)


def _read(options: Namespace, names: list[str | None]) -> tuple[list[str], list[Any]]:
    """The file's texts, and the column of each name that is not `None`."""
    named = [name for name in names if name is not None]
    columns: list[list[str]] = [[] for _ in range(1 + len(named))]
    for row in read_rows(options.file, [options.column, *named], options.encoding):
        for column, cell in zip(columns, row.cells, strict=True):
            column.append(cell)
    texts, *others = columns
    if not any(map(str.strip, texts)):
        raise InputError("The input has no texts.")
    import pandas as pd

    cells = dict(zip(named, others, strict=True))
    return texts, [None if name is None else pd.Series(cells[name], name=name) for name in names]


def _report(found: "Themes", options: Namespace) -> None:
    if options.out:
        found.save(options.out)
    if options.json:
        print(found.table.reset_index().to_json(orient="records"))
        return
    print(found)
    print(
        f"Wrote {options.out}."
        if options.out
        else f"--out {options.command}.html has every theme, with plots and passages."
    )
