"""The commands that make a model's folder, or change its concepts."""

import json
import textwrap
from argparse import Namespace
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Any, cast

import conceptlayers
from conceptlayers.cli.inputs import form_of, load_whole, texts_of
from conceptlayers.errors import InputError
from conceptlayers.formats.card import fidelity_lines
from conceptlayers.formats.hub import is_hub_id
from conceptlayers.formats.manifest import answers_in, check_target, saved_manifest, writing
from conceptlayers.io.escaping import terminal

if TYPE_CHECKING:
    from conceptlayers.attachment.model import AttachedModel
    from conceptlayers.model import ConceptModel
    from conceptlayers.tagger.tagger import Tagger

_CONCEPTS = 100
_NAMES_SHOWN = 20


def attach(options: Namespace) -> None:
    _check_replaceable(options.out, options)
    texts = texts_of(options.file, options) if options.file else None
    own = own_concepts(options)
    if options.link_original:
        _check_linkable(options.model)
    # Without texts, no concepts can be discovered beside the user's own.
    count = options.concepts or (len(own) if own and texts is None else _CONCEPTS)
    model = conceptlayers.attach(
        options.model,
        texts,
        count,
        include=own,
        encoder=options.encoder,
        **_shared(options),
        **judging(options),
    )
    _save(model, options, link_original=options.link_original)
    _report_fit(model, options)


def fit(options: Namespace) -> None:
    _check_replaceable(options.out, options)
    texts = texts_of(options.file, options)
    model = conceptlayers.conceptualize(
        options.model,
        texts,
        options.concepts or _CONCEPTS,
        include=own_concepts(options),
        cut=options.cut,
        recipe=options.recipe,
        weld_tokens=options.weld_tokens,
        **_shared(options),
    )
    _save(model, options)
    _report_fit(model, options)


def add(options: Namespace) -> None:
    revision_target(options)
    concepts = own_concepts(options)
    if not concepts:
        raise InputError("Name at least one concept to add.")
    texts = texts_of(options.file, options) if options.file else None
    with revised(options) as model:
        model.add(concepts, texts, **judging(options))


def drop(options: Namespace) -> None:
    with revised(options) as model:
        model.drop(options.names)


def merge(options: Namespace) -> None:
    with revised(options) as model:
        model.merge(options.names, options.into)


def rename(options: Namespace) -> None:
    with revised(options) as model:
        model.rename({options.old: options.new})


@contextmanager
def revised(options: Namespace) -> Iterator["AttachedModel | Tagger"]:
    """Yield the saved model or tagger to be changed, then save it and say so.

    The folder is locked before it is loaded, so a second command starts from this one's result.
    """
    out = revision_target(options)
    with writing(out):
        revision_target(options)  # Another command may have saved there while this one waited.
        model = cast("AttachedModel | Tagger", load_whole(options))
        yield model
        model.save_pretrained(out, overwrite=options.overwrite)
    if options.json:
        print(json.dumps({"out": str(out), "concepts": model.concepts}))
    else:
        print(f"Saved {len(model.concepts)} concepts in {out}.")


def _shared(options: Namespace) -> dict[str, Any]:
    """The arguments that `attach` and `conceptualize` both take as they are."""
    given = {name: getattr(options, name) for name in ("ontology", "seed", "device")}
    return given | {"prompts": dict(options.prompt)}


def judging(options: Namespace) -> dict[str, Any]:
    """The arguments `judge` and `questions`, where the user gave them."""
    given = {"judge": judge_of(options), "questions": options.questions}
    return {name: value for name, value in given.items() if value is not None}


def judge_of(options: Namespace) -> Any:
    if not options.judge_model:
        return False if options.judge == "none" else options.judge
    if not str(options.judge).startswith("http"):
        raise InputError("--judge-model names a model on a server. Give its address as --judge.")
    return conceptlayers.ChatJudge(options.judge, options.judge_model)


def own_concepts(options: Namespace) -> dict[str, Any]:
    """The concepts that the user named, defined, or gave as pairs of words."""
    concepts: dict[str, Any] = {name: [name] for name in options.include}
    for name in dict(options.define):
        concepts[name] = [text for other, text in options.define if other == name]
    pairs = getattr(options, "contrast", [])
    for name, _, _ in pairs:
        concepts[name] = {word: other for owner, word, other in pairs if owner == name}
    return concepts


def _check_linkable(model: str) -> None:
    if Path(model).expanduser().is_dir():
        raise InputError("--link-original needs a hub id, and --model is a folder.")
    from conceptlayers.backbones.loading import kind_of
    from conceptlayers.backbones.repositories import check_linkable

    if kind_of(model) == "sentence_encoder":
        raise InputError("A sentence encoder is saved with its settings, so drop --link-original.")
    check_linkable(model)


def revision_target(options: Namespace) -> Path:
    """The folder for a changed model. This refuses what it can before anything is read."""
    if not options.out and is_hub_id(options.source):
        raise InputError(f"{options.source} is on the hub, so name a folder for it with --out.")
    out: Path = options.out or options.model
    if out.resolve() == Path(options.model).resolve():
        check_target(out)
    else:
        _check_replaceable(out, options)
    return out


def _check_replaceable(out: Path, options: Namespace) -> None:
    """Refuse to save over anything but a model, and over one that holds a person's work."""
    check_target(out)
    replaced = None if options.overwrite else saved_manifest(out)
    if replaced and answers_in(replaced):
        raise InputError(
            f"{out} holds another model, whose lessons would be lost. Name another --out, or pass "
            "--overwrite."
        )
    if replaced and "source" in options and form_of(options) == "tagger" != replaced["form"]:
        raise InputError(f"{out} holds a model, which a tagger would replace. Name another --out.")


def _save(model: "ConceptModel", options: Namespace, **how: Any) -> None:
    with writing(options.out):
        _check_replaceable(options.out, options)  # It may have been taught during the fit.
        model.save_pretrained(options.out, overwrite=options.overwrite, **how)


def _report_fit(model: "ConceptModel", options: Namespace) -> None:
    concepts = model.concepts
    if options.json:
        print(
            json.dumps({"out": str(options.out), "concepts": concepts, "fidelity": model.fidelity})
        )
        return
    print(f"Saved {len(concepts)} concepts in {options.out}. Its README.md lists them.")
    names = ", ".join(concepts[:_NAMES_SHOWN]) + ", ..." * (len(concepts) > _NAMES_SHOWN)
    print(textwrap.fill(terminal(names), 100), *fidelity_lines(model.fidelity), sep="\n")
