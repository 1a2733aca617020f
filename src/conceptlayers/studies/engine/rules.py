"""What Snakemake's rules declare of the planned jobs, and the check that they declare it all.

A plan says which job reads which. A rule says which rules its jobs read from, and Snakemake orders
the jobs by that alone. So a rule that left an input out would start its jobs too early.
"""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Any

from snakemake.io import ancient

from conceptlayers.errors import InputError
from conceptlayers.studies.engine.stages import stage_files
from conceptlayers.studies.engine.store import Job


class MadeBy:
    """A rule's input function. It lists the folders that a job reads from the given stages."""

    def __init__(
        self,
        jobs: Mapping[str, Job],
        store: Path,
        stages: Iterable[str],
        is_forced: Callable[[str], bool],
    ) -> None:
        """`is_forced` tells by a job's key whether the user has it run again, as with `-R`."""
        self.jobs = jobs
        self.store = store
        self.stages = frozenset(stages)
        self.is_forced = is_forced

    def __call__(self, wildcards: Any) -> list[str]:
        job = self.jobs[wildcards.key]
        will_run = self.is_forced(job.key) or not job.folder(self.store).exists()
        folders = {}
        for each in job.inputs:
            folder = each.folder(self.store)
            # A finished job needs no missing input, or Snakemake would redo it on rebuilding that.
            if each.stage in self.stages and (will_run or folder.exists()):
                # A key covers its inputs' content, so their age says nothing more.
                folders[folder] = str(folder) if self.is_forced(each.key) else ancient(str(folder))
        return [folders[folder] for folder in sorted(folders)]


def forced_jobs(jobs: Mapping[str, Job], store: Path, workflow: Any) -> Callable[[str], bool]:
    """Make the function that tells if `-R` or `-F` names a job, or any job that it needs.

    Snakemake knows its options only once it builds the DAG, which is when the inputs ask.
    """

    @cache
    def forced_stages() -> set[str]:
        return set(stage_rules(workflow.dag.forcerules, store))

    @cache
    def is_forced(key: str) -> bool:
        job = jobs[key]
        is_named = job.stage in forced_stages() or str(job.folder(store)) in workflow.dag.forcefiles
        return is_named or any(is_forced(each.key) for each in job.inputs)

    return is_forced


@dataclass(frozen=True)
class StageRule:
    """What the rule of one stage declares."""

    name: str
    reads: frozenset[str]  # the stages that its inputs name
    has_params: bool
    gpu: bool  # whether its jobs may use a GPU


def stage_rules(rules: Iterable[Any], store: Path) -> dict[str, StageRule]:
    """Describe those of Snakemake's rules that write into the store, by their stage."""
    found = {}
    for rule in rules:
        folders = [Path(output).parent for output in rule.output]
        if not folders or folders[0].parent != store:
            continue
        reads = [stage for item in rule.input if isinstance(item, MadeBy) for stage in item.stages]
        gpu = "gpu_jobs" in rule.resources
        found[folders[0].name] = StageRule(rule.name, frozenset(reads), bool(rule.params), gpu)
    return found


def check_rules(rules: Mapping[str, StageRule], jobs: Iterable[Job]) -> None:
    """Refuse rules that disagree with the jobs, with a line that says what to change."""
    for rule in rules.values():
        unknown = rule.reads - set(stage_files())
        if unknown:
            raise InputError(f"The rule {rule.name} reads {min(unknown)!r}, which is no stage.")
        if rule.has_params:
            raise InputError(
                f"The rule {rule.name} has params, which its stage never gets. Set them in conf/, "
                "and pass them in the plan."
            )
    for job in jobs:
        if job.stage not in rules:
            raise InputError(f'No rule in workflow/rules/ has the output stored("{job.stage}").')
        rule = rules[job.stage]
        undeclared = {each.stage for each in job.inputs} - rule.reads
        if undeclared:
            stage = min(undeclared)
            raise InputError(
                f"The rule {rule.name} has a job ({job.label}) that reads from {stage}. "
                f'Add {stage}=made_by("{stage}") to its input.'
            )
