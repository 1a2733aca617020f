"""From Hydra's sweep syntax to the overrides of each point. Snakemake runs them as one DAG."""

import math
import re
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import islice, product
from pathlib import Path

from hydra.core.override_parser.overrides_parser import OverridesParser
from hydra.errors import HydraException

from conceptlayers.errors import InputError
from conceptlayers.studies.config import load_config

MAX_POINTS = 200


@dataclass(frozen=True)
class Point:
    swept: dict[str, str]  # each swept key's value here, as Hydra writes it
    overrides: list[str]


def split_overrides(text: str) -> list[str]:
    """Quotes and brackets hold a value together, and stay for Hydra to read."""
    return re.findall(r"""(?:'[^']*'|"[^"]*"|\[[^\]]*\]|\([^)]*\)|,\s+(?![^\s=]+=)|\S)+""", text)


def expand(conf: Path, overrides: Sequence[str]) -> list[Point]:
    """Every combination of the swept values, those of the config's own `grid` included."""
    choices = _choices(overrides)
    grid = load_config(conf, _lines({key: values[0] for key, values in choices.items()})).grid
    choices = _choices(grid) | choices
    swept = [key for key, values in choices.items() if len(values) > 1]
    if math.prod(map(len, choices.values())) > MAX_POINTS:
        raise InputError(f"The sweep over {', '.join(swept)} has more than {MAX_POINTS} points.")
    points = (dict(zip(choices, values, strict=True)) for values in product(*choices.values()))
    return [
        Point({key.lstrip("+"): str(point[key]) for key in swept}, _lines(point))
        for point in points
    ]


def _lines(values: dict[str, str | None]) -> list[str]:
    return [key if value is None else f"{key}={value}" for key, value in values.items()]


def _choices(overrides: Sequence[str]) -> dict[str, list[str | None]]:
    """Each key's values. A deletion has none."""
    choices: dict[str, list[str | None]] = {}
    for line in overrides:
        try:
            override = OverridesParser.create().parse_override(line)
        except HydraException as error:
            reason = str(error).strip().partition("\n")[0]
            raise InputError(f"Can't apply the overrides {line!r}: {reason}") from None
        key, equals, value = line.partition("=")
        if not override.is_sweep_override():
            choices[key] = [value if equals else None]
            continue
        if not (override.is_range_sweep() or override.is_choice_sweep()) or "glob(" in value:
            raise InputError(f"{line}: list the values, as in a=1,2 or a=range(1,4).")
        choices[key] = [*dict.fromkeys(islice(override.sweep_string_iterator(), MAX_POINTS + 1))]
        if not choices[key]:
            raise InputError(f"{line} has no values.")
    return choices
