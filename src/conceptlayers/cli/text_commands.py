"""The commands that use a saved model. Each checks its files before it pays for importing torch."""

import heapq
import json
import logging
import random
from argparse import Namespace
from collections.abc import Callable, Iterator
from dataclasses import asdict
from importlib.util import find_spec
from typing import Any

import conceptlayers
from conceptlayers.cli import output, tables
from conceptlayers.cli.inputs import (
    batches_of,
    form_of,
    load_model,
    load_tagger,
    load_whole,
    texts_of,
)
from conceptlayers.errors import InputError
from conceptlayers.explanation import Explanation
from conceptlayers.fill_mask.sentences import checked
from conceptlayers.formats.manifest import read_manifest
from conceptlayers.io.batches import count_rows
from conceptlayers.io.escaping import terminal
from conceptlayers.io.files import atomic_path
from conceptlayers.io.progress import progress_bar, silenced

logger = logging.getLogger(__name__)

_BATCH = (1024, 5_000_000)  # the most rows and characters
_APP_TEXTS = 5000


def explain(options: Namespace) -> None:
    if options.text and options.file:
        raise InputError("Give texts or --file, not both.")
    texts = options.text or texts_of(options.file or "-", options)
    if form_of(options) == "bottleneck":
        model = load_model(options)
        explanations: Iterator[Explanation] = (model.explain(text, options.top) for text in texts)
    else:
        explanations = load_tagger(options).explanations(texts, options.top)
    with silenced():  # A progress bar would be mixed into the output.
        if options.json:
            output.print_json(map(asdict, explanations))
            return
        for place, explanation in enumerate(explanations):
            print("\n" * bool(place) + terminal(explanation.text), explanation, sep="\n")


def encode(options: Namespace) -> None:
    output.check_path(options.out, options.file, (".npy", *tables.SUFFIXES))
    tables.check_names(options.keep, [])
    edit: dict[str, Any] = {"attenuate": dict(options.attenuate), "steer": dict(options.steer)}
    if options.values == "scores" and any(edit.values()):
        raise InputError("Scores are read before an intervention, so an edit changes none.")
    if options.values != "embeddings" and options.prompt_name:
        raise InputError("--prompt-name is for embeddings.")
    if options.values == "predictions":
        check_classifier(options, "--values predictions")
    suffix = tables.suffix_for(options.out, options.json)
    batches = batches_of(options, suffix, *_BATCH)
    model = load_model(options)
    prompt = {"prompt_name": options.prompt_name} if options.prompt_name else {}
    if prompt and options.prompt_name not in (known := getattr(model, "prompts", {})):
        raise InputError(f"The model has no prompt {options.prompt_name!r}, only {[*known]}.")
    outputs: dict[str, Callable[[list[str]], Any]] = {
        "embeddings": lambda part: model.encode(part, **edit, **prompt),
        "scores": model.concept_scores,
        "predictions": lambda part: model.predict(part, **edit),
    }
    counts = {"rows": 0, "truncated": 0}

    def parts() -> Iterator[Any]:
        with progress_bar("encoding", count_rows(options.file), "text") as bar:
            for texts, kept in batches:
                with silenced():
                    rows = outputs[options.values](texts)
                yield tables.beside(kept, tables.as_table(rows))
                counts["rows"] += len(texts)
                counts["truncated"] += sum(model.truncated(texts))
                bar.update(len(texts))

    if options.out:
        with atomic_path(options.out) as draft:
            tables.write(parts(), draft, suffix)
    elif options.json and options.values == "embeddings" and not options.keep:
        output.print_json([*row.values()] for part in parts() for row in part.to_pylist())
    else:
        tables.write(parts(), None, suffix)
    if counts["truncated"]:
        logger.warning("%(truncated)d of %(rows)d texts were truncated.", counts)
    if options.out:
        summary = {"out": str(options.out), **counts}
        print(
            json.dumps(summary) if options.json else "Wrote {rows} rows to {out}.".format(**summary)
        )


def check_classifier(options: Namespace, flag: str) -> None:
    kind = read_manifest(options.model)["kind"].replace("_", " ")
    if kind == "token classifier":
        raise InputError("A token classifier predicts for words. Use `predict` in Python.")
    if kind != "classifier":
        raise InputError(f"Only a classifier takes {flag}, and this is a {kind}.")


def complete(options: Namespace) -> None:
    sentence = checked(options.sentence)
    paraphrases = None if options.paraphrases.lower() == "none" else options.paraphrases
    ranking = conceptlayers.ConceptFillMask(
        options.model, recipe=options.recipe, paraphrases=paraphrases, device=options.device
    )(sentence, attenuate=dict(options.attenuate))
    if options.distance is not None:
        ranking = ranking.cut(options.distance)
    concepts = ranking[: options.top]
    if options.json:
        output.print_json(
            {"label": c.label, "words": c.words, "weight": c.weight} for c in concepts
        )
        return
    width = max((len(concept.label) for concept in concepts), default=0)
    lines = [f"{c.weight:.3f}  {c.label:{width}}  {', '.join(c.words)}" for c in concepts]
    print("\n".join(lines) or "No completion was left.")


def export(options: Namespace) -> None:
    output.check_path(options.out, options.source, (".onnx", ".gguf"))
    if options.gguf and options.out.suffix.lower() != ".gguf":
        raise InputError(f"With --gguf, --out must end in .gguf, not {options.out}.")
    model = load_model(options)
    differences = model.export(options.out, int8=options.int8, steer=dict(options.steer) or None)
    listed = ", ".join(f"{name} {largest:.1g}" for name, largest in differences.items())
    if options.json:
        print(json.dumps({"out": str(options.out), "max_difference": differences}))
    elif differences:
        print(f"Wrote {options.out}. Its largest differences from the model: {listed}.")
    else:
        print(f"Wrote {options.out}. Give it to llama.cpp with --control-vector.")


def app(options: Namespace) -> None:
    if not find_spec("gradio"):
        raise InputError("The app needs the `app` extra: pip install '.[app]' in the checkout.")
    texts = None
    if options.texts:
        texts = _sample(filter(None, texts_of(options.texts, options)), _APP_TEXTS)
    from conceptlayers.app.example import example_model, example_texts
    from conceptlayers.app.page import start

    example = options.source is None
    if example:
        logger.warning("No folder was named, so the page starts on its built-in example.")
        texts = texts or example_texts()
    model = example_model(options.device) if example else load_whole(options)
    start(model, texts, options.masked_lm, options.port, example, options.device).block_thread()


def _sample(texts: Iterator[str], size: int) -> list[str]:
    """Random texts in their own order, and the same each time. A file's first may be all alike."""
    draw = random.Random(0).random
    drawn = heapq.nsmallest(size, enumerate(texts), key=lambda _: draw())
    return [text for _, text in sorted(drawn)]
