import os
import sys
from pathlib import Path

from joblib import cpu_count

from conceptlayers.errors import InputError
from conceptlayers.studies.engine.locking import hold
from conceptlayers.studies.engine.rules import MadeBy, check_rules, forced_jobs, stage_rules
from conceptlayers.studies.engine.stages import stages_in
from conceptlayers.studies.fallback import fallback_notice
from conceptlayers.studies.pipeline import Pipeline
from conceptlayers.studies.registry import STUDIES
from conceptlayers.studies.reporting.models import publish_model, remove_other_models
from conceptlayers.studies.reporting.publish import (
    MIXED,
    is_current,
    publish,
    publish_runs,
    publish_table,
)
from conceptlayers.studies.shared.sources import crawl_minutes

RESULTS = Path("results")
# A cluster's profile sets a number of jobs.
LOCAL = workflow.resource_settings.nodes is None and not workflow.remote_exec


def stop(error):
    print(f"Error: {error}", file=sys.stderr, flush=True)
    os._exit(2)  # Snakemake would answer an exception, SystemExit too, with a traceback.


try:
    pipeline = Pipeline(Path(workflow.basedir, "conf"), RESULTS, config, LOCAL)
except InputError as error:
    stop(error)

if not workflow.remote_exec:
    for notice in pipeline.notices(min(workflow.resource_settings.cores or 1, cpu_count())):
        print(notice, file=sys.stderr)

# `--cores 8` on a smaller machine would only make jobs fight over its cores and memory. A cluster's
# profile sets a number of jobs instead, and this machine's size says nothing of its nodes.
THREADS = pipeline.config.compute.threads
if LOCAL:
    THREADS = min(THREADS, cpu_count())
    workflow.register_resource("cpus", cpu_count())
    workflow.register_resource("gpu_jobs", cpu_count())  # `share_gpu` lowers it.

# What a cluster reserves for a job, with the run time in minutes. Jobs that run a model are heavy.
COMPUTE = pipeline.config.compute
LIGHT = dict(cpus=1, gpu=0, mem_mb=COMPUTE.memory_mb, runtime=COMPUTE.minutes)
HEAVY = LIGHT | dict(cpus=THREADS)
if COMPUTE.device != "cpu":
    HEAVY["gpu_jobs"] = 1  # Jobs without it see no card.
if COMPUTE.device.startswith("cuda"):
    HEAVY["gpu"] = 1
    if COMPUTE.gpu_partition:
        HEAVY["slurm_partition"] = COMPUTE.gpu_partition
LONG = HEAVY | dict(runtime=COMPUTE.weld_minutes)


wildcard_constraints:
    key="[0-9a-f]{16}",


# A rule's jobs are told apart by `key`, a hash of their settings, inputs and code. The plans in
# src/conceptlayers/studies/ work out the jobs, and these functions look one up by its key.

STUDY_STAGES = [stage for study in STUDIES for stage in stages_in(study.name)]
IS_FORCED = forced_jobs(pipeline.jobs, pipeline.store, workflow)


def made_by(*stages):
    """An input: the folders that a job reads from these rules. Some jobs may read none."""
    return MadeBy(pipeline.jobs, pipeline.store, stages, IS_FORCED)


def stored(stage):
    """An output: the job's folder in the store."""
    return directory(f"{pipeline.store}/{stage}/{{key}}")


def logged(stage):
    return f"{pipeline.store}/logs/{stage}/{{key}}.log"


def ontology_runtime(wildcards):
    """A resource: a crawl gets half as long again as its rate needs, for slow answers and waits."""
    return COMPUTE.minutes + round(1.5 * crawl_minutes(pipeline.jobs[wildcards.key]))


def results_source(wildcards):
    """An input: the folder in the store from which all results are copied."""
    if (pipeline.folder / "tables" / MIXED).exists():
        workflow.dag.forcefiles.add(f"{pipeline.folder}/report.html")
    return pipeline.folders(pipeline.results)


def table_source(wildcards):
    """An input: the folder in the store from which a table is copied."""
    if wildcards.run != pipeline.folder.name:
        stop(
            f"These overrides describe the run {pipeline.folder.name}, and not {wildcards.run}. "
            'Add the same --config overrides="..." as for that run.'
        )
    source = pipeline.maker_of(wildcards.table).folder(pipeline.store)
    table = pipeline.folder / "tables" / wildcards.table
    if not is_current(table, source):  # Snakemake can't tell, if it came with all the others.
        workflow.dag.forcefiles.add(str(table))
    return ancient(str(source))


def copy_table(table, source):
    try:
        publish_table(Path(table), Path(source))
    except InputError as error:
        stop(error)


def model_jobs(wildcards):
    """The jobs that made one of the run's models, and its heads."""
    if wildcards.model not in pipeline.models:
        stop(f"This run has no model {wildcards.model}, only {', '.join(pipeline.models)}.")
    return pipeline.models[wildcards.model].jobs


def check_declared_inputs():
    declared = stage_rules(workflow.rules, pipeline.store)
    pipeline.gpu_stages = {stage for stage, each in declared.items() if each.gpu}
    try:
        check_rules(declared, pipeline.jobs.values())
    except InputError as error:
        stop(error)


def share_gpu():
    """Try this machine's GPU once, before any job needs it, and limit the jobs that share it."""
    waiting = {job.rule.name for job in workflow.dag.needrun_jobs()}
    declared = stage_rules(workflow.rules, pipeline.store).values()
    if not any(each.gpu and each.name in waiting for each in declared):
        return
    if pipeline.has_gpu():
        workflow.register_resource("gpu_jobs", COMPUTE.jobs_per_gpu)
    else:
        pipeline.gpu_stages = set()


def replace_reference():
    from conceptlayers.studies.reporting import reference  # It imports torch.

    results = pipeline.results.folder(pipeline.store)
    if pipeline.is_sweep:
        reference.publish_sweep(results, RESULTS / "reference" / "sweeps" / pipeline.folder.name)
    else:
        page = pipeline.report.resolved(pipeline.store)
        try:
            reference.publish_reference(results, RESULTS / "reference", pipeline.config, page)
        except InputError as error:
            stop(error)


def show_dashboard():
    from conceptlayers.studies.reporting.dashboard import save_dashboard  # W&B is slow to import.

    try:
        print(save_dashboard(pipeline.config.tracking))
    except InputError as error:
        stop(error)


onstart:
    try:
        hold(pipeline.store)
        if LOCAL:
            share_gpu()
    except InputError as error:
        stop(error)
    if workflow.local_exec:
        # The limiter is for clusters. Each finished job leaves it one more timer that fires every
        # second, until the scheduler takes half a core. No setting turns it off, and a longer
        # --max-jobs-per-timespan delays the exit by that long, since Python waits for the timers.
        workflow.scheduler.job_rate_limiter = None


onsuccess:
    if pipeline.fallback:
        print(fallback_notice(pipeline.fallback), file=sys.stderr)
    if any(job.rule.name == "publish" for job in workflow.dag.jobs):
        remove_other_models(pipeline.folder / "models", pipeline.models)
        print(f"Open {pipeline.folder}/report.html. Beside it are tables/ and models/.", file=sys.stderr)
