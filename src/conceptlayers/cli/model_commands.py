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
from conceptlayers.formats.manifest import check_target, saved_manifest, writing
from conceptlayers.io.escaping import terminal

if TYPE_CHECKING:
    from conceptlayers.attachment.model import AttachedModel
    from conceptlayers.model import ConceptModel
    from conceptlayers.tagger.tagger import Tagger

_CONCEPTS = 100
_NAMES_SHOWN = 20


def attach(options: Namespace) -> None:
    check_target(options.out)
    texts = texts_of(options.file, options) if options.file else None
    own = own_concepts(options)
    if options.link_original:
        _check_linkable(options.model)
    # Without texts, no concepts can be discovered beside the user's own.
    count = options.concepts or (len(own) if own and texts is None else _CONCEPTS)
    model = conceptlayers.attach(
        options.model, texts, count, include=own, encoder=options.encoder, **_shared(options)
    )
    model.save_pretrained(options.out, link_original=options.link_original)
    _report_fit(model, options)


def fit(options: Namespace) -> None:
    check_target(options.out)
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
    model.save_pretrained(options.out)
    _report_fit(model, options)


def add(options: Namespace) -> None:
    revision_target(options)
    concepts = own_concepts(options)
    if not concepts:
        raise InputError("Name at least one concept to add.")
    texts = texts_of(options.file, options) if options.file else None
    with revised(options) as model:
        model.add(concepts, texts)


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
        model = cast("AttachedModel | Tagger", load_whole(options))
        yield model
        model.save_pretrained(out)
    if options.json:
        print(json.dumps({"out": str(out), "concepts": model.concepts}))
    else:
        print(f"Saved {len(model.concepts)} concepts in {out}.")


def _shared(options: Namespace) -> dict[str, Any]:
    """The arguments that `attach` and `conceptualize` both take as they are."""
    given = {name: getattr(options, name) for name in ("ontology", "seed", "device")}
    return given | {"prompts": dict(options.prompt)}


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
    check_target(out)
    if (replaced := saved_manifest(out)) and form_of(options) == "tagger" != replaced["form"]:
        raise InputError(f"{out} holds a model, which a tagger would replace. Name another --out.")
    return out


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
