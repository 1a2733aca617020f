import os
import sys
from pathlib import Path

from joblib import cpu_count

from conceptlayers.errors import InputError
from conceptlayers.studies.pipeline import Pipeline
from conceptlayers.studies.publish import publish, publish_reference
from conceptlayers.studies.sources import fallback_notice, remember_fallback

RESULTS = Path("results")

try:
    pipeline = Pipeline(Path(workflow.basedir, "conf"), RESULTS, config)
except InputError as error:
    print(f"Error: {error}", file=sys.stderr, flush=True)
    os._exit(2)  # Snakemake would answer an exception, SystemExit too, with a traceback.

if pipeline.fallback:
    print(fallback_notice(pipeline.fallback), file=sys.stderr)

# `--cores 8` on a smaller machine would only make jobs fight over its cores and memory.
CPUS = cpu_count()
THREADS = min(pipeline.config.compute.threads, CPUS)
workflow.register_resource("cpus", CPUS)


wildcard_constraints:
    key="[0-9a-f]{16}",


def stored(stage):
    return directory(f"{pipeline.store}/{stage}/{{key}}")


def logged(stage):
    return f"{pipeline.store}/logs/{stage}/{{key}}.log"


def needed(wildcards):
    """Ancient, because a key covers its inputs' content and their age says nothing more."""
    return [ancient(folder) for folder in pipeline.inputs(wildcards.key)]


onstart:
    if workflow.local_exec:
        # The limiter is for clusters. Each finished job leaves it one more timer that fires every
        # second, until the scheduler takes half a core.
        workflow.scheduler.job_rate_limiter = None
    if pipeline.fallback:
        remember_fallback(pipeline.fallback, RESULTS)


onsuccess:
    if pipeline.fallback:
        print(fallback_notice(pipeline.fallback), file=sys.stderr)
    print(f"The tables are in {pipeline.folder}/tables/", file=sys.stderr)
