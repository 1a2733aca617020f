"""Snakemake as a user runs it, on small parts of the demo."""

import os
import re
import sys
from pathlib import Path
from subprocess import PIPE, STDOUT, Popen

SNAKEFILE = Path(__file__).parents[2] / "Snakefile"
SMALL = (
    "studies=[layers,meaning] tracking=disabled "
    "data=[yelp_polarity] concepts.count=30 head.seeds=2 head.max_epochs=40 "
    "meaning.table_4.factors=[0,0.9] "
    "ontology.general_depth=2 meaning.contributions.rows=4 "
    "meaning.erasure.thresholds=[2.5,3] meaning.erasure.factors=[1] meaning.unrelated=[geology] "
    "data.train_rows=100 data.test_rows=40 data.general.rows=30 evaluation.resamples=100 "
    "weld.paper.schedule.tokens=600 weld.tuned.schedule.tokens=2000"
)
TINY = (
    f"{SMALL} studies=[layers] recipe=[paper] scopes=[specific] cuts.double=null "
    "controls.no_weld=[] controls.random_concepts=[]"
)


def start(folder, overrides, *arguments, snakefile=SNAKEFILE, **environment):
    command = [sys.executable, "-m", "snakemake", *arguments, "-s", snakefile, "-c", "8"]
    command += ["--config", f"overrides={overrides}"] if overrides else []
    environment = os.environ | {"CONCEPTLAYERS_DATA": ""} | environment
    return Popen(command, cwd=folder, env=environment, stdout=PIPE, stderr=STDOUT, text=True)


def snakemake(folder, overrides, *arguments, succeed=True, **environment):
    process = start(folder, overrides, *arguments, **environment)
    output, _ = process.communicate()
    assert (process.returncode == 0) == succeed, output
    return output


def stored(folder, stage):
    return set(folder.glob(f"results/store/{stage}/*"))


def done_stages(output):
    """A job's line may start in the middle of one of Snakemake's, as they share a stream."""
    return re.findall(r"\[(\w+) [^\[\]\n]*\] done in", output)
