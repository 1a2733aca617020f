"""Jobs, and their folders in the store: each is named by a hash of just what determines it."""

import hashlib
import json
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass
from functools import cache, cached_property
from importlib.metadata import version
from pathlib import Path
from typing import Any

from pydantic_core import to_jsonable_python

from conceptlayers.studies.engine.code import code_digests
from conceptlayers.studies.engine.stages import stage_module

# The keyword arguments of a stage's `run`. A plan puts a `Job` where the stage gets a folder.
Arguments = dict[str, Any]


@dataclass(frozen=True)
class Unkeyed:
    """An argument that doesn't determine a job's result, such as a cache or where a file lies."""

    value: Any


class Scratch:
    """As an argument: a folder that outlives a failed or killed job, and goes when it succeeds."""


@dataclass(frozen=True)
class Job:
    """A call of `stages.<stage>.run`. Jobs among its arguments arrive there as their folders."""

    stage: str
    label: str  # names the job in logs
    arguments: Mapping[str, Any]
    identity: Any = None  # what else determines it, such as the content of an `Unkeyed` file
    fingerprints: tuple[tuple[str, str], ...] = ()  # of what it reads from outside, for the report

    @property
    def module(self) -> str:
        return stage_module(self.stage)

    @cached_property
    def settings(self) -> Arguments:
        """The arguments that determine the result, as JSON values. A job appears as its key."""
        keyed = _substitute(self.arguments, lambda job: job.key, keyed_only=True)
        return dict(to_jsonable_python(keyed))

    @cached_property
    def determinants(self) -> dict[str, Any]:
        """All that determines the result, as JSON values."""
        return {
            "stage": self.stage,
            "code": code_digests(self.module),
            "libraries": library_versions(),
            "settings": self.settings,
            "identity": self.identity,
        }

    @cached_property
    def key(self) -> str:
        """A hash of the job's code, the libraries that compute for it, its settings and inputs."""
        return hashlib.sha256(json.dumps(self.determinants).encode()).hexdigest()[:16]

    @cached_property
    def inputs(self) -> list["Job"]:
        """The jobs whose folders this one reads."""
        found: list[Job] = []
        _substitute(self.arguments, found.append)
        return found

    def folder(self, store: Path) -> Path:
        return store / self.stage / self.key

    def scratch(self, store: Path) -> Path:
        return store / "unfinished" / self.key

    def log(self, store: Path) -> Path:
        return store / "logs" / self.stage / f"{self.key}.log"

    def resolved(self, store: Path) -> Arguments:
        """Return the arguments as the stage gets them, with folders for jobs and for `Scratch`."""
        arguments = _substitute(self.arguments, lambda job: job.folder(store))
        return {
            name: self.scratch(store) if isinstance(value, Scratch) else value
            for name, value in arguments.items()
        }


def collect(*last: Job) -> dict[str, Job]:
    """Gather some jobs and all the jobs that they need, by key."""
    jobs = {}
    pending = list(last)
    while pending:
        job = pending.pop()
        if job.key not in jobs:
            jobs[job.key] = job
            pending.extend(job.inputs)
    return jobs


def unfinished(last: Iterable[Job], store: Path) -> list[Job]:
    """List the jobs that must run before the `last` ones are done, each after its inputs."""
    jobs: dict[str, Job] = {}

    def visit(job: Job) -> None:
        if job.key not in jobs and not job.folder(store).exists():
            for each in job.inputs:
                visit(each)
            jobs[job.key] = job

    for job in last:
        visit(job)
    return list(jobs.values())


def content_digest(files: Iterable[Path]) -> str:
    """Hash what some files hold. Their names and places don't count."""
    total = hashlib.sha256()
    for path in files:
        with path.open("rb") as file:
            total.update(hashlib.file_digest(file, "sha256").digest())
    return total.hexdigest()[:16]


@cache
def library_versions() -> dict[str, str]:
    """Read the versions of the libraries that run the models, without importing them."""
    return {library: version(library) for library in ("torch", "transformers")}


def _substitute(value: Any, replace: Callable[[Job], Any], keyed_only: bool = False) -> Any:
    """Copy nested dicts and lists, with each job replaced and each `Unkeyed` unwrapped.

    With `keyed_only`, what doesn't determine a result becomes `None`.
    """
    match value:
        case Job():
            return replace(value)
        case Scratch() if keyed_only:
            return None
        case Unkeyed():
            return None if keyed_only else _substitute(value.value, replace)
        case dict():
            return {key: _substitute(item, replace, keyed_only) for key, item in value.items()}
        case list():
            return [_substitute(item, replace, keyed_only) for item in value]
    return value
