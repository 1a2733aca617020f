"""Saying why a job runs again, by comparing it with the earlier jobs of the same name."""

import json
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Mapping
from pathlib import Path
from typing import Any

from conceptlayers.io.files import write_text
from conceptlayers.studies.engine.store import Job

_INPUT_CHANGED = "an input changed"
_SHOWN = 3  # of a job's changes


def record(job: Job, store: Path) -> None:
    """Keep what determined a finished job, beside its log."""
    facts = {"label": job.label, **job.determinants}
    write_text(job.log(store).with_suffix(".json"), json.dumps(facts))


def explain_reruns(jobs: Iterable[Job], store: Path) -> list[str]:
    """Give a line for each cause of a rerun, with the rules that it reruns.

    A job that never ran in any form needs no reason.
    """
    stages: dict[str, Counter[str]] = defaultdict(Counter)
    records: dict[str, list[dict[str, Any]]] = {}
    for job in jobs:
        if job.stage not in records:
            files = sorted(job.log(store).parent.glob("*.json"))
            records[job.stage] = [json.loads(file.read_bytes()) for file in files]
        earlier = [facts for facts in records[job.stage] if facts["label"] == job.label]
        if earlier:
            fewest_changes = min((list(_changes(job, facts)) for facts in earlier), key=len)
            stages[_reason(fewest_changes)][job.stage] += 1

    lines = []
    for reason in sorted(stages, key=lambda reason: reason == _INPUT_CHANGED):
        counts = ", ".join(f"{stage} ({count})" for stage, count in stages[reason].items())
        lines.append(f"Rerunning {counts}, because {reason}.")
    return lines


def _reason(changes: list[str]) -> str:
    """Name a job's own changes. That its inputs changed too is then beside the point."""
    own = [change for change in changes if change != _INPUT_CHANGED]
    if not own:
        return _INPUT_CHANGED if changes else "its folder is no longer in the store"
    more = f", and {len(own) - _SHOWN} more" if len(own) > _SHOWN else ""
    return ", ".join(own[:_SHOWN]) + more


def _changes(job: Job, earlier: Mapping[str, Any]) -> Iterator[str]:
    now = job.determinants
    for module, _, _ in _differences(earlier["code"], now["code"]):
        yield f"the code of {module} changed"
    for library, old, new in _differences(earlier["libraries"], now["libraries"]):
        yield f"{library} changed from {old} to {new}"
    inputs = [each.key for each in job.inputs]
    for name, old, new in _differences(earlier["settings"], now["settings"]):
        if any(key in json.dumps(new) for key in inputs):
            yield _INPUT_CHANGED
        else:
            yield f"{name} changed from {_brief(old)} to {_brief(new)}"
    if earlier["identity"] != now["identity"]:
        yield "a file or a setting that it reads changed"


def _differences(old: Any, new: Any, name: str = "") -> Iterator[tuple[str, Any, Any]]:
    """Find each value that differs between nested dicts, with its dotted name."""
    if isinstance(old, dict) and isinstance(new, dict):
        for key in old | new:
            yield from _differences(old.get(key), new.get(key), f"{name}.{key}".lstrip("."))
    elif old != new:
        yield name, old, new


def _brief(value: Any) -> str:
    text = json.dumps(value)
    return text if len(text) <= 40 else f"{text[:37]}..."
