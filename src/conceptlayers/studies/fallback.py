"""Settling `data.source=auto`: a folder if one is named, else the hub, and else the demo."""

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path

from conceptlayers.errors import InputError
from conceptlayers.studies.shared.config import Config
from conceptlayers.studies.shared.hub import pin
from conceptlayers.studies.shared.sources import NAME_A_FOLDER

_NAMES_A_SOURCE = re.compile(r"experiment|run\.name|data\.(source|.*\.(hub|subset|revision))")


@dataclass(frozen=True)
class Settled:
    """A config whose `data.source` is no longer `auto`."""

    config: Config
    fallback: str | None = None  # why it fell back to the demo, if it did


def settle_source(load: Callable[..., Config], overrides: Sequence[str], results: Path) -> Settled:
    """Decide where a config's data comes from. `load` composes it, with overrides as arguments.

    Only a command that names no experiment, data source or run may fall back to the demo, and the
    next one asks the hub again. A command that changes a setting of the crawl thereby asks for
    one, if its data comes from the hub.
    """
    keys = {override.lstrip("+").partition("=")[0] for override in overrides}
    sets_up_a_crawl = any(key.startswith("ontology.wikipedia") for key in keys)
    if sets_up_a_crawl and "ontology.for_hub_data" not in keys:
        overrides = [*overrides, "++ontology.for_hub_data=wikipedia"]
    config = load(*overrides)
    if "data.root" in keys and config.data.root and config.data.source in ("hub", "demo"):
        raise InputError(f"data.root names a folder, but data.source is {config.data.source}.")
    if config.data.source != "auto":
        return Settled(config)
    if config.data.root:
        return Settled(load(*overrides, "data.source=folder"))

    try:
        for source in (config.data.general, *config.data.tasks.values()):
            if source and source.hub:
                pin("dataset", source.hub, source.revision, results / "store")
    except InputError as error:
        if any(map(_NAMES_A_SOURCE.fullmatch, keys)):
            raise InputError(f"{error} Or {NAME_A_FOLDER}, or use experiment=demo.") from None
        return Settled(load(*overrides, "experiment=demo"), str(error))
    return Settled(load(*overrides, "data.source=hub"))


def fallback_notice(reason: str) -> str:
    """Write the banner that a run prints at its start and end when it fell back."""
    lines = [
        "USING DEMO DATA: a small model-written corpus. Its figures don't test the paper.",
        f"No data folder is named. {reason}",
        f"For real data, {NAME_A_FOLDER}, or run again when the hub answers.",
    ]
    return "\n".join(["=" * 80, *lines, "=" * 80])
