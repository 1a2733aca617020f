"""The `conceptlayers` command. Heavy imports wait until the arguments are known to be good."""

import atexit
import gc
import io
import logging
import os
import signal
import sys
from argparse import Namespace
from collections.abc import Sequence

from conceptlayers.cli.arguments import parse
from conceptlayers.errors import InputError
from conceptlayers.formats.hub import locate
from conceptlayers.formats.manifest import read_manifest
from conceptlayers.io.escaping import terminal
from conceptlayers.io.files import saving_to

_NEED_A_MODEL = ("audit", "encode", "export", "generate")
_NEED_A_TAGGER = {  # with what each does, for the message
    **{name: f"{name} concepts" for name in ("add", "drop", "merge", "rename", "teach")},
    "check": "check a concept",
    "doubtful": "pick passages to label",
    "tag": "tag texts",
    "themes": "count themes",
}


def main(arguments: Sequence[str] | None = None) -> int:
    if arguments is None:  # The process is this command's own.
        _collect_less_garbage()
    options = parse(sys.argv[1:] if arguments is None else arguments)
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(encoding="utf-8")
        if sys.stdout is sys.__stdout__ and isinstance(sys.stdout.buffer, io.RawIOBase):
            # Under PYTHONUNBUFFERED, Python drops in silence what a full disk doesn't take.
            sys.stdout = os.fdopen(sys.stdout.fileno(), "w", 1, "utf-8", closefd=False)
    if not sys.stderr.isatty():
        os.environ.setdefault("HF_HUB_DISABLE_PROGRESS_BARS", "1")
    logging.basicConfig(format="Note: %(message)s")
    # A termination then unwinds as Ctrl-C does, which removes caches and drafts.
    previous = signal.signal(signal.SIGTERM, lambda *_: sys.exit(143))
    try:
        if getattr(options, "source", None) is not None:
            # Of a model on the hub, this fetches only the manifest.
            options.model = locate(options.source, options.revision)
            _check_form(options.command, options.source, read_manifest(options.model)["form"])
        _run(options)
        with saving_to("standard output"):
            sys.stdout.flush()
    except BrokenPipeError:  # As after `| head`. Python would fail again on its last flush.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return 141
    except (InputError, OSError) as error:
        print(f"Error: {terminal(str(error))}", file=sys.stderr)
        return 1
    except KeyboardInterrupt:
        return 130
    finally:
        signal.signal(signal.SIGTERM, previous)
    return 0


def _collect_less_garbage() -> None:
    """Imports make many objects that stay. Python would search them often, and again on exit."""
    gc.set_threshold(50_000)
    atexit.register(gc.freeze)


def _check_form(command: str, source: str, form: str) -> None:
    """Refuse a saved folder that the command can't use. An attached model serves them all."""
    if form == "tagger" and command in _NEED_A_MODEL:
        raise InputError(
            f"`{command}` needs a model, and {source} holds only a tagger. "
            "Make one with `conceptlayers attach`."
        )
    if form == "bottleneck" and command in _NEED_A_TAGGER:
        raise InputError(
            f"{source} has a bottleneck. Only a model from `attach` can {_NEED_A_TAGGER[command]}, "
            "or a tagger from `themes --save`."
        )


def _run(options: Namespace) -> None:
    from conceptlayers.cli import (
        checking,
        generating,
        model_commands,
        reports,
        tagging,
        teaching,
        text_commands,
    )

    modules = (model_commands, text_commands, reports, tagging, teaching, checking, generating)
    module = next(module for module in modules if hasattr(module, options.command))
    getattr(module, options.command)(options)
