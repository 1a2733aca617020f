"""What the workflow's jobs reserve and see, locally and on Slurm. No GPU or cluster is needed."""

import re
import shutil
from types import SimpleNamespace

import pytest
from runs import TINY, snakemake
from samples import ROOT

from conceptlayers.studies.engine import runner
from conceptlayers.studies.pipeline import Pipeline
from conceptlayers.studies.shared.sources import DEMO

pytestmark = pytest.mark.usefixtures("no_data_folder")

# The real workflow, on a machine that has a card. A job only notes when it ran, and what it saw.
WITH_A_CARD = """
include: "{root}/Snakefile"

import time
import conceptlayers.studies.pipeline as running

def execute(job, store, threads, preload, gpu):
    started = time.time()
    time.sleep(0.5 * (job.stage == "states"))
    job.folder(store).mkdir(parents=True)
    with open("jobs.txt", "a") as file:
        print(job.stage, gpu, started, time.time(), file=file)

running.execute = execute
running.is_working_gpu = lambda device, preload: True
"""


def takes_a_device(value):
    if isinstance(value, dict):
        return "device" in value or any(map(takes_a_device, value.values()))
    return False


@pytest.mark.slow
def test_on_slurm_just_the_rules_that_run_a_model_go_to_the_gpus_partition(tmp_path):
    overrides = f"data.source=folder data.root={DEMO} ontology.source=demo studies=[steering]"
    for plan in ("experiment=demo data=[yelp_polarity]", overrides):
        plan += " compute.device=cuda compute.gpu_partition=cards"
        profile = ["--workflow-profile", ROOT / "profiles/slurm"]
        output = snakemake(
            tmp_path, plan, "-n", *profile, "--default-resources", "slurm_partition=main"
        )
        pattern = r"store/logs/(\w+)/\w+\.log\n(?:    .*\n)*?    resources: (.*)"
        reserved = dict(re.findall(pattern, output))
        jobs = Pipeline(ROOT / "conf", tmp_path, {"overrides": plan}).jobs.values()
        computing = {job.stage for job in jobs if takes_a_device(job.arguments)}
        for stage in {job.stage for job in jobs}:
            expected = {"gpu=0", "slurm_partition=main"}
            if stage in computing:
                expected = {"gpu=1", "slurm_partition=cards"}
            assert expected <= set(reserved[stage].split(", ")), stage
        assert "gpu=0" in reserved["model"]


@pytest.mark.parametrize("device", ["auto", "cpu"])
def test_local_jobs_take_turns_on_a_card_and_others_see_none(tmp_path, device):
    for name in ("conf", "profiles"):
        shutil.copytree(ROOT / name, tmp_path / name)
    snakefile = tmp_path / "Snakefile"
    snakefile.write_text(WITH_A_CARD.format(root=ROOT.as_posix()))
    overrides = f"experiment=demo {TINY} compute.device={device} compute.jobs_per_gpu=1"
    snakemake(tmp_path, overrides, "all", "--until", "states", snakefile=snakefile)
    jobs = [line.split() for line in (tmp_path / "jobs.txt").read_text().splitlines()]
    seeing = {stage for stage, gpu, _, _ in jobs if gpu == "True"}
    assert seeing == ({"states"} if device == "auto" else set())
    if device == "auto":
        first, second = sorted([*map(float, job[2:])] for job in jobs if job[0] == "states")
        assert first[1] <= second[0]


def test_on_macos_a_job_is_spawned_and_one_for_the_cpu_sees_no_card(tmp_path, monkeypatch):
    (tmp_path / "probe_stage.py").write_text(
        "import multiprocessing, os\n"
        "def run(out):\n"
        "    seen = type(multiprocessing.current_process()).__name__\n"
        "    (out / 'seen').write_text(f\"{seen} {os.environ['CUDA_VISIBLE_DEVICES']}\")\n"
    )
    monkeypatch.syspath_prepend(tmp_path)
    monkeypatch.setattr(runner, "sys", SimpleNamespace(platform="darwin"))
    job = SimpleNamespace(
        module="probe_stage",
        stage="probe",
        label="one",
        resolved=lambda store: {},
        scratch=lambda store: store / "scratch",
        folder=lambda store: store / "out",
        log=lambda store: store / "log",
    )
    runner.execute(job, tmp_path, threads=1, gpu=False)
    assert (tmp_path / "out/seen").read_text() == "SpawnProcess -1"
